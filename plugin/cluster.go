package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

const fieldManager = "kubectl-scanner"

// cluster is the namespace that the flags and the kubeconfig name.
type cluster struct {
	client.Client
	config    *rest.Config
	namespace string
}

func (s *session) cluster() (*cluster, error) {
	config, err := s.flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	namespace, _, err := s.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.QPS = -1
	kube, err := client.New(config, client.Options{Scheme: scheme, FieldOwner: fieldManager})
	return &cluster{kube, config, namespace}, err
}

func (c *cluster) get(ctx context.Context, name string, object client.Object) error {
	return c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, object)
}

// find reads what NAME or TYPE/NAME stands for: an instance or a set. With no argument it is the namespace's only instance.
func (s *session) find(ctx context.Context, args []string) (c *cluster, object client.Object, err error) {
	if c, err = s.cluster(); err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		object, err = c.onlyInstance(ctx)
	} else {
		object, err = c.named(ctx, args[0])
	}
	if meta.IsNoMatchError(err) {
		err = fmt.Errorf("scanner-operator is not installed in this cluster: %w", err)
	}
	return c, object, err
}

func (s *session) findInstance(ctx context.Context, args []string) (*cluster, *v1alpha1.ScannerInstance, error) {
	c, object, err := s.find(ctx, args)
	instance, ok := object.(*v1alpha1.ScannerInstance)
	if err == nil && !ok {
		err = errors.New("a ScannerNetworkSet has no endpoint; name an instance that uses it")
	}
	return c, instance, err
}

func (c *cluster) named(ctx context.Context, reference string) (client.Object, error) {
	kind, name, typed := strings.Cut(reference, "/")
	if !typed {
		kind, name = "instance", reference
	}
	var object client.Object
	switch strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(kind), "."+v1alpha1.GroupVersion.Group), "s") {
	case "instance", "scannerinstance":
		object = &v1alpha1.ScannerInstance{}
	case "set", "scannernetworkset":
		object = &v1alpha1.ScannerNetworkSet{}
	default:
		return nil, fmt.Errorf("unknown type %q; use NAME for an instance, or set/NAME", kind)
	}
	return object, c.get(ctx, name, object)
}

func (c *cluster) onlyInstance(ctx context.Context) (client.Object, error) {
	var list v1alpha1.ScannerInstanceList
	if err := c.List(ctx, &list, client.InNamespace(c.namespace)); err != nil {
		return nil, err
	}
	switch len(list.Items) {
	case 0:
		return nil, fmt.Errorf("namespace %q has no ScannerInstance", c.namespace)
	case 1:
		return &list.Items[0], nil
	}
	return nil, fmt.Errorf("namespace %q has %d ScannerInstances; name one, such as %s", c.namespace, len(list.Items), list.Items[0].Name)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	logs "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

const (
	clients = 8

	// The two sides, as prefixes of their namespaces.
	operated = "operated"
	plain    = "plain"

	// The set's Pod never runs, so nothing calls this URL.
	sharedSet = `{metadata: {name: shared, namespace: default},
spec: {allowedNamespaces: {from: All}, networks: [{name: ethereum, rpc: [{url: "http://127.0.0.1:1"}]}]}}`
)

var fronts = client.MatchingLabels{render.ComponentLabel: string(render.Front)}

// fleet acts as the cluster's admin, with no rate limit.
type fleet struct {
	client.Client
	options
	set v1alpha1.ScannerNetworkSet
}

func newFleet(o options) (*fleet, error) {
	logs.SetLogger(logr.Discard())
	f := &fleet{options: o}
	cluster, err := config.GetConfig()
	if err := errors.Join(err, v1alpha1.AddToScheme(scheme.Scheme), yaml.UnmarshalStrict([]byte(sharedSet), &f.set)); err != nil {
		return nil, err
	}
	f.Client, err = client.New(cluster, client.Options{})
	return f, err
}

func inParallel(ctx context.Context, n int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

func (f *fleet) createSet(ctx context.Context) error { return f.Create(ctx, &f.set) }

// setWaits reports whether the set has come as far as it can on a cordoned node.
func (f *fleet) setWaits(ctx context.Context) (bool, error) {
	err := f.Get(ctx, client.ObjectKeyFromObject(&f.set), &f.set)
	ready := meta.FindStatusCondition(f.set.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.Reason == v1alpha1.ReasonUnschedulable, err
}

func namespaceName(side string, i int) string { return fmt.Sprint(side, "-", i) }

// createNamespaces returns once the cluster has furnished them, so that neither side's clock covers that.
func (f *fleet) createNamespaces(ctx context.Context, side string) error {
	return inParallel(ctx, (f.instances-1)/f.perNamespace+1, func(ctx context.Context, i int) error {
		name := namespaceName(side, i)
		err := f.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		for err == nil && f.Get(ctx, client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{}) != nil {
			err = sleep(ctx, 50*time.Millisecond)
		}
		return err
	})
}

func (f *fleet) instance(side string, i int) *v1alpha1.ScannerInstance {
	instance := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("tenant-", i), Namespace: namespaceName(side, i/f.perNamespace)}}
	instance.Spec.NetworkSetRef = &v1alpha1.NetworkSetRef{Namespace: "default"}
	instance.Spec.NetworkSetRef.Name = f.set.Name
	return instance
}

// settled reports whether the built-in controllers are done with each front, and each instance has a status.
func (f *fleet) settled(ctx context.Context) (bool, error) {
	var (
		deployments appsv1.DeploymentList
		pods        corev1.PodList
		instances   v1alpha1.ScannerInstanceList
	)
	if err := f.List(ctx, &deployments, fronts); err != nil ||
		slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.Status.Replicas == 0 }) {
		return false, err
	}
	if err := f.List(ctx, &pods, fronts); err != nil || len(pods.Items) < f.instances ||
		slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return len(p.Status.Conditions) == 0 }) {
		return false, err
	}
	err := f.List(ctx, &instances)
	return !slices.ContainsFunc(instances.Items, func(i v1alpha1.ScannerInstance) bool { return i.Status.ObservedGeneration != i.Generation }), err
}

type child struct {
	resource string
	object   client.Object
}

// copies gives each instance's children, without what the cluster has assigned to them.
func (f *fleet) copies(ctx context.Context) ([][]child, error) {
	byParent := map[string][]child{}
	kinds := []struct {
		resource string
		list     client.ObjectList
	}{{"services", &corev1.ServiceList{}}, {"secrets", &corev1.SecretList{}}, {"deployments", &appsv1.DeploymentList{}}}
	for _, kind := range kinds {
		if err := f.List(ctx, kind.list, fronts); err != nil {
			return nil, err
		}
		if n := meta.LenList(kind.list); n != f.instances {
			return nil, fmt.Errorf("%d instances have %d %s", f.instances, n, kind.resource)
		}
		if err := meta.EachListItem(kind.list, func(item runtime.Object) error {
			o := item.(client.Object)
			o.SetUID("")
			o.SetResourceVersion("")
			o.SetManagedFields(nil)
			switch o := o.(type) {
			case *corev1.Service:
				o.Spec.ClusterIP, o.Spec.ClusterIPs = "", nil
			case *appsv1.Deployment:
				o.Status = appsv1.DeploymentStatus{}
				delete(o.Annotations, "deployment.kubernetes.io/revision")
			}
			parent := o.GetLabels()[render.ParentLabel]
			byParent[parent] = append(byParent[parent], child{kind.resource, o})
			return nil
		}); err != nil {
			return nil, err
		}
	}
	children := make([][]child, f.instances)
	for i := range children {
		children[i] = byParent[f.instance(operated, i).Name]
	}
	return children, nil
}

// createFamily creates an instance and then its children, each by one POST, in protobuf where the kind has it.
func (f *fleet) createFamily(ctx context.Context, i int, children []child) error {
	instance := f.instance(plain, i)
	if err := f.Create(ctx, instance); err != nil {
		return err
	}
	for _, c := range children {
		c.object.SetNamespace(instance.Namespace)
		c.object.GetOwnerReferences()[0].UID = instance.UID
		if err := f.Create(ctx, c.object); err != nil {
			return err
		}
	}
	return nil
}

// Package harness is what end-to-end tests are written with: a namespace for each test, nodes and lists that Pods
// can reach, a client for each protocol, and steady load.
//
// It expects what hack/e2e.sh sets up: the chart is installed and the test runs on the node, where the names of
// Services resolve and NODE_IP is an address that Pods can call back.
package harness

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Scenario is one test's namespace, which enforces the restricted Pod Security level. Its methods fail the test
// unless they return an error.
type Scenario struct {
	t         *testing.T
	Namespace string
	// Kube reads and writes in Namespace as the cluster's admin.
	Kube client.Client
}

var connect = sync.OnceValues(func() (client.Client, error) {
	// Never the default kubeconfig: it may name a cluster that matters.
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	log.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme, FieldValidation: metav1.FieldValidationStrict})
})

// New makes a namespace and deletes it when the test ends. After a failure it prints what the namespace holds,
// and leaves it to be looked at.
func New(t *testing.T) *Scenario {
	t.Helper()
	setting(t, "NODE_IP")
	kube, err := connect()
	check(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "e2e-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	check(t, kube.Create(t.Context(), namespace))
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if t.Failed() {
			describe(ctx, t, namespace.Name)
			return
		}
		check(t, client.IgnoreNotFound(kube.Delete(ctx, namespace)))
	})
	return &Scenario{t: t, Namespace: namespace.Name, Kube: client.NewNamespacedClient(kube, namespace.Name)}
}

// In returns the same namespace for use in a subtest, so that a failure is the subtest's.
func (s *Scenario) In(t *testing.T) *Scenario {
	return &Scenario{t: t, Namespace: s.Namespace, Kube: s.Kube}
}

// Create creates the objects.
func (s *Scenario) Create(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		check(s.t, s.Kube.Create(s.t.Context(), object))
	}
}

// Submit creates the object of one YAML document, and returns the API server's refusal. Unlike the Go types,
// YAML can hold a zero or an unknown field.
func (s *Scenario) Submit(manifest string) error {
	s.t.Helper()
	var object unstructured.Unstructured
	check(s.t, yaml.Unmarshal([]byte(manifest), &object))
	return s.Kube.Create(s.t.Context(), &object)
}

// Edit patches the object with what change does to it.
func (s *Scenario) Edit(object client.Object, change func()) {
	s.t.Helper()
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	change()
	check(s.t, s.Kube.Patch(s.t.Context(), object, patch))
}

// Delete deletes the object, and does not wait for it to go.
func (s *Scenario) Delete(object client.Object) {
	s.t.Helper()
	check(s.t, s.Kube.Delete(s.t.Context(), object))
}

func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set: run these tests with `make e2e`", name)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package controllers_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const (
	instanceKind = v1alpha1.InstanceKind
	setKind      = v1alpha1.NetworkSetKind

	ethereum = `{name: ethereum, rpc: [{url: "http://127.0.0.1:1/ethereum"}]}`
	base     = `{name: base, rpc: [{url: "http://127.0.0.1:1/base"}]}`
)

// world is a test's namespace. Envtest runs no Pods, so the test plays the workload controllers and the indexes.
type world struct {
	t         *testing.T
	namespace *corev1.Namespace
	// writes counts the operator's write requests, those that change nothing included.
	writes          atomic.Int64
	indexes, fronts sync.Map
	// checksCards is set before the operator starts, by a test that runs fronts.
	checksCards bool
	// ledger is what a new index on ClickHouse reports, if not that all is well.
	ledger *link.LedgerStatus
}

func newWorld(t *testing.T) *world {
	t.Helper()
	if admin == nil {
		t.Skip("needs an API server: set KUBEBUILDER_ASSETS, or run make test")
	}
	w := &world{t: t, namespace: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}}
	w.must(admin.Create(t.Context(), w.namespace))
	t.Cleanup(func() { // or the next test's operator would take them up
		for _, kind := range []client.Object{&v1alpha1.ScannerInstance{}, &v1alpha1.ScannerNetworkSet{}} {
			w.must(admin.DeleteAllOf(context.Background(), kind, client.InNamespace(w.namespace.Name)))
		}
	})
	return w
}

func newRunningWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.startOperator(runtimeImage)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// eventually gives up once the operator has come to rest or runs in circles. It counts tries and writes,
// which slow down with the machine, so it can be short on an idle one and steady on a loaded one.
func (w *world) eventually(check func() error) {
	w.t.Helper()
	const maxIdleTries, maxWrites = 300, 200
	first := w.writes.Load()
	last, idleTries := first, 0
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if idleTries++; w.writes.Load() != last {
			last, idleTries = w.writes.Load(), 0
		}
		if idleTries > maxIdleTries || last-first > maxWrites || time.Now().After(deadline) {
			w.t.Fatalf("after %d writes by the operator: %v", last-first, err)
		}
	}
}

// settle waits until the operator has written nothing for many polls.
func (w *world) settle() {
	w.t.Helper()
	w.eventually(func() error {
		before := w.writes.Load()
		time.Sleep(10 * pollInterval)
		return want(w.writes.Load() == before, "the operator keeps writing")
	})
}

func want(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func resource(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", v1alpha1.GroupVersion, kind, name, spec)
}

func (w *world) parse(document string) *unstructured.Unstructured {
	w.t.Helper()
	o := &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte(document), o))
	o.SetNamespace(w.namespace.Name)
	return o
}

func (w *world) tryApply(document string) error {
	return admin.Apply(w.t.Context(), client.ApplyConfigurationFromUnstructured(w.parse(document)), client.FieldOwner("test"), client.ForceOwnership)
}

func (w *world) apply(kind, name, spec string) {
	w.t.Helper()
	w.must(w.tryApply(resource(kind, name, spec)))
}

func (w *world) applyRPCSecret(stringData string) {
	w.t.Helper()
	w.must(w.tryApply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: rpc}, stringData: {%s}}", stringData)))
}

func (w *world) read(name string, into client.Object) error {
	return admin.Get(w.t.Context(), client.ObjectKey{Namespace: w.namespace.Name, Name: name}, into)
}

// get waits for an object to exist.
func get[T any, P interface {
	*T
	client.Object
}](w *world, name string) P {
	w.t.Helper()
	o := P(new(T))
	w.eventually(func() error { return w.read(name, o) })
	return o
}

func (w *world) patch(o client.Object, patch string) {
	w.t.Helper()
	w.must(admin.Patch(w.t.Context(), o, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// condition waits for a condition of the current generation, and holds every status it sees to the kstatus rules.
func (w *world) condition(kind, name, conditionType string, status metav1.ConditionStatus, reason string) metav1.Condition {
	w.t.Helper()
	var found *metav1.Condition
	w.eventually(func() error {
		var (
			instance v1alpha1.ScannerInstance
			set      v1alpha1.ScannerNetworkSet
		)
		o, progress := client.Object(&instance), &instance.Status.Progress
		if kind == setKind {
			o, progress = &set, &set.Status.Progress
		}
		if err := w.read(name, o); err != nil {
			return err
		}
		w.must(checkKstatus(*progress))
		found = meta.FindStatusCondition(progress.Conditions, conditionType)
		return want(progress.ObservedGeneration == o.GetGeneration() && found != nil && found.Status == status && found.Reason == reason,
			"%s %s: want %s %s (%s), got %+v", kind, name, conditionType, status, reason, *progress)
	})
	return *found
}

func (w *world) ready(name string) {
	w.t.Helper()
	w.condition(instanceKind, name, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
}

// notReady waits for an instance to be Reconciling or Stalled, with a message that holds text.
func (w *world) notReady(name, conditionType, reason, text string) {
	w.t.Helper()
	w.eventually(func() error {
		c := w.condition(instanceKind, name, conditionType, metav1.ConditionTrue, reason)
		return want(strings.Contains(c.Message, text), "message %q lacks %q", c.Message, text)
	})
}

func checkKstatus(p v1alpha1.Progress) error {
	if len(p.Conditions) == 0 {
		return want(p.ObservedGeneration == -1, "a resource that no controller has seen would count as current: %+v", p)
	}
	states := 0
	var problems []error
	for _, c := range p.Conditions {
		problems = append(problems, want(c.ObservedGeneration == p.ObservedGeneration, "%s is of another generation", c.Type))
		switch c.Type {
		case v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled:
			states++
			problems = append(problems, want(c.Status == metav1.ConditionTrue, "%s must be True or absent", c.Type),
				want(meta.IsStatusConditionFalse(p.Conditions, v1alpha1.ConditionReady), "%s needs Ready False", c.Type))
		case v1alpha1.ConditionReady:
			if c.Status == metav1.ConditionTrue {
				states++
			}
		}
	}
	return errors.Join(append(problems, want(states == 1, "want one of Ready, Reconciling and Stalled: %+v", p))...)
}

// settings reads the file that a Pod would be started with, once Pod Security has admitted that Pod.
func (w *world) settings(pod corev1.PodTemplateSpec, into any) {
	w.t.Helper()
	w.must(admin.Create(w.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "trial", Namespace: w.namespace.Name}, Spec: pod.Spec,
	}, client.DryRunAll))
	w.must(json.Unmarshal(get[corev1.Secret](w, pod.Spec.Volumes[0].Secret.SecretName).Data["config.json"], into))
}

// startFront finishes the front's rollout and returns its settings.
func (w *world) startFront(instance string) (settings config.Front) {
	w.t.Helper()
	d := get[appsv1.Deployment](w, render.Front.Name(instance))
	w.settings(d.Spec.Template, &settings)
	w.finishDeployment(d)
	return settings
}

func (w *world) finishDeployment(d *appsv1.Deployment) {
	w.t.Helper()
	w.setStatus(d, `{"observedGeneration": %d, "replicas": %[2]d, "updatedReplicas": %[2]d, "readyReplicas": %[2]d, "availableReplicas": %[2]d}`,
		d.Generation, *d.Spec.Replicas)
}

func (w *world) setStatus(o client.Object, format string, args ...any) {
	w.t.Helper()
	patch := `{"status": ` + fmt.Sprintf(format, args...) + `}`
	w.must(admin.Status().Patch(w.t.Context(), o, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// serve takes an instance with inline networks to Ready.
func (w *world) serve(name, spec string) (*fakeIndex, config.Front) {
	w.t.Helper()
	w.apply(instanceKind, name, spec)
	index, front := w.startIndex(name), w.startFront(name)
	w.ready(name)
	return index, front
}

// awaitGeneration waits for the operator to have changed a workload.
func (w *world) awaitGeneration(workload client.Object, name string, generation int64) {
	w.t.Helper()
	w.eventually(func() error {
		return errors.Join(w.read(name, workload), want(workload.GetGeneration() == generation,
			"%s has generation %d, want %d", name, workload.GetGeneration(), generation))
	})
}

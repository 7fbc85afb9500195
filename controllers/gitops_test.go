package controllers_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

func (w *world) events() []eventsv1.Event {
	w.t.Helper()
	var events eventsv1.EventList
	w.must(admin.List(w.t.Context(), &events, client.InNamespace(w.namespace.Name)))
	return events.Items
}

// event waits for an Event on a resource whose note holds text.
func (w *world) event(name, eventType, reason, text string) {
	w.t.Helper()
	w.eventually(func() error {
		var seen []string
		for _, e := range w.events() {
			if e.Regarding.Name == name && e.Type == eventType && e.Reason == reason && strings.Contains(e.Note, text) {
				return nil
			}
			seen = append(seen, e.Reason)
		}
		return want(false, "%s has no %s Event %s with %q, among %v", name, eventType, reason, text, seen)
	})
}

func (w *world) suspended(kind, name string) {
	w.t.Helper()
	w.condition(kind, name, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonSuspended)
}

func TestEventsSayWhatHappened(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline)
	w.event("acme", "Normal", v1alpha1.ReasonIndexRollingOut, "")
	w.event("acme", "Normal", v1alpha1.ReasonServing, "")
	w.settle()
	if events := w.events(); slices.ContainsFunc(events, func(e eventsv1.Event) bool { return e.Type == "Warning" }) {
		t.Errorf("a healthy start gave a warning: %+v", events)
	}

	w.must(admin.Delete(t.Context(), get[corev1.Service](w, "acme-front")))
	w.event("acme", "Warning", "Recreated", `Service "acme-front"`)
	w.apply(instanceKind, "acme", "networks: [{name: base, rpc: [{urlFrom: {name: rpc, key: url}}]}]")
	w.event("acme", "Warning", v1alpha1.ReasonSecretNotFound, `Secret "rpc"`)

	// A message may be longer than a note.
	w.apply(instanceKind, "long", inline)
	w.startIndex("long")
	w.setStatus(get[appsv1.Deployment](w, "long-front"),
		`{"observedGeneration": 1, "conditions": [{"type": "ReplicaFailure", "status": "True", "message": %q}]}`, strings.Repeat("€", 600))
	w.event("long", "Warning", v1alpha1.ReasonPodsRefused, "€€€")
}

func TestSuspendedInstanceIsLeftAlone(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline+", replicas: 2")
	const edited = twoNetworks + ", card: {name: Renamed}"
	w.apply(instanceKind, "acme", edited+", suspend: true")
	w.suspended(instanceKind, "acme")
	w.suspended(setKind, "acme")

	w.patch(get[appsv1.StatefulSet](w, "acme-index"), `{"spec": {"replicas": 0}}`)
	w.must(admin.Delete(t.Context(), get[corev1.Service](w, "acme-front")))
	w.setStatus(get[appsv1.StatefulSet](w, "acme-index"), `{"readyReplicas": 0}`)
	w.notReady("acme", reconciling, v1alpha1.ReasonSuspended, "spec.suspend")
	w.settle()
	w.awaitGeneration(&v1alpha1.ScannerNetworkSet{}, "acme", 1)
	w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", 2)
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 1)
	w.gone(corev1.SchemeGroupVersion.WithKind("Service"), "acme-front")
	w.child(render.BudgetKind, "acme-front")

	w.apply(instanceKind, "acme", edited)
	w.eventually(func() error {
		var settings struct{ Networks []any }
		s := get[appsv1.StatefulSet](w, "acme-index")
		w.settings(s.Spec.Template, &settings)
		return want(*s.Spec.Replicas == 1 && len(settings.Networks) == 2, "the index has not taken up the edit")
	})
	w.startIndex("acme")
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 2)
	w.must(want(w.startFront("acme").Card.Name == "Renamed", "the front has not taken up the edit"))
	w.ready("acme")
	get[corev1.Service](w, "acme-front")
	w.event("acme", "Normal", "Resumed", "")
	if conditions := get[v1alpha1.ScannerInstance](w, "acme").Status.Conditions; meta.FindStatusCondition(conditions, v1alpha1.ConditionSuspended) != nil {
		t.Errorf("conditions: %v", conditions)
	}
}

func TestSuspendedSetKeepsItsGrantsCurrent(t *testing.T) {
	const only = ref + ", networks: [{name: ethereum}]"
	w := newRunningWorld(t)
	w.apply(setKind, "shared", inline)
	index := w.startIndex("shared")
	w.apply(instanceKind, "old", ref)
	w.awaitGrants(index, w.grant("old", w.startFront("old"), "ethereum"))
	w.ready("old")

	w.apply(setKind, "shared", twoNetworks+", image: next, suspend: true")
	w.suspended(setKind, "shared")
	w.notReady("old", reconciling, v1alpha1.ReasonSuspended, `"shared"`) // its fronts would offer a network that is not indexed
	w.awaitGeneration(&appsv1.Deployment{}, "old-front", 1)

	w.apply(instanceKind, "new", only)
	admitted := w.grant("new", w.startFront("new"), "ethereum")
	w.ready("new")
	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerInstance](w, "old")))
	w.awaitGrants(index, admitted)
	w.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 1)
}

func TestAnyOrderOfArrival(t *testing.T) {
	w := newRunningWorld(t)
	for _, order := range []string{"isk", "iks", "sik", "ski", "kis", "ksi"} {
		documents := map[rune]string{
			'i': resource(instanceKind, order, "networkSetRef: {name: "+order+"}"),
			's': resource(setKind, order, "networks: [{name: base, rpc: [{urlFrom: {name: "+order+", key: url}}]}]"),
			'k': `{apiVersion: v1, kind: Secret, metadata: {name: ` + order + `}, stringData: {url: "http://127.0.0.1:1"}}`,
		}
		for _, next := range order {
			w.must(w.tryApply(documents[next]))
			w.settle()
		}
		w.startIndex(order)
		w.startFront(order)
		w.ready(order)
	}
}

func TestVolumeGoesWithTheResourceOnlyIfAsked(t *testing.T) {
	w := newRunningWorld(t)
	for _, c := range []struct {
		storage string
		owned   bool
	}{
		{"{}", false}, {"{whenDeleted: Delete}", true}, {"{}", false}, {"{whenDeleted: Delete}", true},
		{"{whenDeleted: Retain, size: 9Ti}", false}, // though an unbound claim cannot grow
	} {
		w.apply(instanceKind, "acme", inline+", storage: "+c.storage)
		w.eventually(func() error {
			claim := get[corev1.PersistentVolumeClaim](w, "acme-index")
			owned := metav1.IsControlledBy(claim, get[v1alpha1.ScannerNetworkSet](w, "acme"))
			return want(owned == c.owned, "with %s the claim's owners are %v", c.storage, claim.OwnerReferences)
		})
	}
}

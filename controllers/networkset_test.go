package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const twoNetworks = "networks: [" + ethereum + ", " + base + "]"

func TestInstancesShareASet(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(instanceKind, "all", ref)
	w.notReady("all", reconciling, v1alpha1.ReasonNetworkSetNotFound, "spec.networkSetRef")
	w.apply(setKind, "shared", twoNetworks)
	index := w.startIndex("shared")
	all := w.grant("all", w.startFront("all"), "ethereum", "base")
	w.ready("all")

	w.apply(instanceKind, "some", ref+", networks: [{name: base}]")
	some := w.grant("some", w.startFront("some"), "base")
	w.ready("some")
	w.awaitGrants(index, all, some)
	w.must(want(all.CredentialHash != some.CredentialHash, "two instances have one credential"))
	w.apply(instanceKind, "other", ref+", networks: [{name: tron}]")
	w.notReady("other", stalled, v1alpha1.ReasonInvalidSpec, "spec.networks[0].name")

	// Access ends even while the set's own spec cannot be rolled out.
	w.apply(setKind, "shared", twoNetworks+", sanctions: {configMapRef: {name: absent}}")
	w.notReady("all", reconciling, v1alpha1.ReasonConfigMapNotFound, `ScannerNetworkSet "shared"`)
	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerInstance](w, "some")))
	w.awaitGrants(index, all)

	index.locked(func() { index.grants = nil }) // as after the loss of its volume
	w.awaitGrants(index, all)
	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerInstance](w, "all")))
	w.awaitGrants(index)
	w.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 1)
}

func TestDataConditionsFollowTheIndexAndSpareReady(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(setKind, "shared", twoNetworks)
	w.apply(instanceKind, "all", ref)
	w.apply(instanceKind, "some", ref+", networks: [{name: base}]")
	w.condition(instanceKind, "all", v1alpha1.ConditionSynced, metav1.ConditionUnknown, v1alpha1.ReasonNotReported)
	index := w.startIndex("shared")
	w.startFront("all")
	w.condition(instanceKind, "all", v1alpha1.ConditionSanctionsFresh, metav1.ConditionTrue, v1alpha1.ReasonFresh)

	index.locked(func() {
		index.status.Networks[0] = link.NetworkStatus{Name: "ethereum", Reason: "WrongChain", Message: "check the endpoint"}
		index.status.Sanctions = link.ListStatus{Loaded: true, Problem: "HTTP 503"}
	})
	w.condition(setKind, "shared", v1alpha1.ConditionSynced, metav1.ConditionFalse, "WrongChain")
	behind := w.condition(instanceKind, "all", v1alpha1.ConditionSynced, metav1.ConditionFalse, "WrongChain")
	stale := w.condition(instanceKind, "some", v1alpha1.ConditionSanctionsFresh, metav1.ConditionFalse, v1alpha1.ReasonStale)
	w.condition(instanceKind, "some", v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonSynced)
	w.ready("all")
	if behind.Message != "ethereum: check the endpoint" || !strings.Contains(stale.Message, "HTTP 503") {
		t.Errorf("messages: %q, %q", behind.Message, stale.Message)
	}

	index.server.Close()
	w.notReady("all", reconciling, v1alpha1.ReasonIndexUnreachable, "shared-index")
	w.condition(instanceKind, "all", v1alpha1.ConditionSynced, metav1.ConditionUnknown, v1alpha1.ReasonNotReported)
	w.settle()

	// A card edit needs nothing of the index.
	w.apply(instanceKind, "all", ref+", card: {name: Renamed}")
	w.awaitGeneration(&appsv1.Deployment{}, "all-front", 2)
	w.startFront("all")
	w.startIndex("shared")
	w.ready("all")
}

func TestHungIndexesDelayNoOne(t *testing.T) {
	w := newRunningWorld(t)
	for i := range 50 { // far more than the controller has workers
		name := fmt.Sprintf("hung-%d", i)
		w.apply(setKind, name, inline)
		index := w.startIndex(name)
		index.locked(func() { index.hung = true })
	}
	w.serve("acme", inline)
}

func TestMoveToASharedSet(t *testing.T) {
	w := newRunningWorld(t)
	private, old := w.serve("acme", inline)
	w.apply(instanceKind, "guest", "networkSetRef: {name: acme}")
	w.notReady("guest", stalled, v1alpha1.ReasonInvalidSpec, "private")

	w.apply(setKind, "shared", inline)
	shared := w.startIndex("shared")
	w.apply(instanceKind, "acme", ref)
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 2)
	w.settle()
	w.awaitGrants(private, w.grant("acme", old, "ethereum")) // the old fronts still run
	w.awaitGrants(shared, w.grant("acme", w.startFront("acme"), "ethereum"))
	w.ready("acme")
	w.must(want(apierrors.IsNotFound(w.read("acme", &v1alpha1.ScannerNetworkSet{})), "the private set is still there"))
}

func TestVolumeIsTakenUpAndGrows(t *testing.T) {
	w := newRunningWorld(t)
	class := w.namespace.Name
	w.must(w.tryApply(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s},
  provisioner: test.example/none, allowVolumeExpansion: true}`, class)))
	// The claim that a deleted instance of this name left behind.
	w.must(w.tryApply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: acme-index, labels: {
  app.kubernetes.io/managed-by: scanner-operator, app.kubernetes.io/name: scanner, app.kubernetes.io/instance: acme, app.kubernetes.io/component: index}},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}`, class)))
	requests := func(size string) {
		t.Helper()
		w.condition(instanceKind, "acme", v1alpha1.ConditionVolumeUpToDate, metav1.ConditionTrue, v1alpha1.ReasonRequested)
		w.ready("acme")
		claim := get[corev1.PersistentVolumeClaim](w, "acme-index")
		if got := claim.Spec.Resources.Requests.Storage().String(); got != size || len(claim.OwnerReferences) > 0 {
			t.Fatalf("the claim requests %s, want %s; owners: %v", got, size, claim.OwnerReferences)
		}
	}
	w.serve("acme", inline+", storage: {size: 5Gi}")
	requests("10Gi")

	w.apply(instanceKind, "acme", inline+", storage: {size: 20Gi}") // an unbound claim cannot grow
	w.condition(instanceKind, "acme", v1alpha1.ConditionVolumeUpToDate, metav1.ConditionFalse, v1alpha1.ReasonChangeRefused)
	w.ready("acme")
	w.settle() // each report of the index causes a pass, which must not repeat the refused request
	w.setStatus(get[corev1.PersistentVolumeClaim](w, "acme-index"), `{"phase": "Bound", "capacity": {"storage": "10Gi"}}`)
	requests("20Gi")
	w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", 1)
}

func TestDeletedNamespaceIsNotRetried(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline)
	w.must(admin.Delete(t.Context(), w.namespace))
	w.eventually(func() error { // admission learns of it through a cache
		err := admin.Create(t.Context(), w.parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: trial}}"), client.DryRunAll)
		return want(apierrors.IsForbidden(err), "the namespace still admits objects: %v", err)
	})
	w.must(admin.Delete(t.Context(), get[appsv1.StatefulSet](w, "acme-index")))
	w.must(admin.Delete(t.Context(), get[corev1.Service](w, "acme-front")))
	w.condition(setKind, "acme", reconciling, metav1.ConditionTrue, v1alpha1.ReasonNamespaceDeleted)
	w.notReady("acme", reconciling, v1alpha1.ReasonNamespaceDeleted, "acme-front")
	w.settle()
}

func TestVolumeIsReleasedWhileTheSpecCannotRollOut(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline+", storage: {whenDeleted: Delete}")
	before := get[corev1.PersistentVolumeClaim](w, "acme-index")
	w.must(want(len(before.OwnerReferences) == 1, "the claim's owners are %v", before.OwnerReferences))

	w.apply(instanceKind, "acme", twoNetworks+", sanctions: {configMapRef: {name: absent}}")
	w.notReady("acme", reconciling, v1alpha1.ReasonConfigMapNotFound, "absent")
	after := get[corev1.PersistentVolumeClaim](w, "acme-index")
	w.must(want(len(after.OwnerReferences) == 0, "the claim would still go with its set"))
	w.must(want(after.Spec.Resources.Requests.Storage().Equal(*before.Spec.Resources.Requests.Storage()), "the claim grew"))
	w.settle()
}

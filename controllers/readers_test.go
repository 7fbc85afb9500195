package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const clickHouseKeys = `url: "http://127.0.0.1:1/hidden", password: hidden`

func withReaders(count int) string {
	return fmt.Sprintf("%s, storage: {clickhouse: {secretRef: {name: rpc}, database: scanner, readers: %d}}", inline, count)
}

// startReaders finishes a generation of the readers of "shared", and returns their settings.
func (w *world) startReaders(generation int64) (settings config.Index) {
	w.t.Helper()
	d := &appsv1.Deployment{}
	w.awaitGeneration(d, "shared-reader", generation)
	w.settings(d.Spec.Template, &settings)
	w.finishDeployment(d)
	return settings
}

// serveReaders takes the set "shared" with two readers, and its instance "acme", to Ready.
func (w *world) serveReaders() (*fakeIndex, config.Index, config.Front) {
	w.t.Helper()
	w.applyRPCSecret(clickHouseKeys)
	w.apply(setKind, "shared", withReaders(2)+", "+forAll)
	w.apply(instanceKind, "acme", ref)
	writer, reader, front := w.startIndex("shared"), w.startReaders(1), w.startFront("acme")
	w.ready("acme")
	return writer, reader, front
}

// generations waits for the operator to rest, and checks those of the writer, the readers and the fronts.
func (w *world) generations(wanted string) {
	w.t.Helper()
	w.settle()
	got := fmt.Sprint(get[appsv1.StatefulSet](w, "shared-index").Generation,
		get[appsv1.Deployment](w, "shared-reader").Generation, get[appsv1.Deployment](w, "acme-front").Generation)
	w.must(want(got == wanted, "writer, readers and fronts have the generations %s, want %s", got, wanted))
}

func (w *world) readersServiceLeadsTo(component render.Component) {
	w.t.Helper()
	w.eventually(func() error {
		got := get[corev1.Service](w, "shared-reader").Spec.Selector[render.ComponentLabel]
		return want(got == string(component), "the readers' Service leads to the %s, want the %s", got, component)
	})
}

func TestReadersFollowTheirWriter(t *testing.T) {
	w := newRunningWorld(t)
	writer, reader, front := w.serveReaders()
	w.must(want(writer.settings.WriterURL == "" && writer.settings.ClickHouse.Password == "hidden" && reader.ClickHouse.Password == "hidden" &&
		reader.AdminToken == writer.settings.AdminToken && strings.HasPrefix(reader.WriterURL, "http://shared-index.") &&
		strings.HasPrefix(front.IndexURL, "http://shared-reader."), "the reader has %+v, and the front calls %s", reader, front.IndexURL))
	w.child(render.BudgetKind, "shared-reader")
	w.generations("1 1 1")

	before := w.writes.Load()
	w.patch(get[v1alpha1.ScannerNetworkSet](w, "shared"), `{"metadata": {"labels": {"another": "pass"}}}`)
	w.settle()
	w.must(want(w.writes.Load() == before, "a second pass made %d writes", w.writes.Load()-before))

	w.apply(setKind, "shared", withReaders(1))
	w.startReaders(2)
	w.gone(render.BudgetKind, "shared-reader")
	w.ready("acme")
	w.generations("1 2 1")
	w.must(want(get[v1alpha1.ScannerNetworkSet](w, "shared").Status.Readers == 1, "the status does not count the reader"))

	w.applyRPCSecret(`url: "http://127.0.0.1:1", password: rotated`)
	w.notReady("acme", reconciling, v1alpha1.ReasonIndexRollingOut, "shared-index-0")
	w.generations("2 2 1")
	w.startIndex("shared")
	w.notReady("acme", reconciling, v1alpha1.ReasonIndexRollingOut, "shared-reader")
	w.must(want(w.startReaders(3).ClickHouse.Password == "rotated", "the readers keep the old password"))
	w.ready("acme")
	w.generations("2 3 1")
	var secrets corev1.SecretList
	w.must(admin.List(t.Context(), &secrets, client.InNamespace(w.namespace.Name), client.MatchingLabels(render.Reader.Labels("shared"))))
	w.must(want(len(secrets.Items) == 1, "the readers have %d Secrets", len(secrets.Items)))

	w.apply(setKind, "shared", withReaders(0)+", suspend: true")
	w.suspended(setKind, "shared")
	w.generations("2 3 1")
	w.readersServiceLeadsTo(render.Reader)
}

func TestAnUpgradeReachesTheWriterThenReadersThenFronts(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.serveReaders()
	stop()
	w.startOperator(nextImage)
	w.indexRuns("shared", nextImage)
	w.generations("2 1 1")
	w.startIndex("shared")
	readers := &appsv1.Deployment{}
	w.awaitGeneration(readers, "shared-reader", 2)
	w.must(want(readers.Spec.Template.Spec.Containers[0].Image == nextImage, "the readers keep their image"))
	w.generations("2 2 1")
	w.condition(setKind, "shared", v1alpha1.ConditionOutdated, metav1.ConditionTrue, v1alpha1.ReasonUpdating)
	w.startReaders(2)
	w.frontRuns("acme", nextImage)
}

func TestReadersKeepInstancesReady(t *testing.T) {
	w, tenant := newRunningWorld(t), newWorld(t)
	writer, _, _ := w.serveReaders()
	tenant.apply(instanceKind, "guest", w.refTo("shared"))
	tenant.startFront("guest")

	writer.locked(func() { writer.status.Ledger = &link.LedgerStatus{Reason: "Unreachable", Message: "no answer"} })
	own := w.condition(setKind, "shared", v1alpha1.ConditionLedgerAvailable, metav1.ConditionFalse, "Unreachable")
	seen := tenant.condition(instanceKind, "guest", v1alpha1.ConditionLedgerAvailable, metav1.ConditionFalse, "Unreachable")
	w.must(want(own.Message == "no answer" && !strings.Contains(seen.Message, own.Message), "messages: %q, %q", own.Message, seen.Message))

	w.setStatus(get[appsv1.StatefulSet](w, "shared-index"), `{"readyReplicas": 0, "updatedReplicas": 0}`)
	w.condition(instanceKind, "acme", v1alpha1.ConditionWriterAvailable, metav1.ConditionFalse, v1alpha1.ReasonIndexRollingOut)
	w.setStatus(get[appsv1.Deployment](w, "shared-reader"), `{"readyReplicas": 1, "availableReplicas": 1}`)
	w.generations("1 1 1")
	w.must(want(meta.IsStatusConditionTrue(get[v1alpha1.ScannerInstance](w, "acme").Status.Conditions, v1alpha1.ConditionReady), "one reader does not keep the instance Ready"))

	w.setStatus(get[appsv1.Deployment](w, "shared-reader"), `{"readyReplicas": 0, "availableReplicas": 0}`)
	w.notReady("acme", reconciling, v1alpha1.ReasonIndexRollingOut, "shared")
	w.startIndex("shared")
	w.startReaders(1)
	w.ready("acme")
	w.condition(setKind, "shared", v1alpha1.ConditionWriterAvailable, metav1.ConditionTrue, v1alpha1.ReasonAvailable)
}

func TestSwitchingReadersLeavesNoFrontWithoutAnIndex(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(setKind, "shared", inline)
	w.apply(instanceKind, "acme", ref)
	w.startIndex("shared")
	w.startFront("acme")
	w.ready("acme")

	w.apply(setKind, "shared", withReaders(2))
	w.notReady("acme", reconciling, v1alpha1.ReasonSecretNotFound, "spec.storage.clickhouse.secretRef")
	w.applyRPCSecret(clickHouseKeys)
	w.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 2)
	w.ledger = &link.LedgerStatus{Reason: link.LedgerMoving}
	w.startIndex("shared")
	w.condition(instanceKind, "acme", v1alpha1.ConditionLedgerAvailable, metav1.ConditionFalse, link.LedgerMoving)
	w.notReady("acme", reconciling, v1alpha1.ReasonIndexRollingOut, "The readers wait")
	w.readersServiceLeadsTo(render.Index) // for the fronts of a new instance
	w.ledger = nil
	w.startIndex("shared")
	w.generations("2 1 1")
	w.startReaders(1)
	front := &appsv1.Deployment{}
	w.awaitGeneration(front, "acme-front", 2)
	w.readersServiceLeadsTo(render.Reader)
	w.startFront("acme")
	pod := w.runPod("front", front.Spec.Template, podReady)
	w.ready("acme")
	size := get[corev1.PersistentVolumeClaim](w, "shared-index").Spec.Resources.Requests.Storage().String()
	w.must(want(size == "28Gi", "the claim requests %s", size))

	// The readers serve through the writer's restart.
	w.apply(setKind, "shared", inline)
	w.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 3)
	w.generations("3 1 2")
	w.readersServiceLeadsTo(render.Reader)
	w.child(render.NetworkPolicyKind, "shared-reader")

	w.startIndex("shared")
	w.gone(appsv1.SchemeGroupVersion.WithKind("Deployment"), "shared-reader")
	w.gone(render.NetworkPolicyKind, "shared-reader")
	w.awaitGeneration(front, "acme-front", 3)
	w.settle()
	w.readersServiceLeadsTo(render.Index)

	// While that Pod lasts, readers come and go again.
	w.apply(setKind, "shared", withReaders(2))
	w.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 4)
	w.startIndex("shared")
	w.generations("4 1 3")
	w.readersServiceLeadsTo(render.Index)
	w.startReaders(1)
	w.readersServiceLeadsTo(render.Reader)
	w.awaitGeneration(front, "acme-front", 4)
	w.apply(setKind, "shared", withReaders(0))
	w.awaitGeneration(front, "acme-front", 5)
	w.must(want(strings.HasPrefix(w.startFront("acme").IndexURL, "http://shared-index."), "the fronts do not call the writer"))
	w.ready("acme")
	w.settle()
	w.readersServiceLeadsTo(render.Index)

	w.must(admin.Delete(t.Context(), pod))
	w.gone(corev1.SchemeGroupVersion.WithKind("Service"), "shared-reader")
	w.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 4)
}

func TestAClassHoldsReadersToItsCeiling(t *testing.T) {
	w := newRunningWorld(t)
	w.applyClass("few", forAll+", "+toLoopback+", limits: {replicas: 3}")
	w.applyRPCSecret(clickHouseKeys)
	w.apply(setKind, "shared", withReaders(9)+", className: few")
	w.startIndex("shared")
	w.must(want(w.startReaders(1).ClickHouse.Guard != nil, "the readers have no guard"))
	w.must(want(*get[appsv1.Deployment](w, "shared-reader").Spec.Replicas == 3, "the ceiling does not hold"))
	w.condition(setKind, "shared", v1alpha1.ConditionWithinLimits, metav1.ConditionFalse, v1alpha1.ReasonLowered)
}

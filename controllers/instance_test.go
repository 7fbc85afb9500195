package controllers_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

const (
	reconciling = v1alpha1.ConditionReconciling
	stalled     = v1alpha1.ConditionStalled
)

func TestInstanceIsReadyOnlyOnceBothPartsServe(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", inline+", replicas: 3, mcp: {enabled: false}")
	w.notReady("acme", reconciling, v1alpha1.ReasonIndexRollingOut, "acme-index-0")
	deployment := get[appsv1.Deployment](w, "acme-front") // it starts beside the index
	w.must(want(*deployment.Spec.Replicas == 3, "replicas: %d", *deployment.Spec.Replicas))

	index := w.startIndex("acme")
	w.notReady("acme", reconciling, v1alpha1.ReasonFrontRollingOut, "acme-front")
	front := w.startFront("acme")
	w.ready("acme")
	w.awaitGrants(index, w.grant("acme", front, "ethereum"))

	url := "http://acme-front." + w.namespace.Name + ".svc:8080"
	status := get[v1alpha1.ScannerInstance](w, "acme").Status
	endpoints := v1alpha1.Endpoints{REST: url + "/v1", A2A: url + "/a2a", AgentCard: url + "/.well-known/agent-card.json"}
	if status.URL != url || front.PublicURL != url || status.Endpoints != endpoints {
		t.Errorf("status %+v, front's URL %s", status, front.PublicURL)
	}
	if _, ok := w.indexes.Load(front.IndexURL); !ok {
		t.Errorf("no index at %s", front.IndexURL)
	}
	if front.Credential == index.settings.AdminToken || front.Credential == front.SessionKey {
		t.Error("one token serves two purposes")
	}
}

func TestSettledInstanceCausesNoWrite(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.applyRPCSecret(`url: "http://127.0.0.1:1"`)
	index, _ := w.serve("acme", `networks: [{name: base, rpc: [{urlFrom: {name: rpc, key: url}}]}], resources: {limits: {cpu: 1000m}},
  storage: {size: 1024Mi}, card: {extensions: [{uri: "urn:a", params: {b: 1, a: 2}}]}`)
	// A new claim is stored with no phase, so the first write of any kind changes it. In a cluster that is the binder's.
	w.setStatus(get[corev1.PersistentVolumeClaim](w, "acme-index"), `{"phase": "Bound"}`)
	service := get[corev1.Service](w, "acme-front")
	w.patch(service, `{"metadata": {"annotations": {"cloud.example/id": "1"}}}`)
	w.settle()

	versions := func() (all string) {
		for _, o := range []client.Object{
			get[v1alpha1.ScannerInstance](w, "acme"), get[v1alpha1.ScannerNetworkSet](w, "acme"),
			get[appsv1.Deployment](w, "acme-front"), get[corev1.Service](w, "acme-front"),
			get[appsv1.StatefulSet](w, "acme-index"), get[corev1.PersistentVolumeClaim](w, "acme-index"),
		} {
			all += " " + o.GetResourceVersion()
		}
		return all
	}
	writes := w.writes.Load()
	for _, pass := range "0123456789" {
		touch := `{"metadata": {"labels": {"pass": "` + string(pass) + `"}}}`
		w.patch(get[v1alpha1.ScannerInstance](w, "acme"), touch)
		w.patch(get[corev1.Secret](w, "rpc"), touch)
	}
	w.settle()
	if extra := w.writes.Load() - writes; extra != 0 {
		t.Errorf("further passes sent %d writes", extra)
	}

	before := versions()
	stop()
	w.startOperator(runtimeImage)
	w.eventually(func() error { return want(w.writes.Load() > writes, "the new operator has not checked its children") })
	w.settle()
	if after := versions(); after != before {
		t.Errorf("a restart changed resource versions from%s to%s", before, after)
	}
	index.locked(func() { w.must(want(index.puts == 1, "the grants were sent %d times", index.puts)) })
}

func TestCardEditRollsOnlyTheFront(t *testing.T) {
	w := newRunningWorld(t)
	_, old := w.serve("acme", inline)
	deployment := get[appsv1.Deployment](w, "acme-front")
	oldSecret := deployment.Spec.Template.Spec.Volumes[0].Secret.SecretName

	w.apply(instanceKind, "acme", inline+", card: {name: Renamed}")
	w.notReady("acme", reconciling, v1alpha1.ReasonFrontRollingOut, "acme-front")
	w.must(w.read(oldSecret, &corev1.Secret{})) // old Pods may yet restart

	w.setStatus(deployment, `{"terminatingReplicas": 1}`)
	front := w.startFront("acme")
	w.notReady("acme", reconciling, v1alpha1.ReasonFrontRollingOut, "old Pods")
	w.setStatus(deployment, `{"terminatingReplicas": 0}`)
	w.ready("acme")

	if front.Card.Name != "Renamed" || front.SessionKey != old.SessionKey || front.Credential != old.Credential {
		t.Errorf("settings went from %+v to %+v", old, front)
	}
	w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", 1)
	w.eventually(func() error {
		return want(apierrors.IsNotFound(w.read(oldSecret, &corev1.Secret{})), "%s is still there", oldSecret)
	})
}

func TestIndexGoesFirst(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.serve("acme", inline)
	indexThenFront := func(generation int64) {
		w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", generation)
		w.notReady("acme", reconciling, v1alpha1.ReasonIndexRollingOut, "")
		w.settle()
		w.awaitGeneration(&appsv1.Deployment{}, "acme-front", generation-1)
		index := w.startIndex("acme")
		w.awaitGeneration(&appsv1.Deployment{}, "acme-front", generation)
		w.awaitGrants(index, w.grant("acme", w.startFront("acme"), "base", "ethereum"))
		w.ready("acme")
	}

	w.apply(instanceKind, "acme", "networks: ["+base+", "+ethereum+"]")
	indexThenFront(2)

	stop()
	w.startOperator("registry.example/scanner:2")
	indexThenFront(3)

	w.must(admin.Delete(t.Context(), get[corev1.Secret](w, "acme-index-root")))
	indexThenFront(4)
}

func TestMissingReferencesHeal(t *testing.T) {
	const key = "s3cr3t-api-key"
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", "networks: [{name: base, rpc: [{urlFrom: {name: rpc, key: url}}]}], sanctions: {configMapRef: {name: lists}}")
	w.notReady("acme", reconciling, v1alpha1.ReasonSecretNotFound, `spec.networks[0].rpc[0].urlFrom: Secret "rpc"`)
	w.applyRPCSecret("other: x")
	w.notReady("acme", reconciling, v1alpha1.ReasonKeyNotFound, `key "url"`)

	keyStaysPrivate := func(more ...any) {
		visible, err := json.Marshal(append(more, get[v1alpha1.ScannerInstance](w, "acme"), get[v1alpha1.ScannerNetworkSet](w, "acme")))
		w.must(errors.Join(err, want(!strings.Contains(string(visible), key), "the key shows in %s", visible)))
	}
	w.applyRPCSecret("url: " + key)
	w.notReady("acme", stalled, v1alpha1.ReasonInvalidSpec, "must be an http or https URL")
	keyStaysPrivate()

	w.applyRPCSecret(`url: "http://127.0.0.1:1/` + key + `\n"`)
	w.notReady("acme", reconciling, v1alpha1.ReasonConfigMapNotFound, `spec.sanctions.configMapRef: ConfigMap "lists"`)
	w.must(w.tryApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: lists}}"))
	index, front := w.startIndex("acme"), w.startFront("acme")
	w.ready("acme")
	if s := index.settings; s.Networks[0].RPC[0].URL != "http://127.0.0.1:1/"+key || s.Sanctions.Dir == "" || len(s.Sanctions.URLs) > 0 {
		t.Errorf("index settings: %+v", s)
	}
	keyStaysPrivate(front, get[appsv1.Deployment](w, "acme-front"), get[appsv1.StatefulSet](w, "acme-index"))

	w.applyRPCSecret(`url: "http://127.0.0.1:1/rotated"`)
	w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", 2)
	w.startIndex("acme")
	w.ready("acme")
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 1)
}

func TestWhatAdmissionCannotSeeStalls(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", "networks: [{name: base, "+rpc+", tokens: [DOGE]}]")
	w.condition(setKind, "acme", stalled, metav1.ConditionTrue, v1alpha1.ReasonInvalidSpec)
	w.notReady("acme", stalled, v1alpha1.ReasonInvalidSpec, "spec.networks[0].tokens[0]")
	w.apply(instanceKind, "acme", inline+", resources: {requests: {cpu: 2}, limits: {cpu: 1}}")
	w.notReady("acme", stalled, v1alpha1.ReasonInvalidSpec, "resources.requests")
	w.serve("acme", inline)

	w.setStatus(get[appsv1.Deployment](w, "acme-front"),
		`{"availableReplicas": 0, "conditions": [{"type": "Progressing", "status": "False", "message": "Timed out."}]}`)
	w.notReady("acme", stalled, v1alpha1.ReasonRolloutFailed, "Timed out.")
}

func TestDriftIsRepaired(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline)
	w.settle()
	w.must(admin.Delete(t.Context(), get[corev1.Service](w, "acme-index")))
	get[corev1.Service](w, "acme-index")
	w.patch(get[appsv1.Deployment](w, "acme-front"), `{"metadata": {"labels": null}, "spec": {"replicas": 7}}`)
	w.eventually(func() error {
		d := get[appsv1.Deployment](w, "acme-front")
		return want(*d.Spec.Replicas == 1 && len(d.Labels) > 0, "replicas %d, labels %v", *d.Spec.Replicas, d.Labels)
	})
}

func TestForeignObjectsAreLeftAlone(t *testing.T) {
	w := newRunningWorld(t)
	w.must(w.tryApply("{apiVersion: v1, kind: Service, metadata: {name: one-front}, spec: {ports: [{port: 1}]}}"))
	w.must(w.tryApply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: two-index},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`))
	w.apply(setKind, "three", "networks: ["+base+"]")
	for name, obstacle := range map[string]string{"one": "Service", "two": "PersistentVolumeClaim", "three": setKind} {
		w.apply(instanceKind, name, inline)
		w.notReady(name, stalled, v1alpha1.ReasonNameConflict, obstacle)
	}
	for _, o := range []client.Object{
		get[corev1.Service](w, "one-front"), get[corev1.PersistentVolumeClaim](w, "two-index"), get[v1alpha1.ScannerNetworkSet](w, "three"),
	} {
		w.must(want(len(o.GetLabels()) == 0, "%s was taken over", o.GetName()))
	}
}

func TestInstanceBeingDeletedCreatesNothing(t *testing.T) {
	w := newWorld(t)
	w.apply(instanceKind, "held, finalizers: [test.example/hold]", inline)
	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerInstance](w, "held")))
	w.startOperator(runtimeImage)
	w.serve(strings.Repeat("n", 63), inline) // shows that the operator runs, and that the longest name works
	w.must(want(apierrors.IsNotFound(w.read("held", &v1alpha1.ScannerNetworkSet{})), "the instance got a set"))
}

package controllers_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

func TestScaleOutlastsTheManifest(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline)
	instance, before := get[v1alpha1.ScannerInstance](w, "acme"), get[appsv1.Deployment](w, "acme-front")
	scale := &autoscalingv1.Scale{}
	w.must(admin.SubResource("scale").Get(t.Context(), instance, scale))
	selector, err := labels.Parse(scale.Status.Selector)
	w.must(err)
	if scale.Spec.Replicas != 1 || scale.Status.Replicas != 1 ||
		!selector.Matches(labels.Set(before.Spec.Template.Labels)) || selector.Matches(labels.Set(render.Index.Labels("acme"))) {
		t.Errorf("scale: %+v", scale)
	}

	scale.Spec.Replicas, scale.ResourceVersion = 3, ""
	w.must(admin.SubResource("scale").Update(t.Context(), instance, client.WithSubResourceBody(scale), client.FieldOwner("autoscaler")))
	w.apply(instanceKind, "acme", inline)
	after := &appsv1.Deployment{}
	w.awaitGeneration(after, "acme-front", 2)
	w.startFront("acme")
	w.ready("acme")
	w.must(admin.SubResource("scale").Get(t.Context(), instance, scale))
	if scale.Spec.Replicas != 3 || scale.Status.Replicas != 3 || *after.Spec.Replicas != 3 {
		t.Errorf("scale %+v, Deployment's replicas %d", scale, *after.Spec.Replicas)
	}
	w.must(want(equality.Semantic.DeepEqual(before.Spec.Template, after.Spec.Template), "scaling replaced the running front"))
}

func TestSingleReplicaCanBeEvicted(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline+", replicas: 2")
	w.child(render.BudgetKind, "acme-front")
	evict := func(pod *corev1.Pod) error {
		return admin.SubResource("eviction").Create(t.Context(), pod, &policyv1.Eviction{})
	}
	const running = `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`
	front := w.runPod("front", get[appsv1.Deployment](w, "acme-front").Spec.Template, running)
	budget := get[policyv1.PodDisruptionBudget](w, "acme-front")
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	w.must(err)
	w.setStatus(budget, `{"observedGeneration": 1, "disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 2}`)
	w.must(want(selector.Matches(labels.Set(front.Labels)) && evict(front) != nil, "the last of two fronts was evicted"))
	w.must(evict(w.runPod("index", get[appsv1.StatefulSet](w, "acme-index").Spec.Template, running)))

	w.apply(instanceKind, "acme", inline+", replicas: 1")
	w.gone(render.BudgetKind, "acme-front")
	w.must(evict(front))
}

// applyCA gives the namespace a ConfigMap with a certificate, which it returns.
func (w *world) applyCA(comment string) string {
	w.t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	certificate := comment + "\n" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	data, err := json.Marshal(map[string]string{"root.pem": certificate, "README": "no certificate"})
	w.must(err)
	w.must(w.tryApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: " + string(data) + "}"))
	return certificate
}

func TestCAAndProxyReachTheIndexAlone(t *testing.T) {
	const proxy = "http://user:pa55word@127.0.0.1:1"
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", inline+", egress: {caConfigMapRef: {name: ca}, proxy: {urlFrom: {name: rpc, key: proxy}}}")
	w.notReady("acme", reconciling, v1alpha1.ReasonConfigMapNotFound, "spec.egress.caConfigMapRef")
	w.must(w.tryApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {root.pem: junk}}"))
	w.notReady("acme", reconciling, v1alpha1.ReasonKeyNotFound, "PEM certificate")
	certificate := w.applyCA("first")
	w.notReady("acme", reconciling, v1alpha1.ReasonSecretNotFound, "spec.egress.proxy.urlFrom")
	w.applyRPCSecret(`proxy: "` + proxy + `"`)
	w.startIndex("acme")
	w.startFront("acme")
	w.ready("acme")

	index := get[appsv1.StatefulSet](w, "acme-index")
	data := get[corev1.Secret](w, index.Spec.Template.Spec.Volumes[0].Secret.SecretName).Data
	if string(data["proxy"]) != proxy || string(data["ca.crt"]) != certificate+"\n" {
		t.Errorf("the index gets the proxy %q and the CA %q", data["proxy"], data["ca.crt"])
	}
	w.must(want(!strings.Contains(index.String(), "pa55word"), "the proxy's password shows in the StatefulSet"))

	w.applyCA("second")
	w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", 2)
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 1)
}

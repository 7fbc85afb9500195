package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

const (
	behindProxy = inline + ", trustedProxies: [10.0.0.0/8]"
	byIngress   = behindProxy + ", expose: {host: scan.example, ingress: {className: edge, tlsSecretName: tls, annotations: {issuer.example/name: a}}}"
	byGateway   = behindProxy + ", expose: {host: scan.example, httpRoute: {gateway: {name: edge, namespace: infra, sectionName: https}}}"

	ownLabels = "app.kubernetes.io/managed-by: scanner-operator, app.kubernetes.io/name: scanner"
)

func (w *world) exposed(status metav1.ConditionStatus, reason string) string {
	w.t.Helper()
	return w.condition(instanceKind, "acme", v1alpha1.ConditionExposed, status, reason).Message
}

// editFront applies a spec that rolls the front, and returns the URL that the new fronts put in their cards.
func (w *world) editFront(spec string) string {
	w.t.Helper()
	next := get[appsv1.Deployment](w, "acme-front").Generation + 1
	w.apply(instanceKind, "acme", spec)
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", next)
	url := w.startFront("acme").PublicURL
	w.ready("acme")
	w.must(want(get[v1alpha1.ScannerInstance](w, "acme").Status.URL == url, "the status has another URL than the cards' %s", url))
	return url
}

func TestCardsFollowTheIngress(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline)
	w.apply(instanceKind, "acme", byIngress+", access: KeyRequired")
	w.exposed(metav1.ConditionFalse, v1alpha1.ReasonAwaitingFronts)
	w.gone(render.IngressKind, "acme-front") // the old fronts ask for no key

	url := w.editFront(byIngress)
	w.must(want(url == "https://scan.example", "the cards name %s", url))
	w.hasSpec(render.IngressKind, "acme-front", `{ingressClassName: edge, tls: [{hosts: [scan.example], secretName: tls}],
  rules: [{host: scan.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: acme-front, port: {number: 8080}}}}]}}]}`)
	ingress := w.child(render.IngressKind, "acme-front")
	w.must(want(ingress.GetAnnotations()["issuer.example/name"] == "a", "annotations: %v", ingress.GetAnnotations()))
	w.exposed(metav1.ConditionFalse, v1alpha1.ReasonAwaitingController)
	w.setStatus(ingress, `{"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}`)
	w.must(want(strings.Contains(w.exposed(metav1.ConditionTrue, v1alpha1.ReasonAccepted), "192.0.2.1"), "the message lacks the address"))

	url = w.editFront(behindProxy + ", expose: {host: plain.example, tls: false, ingress: {}}")
	ingress = w.child(render.IngressKind, "acme-front")
	if spec := ingress.Object["spec"].(map[string]any); url != "http://plain.example" || len(spec) != 1 || len(ingress.GetAnnotations()) > 0 {
		t.Errorf("the cards name %s, and the Ingress is %v", url, ingress)
	}
	url = w.editFront(byIngress + `, publicURL: "https://cdn.example/scan"`)
	w.must(want(url == "https://cdn.example/scan", "the cards name %s", url))

	w.apply(instanceKind, "acme", inline)
	w.gone(render.IngressKind, "acme-front") // before the new fronts are up
	w.event("acme", "Normal", "Pruned", `Ingress "acme-front"`)
}

func TestCRDsMayBeAbsentPresentOrInstalledLater(t *testing.T) {
	const monitored = ", monitoring: {podMonitor: {labels: {release: prom, app.kubernetes.io/managed-by: other}}}"
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.serve("acme", byIngress+monitored)
	w.condition(setKind, "acme", v1alpha1.ConditionMonitored, metav1.ConditionFalse, v1alpha1.ReasonKindNotInstalled)
	w.apply(instanceKind, "acme", byGateway+monitored)
	w.notReady("acme", reconciling, v1alpha1.ReasonKindNotInstalled, "spec.expose.httpRoute")
	w.gone(render.IngressKind, "acme-front")

	remove := w.install(render.HTTPRouteKind)
	w.install(render.PodMonitorKind)
	w.ready("acme")
	w.hasSpec(render.HTTPRouteKind, "acme-front", `{parentRefs: [{name: edge, namespace: infra, sectionName: https}],
  hostnames: [scan.example], rules: [{backendRefs: [{name: acme-front, port: 8080}]}]}`)
	for _, component := range []string{"front", "index"} {
		w.hasSpec(render.PodMonitorKind, "acme-"+component, fmt.Sprintf(`{podMetricsEndpoints: [{port: metrics}],
  selector: {matchLabels: {%s, app.kubernetes.io/instance: acme, app.kubernetes.io/component: %s}}}`, ownLabels, component))
		labels := w.child(render.PodMonitorKind, "acme-"+component).GetLabels()
		w.must(want(labels["release"] == "prom" && labels[render.ManagedByLabel] == render.Manager, "labels: %v", labels))
	}
	w.condition(instanceKind, "acme", v1alpha1.ConditionMonitored, metav1.ConditionTrue, v1alpha1.ReasonCreated)

	const verdict = `{"parents": [{"conditions": [{"type": "Accepted", "status": %q, "reason": %q, "observedGeneration": 1}]}]}`
	w.setStatus(w.child(render.HTTPRouteKind, "acme-front"), verdict, "False", "NotAllowedByListeners")
	w.must(want(strings.Contains(w.exposed(metav1.ConditionFalse, v1alpha1.ReasonRouteRefused), "NotAllowedByListeners"), "the message lacks the cause"))
	w.setStatus(w.child(render.HTTPRouteKind, "acme-front"), verdict, "True", "Accepted")
	w.exposed(metav1.ConditionTrue, v1alpha1.ReasonAccepted)

	w.settle()
	before := get[v1alpha1.ScannerInstance](w, "acme").ResourceVersion
	stop()
	w.must(admin.Delete(t.Context(), w.child(render.PodMonitorKind, "acme-front")))
	w.startOperator(runtimeImage)
	w.child(render.PodMonitorKind, "acme-front")
	w.settle()
	w.must(want(get[v1alpha1.ScannerInstance](w, "acme").ResourceVersion == before, "a start with the CRDs present changed the status"))

	remove()
	w.notReady("acme", reconciling, v1alpha1.ReasonKindNotInstalled, "spec.expose.httpRoute")
	w.install(render.HTTPRouteKind)
	w.ready("acme")
	w.must(admin.Delete(t.Context(), w.child(render.HTTPRouteKind, "acme-front")))
	w.child(render.HTTPRouteKind, "acme-front")

	w.apply(instanceKind, "acme", inline)
	w.gone(render.HTTPRouteKind, "acme-front")
	w.gone(render.PodMonitorKind, "acme-front")
	w.gone(render.PodMonitorKind, "acme-index")
}

func TestNetworkPolicyAdmitsFrontsOperatorAndMonitoring(t *testing.T) {
	policy := func(set, onlyInstance, monitoring string) string {
		return fmt.Sprintf(`{policyTypes: [Ingress],
  podSelector: {matchLabels: {%[1]s, app.kubernetes.io/component: index, app.kubernetes.io/instance: %[2]s}},
  ingress: [
    {ports: [{port: 8080, protocol: TCP}], from: [
      {podSelector: {matchLabels: {%[1]s, app.kubernetes.io/component: front%[3]s}}},
      {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[4]s}}, podSelector: {matchLabels: {app.kubernetes.io/name: scanner-operator}}}]},
    {ports: [{port: 9090, protocol: TCP}], from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[5]s}}}]}]}`,
			ownLabels, set, onlyInstance, operatorNamespace, monitoring)
	}
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", inline)
	w.hasSpec(render.NetworkPolicyKind, "acme-index", policy("acme", ", app.kubernetes.io/instance: acme", "monitoring"))
	w.apply(setKind, "shared", inline+", monitoring: {namespace: metrics}")
	w.hasSpec(render.NetworkPolicyKind, "shared-index", policy("shared", "", "metrics"))

	w.patch(w.child(render.NetworkPolicyKind, "shared-index"), `{"spec": {"ingress": [{}]}}`)
	w.hasSpec(render.NetworkPolicyKind, "shared-index", policy("shared", "", "metrics"))
	w.event("shared", "Warning", "DriftReverted", `NetworkPolicy "shared-index"`)

	w.apply(instanceKind, "acme", inline+", networkPolicy: false")
	w.gone(render.NetworkPolicyKind, "acme-index")
}

func TestForeignIngressIsNeitherPrunedNorTakenOver(t *testing.T) {
	w := newRunningWorld(t)
	w.must(w.tryApply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: own.example}]},
  metadata: {name: acme-front, labels: {` + ownLabels + `}}}`))
	w.serve("acme", behindProxy+`, publicURL: "https://scan.example"`)
	w.apply(instanceKind, "acme", byIngress)
	w.notReady("acme", stalled, v1alpha1.ReasonNameConflict, `Ingress "acme-front"`)
	w.hasSpec(render.IngressKind, "acme-front", "{rules: [{host: own.example}]}")
}

func TestARouteThatWasNeverCreatedStillWaitsForTheFronts(t *testing.T) {
	for reason, failing := range map[string]string{
		v1alpha1.ReasonKindNotInstalled: byGateway,
		v1alpha1.ReasonNotCreated:       behindProxy + `, expose: {host: scan.example, ingress: {annotations: {"not a key": a}}}`,
	} {
		t.Run(reason, func(t *testing.T) {
			w := newRunningWorld(t)
			w.apply(instanceKind, "acme", failing)
			w.startIndex("acme")
			w.startFront("acme")
			w.exposed(metav1.ConditionFalse, reason)

			w.apply(instanceKind, "acme", byIngress+", access: KeyRequired")
			w.exposed(metav1.ConditionFalse, v1alpha1.ReasonAwaitingFronts)
			w.gone(render.IngressKind, "acme-front") // the old fronts ask for no key
			w.startFront("acme")
			w.child(render.IngressKind, "acme-front")
		})
	}
}

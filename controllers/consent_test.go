package controllers_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const forCustomers = "allowedNamespaces: {from: Selector, selector: {matchLabels: {plan: paid}}}"

// refTo is the field with which an instance elsewhere names one of this world's sets.
func (w *world) refTo(set string) string {
	return fmt.Sprintf("networkSetRef: {name: %s, namespace: %s}", set, w.namespace.Name)
}

// label sets the namespace's plan to a JSON value.
func (w *world) label(plan string) {
	w.t.Helper()
	w.patch(w.namespace, `{"metadata": {"labels": {"plan": `+plan+`}}}`)
}

func TestASetIsSharedOnlyWithConsent(t *testing.T) {
	provider, tenant := newRunningWorld(t), newWorld(t)
	refusal := func() string {
		return tenant.condition(instanceKind, "acme", reconciling, metav1.ConditionTrue, v1alpha1.ReasonNetworkSetNotFound).Message
	}
	tenant.apply(instanceKind, "acme", provider.refTo("shared"))
	missing := refusal()

	provider.apply(setKind, "shared", inline)
	index := provider.startIndex("shared")
	provider.condition(setKind, "shared", v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
	provider.apply(setKind, "shared", inline+", quota: {perMinute: 600}, "+forCustomers)
	provider.condition(setKind, "shared", v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
	tenant.settle()
	tenant.must(want(refusal() == missing, "a forbidden set says %q, and a missing one %q", refusal(), missing))
	tenant.must(want(tenant.read("acme-front", &appsv1.Deployment{}) != nil, "a refused instance has fronts"))
	provider.awaitGrants(index)

	tenant.label(`"paid"`)
	grant := tenant.grant("acme", tenant.startFront("acme"), "ethereum")
	grant.Quota = link.Quota{PerMinute: 600}
	tenant.ready("acme")
	provider.awaitGrants(index, grant)
	provider.awaitGeneration(&appsv1.StatefulSet{}, "shared-index", 1)
	peers := get[networkingv1.NetworkPolicy](provider, "shared-index").Spec.Ingress[0].From
	provider.must(want(peers[len(peers)-1].NamespaceSelector.MatchLabels["plan"] == "paid", "the policy admits %v", peers))

	tenant.apply(instanceKind, "acme", provider.refTo("shared")+", suspend: true")
	tenant.condition(instanceKind, "acme", v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonSuspended)
	tenant.label("null")
	provider.awaitGrants(index)
	tenant.must(want(refusal() == missing, "withdrawn consent says %q", refusal()))

	provider.apply(setKind, "shared", inline+", quota: {perMinute: 600}, allowedNamespaces: {from: All}")
	provider.awaitGrants(index, grant)
	provider.apply(setKind, "shared", inline+", suspend: true")
	provider.awaitGrants(index)
}

func TestAPrivateSetLooksMissingFromAnotherNamespace(t *testing.T) {
	owner, other := newRunningWorld(t), newWorld(t)
	owner.serve("acme", inline)
	owner.patch(get[v1alpha1.ScannerNetworkSet](owner, "acme"), `{"spec": {"allowedNamespaces": {"from": "All"}}}`)
	other.apply(instanceKind, "guest", owner.refTo("acme"))
	other.notReady("guest", reconciling, v1alpha1.ReasonNetworkSetNotFound, "does not exist, or")
}

func TestNothingOfTheProvidersReachesATenant(t *testing.T) {
	const secret = "providers-own"
	provider, tenant := newRunningWorld(t), newWorld(t)
	spec := `allowedNamespaces: {from: All}, networks: [{name: ethereum, rpc: [{url: "http://127.0.0.1:1/` + secret + `"}]}]`
	provider.apply(setKind, "shared", spec)
	index := provider.startIndex("shared")
	tenant.apply(instanceKind, "acme", provider.refTo("shared"))
	tenant.startFront("acme")
	tenant.ready("acme")

	index.locked(func() {
		index.status.Networks[0] = link.NetworkStatus{Name: "ethereum", Reason: "RPCFailing", Message: secret}
		index.status.Sanctions = link.ListStatus{Problem: secret}
	})
	provider.apply(setKind, "shared", spec+", sanctions: {configMapRef: {name: "+secret+"}}")
	tenant.condition(instanceKind, "acme", v1alpha1.ConditionSynced, metav1.ConditionFalse, "RPCFailing")
	tenant.notReady("acme", reconciling, v1alpha1.ReasonConfigMapNotFound, "Its owner sees the cause")

	secrets := &corev1.SecretList{}
	for _, list := range []client.ObjectList{&v1alpha1.ScannerInstanceList{}, &appsv1.DeploymentList{}, &corev1.EventList{}, secrets} {
		tenant.must(admin.List(t.Context(), list, client.InNamespace(tenant.namespace.Name)))
		text, err := json.Marshal(list)
		tenant.must(err)
		for _, s := range secrets.Items {
			text = append(text, s.Data["config.json"]...)
		}
		tenant.must(want(!strings.Contains(string(text), secret), "%T holds the provider's text: %s", list, text))
	}
}

func TestAMistypedSetLeavesRunningFrontsTheirAccess(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(setKind, "shared", inline)
	index := w.startIndex("shared")
	w.apply(instanceKind, "acme", ref)
	grant := w.grant("acme", w.startFront("acme"), "ethereum")
	w.ready("acme")

	w.apply(instanceKind, "acme", "networkSetRef: {name: sharde}")
	w.notReady("acme", reconciling, v1alpha1.ReasonNetworkSetNotFound, "sharde")
	w.settle()
	w.awaitGrants(index, grant)
}

func TestAListIsReattachedInTheNamedNamespaceAlone(t *testing.T) {
	provider, heir, namesake := newRunningWorld(t), newWorld(t), newWorld(t)
	provider.apply(setKind, "shared", fmt.Sprintf("%s, %s, watchlists: {reattach: [{from: old/far, to: %s/acme}, {from: old/near, to: acme}]}",
		inline, forAll, heir.namespace.Name))
	index := provider.startIndex("shared")
	var grants []link.Grant
	for w, adopts := range map[*world][]string{provider: {"old/near"}, heir: {"old/far"}, namesake: nil} {
		w.apply(instanceKind, "acme", provider.refTo("shared"))
		grant := w.grant("acme", w.startFront("acme"), "ethereum")
		grant.Adopts = adopts
		grants = append(grants, grant)
	}
	slices.SortFunc(grants, func(a, b link.Grant) int { return strings.Compare(a.Tenant, b.Tenant) })
	provider.awaitGrants(index, grants...)
}

func TestAConfinedOperatorSharesASetAmongItsNamespaces(t *testing.T) {
	provider, tenant, outside := newWorld(t), newWorld(t), newWorld(t)
	tenant.label(`"paid"`)
	outside.label(`"paid"`)
	outside.apply(setKind, "shared", inline+", "+forAll)
	outside.apply(instanceKind, "acme", provider.refTo("shared"))
	provider.startOperator(runtimeImage, func(o *controllers.Options) { o.Namespaces = []string{provider.namespace.Name, tenant.namespace.Name} })
	provider.apply(setKind, "shared", inline+", "+forCustomers)
	index := provider.startIndex("shared")
	tenant.apply(instanceKind, "acme", provider.refTo("shared"))
	provider.awaitGrants(index, tenant.grant("acme", tenant.startFront("acme"), "ethereum"))
	tenant.ready("acme")

	tenant.apply(instanceKind, "stray", outside.refTo("shared"))
	tenant.notReady("stray", reconciling, v1alpha1.ReasonNetworkSetNotFound, "does not exist, or")

	// The edit stands in for the next periodic look at the labels.
	tenant.label("null")
	provider.apply(setKind, "shared", inline+", quota: {perMinute: 600}, "+forCustomers)
	provider.awaitGrants(index)
	tenant.notReady("acme", reconciling, v1alpha1.ReasonNetworkSetNotFound, "does not exist, or")
}

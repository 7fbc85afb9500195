package controllers_test

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const (
	classKind = v1alpha1.ClassKind
	forAll    = "allowedNamespaces: {from: All}"
	// toLoopback lets a class's sets have the tests' RPC URLs.
	toLoopback = "egress: {allowedCIDRs: [127.0.0.0/8]}"
)

// applyClass makes a class that lasts as long as the test.
func (w *world) applyClass(name, spec string) {
	w.t.Helper()
	w.apply(classKind, name, spec)
	w.t.Cleanup(func() {
		w.must(client.IgnoreNotFound(admin.Delete(context.Background(), &v1alpha1.ScannerClass{ObjectMeta: metav1.ObjectMeta{Name: name}})))
	})
}

func TestAClassGivesDefaultsAndCeilings(t *testing.T) {
	provider, tenant := newRunningWorld(t), newWorld(t)
	provider.apply(setKind, "shared", twoNetworks+", quota: {perMinute: 9000, maxRules: 5}, "+forAll)
	index := provider.startIndex("shared")
	tenant.apply(instanceKind, "acme", "className: paid, networks: [{name: base}], replicas: 5, rateLimits: {burst: 100}")
	missing := tenant.condition(instanceKind, "acme", reconciling, metav1.ConditionTrue, v1alpha1.ReasonClassNotFound)

	provider.applyClass("paid", forCustomers+", "+provider.refTo("shared")+`, image: registry.example/scanner:1, trustedProxies: [10.0.0.0/8],
		resources: {limits: {memory: 64Mi}}, limits: {perMinute: 300, burst: 10, replicas: 2, quota: {perMinute: 600, maxRules: 50}}`)
	tenant.settle()
	tenant.notReady("acme", reconciling, v1alpha1.ReasonClassNotFound, missing.Message)

	tenant.label(`"paid"`)
	front := tenant.startFront("acme")
	tenant.ready("acme")
	pods := get[appsv1.Deployment](tenant, "acme-front").Spec
	got := fmt.Sprint(front.RateLimits, front.TrustedProxies, *pods.Replicas, pods.Template.Spec.Containers[0].Resources.Limits.Memory())
	tenant.must(want(got == "{300 10} [10.0.0.0/8] 2 64Mi", "the fronts have %s", got))
	lowered := tenant.condition(instanceKind, "acme", v1alpha1.ConditionWithinLimits, metav1.ConditionFalse, v1alpha1.ReasonLowered).Message
	tenant.must(want(lowered == `At the ceilings of ScannerClass "paid", spec.replicas is served at 2, spec.rateLimits.burst is served at 10.`, "it says %q", lowered))
	stored := get[v1alpha1.ScannerInstance](tenant, "acme")
	tenant.must(want(stored.Generation == 1 && stored.Status.ClassName == "paid" && stored.Status.NetworkSet == provider.namespace.Name+"/shared",
		"the instance is %+v", stored))
	grant := tenant.grant("acme", front, "base")
	grant.Quota = link.Quota{PerMinute: 600, MaxRules: 5}
	provider.awaitGrants(index, grant)
	tenant.settle()

	tenant.apply(instanceKind, "acme", "className: paid, image: registry.example/mine:1")
	tenant.notReady("acme", stalled, v1alpha1.ReasonClassForbids, "spec.image")
	tenant.apply(instanceKind, "acme", "className: paid, screening: {minUSD: 1}")
	tenant.notReady("acme", stalled, v1alpha1.ReasonInvalidSpec, "spec.screening")

	// A class that does not exist has no quota, and so gives no access.
	tenant.apply(instanceKind, "acme", "className: unlimited, "+provider.refTo("shared"))
	provider.awaitGrants(index)
}

func TestARequiredClassHoldsForSetsToo(t *testing.T) {
	w := newWorld(t)
	w.startOperator(runtimeImage, func(o *controllers.Options) { o.RequireClass = true })
	w.apply(instanceKind, "acme", inline)
	w.apply(setKind, "direct", inline)
	w.notReady("acme", reconciling, v1alpha1.ReasonClassRequired, "spec.className")
	w.condition(setKind, "direct", reconciling, metav1.ConditionTrue, v1alpha1.ReasonClassRequired)

	w.applyClass("sharing", forAll+", default: true, limits: {networkSets: 0}, "+toLoopback)
	w.notReady("acme", stalled, v1alpha1.ReasonClassForbids, "allows 0 network sets")
	w.condition(setKind, "direct", stalled, metav1.ConditionTrue, v1alpha1.ReasonClassForbids)
	var indexes appsv1.StatefulSetList
	w.must(admin.List(t.Context(), &indexes, client.InNamespace(w.namespace.Name)))
	w.must(want(len(indexes.Items) == 0, "%d indexes run", len(indexes.Items)))
}

func TestSetsThatComeAtOnceKeepToTheCeiling(t *testing.T) {
	w := newWorld(t)
	const limited = forAll + ", default: true, " + toLoopback + ", limits: {networkSets: %d}"
	w.applyClass("limited", fmt.Sprintf(limited, 2))
	for i := range 8 {
		w.apply(setKind, fmt.Sprint("set-", i), inline)
	}
	holds := func() {
		t.Helper()
		w.eventually(func() error {
			var sets v1alpha1.ScannerNetworkSetList
			w.must(admin.List(t.Context(), &sets, client.InNamespace(w.namespace.Name)))
			reasons := map[string]int{}
			for _, set := range sets.Items {
				if ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
					reasons[ready.Reason]++
				}
			}
			return want(reasons[v1alpha1.ReasonClassForbids] == 6 && reasons[v1alpha1.ReasonIndexRollingOut] == 2, "the sets say %v", reasons)
		})
		w.settle()
		var indexes appsv1.StatefulSetList
		w.must(admin.List(t.Context(), &indexes, client.InNamespace(w.namespace.Name)))
		w.must(want(len(indexes.Items) == 2, "%d indexes run", len(indexes.Items)))
	}
	stop := w.startOperator(runtimeImage)
	holds()
	stop()
	w.applyClass("limited", fmt.Sprintf(limited, 1)) // those that run keep their places
	w.startOperator(runtimeImage)
	holds()
}

func TestNamingAMissingClassLiftsNoKeysRate(t *testing.T) {
	w := newRunningWorld(t)
	w.applyClass("slow", forAll+", limits: {perMinute: 300, burst: 10}, "+toLoopback)
	w.applyKeys(map[string][]byte{"a": []byte(keyA), "b": []byte(keyB)})
	key := func(name string) string {
		return fmt.Sprintf("{name: %s, secretKeyRef: {name: keys, key: %[1]s}, perMinute: 9000, burst: 900}", name)
	}
	w.serve("acme", inline+", className: slow, access: KeyRequired, serviceKeys: ["+key("a")+"]")
	w.apply(instanceKind, "acme", inline+", className: absent, access: KeyRequired, serviceKeys: ["+key("a")+", "+key("b")+"]")
	for _, k := range w.awaitKeys(keyA, keyB).Keys.Service {
		w.must(want(k.PerMinute == 300 && k.Burst == 10, "key %s has %d a minute and a burst of %d", k.Name, k.PerMinute, k.Burst))
	}
}

func TestAClassSetFollowsATenantWhoseStatusNamesNoSet(t *testing.T) {
	w := newRunningWorld(t)
	w.applyClass("paid", forAll+", "+w.refTo("shared"))
	w.apply(instanceKind, "acme", "className: paid, suspend: true")
	w.condition(instanceKind, "acme", reconciling, metav1.ConditionTrue, v1alpha1.ReasonSuspended)
	w.apply(setKind, "shared", inline)
	index := w.startIndex("shared")
	index.locked(func() { index.quiet = true })
	w.condition(setKind, "shared", v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
	w.settle()
	index.locked(func() { w.must(want(len(index.grants) == 1, "grants are %v", index.grants)) })
	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerInstance](w, "acme")))
	w.awaitGrants(index)
}

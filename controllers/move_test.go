package controllers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// realIndex is an index on a simulated chain of its own, which stands where the set's Pod would.
type realIndex struct {
	*rig.Rig
	eth *rig.Network
	// released makes it answer like the release that had no routes for watchlists.
	released atomic.Bool
}

func (w *world) startRealIndex(set string) *realIndex {
	w.t.Helper()
	fake, x := w.startIndex(set), &realIndex{eth: rig.NewNetwork("ethereum", "USDT")}
	x.Rig = rig.Start(w.t, rig.Options{Networks: []*rig.Network{x.eth}, Link: true, KeepGrants: true, Index: func(cfg *config.Index) {
		cfg.AdminToken, cfg.Watchlists.AllowedCIDRs = fake.settings.AdminToken, []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	}})
	port := x.Running.Handler()
	fake.locked(func() {
		fake.real = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if x.released.Load() && strings.Contains(r.URL.Path, "watchlists") {
				http.NotFound(rw, r)
			} else {
				port.ServeHTTP(rw, r)
			}
		})
	})
	return x
}

func ask[T any](w *world, x *realIndex, front config.Front, op, body string) (answer T) {
	w.t.Helper()
	w.eventually(func() error {
		raw, err := call.NewClient(x.IndexURL, front.Credential).Call(w.t.Context(), ops.Call{Op: op, Body: []byte(body), REST: true})
		if err != nil {
			return err
		}
		return json.Unmarshal(raw.Body, &answer)
	})
	return answer
}

var watched = devnet.Account("watched")

func (w *world) addRule(x *realIndex, front config.Front, webhook string) ops.Rule {
	w.t.Helper()
	return ask[ops.Rule](w, x, front, "add-rule", fmt.Sprintf(`{"address": %q, "webhook_url": %q}`, chain.EVM.Format(watched), webhook))
}

func (w *world) expectRules(x *realIndex, front config.Front, count int) {
	w.t.Helper()
	page := ask[ops.RulePage](w, x, front, "list-rules", "")
	w.must(want(page.Total == count, "rules are %+v, want %d", page.Items, count))
}

// switchTo edits acme's spec and rolls its fronts.
func (w *world) switchTo(spec string) config.Front {
	w.t.Helper()
	generation := get[appsv1.Deployment](w, "acme-front").Generation
	w.apply(instanceKind, "acme", spec)
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", generation+1)
	return w.startFront("acme")
}

func (w *world) moved() {
	w.t.Helper()
	w.condition(instanceKind, "acme", v1alpha1.ConditionWatchlistsMoved, metav1.ConditionTrue, v1alpha1.ReasonMoved)
	w.ready("acme")
}

func (w *world) moveBlocked(text string) (message string) {
	w.t.Helper()
	w.eventually(func() error {
		message = w.condition(instanceKind, "acme", v1alpha1.ConditionWatchlistsMoved, metav1.ConditionFalse, v1alpha1.ReasonMoveBlocked).Message
		return want(strings.Contains(message, text), "message %q lacks %q", message, text)
	})
	return message
}

func TestWatchlistsFollowAnInstanceAndMissNoBlock(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	var signedUp atomic.Bool
	var delivered atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		if signedUp.Load() {
			delivered.Add(1)
		} else {
			rw.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(hook.Close)
	w.apply(instanceKind, "acme", inline+", storage: {whenDeleted: Delete}")
	w.apply(setKind, "shared", inline)
	private, shared, front := w.startRealIndex("acme"), w.startRealIndex("shared"), w.startFront("acme")
	w.ready("acme")
	pay := func(x *realIndex, amount uint64) { x.eth.Mine(x.eth.Pay(devnet.Account("payer"), watched, amount)) }
	alerts := func(x *realIndex, count int) (page ops.AlertPage) {
		t.Helper()
		w.eventually(func() error {
			page = ask[ops.AlertPage](w, x, front, "list-alerts", "")
			return want(len(page.Items) == count, "alerts are %+v, want %d", page.Items, count)
		})
		return page
	}
	rule := w.addRule(private, front, hook.URL)
	pay(private, 1)
	first := alerts(private, 1).Items[0]

	// The shared index is a block ahead, and has passed it before it has the rule. It does that only if it has a tenant.
	w.apply(instanceKind, "other", ref)
	w.expectRules(shared, w.startFront("other"), 0)
	pay(shared, 1)
	pay(shared, 2)
	private.released.Store(true)
	front = w.switchTo(ref)
	w.moveBlocked("newer image")
	private.released.Store(false)
	w.moveBlocked("behind")
	stop()
	w.startOperator(runtimeImage)
	pay(private, 2)
	w.moved()
	w.must(want(apierrors.IsNotFound(w.read("acme", &v1alpha1.ScannerNetworkSet{})), "the private set is still there"))

	pay(shared, 3)
	all := alerts(shared, 3).Items
	w.must(want(all[2].ID == first.ID && all[2].Sequence == 1 && all[1].Amount == "2000000" && all[0].RuleID == rule.ID, "alerts are %+v", all))
	signedUp.Store(true)
	rig.Eventually(t, "the deliveries", func() bool { return delivered.Load() == 3 })
}

func TestBlockedMovesLoseNothing(t *testing.T) {
	w := newRunningWorld(t)
	use := func(set string) string { return "networkSetRef: {name: " + set + "}" }
	w.apply(setKind, "a", inline)
	w.apply(setKind, "small", inline+", quota: {maxRules: 1}")
	w.apply(setKind, "c", inline)
	a, small, c := w.startRealIndex("a"), w.startRealIndex("small"), w.startRealIndex("c")
	w.apply(instanceKind, "acme", use("a"))
	front := w.startFront("acme")
	w.ready("acme")
	w.addRule(a, front, "")
	w.addRule(a, front, "")

	// There and back, with a rule that was made meanwhile.
	front = w.switchTo(use("small"))
	w.moveBlocked("cap is 1")
	w.ready("acme")
	w.addRule(small, front, "")
	front = w.switchTo(use("a"))
	w.moved()
	w.expectRules(a, front, 3)

	// On to a third.
	front = w.switchTo(use("small"))
	w.moveBlocked("cap is 1")
	w.addRule(small, front, "")
	front = w.switchTo(use("c"))
	w.moved()
	w.expectRules(c, front, 4)
	w.settle()
	w.must(want(len(a.Running.Status().Orphans)+len(small.Running.Status().Orphans) == 0, "a copy was left behind"))

	// Given up, the list is an orphan, which its set's owner can purge.
	w.switchTo(use("small"))
	_, value, _ := strings.Cut(strings.TrimSuffix(w.moveBlocked("cap is 1"), "."), v1alpha1.AbandonWatchlistsAnnotation+"=")
	w.patch(get[v1alpha1.ScannerInstance](w, "acme"), fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.AbandonWatchlistsAnnotation, value))
	w.condition(instanceKind, "acme", v1alpha1.ConditionWatchlistsMoved, metav1.ConditionFalse, v1alpha1.ReasonAbandoned)
	orphans := func(count int) (listed []v1alpha1.OrphanedWatchlist) {
		t.Helper()
		w.eventually(func() error {
			listed = get[v1alpha1.ScannerNetworkSet](w, "c").Status.OrphanedWatchlists
			return want(len(listed) == count, "orphans are %+v", listed)
		})
		return listed
	}
	o := orphans(1)[0]
	w.must(want(o.Name == w.namespace.Name+"/acme" && o.Rules == 4 && o.Expires.Sub(o.Since.Time) > 29*24*time.Hour, "the orphan is %+v", o))
	w.apply(setKind, "c", fmt.Sprintf(`%s, watchlists: {purge: [{tenant: %q, since: %q}]}`, inline, o.Tenant, o.Since.UTC().Format(time.RFC3339)))
	orphans(0)
	w.must(want(get[appsv1.StatefulSet](w, "c-index").Generation == 1, "the purge restarted the index"))

	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerNetworkSet](w, "small")))
	w.switchTo(use("a"))
	w.condition(instanceKind, "acme", v1alpha1.ConditionWatchlistsMoved, metav1.ConditionFalse, v1alpha1.ReasonPreviousSetGone)
	w.ready("acme")
}

func TestAPrivateIndexThatBlocksAMoveStillTakesANewImage(t *testing.T) {
	const pinned = ", image: " + runtimeImage // so that nothing else needs a place in the wave
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.apply(setKind, "shared", inline+pinned)
	w.startIndex("shared")
	private, _ := w.serve("acme", inline)
	private.locked(func() { private.noExport = true })
	w.switchTo(ref + pinned)
	w.moveBlocked("newer image")

	stop()
	w.startOperator(nextImage)
	w.indexRuns("acme", nextImage)
	w.startIndex("acme")
	w.moved()
}

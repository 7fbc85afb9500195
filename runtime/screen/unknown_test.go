package screen_test

import (
	"slices"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// Each test here takes one kind of evidence away. Solana's are in solana_test.go, and the time budget's is with ops.

func TestListNotLoaded(t *testing.T) {
	n := ethereum()
	n.Mine(devnet.Tether.Freeze(devnet.USDT, funder))
	r := rig.Start(t, rig.Options{Networks: []*rig.Network{n}, Sanctions: new(rig.List)})
	wantNothingClean(r, "[list_not_loaded lookback_filling]")
	r.Get(about(alice, "compliance")).Want("sanctioned", "null", "checked.lists", "[]").WantCache("no-store")
	r.Get(about(alice, "approvals")).Want("band", "unknown")
	r.Get(about(alice, "walk?token=USDT")).Want("nodes.0.sanctioned", "null", "degraded_reason", "list_not_loaded").WantCache("no-store")
	r.Get("/v1/sanctions").Want("total", "null", "updated_at", "null").WantCache("no-store")
	r.Get("/v1/sync").Want("synced", false)
	r.Get(about(funder, "risk")).Want("tier", "high")
	r.Sanctions.Replace(t, rig.ListOf())
	awaitClean(r)
}

func TestListStale(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(root, who("dusted"), 1))
	o := serving(n)
	o.Index = func(c *config.Index) { c.Sanctions.StaleAfter = 500 * time.Millisecond }
	r := rig.Synced(t, o)
	r.Sanctions.Replace(t, "")
	wantNothingClean(r, "[list_stale]")
	r.Get(about(alice, "compliance")).Want("sanctioned", "null")
	r.Get(about(who("dusted"), "risk")).Want("tier", "unknown", "exposure", "unknown", "tainted_usd", 1)
	r.Get(about(root, "risk")).Want("tier", "severe")
	r.Get(about(root, "compliance")).Want("sanctioned", true)
	r.Get("/v1/sanctions").Want("stale", true).WantCache("no-store")
	r.Sanctions.Replace(t, rig.ListOf())
	awaitClean(r)
}

func TestLabelsNotLoaded(t *testing.T) {
	o := serving(ethereum())
	o.Labels = new(rig.List)
	r := rig.Start(t, o)
	wantNothingClean(r, "[labels_not_loaded]")
	r.Get(about(alice, "approvals")).Want("band", "unknown")
	r.Get("/v1/search?q=exchange").WantCache("no-store")
	r.Labels.Replace(t, "address,category\n"+hex(funder)+",exchange\n")
	awaitClean(r)
}

func TestHeadStale(t *testing.T) {
	n := oldEthereum(6 * time.Minute)
	r := rig.Start(t, serving(n))
	wantNothingClean(r, "[head_stale]")
	r.Get(about(alice, "compliance")).Want("freeze.0.status", "unknown")
	r.Get(about(alice, "approvals")).Want("band", "unknown")
	r.Get("/v1/verify?tx="+devnet.Word(1).String()).Want("found", "null").WantCache("no-store")
	n.MineAt(time.Now())
	awaitClean(r)
}

func TestIndexBehind(t *testing.T) {
	n := oldEthereum(6 * time.Minute)
	r := synced(t, n)
	failing(n, func(c devnet.Call) bool { return c.Method == "eth_getLogs" || c.Method == "eth_getBlockReceipts" })
	n.MineAt(time.Now(), n.Pay(funder, alice, 5))
	wantNothingClean(r, "[index_behind]")
	r.Get(about(alice, "compliance")).Want("freeze.0.status", "unknown")
	failing(n)
	awaitClean(r)
}

func TestANodeThatNeverAnswered(t *testing.T) {
	n := ethereum()
	failing(n, anyCall)
	r := rig.Start(t, serving(n))
	wantNothingClean(r, "[freeze_log_filling history_filling index_behind lookback_filling]")
	r.Get(about(alice, "compliance")).Want("sanctioned", false, "freeze.0.status", "unknown", "checked.as_of_block", "null")
	r.Get(about(root, "risk")).Want("tier", "severe")
	r.Get("/v1/sync").Want("synced", false, "head_block", "null", "indexed_block", "null", "lag_blocks", "null").WantCache("no-store")
	r.Get("/v1/stats/home").Want("volume_usd", "null", "transfers", "null", "freezes", "null").WantCache("no-store")
}

func TestHistoryFilling(t *testing.T) {
	n := rig.NewNetwork("bnb-chain", "USDT")
	n.Config.History, n.Config.StartBlock, n.Config.Lookback = 0, n.Head().Number-500, time.Second
	failing(n, logsBelow(n.Head().Number-100, false))
	r := rig.Start(t, serving(n))
	wantNothingClean(r, "[history_filling]")
	r.Get(about(alice, "approvals")).Want("band", "unknown")
	r.Get(about(alice, "graph")).Want("degraded_reason", "history_filling").WantCache("no-store")
	r.Get("/v1/verify?tx="+devnet.Word(1).String()).Want("found", "null")
	r.Get("/v1/stats/overview").Want("organic_volume_usd", "null", "organic_unavailable_reason", "history_filling").WantCache("no-store")
	r.Get("/v1/stats/daily?days=1").Want("items.0.volume_usd", "null").WantCache("no-store")
	r.Get("/v1/tokens/USDT/addresses").Want("chains.0.unavailable_reason", "history_filling").WantCache("no-store")
	failing(n)
	awaitClean(r)
}

func TestLookbackFilling(t *testing.T) {
	n := oldEthereum(400 * day)
	failing(n, logsBelow(n.MineAt(time.Now()).Number, true))
	r := rig.Start(t, serving(n))
	wantNothingClean(r, "[lookback_filling]")
	failing(n)
	awaitClean(r)
}

func TestFreezeLogFillingWithNoAnswerFromTheContract(t *testing.T) {
	n := rig.NewNetworkAt(time.Now().Add(-400*day), "base", "USDC")
	failing(n, logsBelow(n.MineAt(time.Now()).Number, false), contractCall)
	r := rig.Start(t, serving(n))
	r.Await(about(alice, "compliance"), "incomplete_reasons", "[freeze_log_filling]").
		Want("freeze.0.status", "unknown", "freeze.0.coverage", "partial", "freeze.0.freeze_log_backfilled", false).WantCache("no-store")
	if risk := r.Get(about(alice, "risk")).Want("tier", "unknown"); !slices.Contains(rig.As[reasoned](risk).Reasons, "freeze_log_filling") {
		t.Errorf("the freeze log is not named: %v", risk)
	}
	r.Get("/v1/freezes").Want("chains.0.incomplete_reasons", "[freeze_log_filling]").WantCache("no-store")
	failing(n)
	awaitClean(r)
}

type reasoned struct {
	Reasons []string `json:"incomplete_reasons"`
}

// The contract tells who is frozen, but not who is about to be.
func TestProposalsAreNotRuledOutByALiveRead(t *testing.T) {
	n := oldEthereum(2 * day)
	n.Config.History, n.Config.Lookback = day, day
	n.Mine(propose(1, "addBlackList(address)", alice)...)
	failing(n, logsBelow(n.MineAt(time.Now()).Number, false))
	r := rig.Start(t, serving(n))
	r.Await(about(alice, "risk"), "exposure", "none").Want("tier", "unknown", "incomplete_reasons", "[freeze_log_filling]")
	r.Get(about(alice, "compliance")).Want("freeze_proposals", "[]", "incomplete_reasons", "[freeze_log_filling]")
	failing(n)
	r.Await(about(alice, "risk"), "tier", "medium").Want("reasons", "[freeze_proposed]")
}

func TestOtherNetworkIncomplete(t *testing.T) {
	eth, base, bob := ethereum(), rig.NewNetwork("base", "USDC"), who("bob")
	base.Mine(base.Pay(root, bob, 20))
	failing(eth, anyCall)
	r := rig.Start(t, serving(eth, base))
	r.AwaitSync(base)
	r.Get(about(alice, "risk?chain=base")).Want("tier", "unknown", "exposure", "none", "incomplete_reasons", "[other_network_incomplete]")
	r.Get(about(alice, "exposure")).Want("exposure", "unknown", "per_chain.*.exposure", "[unknown none]")
	r.Get(about(bob, "exposure")).Want("exposure", "direct", "sent_to_sanctioned_usd", "null").WantCache("no-store")
	r.Get(about(bob, "risk")).Want("tier", "high", "chain_id", 8453)
	r.Get("/v1/stats/home").Want("volume_usd", "null", "chains.*.volume_usd", "[null 20]")
	r.Get("/v1/stats/daily?days=1").Want("items.0.volume_usd", "null").WantCache("no-store")
	failing(eth)
	awaitClean(r)
}

func TestFrontierCut(t *testing.T) {
	n, flooded := ethereum(), who("flooded")
	n.Mine(n.Pay(who("hidden"), flooded, 500))
	for range 10 {
		n.Mine(slices.Repeat([]devnet.Log{micro(funder, flooded, 1)}, 1999)...)
	}
	n.Mine(append(slices.Repeat([]devnet.Log{micro(funder, flooded, 1)}, 9), n.Pay(flooded, alice, 100))...)
	r := synced(t, n)
	awaitClean(r)
	n.Mine(micro(funder, flooded, 1))
	wantNothingClean(r, "[frontier_cut]")
	r.Get(about(flooded, "exposure")).Want("exposure", "unknown", "incomplete_reasons", "[frontier_cut]")
	r.Get(about(flooded, "graph")).Want("frontier_truncated", true, "degraded_reason", "frontier_cut").WantCache("no-store")
}

func TestOnlyTransfersOfValueCutTheFrontierAtARoot(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(root, alice, 500))
	n.Mine(n.Pay(who("payer"), root, 500))
	for range 10 {
		n.Mine(slices.Repeat([]devnet.Log{n.Pay(root, alice, 0), micro(who("payer"), root, 1)}, 2000)...)
	}
	r := synced(t, n)
	r.Get(about(alice, "risk")).Want("tier", "high", "direct_usd", 500, "incomplete_reasons", "[]")
	r.Get(about(who("payer"), "risk")).Want("tier", "unknown", "incomplete_reasons", "[frontier_cut]")
}

func TestAnUnknownWayOfFreezingChangesNoTier(t *testing.T) {
	r := synced(t, rig.NewNetwork("ethereum", "USDS", "DAI"))
	r.Get(about(alice, "compliance")).Want("freeze.*.status", "[unknown]", "freeze.0.coverage", "unknown_method",
		"not_freezable.*.token", "[DAI]", "not_freezable.0.reason", "no_freeze_function")
	awaitClean(r)
}

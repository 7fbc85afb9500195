package screen_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestThresholdsOnTheirLimits(t *testing.T) {
	const usd = 1_000_000
	cases := []struct {
		name                         string
		direct, indirect, clean, out uint64
		exposure, tier, reasons      string
	}{
		{"ten dollars", 10 * usd, 0, 0, 0, "direct", "high", "[direct_exposure]"},
		{"just under ten", 10*usd - 1, 0, 0, 0, "negligible", "low", "[negligible_exposure]"},
		{"one percent", 10 * usd, 0, 990 * usd, 0, "direct", "high", "[direct_exposure]"},
		{"just under one percent", 10 * usd, 0, 990*usd + 1, 0, "direct", "medium", "[small_direct_exposure]"},
		{"just under one percent of much", 1e6*usd - 1000, 0, 99e6 * usd, 0, "direct", "medium", "[small_direct_exposure]"},
		{"ten and one percent through another", 0, 10 * usd, 990 * usd, 0, "indirect", "medium", "[indirect_exposure]"},
		{"just under ten through another", 0, 10*usd - 1, 0, 0, "negligible", "low", "[negligible_exposure]"},
		{"just under one percent through another", 0, 10 * usd, 990*usd + 1, 0, "negligible", "low", "[negligible_exposure]"},
		{"paid ten", 0, 0, 50 * usd, 10 * usd, "none", "high", "[paid_sanctioned]"},
		{"paid just under ten", 0, 0, 50 * usd, 10*usd - 1, "none", "none", "[]"},
	}
	n := ethereum()
	for _, c := range cases {
		a, middleman := who(c.name), who(c.name+"'s middleman")
		n.Mine(micro(root, a, c.direct), micro(root, middleman, c.indirect), micro(middleman, a, c.indirect), micro(funder, a, c.clean), micro(a, root, c.out))
	}
	// A hundred tenths do not add up to ten in floating point.
	n.Mine(slices.Repeat([]devnet.Log{micro(root, alice, usd/10)}, 100)...)
	r := synced(t, n)
	for _, c := range cases {
		r.Get(about(who(c.name), "risk")).Want("exposure", c.exposure, "tier", c.tier, "reasons", c.reasons)
	}
	r.Get(about(alice, "exposure")).Want("exposure", "direct", "direct_usd", 10, "paths.#", 10)
}

func TestThresholdsCanBeSet(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(root, alice, 99), n.Pay(root, who("b"), 100), n.Pay(funder, who("b"), 101))
	o := serving(n)
	o.Index = func(c *config.Index) { c.Screening.MinUSD, c.Screening.MinShare = 100, 0.5 }
	r := rig.Synced(t, o)
	r.Get(about(alice, "risk")).Want("tier", "low")
	r.Get(about(who("b"), "risk")).Want("reasons", "[small_direct_exposure]")
}

func TestTaintFollowsTimeForThreeHops(t *testing.T) {
	n, middleman, early, third, fourth := ethereum(), who("middleman"), who("early"), who("third"), who("fourth")
	n.Mine(n.Pay(funder, middleman, 300))
	first := n.Mine(n.Pay(middleman, early, 200), n.Pay(root, middleman, 100))
	second := n.Mine(n.Pay(middleman, alice, 200), n.Pay(alice, third, 200), n.Pay(third, fourth, 200))
	o := serving(n)
	o.Sanctions = rig.NewList("address,name\n" + hex(root) + ",SIMULATED PARTY\n")
	r := rig.Synced(t, o)

	r.Get(about(early, "exposure")).Want("exposure", "none", "closest_hop", "null", "paths", "[]")
	r.Get(about(alice, "exposure")).Want("exposure", "indirect", "tainted_usd", 50, "fraction", 0.25, "closest_hop", 2,
		"paths.0.transfers.*.tx_hash", []devnet.Hash{first.Txs[1], second.Txs[0]}, "paths.0.root.name", "SIMULATED PARTY",
		"checked.hops", 3, "checked.lists", "[ofac_sdn]", "checked.as_of_block", second.Number)
	r.Get(about(third, "exposure")).Want("exposure", "indirect", "closest_hop", 3)
	r.Get(about(fourth, "exposure")).Want("exposure", "none")
	r.Get(about(root, "exposure")).Want("exposure", "sanctioned", "closest_hop", 0)
}

// Anyone can have a token log a transfer of nothing between any two addresses.
func TestZeroValuePoisoningChangesNothing(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(funder, alice, 500), n.Pay(root, who("accomplice"), 500))
	clean := synced(t, n)
	for range 3 {
		n.Mine(devnet.TransferFrom(devnet.USDT, who("poisoner"), alice, root, devnet.Dollars(0)), n.Pay(root, alice, 0), n.Pay(who("accomplice"), alice, 0))
	}
	clean.AwaitSync()
	for _, r := range []*rig.Rig{clean, synced(t, n)} {
		r.Get("/v1/transfers?payer="+hex(alice)).Want("items.*.amount.amount", "[0 0 0]")
		r.Get(about(alice, "risk")).Want("tier", "none", "exposure", "none", "sent_to_sanctioned_usd", 0, "paths", "[]", "sent_paths", "[]")
		r.Get(about(alice, "walk?token=USDT")).Want("nodes.*.address", []string{hex(alice), hex(funder)}, "edges.#", 1)
		r.Get(about(alice, "graph")).Want("nodes.#", 2, "edges.#", 1)
		r.Get("/v1/addresses/"+hex(alice)).Want("totals.0.count_in", 1, "totals.0.count_out", 0)
		r.Get("/v1/tokens/USDT/routes").Want("items.*.count", "[1 1]")
		r.Get("/v1/tokens/USDT/addresses").Want("items.*.volume", "[500000000 500000000 500000000 500000000]")
	}
}

// crowd has so many new addresses pay one the same amount.
func crowd(to chain.Address, count int, millionths uint64) (logs []devnet.Log) {
	for i := range count {
		logs = append(logs, micro(who(fmt.Sprint("customer ", i)), to, millionths))
	}
	return logs
}

func TestServicesOnTheirLimits(t *testing.T) {
	// Besides its customers, each hub has two counterparties: the root and the payee.
	cases := []struct {
		name            string
		customers       int
		each, fromRoot  uint64
		tainted, passed string
	}{
		{"499 counterparties", 497, 1e6, 3e6, "3", "[]"},
		{"500 counterparties", 498, 1e6, 2e6, "0", "[false]"},
		{"a crowd of dust", 600, 1e6 - 1, 20e6, "20", "[]"},
		{"a tenth from roots", 900, 1e6, 100e6, "100", "[false]"},
		{"just under a tenth", 900, 1e6, 100e6 - 1, "0", "[false]"},
	}
	n := ethereum()
	for _, c := range cases {
		hub := who(c.name)
		n.Mine(append(crowd(hub, c.customers, c.each), micro(root, hub, c.fromRoot), micro(hub, who(c.name+" pays"), uint64(c.customers)*c.each+c.fromRoot))...)
	}
	r := synced(t, n)
	for _, c := range cases {
		r.Get(about(who(c.name+" pays"), "exposure")).Want("tainted_usd", c.tainted, "stopped_at.*.sanctioned", c.passed, "incomplete_reasons", "[]")
	}
}

func TestAServiceThatRootsBeginToPayPassesItOnAtOnce(t *testing.T) {
	n, hub := ethereum(), who("hub")
	n.Mine(append(crowd(hub, 500, 1e6), n.Pay(hub, alice, 1))...)
	r := synced(t, n)
	awaitClean(r)
	n.Mine(n.Pay(root, hub, 500), n.Pay(hub, alice, 800))
	r.AwaitSync()
	r.Get(about(alice, "exposure")).Want("exposure", "indirect", "tainted_usd", 400)
}

func TestABusyServiceKeepsItsDirectExposure(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(root, alice, 10))
	n.Mine(crowd(alice, 1001, 1e6)...)
	synced(t, n).Get(about(alice, "risk")).Want("exposure", "direct", "inflow_usd", 1011, "checked.hops", 1, "incomplete_reasons", "[]")
}

func TestLabels(t *testing.T) {
	n, mixer, scam, exchange := ethereum(), who("mixer"), who("scam"), who("exchange")
	n.Mine(n.Pay(mixer, who("mixed"), 50), n.Pay(scam, who("refunded"), 50), n.Pay(root, exchange, 50), n.Pay(exchange, alice, 50), n.Pay(who("depositor"), mixer, 50))
	n.Mine(n.Pay(who("mixed"), mixer, 50), n.Pay(chain.Address{}, who("minted"), 50))
	o := serving(n)
	o.Labels = rig.Labelling(hex(mixer), "mixer", hex(scam), "scam", hex(exchange), "exchange", hex(chain.Address{}), "hack")
	r := rig.Synced(t, o)

	r.Get(about(who("mixed"), "risk")).Want("tier", "high", "paths.0.root.label_category", "mixer", "checked.label_sources", "[rig]")
	r.Get(about(mixer, "risk")).Want("tier", "medium", "reasons", "[adverse_label]", "tainted_usd", 0)
	r.Get(about(scam, "risk")).Want("tier", "medium", "reasons", "[adverse_label]")
	r.Get(about(alice, "risk")).Want("tier", "none", "stopped_at.*.address", []string{hex(exchange)})
	for _, name := range []string{"refunded", "depositor", "minted"} {
		r.Get(about(who(name), "risk")).Want("tier", "none")
	}
}

func TestOldPaymentsAndLaterListings(t *testing.T) {
	n, late := oldEthereum(400*day), who("listed later")
	n.Mine(n.Pay(root, who("old payee"), 40), n.Pay(who("old payer"), root, 40), n.Pay(late, alice, 40), n.Pay(funder, who("old payee"), 1e6))
	kept := n.MineAt(time.Now().Add(-day), n.Pay(late, who("new payee"), 40))
	n.MineAt(time.Now())
	r := synced(t, n)
	r.Get("/v1/transfers").Want("items.#", 1)
	r.Get(about(who("old payee"), "risk")).Want("reasons", "[direct_exposure]", "inflow_usd", 40, "paths.0.hops", 1)
	r.Get(about(who("old payer"), "risk")).Want("reasons", "[paid_sanctioned]", "sent_paths.0.root.address", hex(root))
	awaitClean(r)

	failing(n, logsBelow(kept.Number, true))
	r.Sanctions.Replace(t, rig.ListOf(hex(root), hex(late)))
	r.Get(about(late, "risk")).Want("tier", "severe")
	r.Get(about(who("new payee"), "risk")).Want("tier", "high")
	r.Await("/v1/sync", "state", "RPCFailing")
	r.Get(about(alice, "risk")).Want("tier", "none", "pending_listings", 1)
	failing(n)
	r.Await(about(alice, "risk"), "pending_listings", 0).Want("tier", "high")

	r.Sanctions.Replace(t, rig.ListOf(hex(late)))
	for _, a := range []chain.Address{root, who("old payee"), who("old payer")} {
		r.Get(about(a, "risk")).Want("tier", "none")
	}
}

func TestLookbackShortensTheSearch(t *testing.T) {
	n := oldEthereum(400 * day)
	n.Config.Lookback = 100 * day
	n.Mine(n.Pay(root, alice, 40))
	n.MineAt(time.Now().Add(-99*day), n.Pay(root, alice, 2))
	n.MineAt(time.Now())
	synced(t, n).Get(about(alice, "exposure")).Want("exposure", "negligible", "direct_usd", 2)
}

func TestANewListingShowsInACachedGraph(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(funder, alice, 5))
	r := synced(t, n)
	r.Get(about(alice, "graph")).Want("nodes.*.sanctioned", "[false false]")
	r.Sanctions.Replace(t, rig.ListOf(hex(funder)))
	r.Get(about(alice, "graph")).Want("nodes.*.sanctioned", "[false true]")
}

func TestLeavingChainOutLooksAtEveryEVMNetwork(t *testing.T) {
	eth, base, bob := ethereum(), rig.NewNetwork("base", "USDC"), who("bob")
	eth.Mine(devnet.Tether.Freeze(devnet.USDT, alice), eth.Pay(root, bob, 20), eth.Pay(bob, root, 3))
	base.Mine(base.Pay(funder, alice, 5), base.Pay(bob, root, 4))
	r := synced(t, eth, base)

	r.Get(about(alice, "risk")).Want("tier", "high", "chain_id", 1, "reasons", "[frozen]", "per_chain.*.tier", "[high medium]", "chains_with_data", "[8453]")
	r.Get(about(alice, "risk?chain=base")).Want("tier", "medium", "reasons", "[frozen_elsewhere]", "per_chain", "absent")
	r.Get(about(alice, "compliance")).Want("chain_id", 8453, "freeze.0.status", "clear", "frozen_elsewhere.*.chain_slug", "[ethereum]")
	r.Do("POST", "/v1/screen", map[string]any{"addresses": []string{hex(alice)}}).Want("items.0.risk.tier", "high")
	r.Get(about(bob, "exposure")).Want("exposure", "direct", "chain_id", 1, "per_chain.*.exposure", "[direct none]", "sent_to_sanctioned_usd", 7)
}

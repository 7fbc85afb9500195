package screen_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var signer = who("signer")

func propose(id uint64, call string, target chain.Address) []devnet.Log {
	return devnet.TetherWallet.Submit(id, signer, devnet.USDT, devnet.Calldata(call, devnet.Hash(target)))
}

func TestTheLastActDecides(t *testing.T) {
	n := rig.NewNetwork("ethereum", "USDT", "USDP")
	usdp := n.Token("USDP")
	n.Mine(n.Pay(funder, alice, 70), devnet.Transfer(usdp, funder, alice, uint256.NewInt(1_500_000_900_000_000_000)))
	r := synced(t, n)
	for _, step := range []struct {
		logs                        []devnet.Log
		statuses, balances, reasons string
	}{
		{[]devnet.Log{devnet.Tether.Freeze(devnet.USDT, alice)}, "[frozen clear]", "[70000000 absent]", "[frozen]"},
		{devnet.Tether.Seize(devnet.USDT, alice, devnet.Dollars(70)), "[seized clear]", "[0 absent]", "[seized]"},
		{[]devnet.Log{devnet.Paxos.Freeze(usdp, alice)}, "[seized frozen]", "[0 1500000]", "[frozen seized]"},
		{[]devnet.Log{devnet.Tether.Unfreeze(devnet.USDT, alice), devnet.Paxos.Unfreeze(usdp, alice)}, "[clear clear]", "[absent absent]", "[]"},
	} {
		n.Mine(step.logs...)
		r.AwaitSync()
		r.Get(about(alice, "compliance")).Want("freeze.*.status", step.statuses, "freeze.*.frozen_usd6", step.balances, "freeze.0.coverage", "freeze_log")
		r.Get(about(alice, "risk")).Want("reasons", step.reasons)
	}
}

func TestAnUnfreezeThatIsReorganisedAwayClearsNobody(t *testing.T) {
	n := ethereum()
	n.SetFinality(5)
	n.Mine(devnet.Tether.Freeze(devnet.USDT, alice))
	n.Mine(devnet.Tether.Unfreeze(devnet.USDT, alice))
	r := synced(t, n)
	awaitClean(r)
	n.Reorg(1, nil, nil)
	r.AwaitSync()
	r.Get(about(alice, "risk")).Want("tier", "high", "reasons", "[frozen]")
}

func TestAnUnreadBalanceIsAbsent(t *testing.T) {
	n := ethereum()
	n.Mine(n.Pay(funder, alice, 70), devnet.Tether.Freeze(devnet.USDT, alice))
	failing(n, contractCall)
	synced(t, n).Get(about(alice, "compliance")).
		Want("freeze.0.status", "frozen", "freeze.0.frozen_usd6", "absent", "freeze.0.frozen_asof_block", "absent").WantCache("no-store")
}

// whileTheLogFills serves a network on which alice was frozen in blocks that cannot be read.
func whileTheLogFills(t *testing.T, readsPerMinute int) (*rig.Rig, *rig.Network) {
	n := rig.NewNetworkAt(time.Now().Add(-400*day), "base", "USDC")
	n.Config.Lookback = day
	n.Mine(devnet.Circle.Freeze(n.Token("USDC"), alice))
	failing(n, logsBelow(n.MineAt(time.Now()).Number, false))
	o := serving(n)
	o.Index = func(c *config.Index) { c.Screening.LiveReadsPerMinute = readsPerMinute }
	r := rig.Start(t, o)
	r.Await(about(funder, "exposure"), "exposure", "none")
	return r, n
}

func TestTheContractIsAskedOnceWhileTheLogFills(t *testing.T) {
	r, n := whileTheLogFills(t, 300)
	for range 5 {
		r.Get(about(alice, "risk")).Want("tier", "high", "reasons", "[frozen]")
		r.Get(about(funder, "risk")).Want("tier", "none")
		r.Get(about(funder, "compliance")).Want("freeze.0.status", "clear", "freeze.0.coverage", "live", "freeze.0.freeze_log_backfilled", false)
	}
	if calls := n.Calls()["eth_call"]; calls != 2 {
		t.Errorf("%d reads for two addresses", calls)
	}
	n.Mine(devnet.Circle.Freeze(n.Token("USDC"), funder))
	r.Await("/v1/sync", "indexed_block", n.Head().Number)
	r.Get(about(funder, "risk")).Want("tier", "high")
}

func TestAVisitorCannotSpendMoreThanTheBudget(t *testing.T) {
	for _, perMinute := range []int{0, 1, 2} {
		r, n := whileTheLogFills(t, perMinute)
		tiers := map[string]int{}
		for i := range 30 {
			tiers[r.Get(about(who(fmt.Sprint(i)), "risk")).Field("tier")]++
		}
		if calls := n.Calls()["eth_call"]; calls != perMinute || tiers["none"] != calls || tiers["unknown"] != 30-calls {
			t.Errorf("%d reads on a budget of %d, and tiers %v", calls, perMinute, tiers)
		}
	}
}

func TestProposalStatuses(t *testing.T) {
	const freeze = "addBlackList(address)"
	n, wallet := oldEthereum(31*day), devnet.TetherWallet
	n.Mine(propose(1, freeze, who("stale"))...)
	n.MineAt(time.Now().Add(-30*day+time.Hour), propose(2, freeze, who("pending"))...)
	for i, status := range []string{"executed", "failed", "revoked", "superseded"} {
		n.Mine(propose(uint64(3+i), freeze, who(status))...)
	}
	execution := n.Mine(devnet.OneTx(wallet.Confirm(3, funder), devnet.Tether.Freeze(devnet.USDT, who("executed")), wallet.Execute(3))...)
	n.Mine(wallet.Confirm(4, funder), wallet.Fail(4), wallet.Revoke(5, signer), devnet.Tether.Freeze(devnet.USDT, who("superseded")))
	n.Mine(wallet.Confirm(2, funder), wallet.Revoke(2, signer))
	n.Mine(propose(7, "transferOwnership(address)", alice)...)
	n.MineAt(time.Now())
	r := synced(t, n)

	r.Get("/v1/freezes/proposals").Want("items.*.status", "[superseded revoked failed executed pending stale]", "items.*.confirmations", "[1 0 2 2 1 1]")
	for status, reasons := range map[string]string{
		"stale": "[]", "pending": "[freeze_proposed]", "executed": "[frozen]", "failed": "[]", "revoked": "[]", "superseded": "[frozen]",
	} {
		r.Get("/v1/freezes/proposals?status="+status).Want("items.*.target", []string{hex(who(status))}, "items.0.required", 3)
		r.Get(about(who(status), "risk")).Want("reasons", reasons)
	}
	r.Get("/v1/freezes/proposals?tx="+execution.Txs[0].String()).Want("items.*.proposal_id", "[3]", "items.0.execution.block_number", execution.Number)
	r.Get(about(who("pending"), "compliance")).Want("freeze.0.status", "clear", "freeze_proposals.*.status", "[pending]")

	n.Mine(append(propose(8, "removeBlackList(address)", alice), propose(9, "destroyBlackFunds(address)", funder)...)...)
	r.AwaitSync()
	r.Get(about(alice, "risk")).Want("tier", "none", "freeze_proposals.*.action", "[unfreeze]")
	r.Get(about(funder, "risk")).Want("tier", "medium", "freeze_proposals.*.action", "[seize]")
}

func TestOneKeyIsListedAndFrozenOnTronAndEVM(t *testing.T) {
	eth, tron := ethereum(), rig.NewNetwork("tron", "USDT")
	tron.Mine(devnet.TetherIndexed.Freeze(devnet.TronUSDT, alice), tron.Pay(root, funder, 50))
	r := synced(t, eth, tron)
	r.Get(about(alice, "risk")).Want("tier", "medium", "frozen_elsewhere.*.chain_slug", "[tron]")
	r.Get("/v1/addresses/"+chain.Tron.Format(root)+"/risk").Want("tier", "severe")
	r.Get("/v1/addresses/"+chain.Tron.Format(funder)+"/risk").Want("tier", "high", "paths.0.root.address", chain.Tron.Format(root))
}

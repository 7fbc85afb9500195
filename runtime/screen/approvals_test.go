package screen_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestApprovalBands(t *testing.T) {
	n, spender := oldEthereum(200*day), who("spender")
	n.Config.History = 365 * day
	unlimited, few, tomorrow := new(uint256.Int).SetAllOne(), devnet.Dollars(5), uint64(time.Now().Add(day).Unix())
	unlimited160 := new(uint256.Int).Rsh(unlimited, 96)
	approve := func(owner string, spender chain.Address, amount *uint256.Int) devnet.Log {
		return devnet.Approval(devnet.USDT, who(owner), spender, amount)
	}
	n.Mine(approve("old", spender, few))
	n.MineAt(time.Now().Add(-time.Hour),
		approve("to a root", root, few), approve("to a root", spender, unlimited), approve("to a scam", who("scam"), few),
		approve("unlimited", spender, unlimited), approve("a million", spender, devnet.Dollars(1e6)), approve("under a million", spender, uint256.NewInt(1e12-1)),
		approve("to a dex", who("dex"), unlimited), approve("to Permit2", devnet.Permit2, unlimited),
		approve("revoked", root, few), approve("revoked", root, devnet.Dollars(0)),
		approve("spent", root, few), devnet.TransferFrom(devnet.USDT, root, who("spent"), funder, few),
		approve("part spent", spender, devnet.Dollars(1e6)), devnet.TransferFrom(devnet.USDT, spender, who("part spent"), funder, few),
		devnet.Permit2Approval(devnet.USDT, who("permitted"), spender, unlimited160, tomorrow),
		devnet.Permit2Permit(devnet.USDT, who("lapsed"), root, few, 1, 0),
		devnet.Permit2Approval(devnet.USDT, who("locked"), root, few, tomorrow), devnet.Permit2Lockdown(devnet.USDT, who("locked"), root),
	)
	n.MineAt(time.Now())
	o := serving(n)
	o.Labels = rig.Labelling(hex(who("scam")), "phishing", hex(who("dex")), "dex")
	r := rig.Synced(t, o)
	for owner, fields := range map[string][]any{
		"old":             {"band", "low", "items.0.old", true},
		"to a root":       {"band", "critical", "items.*.spender_class", "[sanctioned unknown]"},
		"to a scam":       {"band", "critical", "items.0.spender_class", "adverse"},
		"unlimited":       {"band", "high", "items.0.unlimited", true, "items.0.oversized", false, "items.0.old", false, "items.0.value", unlimited.Dec()},
		"a million":       {"band", "high", "items.0.oversized", true},
		"under a million": {"band", "low"},
		"to a dex":        {"band", "low", "items.0.spender_class", "service"},
		"to Permit2":      {"band", "low", "items.0.spender_class", "permit2"},
		"revoked":         {"band", "none", "items", "[]"},
		"spent":           {"band", "none", "items", "[]"},
		"part spent":      {"band", "low", "items.0.value", "999995000000", "items.0.value_source", "on_chain"},
		"permitted":       {"band", "high", "items.0.kind", "permit2", "items.0.unlimited", true, "items.0.value_source", "on_chain"},
		"lapsed":          {"band", "expired"},
		"locked":          {"band", "none"},
	} {
		r.Get(about(who(owner), "approvals")).Want(fields...)
	}
	r.Get(about(who("to a root"), "risk")).Want("tier", "none")
}

func TestApprovalsThatAreNotCheckedSaySo(t *testing.T) {
	n := oldEthereum(time.Hour)
	n.Mine(devnet.Approval(devnet.USDT, alice, root, devnet.Dollars(5)), devnet.Approval(devnet.USDT, funder, root, devnet.Dollars(5)))
	for i := range 40 {
		n.Mine(devnet.Approval(devnet.USDT, alice, who(fmt.Sprint(i)), devnet.Dollars(5)))
	}
	n.MineAt(time.Now())
	r := synced(t, n)
	for range 2 {
		r.Await(about(alice, "approvals"), "items.1.value_source", "on_chain").Want("band", "critical", "items.#", 41, "items.0.value_source", "log")
	}
	if calls := n.Calls()["eth_call"]; calls > 40 {
		t.Errorf("%d reads for the newest 40", calls)
	}
	failing(n, contractCall)
	r.Get(about(funder, "approvals")).Want("band", "critical", "items.0.value", 5_000_000, "items.0.value_source", "log")
}

func TestANodeThatLagsDoesNotHideANewApproval(t *testing.T) {
	n := ethereum()
	before := n.Head().Number
	n.Mine(devnet.Approval(devnet.USDT, alice, root, devnet.Dollars(5)))
	r := synced(t, n)
	n.SetHook(func(c devnet.Call) devnet.Fault {
		if contractCall(c) {
			return devnet.Fault{Head: before}
		}
		return devnet.Fault{}
	})
	r.Get(about(alice, "approvals")).Want("band", "critical", "items.0.value_source", "log")
}

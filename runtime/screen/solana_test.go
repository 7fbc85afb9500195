package screen_test

import (
	"math"
	"slices"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var owner = solana.Account

func aboutOwner(name, skill string) string {
	return "/v1/addresses/" + chain.Solana.Format(owner(name)) + "/" + skill
}

func paySolana(from, to string, dollars uint64) solana.Op {
	return solana.Transfer(solana.USDC, owner(from), owner(to), solana.Dollars(dollars))
}

// onSolana mines each op in a slot of its own, and lists the owner called root.
func onSolana(t *testing.T, ops ...solana.Op) (*rig.Rig, *solana.Node) {
	n := rig.NewNetwork("solana", "USDC", "PYUSD")
	for _, op := range ops {
		n.Solana.Mine(op)
	}
	return rig.Synced(t, rig.Options{Networks: []*rig.Network{n}, Sanctions: rig.Listing(chain.Solana.Format(owner("root")))}), n.Solana
}

func failMethod(node *solana.Node, method string) {
	node.SetHook(func(c solana.Call) solana.Fault {
		if c.Method == method {
			return solana.Fault{Error: refusal.Error}
		}
		return solana.Fault{}
	})
}

// settled gives the first answer whose evidence is complete.
func settled(r *rig.Rig, path string) *rig.Reply { return r.Await(path, "incomplete_reasons", "[]") }

func TestSolanaExposureIsFilledOnDemand(t *testing.T) {
	r, _ := onSolana(t, paySolana("funder", "middleman", 300), paySolana("middleman", "early", 10), paySolana("root", "middleman", 100),
		paySolana("middleman", "second", 200), paySolana("second", "third", 200), paySolana("root", "dusted", 1))
	settled(r, aboutOwner("third", "exposure")).Want("exposure", "indirect", "tainted_usd", 50, "closest_hop", 3, "coverage_status", "complete", "chain_id", -1)
	settled(r, aboutOwner("middleman", "risk")).Want("tier", "high", "direct_usd", 100)
	settled(r, aboutOwner("early", "risk")).Want("tier", "none")
	settled(r, aboutOwner("dusted", "risk")).Want("tier", "low")
	settled(r, aboutOwner("second", "walk?token=USDC&hops=1")).Want("nodes.#", 3)
	r.Get("/v1/transfers").Want("incomplete_reasons", "[history_filling]").WantCache("no-store")
}

func TestSolanaHistoryFilling(t *testing.T) {
	r, node := onSolana(t, paySolana("root", "alice", 100))
	release := make(chan struct{})
	node.SetHook(func(c solana.Call) solana.Fault {
		if c.Method == "getSignaturesForAddress" {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return solana.Fault{}
	})
	r.Get(aboutOwner("alice", "risk")).Want("tier", "unknown", "coverage_status", "pending", "incomplete_reasons.0", "history_filling").WantCache("no-store")
	close(release)
	settled(r, aboutOwner("alice", "risk")).Want("tier", "high", "coverage_status", "complete")
}

func TestSolanaMiddlemanUnread(t *testing.T) {
	r, node := onSolana(t, paySolana("funder", "middleman", 100), paySolana("middleman", "alice", 100))
	unread := []string{chain.Solana.Format(owner("middleman")), chain.Solana.Format(solana.TokenAccount(solana.USDC, owner("middleman")))}
	node.SetHook(func(c solana.Call) solana.Fault {
		if slices.Contains(unread, c.Key) {
			return solana.Fault{Error: refusal.Error}
		}
		return solana.Fault{}
	})
	r.Await(aboutOwner("alice", "exposure"), "coverage_status", "complete").Want("exposure", "unknown", "incomplete_reasons", "[history_filling]")
}

func TestSolanaAccountsUnread(t *testing.T) {
	r, node := onSolana(t, paySolana("funder", "alice", 100))
	settled(r, aboutOwner("alice", "exposure"))
	failMethod(node, "getTokenAccountsByOwner")
	r.Get(aboutOwner("alice", "risk")).Want("tier", "unknown", "exposure", "none", "incomplete_reasons", "[accounts_unread]")
	r.Get(aboutOwner("alice", "compliance")).Want("freeze.*.status", "[unknown unknown]").WantCache("no-store")
	r.Get(aboutOwner("alice", "approvals")).Want("band", "unknown", "incomplete_reasons", "[accounts_unread]")
}

func TestSolanaFreezesAndDelegates(t *testing.T) {
	side := owner("a second account")
	r, node := onSolana(t,
		paySolana("funder", "frozen", 100), paySolana("funder", "frozen", 7).Into(side), solana.Freeze(solana.USDC, owner("frozen")).On(side),
		solana.Freeze(solana.USDC, owner("thawed")), solana.Thaw(solana.USDC, owner("thawed")),
		solana.Approve(solana.USDC, owner("trusting"), owner("root"), 5), solana.Approve(solana.USDC, owner("generous"), owner("spender"), math.MaxUint64),
		solana.Approve(solana.USDC, owner("revoked"), owner("root"), 5), solana.Revoke(solana.USDC, owner("revoked")))
	node.DropFreezeAuthority(solana.PYUSD)

	settled(r, aboutOwner("frozen", "compliance")).Want("freeze.*.status", "[frozen]", "freeze.0.frozen_usd6", 7_000_000, "freeze.0.coverage", "live",
		"not_freezable.*.reason", "[no_freeze_authority]")
	settled(r, aboutOwner("frozen", "risk")).Want("reasons", "[frozen]")
	settled(r, aboutOwner("thawed", "risk")).Want("tier", "none")
	settled(r, aboutOwner("trusting", "approvals")).Want("band", "critical", "items.0.kind", "delegate", "items.0.value_source", "on_chain")
	settled(r, aboutOwner("generous", "approvals")).Want("band", "high", "items.0.unlimited", true)
	settled(r, aboutOwner("revoked", "approvals")).Want("band", "none")
}

// A seizure leaves no mark on the account, so only the fill that the request itself causes can find it.
func TestTheFirstSolanaAnswerKnowsOfASeizure(t *testing.T) {
	var story []solana.Op
	for _, name := range []string{"a", "b"} {
		story = append(story, solana.Mint(solana.PYUSD, owner(name), 50), solana.Seize(solana.PYUSD, owner(name), 50))
	}
	r, _ := onSolana(t, story...)
	settled(r, aboutOwner("a", "risk")).Want("tier", "high", "reasons", "[seized]")
	r.Await(aboutOwner("b", "compliance"), "coverage_status", "complete").Want("freeze.*.status", "[clear seized]")
}

func TestASolanaVerdictIsDatedByItsOldestFill(t *testing.T) {
	r, node := onSolana(t, paySolana("funder", "middleman", 100))
	filled := node.Head().Slot
	settled(r, aboutOwner("middleman", "risk")).Want("tier", "none", "checked.as_of_block", filled)
	node.Mine(paySolana("middleman", "alice", 100))
	r.AwaitSync()
	settled(r, aboutOwner("middleman", "risk")).Want("checked.as_of_block", filled)
	settled(r, aboutOwner("alice", "exposure")).Want("inflow_usd", 100, "checked.as_of_block", filled)
}

func TestSolanaReadBlockByBlock(t *testing.T) {
	n := rig.NewNetwork("solana", "USDC")
	n.Config.EveryBlock, n.Config.History, n.Config.StartBlock = true, 0, n.Solana.Head().Slot
	// The order within a slot is not known, so the whole slot counts as earlier.
	n.Solana.Mine(paySolana("middleman", "alice", 40), paySolana("root", "middleman", 40))
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{n}, Sanctions: rig.Listing(chain.Solana.Format(owner("root")))})
	settled(r, aboutOwner("alice", "risk")).Want("exposure", "indirect", "coverage_status", "complete")
	r.Get("/v1/stats/home").Want("volume_usd", 80)
}

package screen_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

const day = 24 * time.Hour

var (
	who                 = devnet.Account
	root, funder, alice = who("root"), who("funder"), who("alice")
	hex                 = chain.EVM.Format
	refusal             = devnet.Fault{Error: &devnet.Error{Code: -32603, Message: "internal error"}}
)

// about is the path of a skill for an EVM address. The skill may have a query.
func about(a chain.Address, skill string) string { return "/v1/addresses/" + hex(a) + "/" + skill }

func ethereum() *rig.Network { return rig.NewNetwork("ethereum", "USDT") }

// oldEthereum has its head so long ago. Mine the past, then a block at the present.
func oldEthereum(age time.Duration) *rig.Network {
	return rig.NewNetworkAt(time.Now().Add(-age), "ethereum", "USDT")
}

// serving lists root.
func serving(networks ...*rig.Network) rig.Options {
	return rig.Options{Networks: networks, Sanctions: rig.Listing(hex(root))}
}

func synced(t *testing.T, networks ...*rig.Network) *rig.Rig {
	t.Helper()
	return rig.Synced(t, serving(networks...))
}

// micro pays millionths of a dollar in USDT.
func micro(from, to chain.Address, amount uint64) devnet.Log {
	return devnet.Transfer(devnet.USDT, from, to, uint256.NewInt(amount))
}

// failing makes the node refuse the calls that any of the filters match.
func failing(n *rig.Network, filters ...func(devnet.Call) bool) {
	n.SetHook(func(c devnet.Call) devnet.Fault {
		for _, matches := range filters {
			if matches(c) {
				return refusal
			}
		}
		return devnet.Fault{}
	})
}

func anyCall(devnet.Call) bool        { return true }
func contractCall(c devnet.Call) bool { return c.Method == "eth_call" }

// logsBelow matches the reads of logs that reach under a block: the searches for listed parties, or the others.
func logsBelow(block uint64, search bool) func(devnet.Call) bool {
	return func(c devnet.Call) bool {
		var filter struct{ Topics []any }
		return c.Method == "eth_getLogs" && c.From < block && json.Unmarshal(c.Params[0], &filter) == nil && (len(filter.Topics) > 1) == search
	}
}

// wantNothingClean waits until these are the reasons, and checks that the verdicts that need them withhold.
func wantNothingClean(r *rig.Rig, reasons string) {
	for _, reply := range []*rig.Reply{
		r.Await(about(alice, "risk"), "incomplete_reasons", reasons).Want("tier", "unknown"),
		r.Get(about(alice, "exposure")).Want("exposure", "unknown", "tainted_usd", "null", "fraction", "null", "sent_to_sanctioned_usd", "null"),
	} {
		reply.WantCache("no-store")
	}
}

func awaitClean(r *rig.Rig) {
	r.Await(about(alice, "risk"), "tier", "none").Want("incomplete_reasons", "[]", "exposure", "none", "tainted_usd", "0", "fraction", 0).WantCache("no-cache")
}

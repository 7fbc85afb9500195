package ingest_test

import (
	"bytes"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

var alice, bob, villain = devnet.Account("alice"), devnet.Account("bob"), devnet.Account("villain")

func TestHeadIsFollowedWhileHistoryFills(t *testing.T) {
	r := newRig(t, devnet.Options{Finality: 5})
	r.mine(300)
	release := make(chan struct{})
	r.node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getLogs" && c.From < firstMined+250 {
			<-release
		}
		return devnet.Fault{}
	})
	r.start()
	r.await("the start", func() bool { return r.loop.State().Started })
	r.mine(3)
	r.await("the head", func() bool { return r.loop.State().Tip.Number == r.node.Head().Number && r.progress().Planned })
	if p := r.progress(); p.Synced || p.Reason != "Backfilling" || p.Percent >= 100 {
		t.Errorf("progress with history held back: %+v", p)
	}
	close(release)
	r.expectChain()
	if p := r.progress(); p.Percent != 100 || *p.Left != 0 {
		t.Errorf("progress when synced: %+v", p)
	}
}

func TestOldFreezesAndListedPaymentsOutliveHistory(t *testing.T) {
	r := newRig(t, devnet.Options{})
	r.config.StartBlock, r.config.History = 0, 20*time.Minute
	r.list(villain)
	r.node.Mine(devnet.Tether.Freeze(devnet.USDT, alice), devnet.Transfer(devnet.USDC, villain, bob, devnet.Dollars(50)))
	r.mine(400)
	r.node.Mine(devnet.Transfer(devnet.USDT, alice, villain, devnet.Dollars(7)), devnet.Approval(devnet.USDT, alice, bob, devnet.Dollars(9)))
	r.start()
	r.expectChain()
	if floor, want := r.loop.State().Floor.Number, r.node.Head().Number-100; floor != want {
		t.Errorf("the floor is %d, not %d", floor, want)
	}

	r.mine(300)
	r.await("the floor", func() bool { return r.loop.State().Floor.Number >= r.node.Head().Number-105 })
	r.expectChain()
	if acts := r.acts(); len(acts) != 1 || acts[0].Subject != alice {
		t.Errorf("acts: %v", acts)
	}
	r.read(func(view store.View) {
		if open, err := view.Approvals(t.Context(), alice, 10); err != nil || len(open) != 1 {
			t.Errorf("open approvals: %v, %v", open, err)
		}
	})

	later := r.traffic.Account(0)
	r.list(villain, later)
	r.await("the new listing", func() bool { return r.loop.State().Listed(later) })
	r.expectChain()
	if cohorts := r.loop.State().Cohorts; len(cohorts) != 2 || cohorts[1].CatchingUp {
		t.Errorf("cohorts: %+v", cohorts)
	}
}

func TestOnlyWhatIsMissingIsFilled(t *testing.T) {
	r := newRig(t, devnet.Options{Finality: 4})
	r.mine(200)
	r.config.Tokens, r.config.StartBlock = []string{"USDT"}, firstMined+100
	r.start()
	r.expectChain()

	var wasted atomic.Int64
	usdt, transfer := []byte(chain.EVM.Format(devnet.USDT)), []byte(devnet.Keccak("Transfer(address,address,uint256)").String())
	r.node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getLogs" && c.To >= firstMined+100 && c.From <= r.node.Finalized() &&
			bytes.Contains(c.Params[0], usdt) && bytes.Contains(c.Params[0], transfer) {
			wasted.Add(1)
		}
		return devnet.Fault{}
	})
	r.config.Tokens, r.config.StartBlock = []string{"USDT", "USDC"}, firstMined
	r.start()
	r.expectChain()
	if wasted.Load() > 0 {
		t.Errorf("%d calls asked for USDT in blocks that were complete", wasted.Load())
	}
}

func TestShortAnswersNeverAdvanceTheCursor(t *testing.T) {
	lagging := devnet.Fault{Head: firstMined + 144}
	for name, lags := range map[string]func(devnet.Call) bool{
		"one call":            func(c devnet.Call) bool { return c.Method == "eth_getLogs" && c.Count == 2 },
		"a spell":             func(c devnet.Call) bool { return c.Method == "eth_getLogs" && c.Count <= 30 },
		"every other call":    func(c devnet.Call) bool { return c.Method == "eth_getLogs" && c.Count%2 == 1 },
		"every third of each": func(c devnet.Call) bool { return c.Count%3 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, devnet.Options{})
			r.mine(200)
			r.node.MineEmpty(50)
			r.node.Mine(devnet.Circle.Freeze(devnet.USDC, alice))
			r.node.MineEmpty(50)
			r.mine(50)
			r.node.SetHook(func(c devnet.Call) devnet.Fault {
				if lags(c) {
					return lagging
				}
				return devnet.Fault{}
			})
			r.start()
			r.expectChain()
			if len(r.acts()) != 1 {
				t.Error("the freeze was lost")
			}
		})
	}
}

func TestAHeadThatDropsDeletesNothing(t *testing.T) {
	r := newRig(t, devnet.Options{Finality: 10})
	r.mine(50)
	r.start()
	r.expectChain()
	before := r.loop.State().Tip
	r.node.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{Head: before.Number - 10_000} })
	r.node.ResetCalls()
	r.await("some polls", func() bool { return r.node.Calls()["eth_getBlockByNumber"] > 20 })
	if r.loop.State().Tip != before || r.loop.Rollbacks() > 0 {
		t.Errorf("the tip went from %v to %v", before, r.loop.State().Tip)
	}
	r.node.SetHook(nil)
	r.mine(5)
	r.expectChain()
}

func TestAReorgCostsOnlyItsDepth(t *testing.T) {
	r := newRig(t, devnet.Options{Finality: 1500})
	r.config.StartBlock = 0
	r.mine(1000)
	r.node.Mine(devnet.Tether.Freeze(devnet.USDT, alice))
	r.mine(2)
	r.start()
	r.expectChain()
	head := r.node.Head().Number
	var deepest atomic.Uint64
	r.node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getLogs" && c.From < head && head-c.From > deepest.Load() {
			deepest.Store(head - c.From)
		}
		return devnet.Fault{}
	})
	r.node.Reorg(3, r.traffic.Next(2), nil, r.traffic.Next(4))
	r.expectChain()
	if len(r.acts()) > 0 || deepest.Load() > 8 {
		t.Errorf("acts %v; blocks were read again %d deep", r.acts(), deepest.Load())
	}
}

func TestAnOmittedLogIsRepairedWhenItsBlockIsFinal(t *testing.T) {
	r := newRig(t, devnet.Options{Finality: 3})
	r.mine(10)
	r.start()
	r.expectChain()
	r.node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getLogs" {
			return devnet.Omit(func(l devnet.Log) bool { return l.Block == firstMined+10 && l.Index == 1 })
		}
		return devnet.Fault{}
	})
	r.mine(2)
	r.awaitSynced()
	r.mine(5)
	r.expectChain()
}

func TestAChainWithoutOurFinalBlockIsRefused(t *testing.T) {
	r := newRig(t, devnet.Options{})
	r.mine(20)
	r.start()
	r.expectChain()
	before := r.loop.State().Tip
	r.node.Reorg(5, nil, nil, nil, nil, nil, nil)
	r.await("the conflict", func() bool { return r.progress().Reason == "FinalityConflict" })
	if r.loop.State().Tip != before {
		t.Errorf("the tip moved to %v", r.loop.State().Tip)
	}
}

func TestAWrongChainIsRefusedAndPassedOver(t *testing.T) {
	r := newRig(t, devnet.Options{})
	r.mine(20)
	wrong := httptest.NewServer(devnet.New(devnet.Options{ChainID: 56, Head: 9_000_000}))
	defer wrong.Close()
	right := r.config.RPC[0]
	r.config.RPC = []config.Endpoint{{URL: wrong.URL}}
	r.start()
	r.await("the refusal", func() bool { return r.progress().Reason == "WrongChain" })
	if r.loop.State().Started {
		t.Error("the wrong chain was indexed")
	}
	r.config.RPC = append(r.config.RPC, right)
	r.start()
	r.expectChain()
}

func TestATenBlockPlanIsCalledSlow(t *testing.T) {
	r := newRig(t, devnet.Options{MaxRange: 10})
	r.mine(5)
	r.config.RPC[0].RequestsPerSecond = 8
	r.config.PollInterval = time.Second
	r.start()
	r.await("the warning", func() bool { return r.progress().Reason == "SlowBackfill" })
}

func TestUnderACapTheTimeLeftIsKnownBeforeHistoryEnds(t *testing.T) {
	r := newRig(t, devnet.Options{MaxResults: 3})
	r.list(villain)
	r.mine(4000)
	r.config.RPC[0].RequestsPerSecond, r.config.PollInterval = 400, time.Second
	r.start()
	r.await("the time left", func() bool { return r.progress().Left != nil })
	if p := r.progress(); len(p.Stages) != 3 || p.Stages[0].Missing < p.Stages[0].Blocks/2 {
		t.Errorf("it came at %+v", p)
	}
}

func TestOneRangeThatKeepsFailingIsReported(t *testing.T) {
	r := newRig(t, devnet.Options{})
	r.mine(50)
	r.node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getLogs" && c.From <= firstMined+20 && firstMined+20 <= c.To {
			return devnet.Fault{Error: &devnet.Error{Code: -32000, Message: "missing trie node"}}
		}
		return devnet.Fault{}
	})
	r.start()
	r.await("the report", func() bool { return r.progress().Reason == "RPCFailing" })
	r.node.SetHook(nil)
	r.expectChain()
}

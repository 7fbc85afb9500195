package evm

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

func TestARecheckFindsAnOmittedLog(t *testing.T) {
	omit := func(devnet.Call) devnet.Fault {
		return devnet.Omit(func(l devnet.Log) bool { return l.Block == 2 && l.Index == 1 })
	}
	opts := devnet.Options{HeadTime: time.Now()}
	faulty, sound := busy(opts, 4, 3), busy(opts, 4, 3)
	onLogs(faulty, omit)
	byReceipts, byAnother := open(t, ethereum, faulty), open(t, ethereum, faulty, sound)
	byAnother.Receipts = nil
	for _, src := range []*Source{byReceipts, byAnother} {
		q := upToHead(sound)
		if first := nodetest.ReadAll(t, src, q, 0); len(first.Transfers) != 11 {
			t.Fatalf("the first read has %d transfers", len(first.Transfers))
		}
		q.Recheck = true
		nodetest.SameTransfers(t, nodetest.ReadAll(t, src, q, 0).Transfers, sound.Transfers())
	}
}

func TestARecheckWithoutReceiptsUsesTheFilter(t *testing.T) {
	for name, c := range map[string]struct {
		fault devnet.Fault
		calls int
	}{
		"no such method": {refusal(200, -32601, "the method does not exist"), 2},
		"forbidden":      {devnet.Fault{Status: http.StatusForbidden}, 2},
		"pruned":         {devnet.Fault{Null: true}, 10},
	} {
		node := busy(devnet.Options{}, 4, 2)
		node.SetHook(func(call devnet.Call) devnet.Fault {
			if call.Method == "eth_getBlockReceipts" && call.From > 1 {
				return c.fault
			}
			return devnet.Fault{}
		})
		src, q := open(t, ethereum, node), upToHead(node)
		q.Recheck = true
		for range 2 {
			nodetest.SameTransfers(t, nodetest.ReadAll(t, src, q, 0).Transfers, node.Transfers())
		}
		if got := node.Calls()["eth_getBlockReceipts"]; got != c.calls {
			t.Errorf("%s: %d calls for receipts, want %d", name, got, c.calls)
		}
	}
}

func TestRepeatedLogsCountOnceAndASharedIndexLosesNone(t *testing.T) {
	node := busy(devnet.Options{}, 3, 4)
	onLogs(node, func(devnet.Call) devnet.Fault {
		return devnet.Fault{Logs: func(logs []devnet.Log) []devnet.Log {
			logs[2].Index = logs[1].Index
			return append(logs, logs[0], logs[2])
		}}
	})
	got, positions := nodetest.ReadAll(t, open(t, ethereum, node), upToHead(node), 0).Transfers, map[chain.Position]bool{}
	for _, p := range got {
		positions[p.Position()] = true
	}
	if len(got) != 12 || len(positions) != 12 {
		t.Errorf("%d transfers in %d positions, want 12", len(got), len(positions))
	}
}

func TestNullIsRetriedAndNeverAnEmptyBlock(t *testing.T) {
	for _, method := range []string{"eth_getLogs", "eth_getBlockByNumber", "eth_call"} {
		node := busy(devnet.Options{NoLogTimestamps: true}, 5, 2)
		node.Mine(devnet.TetherWallet.Submit(1, bob, devnet.USDT, devnet.Calldata("addBlackList(address)", devnet.Hash(alice)))...)
		nullUntil := func(count int) {
			node.ResetCalls()
			node.SetHook(func(c devnet.Call) devnet.Fault { return devnet.Fault{Null: c.Method == method && c.Count <= count} })
		}
		src := open(t, ethereum, node)
		nullUntil(1000)
		if _, err := src.Fetch(t.Context(), upToHead(node)); !rpc.Is(err, rpc.Behind) {
			t.Errorf("%s: %v", method, err)
		}
		nullUntil(2)
		got := nodetest.ReadAll(t, src, upToHead(node), 1)
		nodetest.SameTransfers(t, got.Transfers, node.Transfers())
		if step := got.Steps[0]; step.Target != alice || step.Required != 3 {
			t.Errorf("%s: %+v", method, step)
		}
	}
}

func TestALogWithoutItsTransactionIsKept(t *testing.T) {
	node := busy(devnet.Options{NoLogTimestamps: true}, 1, 1)
	onLogs(node, func(devnet.Call) devnet.Fault {
		mint := devnet.Transfer(devnet.USDC, chain.Address{}, alice, uint256.NewInt(5))
		mint.Block, mint.Index = 1, 1
		return devnet.Fault{Logs: func(logs []devnet.Log) []devnet.Log { return append(logs, mint) }}
	})
	got := nodetest.ReadAll(t, open(t, ethereum, node), upToHead(node), 0).Transfers
	if len(got) != 2 || got[1].Kind != chain.Mint || got[1].To != alice || got[1].Time != got[0].Time {
		t.Errorf("%+v", got)
	}
}

func TestTheLargestAmountsDoNotWrap(t *testing.T) {
	const largest = "115792089237316195423570985008687907853269984665640564039457584007913129639935"
	log := devnet.Transfer(devnet.USDC, alice, bob, uint256.MustFromDecimal(largest))
	got := readBlock(t, ethereum, log, log).Transfers
	var sum chain.Sum
	for _, p := range got {
		sum.Add(&p.Amount)
	}
	if got[0].Amount.Dec() != largest || sum.String() != "231584178474632390847141970017375815706539969331281128078915168015826259279870" {
		t.Errorf("%s, and in all %s", got[0].Amount.Dec(), sum)
	}
}

func TestAnAnswerCutAtARoundNumberLosesNothing(t *testing.T) {
	node := busy(devnet.Options{}, 100, 30)
	onLogs(node, func(devnet.Call) devnet.Fault {
		sent := 0
		return devnet.Omit(func(devnet.Log) bool { sent++; return sent > 1000 })
	})
	readsAll(t, node)
}

func TestALaggingNodeNeverShortensAnAnswer(t *testing.T) {
	for _, every := range []int{1, 3, 40} {
		for lagging := 1; lagging <= 4; lagging++ {
			node := devnet.New(devnet.Options{})
			for range 120 / every {
				node.Mine(devnet.Transfer(devnet.USDC, alice, bob, uint256.NewInt(1)))
				node.MineEmpty(every - 1)
			}
			onLogs(node, func(c devnet.Call) devnet.Fault {
				if c.Count == lagging {
					return devnet.Fault{Head: 20}
				}
				return devnet.Fault{}
			})
			readsAll(t, node)
		}
	}
}

func TestBadLogsAreErrors(t *testing.T) {
	for want, change := range map[string]func(*devnet.Log){
		"came for blocks":  func(l *devnet.Log) { l.Block = 9 },
		"has 2 arguments":  func(l *devnet.Log) { l.Data = nil },
		"than four topics": func(l *devnet.Log) { l.Topics = slices.Repeat(l.Topics, 2) },
	} {
		node := busy(devnet.Options{}, 1, 1)
		onLogs(node, func(devnet.Call) devnet.Fault {
			return devnet.Fault{Logs: func(logs []devnet.Log) []devnet.Log { change(&logs[0]); return logs }}
		})
		if _, err := open(t, ethereum, node).Fetch(t.Context(), upToHead(node)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestAReorgBetweenLogsAndHeadersIsAnError(t *testing.T) {
	node := busy(devnet.Options{NoLogTimestamps: true}, 2, 1)
	node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getBlockByNumber" && c.Count == 1 {
			node.Reorg(1, nil)
		}
		return devnet.Fault{}
	})
	if _, err := open(t, ethereum, node).Fetch(t.Context(), upToHead(node)); !rpc.Is(err, rpc.Behind) {
		t.Error(err)
	}
}

func TestAnEndpointOnTheWrongChainIsNeverRead(t *testing.T) {
	wrong, right := busy(devnet.Options{ChainID: 56}, 9, 2), busy(devnet.Options{}, 3, 1)
	if _, err := open(t, ethereum, wrong).Fetch(t.Context(), upToHead(right)); !rpc.Is(err, rpc.WrongChain) || !strings.Contains(err.Error(), "chain 56") {
		t.Error(err)
	}
	nodetest.SameTransfers(t, nodetest.ReadAll(t, open(t, ethereum, wrong, right), upToHead(right), 0).Transfers, right.Transfers())
	if calls := wrong.Calls(); len(calls) != 1 {
		t.Errorf("the wrong node got %v", calls)
	}
}

func TestAStuckNodeGivesNeitherHeadNorFinality(t *testing.T) {
	stuck := devnet.New(devnet.Options{Head: 700, HeadTime: time.Now().Add(-time.Hour), Finality: 10})
	src := open(t, ethereum, stuck, devnet.New(devnet.Options{Head: 1000, Finality: 10}))
	head, err := src.Head(t.Context(), 0)
	if err != nil || head.Number != 1000 {
		t.Fatal(head, err)
	}
	if final, safe, err := src.Finality(t.Context()); err != nil || final.Number != 990 || safe != 995 {
		t.Error(final, safe, err)
	}
	if head, err := open(t, ethereum, stuck).Head(t.Context(), 900); err != nil || head.Number != 700 {
		t.Error("with no better node:", head, err)
	}
}

func TestFinalityIsAssumedOnlyOutsideTheRegistry(t *testing.T) {
	for _, network := range []*chain.Network{ethereum, {Slug: "private", ID: 777, Family: chain.EVM}} {
		node := devnet.New(devnet.Options{ChainID: network.ID, Head: 1000})
		node.SetHook(func(c devnet.Call) devnet.Fault {
			return devnet.Fault{Null: len(c.Params) > 0 && slices.Contains([]string{`"finalized"`, `"safe"`}, string(c.Params[0]))}
		})
		final, _, err := open(t, network, node).Finality(t.Context())
		if (err != nil) != (network == ethereum) || err == nil && final.Number != 1000-assumedFinalDepth {
			t.Error(network.Slug, final, err)
		}
	}
}

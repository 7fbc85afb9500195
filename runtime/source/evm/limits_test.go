package evm

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

func refusal(status, code int, message string) devnet.Fault {
	return devnet.Fault{Status: status, Error: &devnet.Error{Code: code, Message: message}}
}

// widest records the calls by range, and refuses those over a limit.
func widest(node *devnet.Node, limit uint64, fault devnet.Fault) *[]uint64 {
	var sizes []uint64
	onLogs(node, func(c devnet.Call) devnet.Fault {
		if sizes = append(sizes, c.To-c.From+1); c.To-c.From+1 > limit {
			return fault
		}
		return devnet.Fault{}
	})
	return &sizes
}

func TestProvidersLimitsShrinkTheRange(t *testing.T) {
	for _, fault := range []devnet.Fault{
		refusal(400, -32602, "Log response size exceeded. Based on your parameters, this block range should work: [0x1, 0x40]"),
		refusal(200, -32005, "query returned more than 10000 results. Try with this block range [0x1, 0x40]."),
		refusal(200, -32005, "query returned more than 10000 results"),
		refusal(200, -32602, "range 1000000 exceeds limit of 10000"),
		refusal(413, -32614, "eth_getLogs is limited to a 10,000 range"),
		refusal(200, -32600, "block range is too wide"),
		refusal(200, -32602, "query exceeds max results"),
		refusal(200, -32701, "exceed maximum block range: 50000"),
		refusal(200, -32005, "limit exceeded"),
		refusal(200, -32000, "block range too large"),
		refusal(503, -32011, "no backend is currently healthy to serve traffic"),
		refusal(200, -32000, "Block range is too large"),
		refusal(500, -32020, "backend response too large"),
		refusal(200, -32000, "logs matched by query exceeds limit of 10000"),
		refusal(200, -32602, "exceed maximum block range 10"),
		refusal(200, -32003, "response too large"),
		refusal(200, -32000, "query block range exceeds server limit"),
		refusal(200, -32000, "query returns too many logs"),
		refusal(200, -32602, "query exceeds max block range 100000"),
		// This one suggests the very range that it refused.
		refusal(200, -32602, "query exceeds max results 20000, retry with the range 1-64"),
		refusal(200, -32008, "Response is too big"),
		refusal(400, 35, "ranges over 10000 blocks are not supported on freetier"),
		refusal(200, -32602, "Block range limit exceeded"),
		refusal(429, -32047, "Max range: 800"),
		refusal(200, -32602, "exceed max block range: 5000"),
		refusal(413, -32000, "no"),
	} {
		t.Run(fault.Error.Message, func(t *testing.T) {
			node := busy(devnet.Options{}, 70, 1)
			sizes := widest(node, 10, fault)
			readsAll(t, node)
			for i, size := range (*sizes)[1:] {
				if before := (*sizes)[i]; before > 10 && size >= before {
					t.Fatalf("a retry was no smaller: %v", *sizes)
				}
			}
		})
	}
}

func TestAnEndpointWithoutLogsGetsAClearError(t *testing.T) {
	node := busy(devnet.Options{}, 100, 1)
	sizes := widest(node, 0, refusal(200, -32005, "limit exceeded"))
	_, err := open(t, ethereum, node).Fetch(t.Context(), upToHead(node))
	if !rpc.Is(err, rpc.Refused) || !strings.Contains(err.Error(), "even for one block, so use an endpoint that serves logs") || len(*sizes) != 7 {
		t.Errorf("%v after ranges %v", err, *sizes)
	}
}

func TestErrorsThatAskForAWaitKeepTheRange(t *testing.T) {
	for _, fault := range []devnet.Fault{
		refusal(200, -32602, "block range extends beyond current head block"),
		refusal(200, -32005, "rate limit exceeded"),
		refusal(200, -32005, "Too many requests"),
		refusal(429, -32005, "limit exceeded"),
		refusal(200, 429, "limit exceeded"),
	} {
		t.Run(fault.Error.Message, func(t *testing.T) {
			t.Parallel()
			node := busy(devnet.Options{}, 50, 1)
			onLogs(node, func(c devnet.Call) devnet.Fault {
				if c.From != 1 || c.To != 50 {
					t.Errorf("call %d is for blocks %d to %d", c.Count, c.From, c.To)
				}
				if c.Count <= 2 {
					return fault
				}
				return devnet.Fault{}
			})
			readsAll(t, node)
		})
	}
}

func TestAnyRepeatedErrorHalvesTheRange(t *testing.T) {
	for _, fault := range []devnet.Fault{refusal(200, -32603, "something went wrong"), {Status: http.StatusGatewayTimeout}, {Body: `{"result":[{"addr`}} {
		node := busy(devnet.Options{}, 64, 1)
		widest(node, 8, fault)
		src, q, failures := open(t, ethereum, node), upToHead(node), 0
		for _, err := src.Fetch(t.Context(), q); err != nil; _, err = src.Fetch(t.Context(), q) {
			if failures++; failures > 4 {
				t.Fatalf("%+v: %v", fault, err)
			}
			// The head is followed meanwhile, and its calls succeed.
			nodetest.ReadAll(t, src, nodetest.Everything(ethereum, 64, 64), 0)
		}
		nodetest.SameTransfers(t, nodetest.ReadAll(t, src, q, 2).Transfers, node.Transfers())
	}
}

func TestRangesGrowWithoutCeiling(t *testing.T) {
	node := busy(devnet.Options{Head: 400_000_000}, 1, 1)
	readsAll(t, node)
	if calls := node.Calls()["eth_getLogs"]; calls > 30 {
		t.Errorf("%d calls for 400 million empty blocks", calls)
	}
}

func TestRangesSettleNearALimit(t *testing.T) {
	for _, c := range []struct {
		opts                     devnet.Options
		blocks, transfers, ideal int
	}{
		{devnet.Options{MaxRange: 10}, 4000, 1, 400},
		{devnet.Options{MaxRange: 100}, 20000, 1, 200},
		{devnet.Options{MaxResults: 150}, 6000, 5, 200},
	} {
		node := busy(c.opts, c.blocks, c.transfers)
		readsAll(t, node)
		calls := node.Calls()["eth_getLogs"]
		if t.Logf("%d calls, and at best %d", calls, c.ideal); calls > c.ideal*115/100 {
			t.Errorf("%+v: %d calls, and at best %d", c.opts, calls, c.ideal)
		}
	}
}

// The proof of an empty range is six calls in a row, and the times of a busy one are more.
func TestAFetchOutlastsAThrottleBetweenItsCalls(t *testing.T) {
	t.Parallel()
	node := busy(devnet.Options{NoLogTimestamps: true}, 3, 1)
	node.MineEmpty(20)
	var calls atomic.Int64
	node.SetHook(func(devnet.Call) devnet.Fault {
		if calls.Add(1)%4 == 0 {
			return devnet.Fault{Status: http.StatusTooManyRequests}
		}
		return devnet.Fault{}
	})
	readsAll(t, node)
}

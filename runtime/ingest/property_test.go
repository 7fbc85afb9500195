package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// The seed fixes what happens to the chain, and the order of faults. Where they land is left to the scheduler.
func TestTheStoreEqualsACleanReplay(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			r := newRig(t, devnet.Options{Finality: 8, NoLogTimestamps: seed%2 == 0, MaxResults: 100 * int(seed%3)})
			r.list(r.traffic.Account(3))
			r.config.StartBlock += 30
			block := func() []devnet.Log {
				logs := r.traffic.Next(random.IntN(3) * random.IntN(4))
				if random.IntN(8) == 0 {
					logs = append(logs, devnet.Tether.Freeze(devnet.USDT, r.traffic.Account(random.Uint64N(9))))
				}
				return logs
			}
			for range 200 {
				r.node.Mine(block()...)
			}
			r.node.SetHook(r.faults(seed))
			r.start()
			for range 60 {
				switch random.IntN(6) {
				case 0:
					replacements := make([][]devnet.Log, 1+random.IntN(7))
					for i := range replacements {
						replacements[i] = block()
					}
					r.node.Reorg(max(len(replacements)-random.IntN(2), 1), replacements...)
				case 1:
					r.crash(random)
				default:
					r.node.Mine(block()...)
				}
				time.Sleep(time.Duration(random.IntN(12)) * pace())
				r.expectFinalRowsExact()
			}
			r.node.SetHook(nil)
			r.node.MineEmpty(9)
			r.expectChain()
			freezes, topic := 0, devnet.Keccak("AddedBlackList(address)")
			for _, l := range r.node.Logs() {
				if l.Topics[0] == topic {
					freezes++
				}
			}
			if got := len(r.acts()); got != freezes {
				t.Errorf("%d freezes of %d", got, freezes)
			}
		})
	}
}

// pace lets the loop get some commits done between two events. Each takes ClickHouse several requests.
func pace() time.Duration {
	if chtest.Enabled() {
		return 5 * time.Millisecond
	}
	return time.Millisecond
}

// crash keeps what was synced, and some of what was not, at a moment when the loop is at work.
func (r *rig) crash(random *rand.Rand) {
	if r.wire != nil {
		r.wire.cut.Store(true)
	}
	r.fs = r.fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(2) * 50, RNG: rand.New(rand.NewPCG(random.Uint64(), 3))})
	r.start()
}

func (r *rig) faults(seed uint64) func(devnet.Call) devnet.Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 4))
	lagged := map[string]bool{}
	return func(c devnet.Call) devnet.Fault {
		mu.Lock()
		defer mu.Unlock()
		switch random.IntN(60) {
		case 0:
			return devnet.Fault{Null: true}
		case 1:
			return devnet.Fault{Status: http.StatusBadGateway}
		case 2:
			return devnet.Fault{Error: &devnet.Error{Code: -32000, Message: "something odd"}}
		case 3:
			return devnet.Fault{Body: `{"jsonrpc":"2.0","id":1,"result":[{"address":"0x`}
		case 4, 5, 6, 7:
			// Two silent short answers for the same empty blocks, with a good node between them, cannot be told from the truth.
			if key := fmt.Sprint(c.Method, c.To); !lagged[key] {
				lagged[key] = true
				return devnet.Fault{Head: r.node.Head().Number - random.Uint64N(1+random.Uint64N(250))}
			}
		}
		return devnet.Fault{}
	}
}

// expectFinalRowsExact holds at every moment: a final range that the state calls complete has exactly the chain's rows.
func (r *rig) expectFinalRowsExact() {
	r.Helper()
	r.read(func(view store.View) {
		s := view.State()
		complete := chain.Ranges{}.With(chain.Range{From: s.Floor.Number, To: s.Final.Number})
		for _, t := range r.loop.Network.Tokens {
			for _, gap := range s.MissingTransfers(t) {
				complete = complete.Without(gap)
			}
		}
		for _, blocks := range complete {
			r.sameRows(r.stored(view, blocks), r.truth(func(p devnet.Payment) bool { return blocks.Has(p.Block) }))
		}
	})
}

package ingest_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

// rig is a simulated Ethereum node, and a loop over a store that can crash: Pebble, or the ClickHouse that chtest names.
type rig struct {
	*testing.T
	node    *devnet.Node
	traffic *devnet.Traffic
	config  config.Network
	fs      *vfs.MemFS
	listed  atomic.Pointer[[]chain.Address]

	clickhouse *config.ClickHouse
	// wire is that of the present loop, and wires serve those of all so far.
	wire  *wire
	wires []*httptest.Server

	loop *ingest.Loop
	stop func()
}

const firstMined = 5_000_001

func newRig(t *testing.T, options devnet.Options) *rig {
	t.Helper()
	options.Head, options.HeadTime = firstMined-1, time.Now()
	r := &rig{T: t, node: devnet.New(options), traffic: devnet.NewTraffic(1, 200), fs: vfs.NewCrashableMem()}
	server := httptest.NewServer(r.node)
	t.Cleanup(server.Close)
	r.config = config.Network{
		Spec: chain.Spec{Name: "ethereum", Tokens: []string{"USDT", "USDC"}}, RPC: []config.Endpoint{{URL: server.URL}},
		StartBlock: firstMined, StaleAfter: time.Hour, PollInterval: 2 * time.Millisecond,
	}
	r.list()
	r.clickhouse = chtest.IfEnabled(t)
	t.Cleanup(func() {
		r.stop()
		for _, server := range r.wires {
			server.Close()
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) list(addresses ...chain.Address) {
	slices.SortFunc(addresses, chain.Address.Compare)
	r.listed.Store(&addresses)
}

func (r *rig) mine(blocks int) {
	for range blocks {
		r.node.Mine(r.traffic.Next(3)...)
	}
}

// start stops the loop, if one runs, and starts one with the present settings.
func (r *rig) start() {
	r.Helper()
	if r.stop != nil {
		r.stop()
	}
	network, err := r.config.Resolve()
	r.must(err)
	src, err := evm.New(network, r.config.RPC)
	r.must(err)
	ledgers := r.open()
	ledger, err := ledgers.Ledger(network)
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	loop, err := ingest.New(ctx, ingest.Options{
		Network: network, Config: r.config, Source: src, Ledger: ledger,
		Listed: func() ([]chain.Address, bool) { return *r.listed.Load(), true },
	})
	r.must(err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		loop.Run(ctx)
	}()
	r.loop, r.stop = loop, func() {
		cancel()
		<-done
		r.must(ledgers.Close())
	}
}

func (r *rig) open() store.Store {
	if r.clickhouse != nil {
		return r.openClickHouse()
	}
	return pebble.New(pebble.Options{Dir: "ledger", CacheBytes: 1 << 20, FS: r.fs})
}

func (r *rig) progress() store.Progress { return r.loop.Progress(r.loop.State()) }

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(60 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s: %+v\n%+v", what, r.progress(), r.loop.State())
		}
	}
}

func (r *rig) awaitSynced() {
	r.Helper()
	r.await("synced", func() bool {
		s, head := r.loop.State(), r.node.Head()
		return r.loop.Progress(s).Synced && s.Tip.Fork == chain.ForkOf(head.Hash[:]) && s.Final.Number >= r.node.Finalized() && s.Pruned == s.Floor.Number
	})
}

func (r *rig) read(use func(store.View)) {
	r.Helper()
	view, err := r.loop.Ledger.View(r.Context())
	r.must(err)
	defer view.Close()
	use(view)
}

func describe(block, index uint64, token, from, to chain.Address, amount string, tx []byte, at int64) string {
	return fmt.Sprintf("%d/%d %x %x>%x %s %x %d", block, index, token[28:], from[28:], to[28:], amount, tx[:4], at)
}

func (r *rig) stored(view store.View, blocks chain.Range) (rows []string) {
	r.Helper()
	all, err := view.Transfers(r.Context(), store.TransferQuery{Page: store.Page{Blocks: blocks, Ascending: true, Limit: 1 << 30}, Tokens: r.loop.Network.Tokens})
	r.must(err)
	for _, t := range all {
		rows = append(rows, describe(t.Block, uint64(t.Index), t.Token, t.From, t.To, t.Amount.Dec(), t.Tx[:], t.Time))
	}
	return rows
}

func (r *rig) truth(keep func(devnet.Payment) bool) (rows []string) {
	for _, p := range r.node.Transfers() {
		if r.loop.Network.TokenAt(p.Token) != nil && keep(p) {
			rows = append(rows, describe(p.Block, p.Index, p.Token, p.From, p.To, p.Amount.Dec(), p.Tx[:], p.Time.Unix()))
		}
	}
	return rows
}

func (r *rig) sameRows(got, want []string) {
	r.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			r.Fatalf("the store has %d rows and the chain %d; from row %d:\n got %q\nwant %q", len(got), len(want), i,
				got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

// expectChain waits until the loop is synced, and compares the store with the node's truth.
func (r *rig) expectChain() {
	r.Helper()
	r.awaitSynced()
	r.read(func(view store.View) {
		s := view.State()
		want := r.truth(func(p devnet.Payment) bool {
			return p.Block >= s.Floor.Number || (!p.Amount.IsZero() && (s.Listed(p.From) || s.Listed(p.To)))
		})
		if len(want) == 0 {
			r.Fatal("the chain has no rows to compare")
		}
		r.sameRows(r.stored(view, chain.Since(0)), want)
	})
}

func (r *rig) acts() (acts []chain.Act) {
	r.Helper()
	r.read(func(view store.View) {
		var err error
		acts, err = view.Acts(r.Context(), chain.Since(0))
		r.must(err)
	})
	return acts
}

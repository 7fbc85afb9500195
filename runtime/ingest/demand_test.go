package ingest_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/time/rate"

	sim "github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
	"github.com/scanner-operator/scanner-operator/runtime/source/solana"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

var demandOwner, demandOther = sim.Account("owner"), sim.Account("other")

const demandWait = 30 * time.Second

// demandRig is a loop and a Demand on a synthetic Solana, with an hour of history.
type demandRig struct {
	*testing.T
	node   *sim.Node
	config config.Network
	budget *rate.Limiter
	source *solana.Source
	ledger store.Ledger
	loop   *ingest.Loop
	demand *ingest.Demand
	wg     sync.WaitGroup
}

func demandNew(t *testing.T) *demandRig {
	return &demandRig{
		T: t, node: sim.New(sim.Options{}), budget: rate.NewLimiter(rate.Inf, 0),
		config: config.Network{History: time.Hour, PollInterval: 5 * time.Millisecond, StaleAfter: time.Minute},
	}
}

func (r *demandRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *demandRig) start() {
	server, network := httptest.NewServer(r.node), chain.Known("solana")
	src, err := solana.New(network, []config.Endpoint{{URL: server.URL}})
	r.must(err)
	src.FillBudget, r.source = r.budget, src
	ledgers := pebble.New(pebble.Options{Dir: "ledger", FS: vfs.NewMem(), CacheBytes: 1 << 20})
	r.ledger, err = ledgers.Ledger(network)
	r.must(err)
	r.loop, err = ingest.New(r.Context(), ingest.Options{
		Network: network, Config: r.config, Source: src, Ledger: r.ledger, Listed: func() ([]chain.Address, bool) { return nil, true },
	})
	r.must(err)
	r.wg.Go(func() { r.loop.Run(r.Context()) })
	r.startDemand()
	r.Cleanup(func() {
		r.wg.Wait()
		server.Close()
		r.must(ledgers.Close())
	})
}

// startDemand starts one that knows nothing of earlier fills.
func (r *demandRig) startDemand() {
	demand := ingest.NewDemand(r.loop, r.source)
	r.demand = demand
	r.wg.Go(func() { demand.Run(r.Context()) })
}

func (r *demandRig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(demandWait); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

// pass moves the chain on, and waits for the loop if it runs.
func (r *demandRig) pass(d time.Duration) {
	r.node.MineUntil(r.node.Head().Time.Add(d))
	if r.loop != nil {
		r.await("the tip", func() bool { return r.loop.State().Tip.Number == r.node.Head().Slot })
	}
}

func (r *demandRig) expect(address chain.Address, status store.CoverageStatus) store.Coverage {
	r.Helper()
	got := r.demand.Cover(r.Context(), []chain.Address{address}, demandWait)[0]
	if got.Status != status {
		r.Fatalf("coverage is %+v, want %s", got, status)
	}
	return got
}

func (r *demandRig) transfers() []chain.Transfer {
	view, err := r.ledger.View(r.Context())
	r.must(err)
	defer view.Close()
	transfers, err := view.Transfers(r.Context(), store.TransferQuery{Page: store.Page{Blocks: chain.Since(0), Limit: 5000}, Tokens: r.loop.Network.Tokens})
	r.must(err)
	return transfers
}

// amounts gives those of all stored transfers, sorted.
func (r *demandRig) amounts() (amounts []uint64) {
	for _, t := range r.transfers() {
		amounts = append(amounts, t.Amount.Uint64())
	}
	slices.Sort(amounts)
	return amounts
}

func (r *demandRig) expectAmounts(want ...uint64) {
	r.Helper()
	if got := r.amounts(); !slices.Equal(got, want) {
		r.Fatalf("stored %v, want %v", got, want)
	}
}

func (r *demandRig) fail(method string, fault sim.Fault) {
	r.node.SetHook(func(c sim.Call) sim.Fault {
		if c.Method == method {
			return fault
		}
		return sim.Fault{}
	})
}

func demandPay(amount uint64) sim.Op { return sim.Transfer(sim.USDC, demandOther, demandOwner, amount) }

func TestDemandFindsEveryAccountOfAnOwner(t *testing.T) {
	r := demandNew(t)
	open, closed := sim.Account("open"), sim.Account("closed")
	r.node.Mine(demandPay(100))
	r.pass(2 * time.Hour)
	r.node.Mine(demandPay(1), sim.Transfer(sim.PYUSD, demandOther, demandOwner, 2), demandPay(3).Into(open), demandPay(4).Into(closed))
	r.node.Mine(sim.Close(sim.PYUSD, demandOwner).By(demandOther), sim.Close(sim.USDC, demandOwner).On(closed))
	r.node.MineTxs(sim.Tx{Ops: []sim.Op{demandPay(200)}, Failed: true})
	r.node.Mine(sim.Transfer(sim.USDC, demandOther, sim.Account("stranger"), 300))
	r.start()
	if got := r.expect(demandOwner, store.CoverageComplete); got.Through != r.node.Head().Slot || got.Busy {
		t.Errorf("coverage is %+v", got)
	}
	r.expectAmounts(1, 2, 3, 4)

	r.node.ResetCalls()
	r.expect(demandOwner, store.CoverageComplete)
	if calls := r.node.Calls(); calls["getSignaturesForAddress"] > 0 {
		t.Errorf("a fresh fill was repeated: %v", calls)
	}
	r.node.Mine(demandPay(5))
	r.pass(time.Minute)
	r.expect(demandOwner, store.CoverageComplete)
	r.expectAmounts(1, 2, 3, 4, 5)
	if calls := r.node.Calls(); calls["getTransaction"] != 1 {
		t.Errorf("one new transaction cost %v", calls)
	}
	// Its rows are under the owner, so a token account must not pass for an address without any.
	r.expect(open, store.CoveragePartial)
	r.expect(closed, store.CoveragePartial)
}

func TestDemandIsNeverCompleteWithSomethingLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		method string
		fault  sim.Fault
		want   store.CoverageStatus
	}{
		"null transaction":  {"getTransaction", sim.Fault{Null: true}, store.CoveragePending},
		"null list":         {"getSignaturesForAddress", sim.Fault{Null: true}, store.CoveragePending},
		"lagging list":      {"getSignaturesForAddress", sim.Fault{Head: 5}, store.CoveragePending},
		"lagging accounts":  {"getTokenAccountsByOwner", sim.Fault{Head: 5}, store.CoveragePending},
		"failing accounts":  {"getAccountInfo", sim.Fault{Status: 502}, store.CoveragePending},
		"a shorter history": {"getFirstAvailableBlock", sim.Fault{Result: 299_999_999}, store.CoveragePartial},
	} {
		t.Run(name, func(t *testing.T) {
			r := demandNew(t)
			r.node.Mine(demandPay(1), demandPay(2))
			r.fail(c.method, c.fault)
			r.start()
			r.expect(demandOwner, c.want)
			r.node.SetHook(nil)
			r.pass(time.Minute)
			r.expect(demandOwner, store.CoverageComplete)
			r.expectAmounts(1, 2)

			r.node.Mine(demandPay(3))
			r.fail("getTransaction", sim.Fault{Null: true})
			r.pass(time.Minute)
			r.expect(demandOwner, store.CoveragePartial)
		})
	}
}

func TestDemandGivesWhatANodeWithoutOldHistoryHas(t *testing.T) {
	r := demandNew(t)
	r.node.Mine(demandPay(1))
	r.node.Prune(r.node.Mine(demandPay(2)).Slot)
	r.start()
	r.expect(demandOwner, store.CoveragePartial)
	r.expectAmounts(2)
}

func TestDemandReadsOnlyTheNewestOfABusyAddress(t *testing.T) {
	r := demandNew(t)
	for i := range uint64(1000) {
		r.node.Mine(sim.Transfer(sim.USDC, demandOther, demandOwner, 1+i))
	}
	r.node.Mine(sim.Burn(sim.USDC, demandOther, 1001))
	r.start()
	if got := r.expect(demandOther, store.CoveragePartial); !got.Busy || r.node.Calls()["getTransaction"] != 10 || r.amounts()[0] != 992 {
		t.Errorf("coverage is %+v after %v, with %v", got, r.node.Calls(), r.amounts())
	}
	if r.expect(demandOwner, store.CoverageComplete); len(r.amounts()) != 1001 || r.node.Calls()["getTransaction"] != 1001 {
		t.Errorf("%d transfers after %v", len(r.amounts()), r.node.Calls())
	}
}

func TestDemandStopsBeingCompleteWhenItCannotLookAgain(t *testing.T) {
	r := demandNew(t)
	r.start()
	r.expect(demandOwner, store.CoverageComplete)
	r.budget.SetBurst(3)
	r.budget.SetLimit(0.001)
	for _, want := range []store.CoverageStatus{store.CoverageComplete, store.CoveragePartial} {
		r.pass(time.Minute)
		if got := r.demand.Cover(t.Context(), []chain.Address{demandOwner}, time.Millisecond)[0]; got.Status != want {
			t.Errorf("coverage is %+v, want %s", got, want)
		}
	}
}

func TestDemandBoundsAFloodAndServesTheNextVisitorFirst(t *testing.T) {
	r := demandNew(t)
	const calls, queued = 1 << 20, 128
	r.budget = rate.NewLimiter(1e-9, calls)
	r.node.Mine(demandPay(1))
	flood, flooding := make([]chain.Address, 5000), map[string]bool{}
	for i := range flood {
		flood[i] = sim.Account(fmt.Sprint("flood ", i))
		flooding[chain.Solana.Format(flood[i])] = true
	}
	// No fill starts before the head is known, and none of the flood's ends before the visitor's.
	asked, served := make(chan struct{}), make(chan struct{})
	r.node.SetHook(func(c sim.Call) sim.Fault {
		gate := asked
		if flooding[c.Key] {
			gate = served
		}
		select {
		case <-gate:
		case <-t.Context().Done():
		}
		return sim.Fault{}
	})
	r.start()
	for some := range slices.Chunk(slices.Concat(flood, []chain.Address{demandOwner}), 25) {
		r.demand.Cover(t.Context(), some, 0)
	}
	close(asked)
	r.expect(demandOwner, store.CoverageComplete)
	close(served)
	// The queue has room for the visitor, the last five requests, and the first two addresses of the one before.
	for _, address := range slices.Concat(flood[len(flood)-125:], flood[len(flood)-150:][:2]) {
		r.expect(address, store.CoverageComplete)
	}
	made := r.node.Calls()
	if fills := made["getTokenAccountsByOwner"] / 2; fills != queued {
		t.Errorf("the flood caused %d fills", fills)
	}
	// Each fill reads the address's own account too.
	want := queued + made["getTokenAccountsByOwner"] + made["getSignaturesForAddress"] + made["getFirstAvailableBlock"] + made["getTransaction"]
	if spent := calls - int(r.budget.Tokens()); spent != want {
		t.Errorf("%d of the budget paid for %v", spent, made)
	}
}

func TestDemandIsNotNeededWhereEveryBlockIsRead(t *testing.T) {
	r := demandNew(t)
	r.config.EveryBlock, r.config.StartBlock = true, r.node.Head().Slot+1
	var want []uint64
	mine := func() {
		for i := range 40 {
			r.node.Skip(i % 3)
			want = append(want, uint64(len(want)+1))
			r.node.Mine(demandPay(uint64(len(want))))
		}
	}
	r.node.SetHook(func(c sim.Call) (f sim.Fault) {
		if c.Method == "getBlock" && c.Count%7 == 0 {
			f.Lacks = c.Slot
		}
		return f
	})
	mine()
	r.start()
	for range 2 {
		r.await("the index", func() bool {
			s := r.loop.State()
			return s.Final.Number == r.node.Head().Slot && r.loop.Progress(s).Synced
		})
		r.expectAmounts(want...)
		mine()
	}
}

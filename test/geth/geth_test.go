package geth_test

import (
	"context"
	"math/big"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

var alice, bob, carol, listed = newAccount("alice"), newAccount("bob"), newAccount("carol"), newAccount("listed")

// world is a node with both contracts, and an epoch of final history.
type world struct {
	*gethNode
	token, wallet common.Address
	network       *chain.Network
	source        *evm.Source
}

func newWorld(t *testing.T) *world {
	w := &world{gethNode: startNode(t, alice, bob, carol, listed)}
	w.wallet = w.mine(alice, nil, walletContract()).ContractAddress
	w.token = w.mine(alice, nil, tokenContract(w.wallet[:])).ContractAddress
	w.network = &chain.Network{
		Slug: "geth", ID: params.AllDevChainProtocolChanges.ChainID.Int64(), Family: chain.EVM, BlockTime: 12 * time.Second,
		Tokens: []*chain.Token{{Symbol: "USDT", Address: ours(w.token), Freeze: []chain.FreezeScheme{chain.TetherFreeze}, Multisig: ours(w.wallet)}},
	}
	w.source = must(evm.New(w.network, []config.Endpoint{{URL: w.url}}))

	w.call(alice, w.token, "mint(address,uint256)", listed, 1000)
	w.call(listed, w.token, "transfer(address,uint256)", alice, 400)
	w.call(alice, w.token, "mint(address,uint256)", alice, new(big.Int).Lsh(common.Big1, 200))
	for i := range 6 {
		w.call(alice, w.token, "transfer(address,uint256)", []account{bob, carol}[i%2], 100+i)
	}
	w.call(bob, w.token, "approve(address,uint256)", alice, 50)
	w.propose("addBlackList(address)", carol)
	w.call(bob, w.wallet, "confirmTransaction(uint256)", 0)
	if w.mine(carol, &w.token, calldata("transfer(address,uint256)", bob, 1)).Status != types.ReceiptStatusFailed {
		t.Fatal("a frozen account could pay")
	}
	w.mineUpTo(epoch + 1)
	return w
}

func (w *world) propose(signature string, target account) {
	w.call(alice, w.wallet, "submit(address,uint32,address)", w.token, selector(signature), target)
}

// index is an ingest loop at work on a Pebble ledger.
type index struct {
	*world
	loop   *ingest.Loop
	ledger store.Ledger
}

func (w *world) startIndex() *index {
	stores := pebble.New(pebble.Options{Dir: w.t.TempDir(), CacheBytes: 8 << 20, Log: logr.Discard()})
	x, list := &index{world: w, ledger: must(stores.Ledger(w.network))}, []chain.Address{ours(listed.Address)}
	ctx, stop := context.WithCancel(w.t.Context())
	x.loop = must(ingest.New(ctx, ingest.Options{
		Network: w.network, Config: config.Network{PollInterval: 10 * time.Millisecond, StaleAfter: time.Hour}, Source: w.source, Ledger: x.ledger,
		Listed: func() ([]chain.Address, bool) { return list, true }, Log: logr.Discard(),
	}))
	var wg sync.WaitGroup
	wg.Go(func() { x.loop.Run(ctx) })
	w.t.Cleanup(func() {
		stop()
		wg.Wait()
		if err := stores.Close(); err != nil {
			w.t.Error(err)
		}
	})
	return x
}

// caughtUp waits for the node's head and finality, and gives all that the ledger then holds.
func (x *index) caughtUp() chain.Events {
	x.t.Helper()
	head, final := chain.ForkOf(x.head().Hash().Bytes()), x.eth.BlockChain().CurrentFinalBlock().Number.Uint64()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		events, state := x.read()
		progress := x.loop.Progress(state)
		if progress.Synced && state.Tip.Fork == head && state.Final.Number == final {
			return events
		}
		if time.Now().After(deadline) {
			x.t.Fatalf("%+v with %+v", state, progress)
		}
	}
}

func (x *index) read() (chain.Events, *store.State) {
	ctx := x.t.Context()
	view := must(x.ledger.View(ctx))
	defer view.Close()
	page := store.Page{Blocks: chain.Since(0), Ascending: true, Limit: 1000}
	return chain.Events{
		Transfers: must(view.Transfers(ctx, store.TransferQuery{Page: page, Tokens: x.network.Tokens})),
		Acts:      must(view.Acts(ctx, page.Blocks)),
		Approvals: must(view.Approvals(ctx, ours(bob.Address), 10)),
		Steps:     must(view.Steps(ctx, page.Blocks)),
	}, view.State()
}

// check compares rows with the node's own state: they must be in canonical transactions, and add up to each balance.
func (w *world) check(got chain.Events, transfers int, allowance uint64, actions ...chain.Action) {
	w.t.Helper()
	for at := range got.Places {
		block := w.eth.BlockChain().GetBlockByNumber(at.Block)
		if block.Transaction(common.Hash(at.Tx[:32])) == nil || at.Time != int64(block.Time()) {
			w.t.Errorf("a row at %+v is not in the canonical block", at)
		}
	}
	for _, a := range []account{alice, bob, carol, listed} {
		sum := new(big.Int)
		for _, p := range got.Transfers {
			if p.To == ours(a.Address) {
				sum.Add(sum, p.Amount.ToBig())
			}
			if p.From == ours(a.Address) {
				sum.Sub(sum, p.Amount.ToBig())
			}
		}
		if want := w.balance(w.token, a); sum.Cmp(want) != 0 {
			w.t.Errorf("the rows of %s add up to %s, and the contract says %s", a.Address, sum, want)
		}
	}
	if len(got.Transfers) != transfers || len(got.Approvals) != 1 || got.Approvals[0].Amount.Uint64() != allowance {
		w.t.Errorf("%d transfers and approvals %+v; want %d, and one of %d", len(got.Transfers), got.Approvals, transfers, allowance)
	}
	// Every proposal of these tests is executed, in four steps.
	if len(got.Acts) != len(actions) || len(got.Steps) != 4*len(actions) {
		w.t.Fatalf("acts %+v after steps %+v, want %v", got.Acts, got.Steps, actions)
	}
	for i, act := range got.Acts {
		submitted, executed := got.Steps[4*i], got.Steps[4*i+3]
		if act.Action != actions[i] || submitted.Action != act.Action || submitted.Target != act.Subject || submitted.Required != 2 ||
			executed.Kind != chain.Executed || executed.Tx != act.Tx {
			w.t.Errorf("act %+v after %+v and %+v", act, submitted, executed)
		}
	}
}

func TestTheIndexFollowsAFork(t *testing.T) {
	w := newWorld(t)
	x := w.startIndex()
	w.check(x.caughtUp(), 9, 50, chain.Freeze)

	w.call(bob, w.token, "transfer(address,uint256)", alice, 7)
	parent := w.head()
	w.call(alice, w.token, "transfer(address,uint256)", bob, 5000)
	w.call(bob, w.token, "approve(address,uint256)", alice, 60)
	w.propose("addBlackList(address)", bob)
	w.call(carol, w.wallet, "confirmTransaction(uint256)", 1)
	w.check(x.caughtUp(), 11, 60, chain.Freeze, chain.Freeze)

	// The rival chain gives the same proposal id another meaning.
	w.fork(parent)
	w.propose("destroyBlackFunds(address)", carol)
	w.call(bob, w.token, "transfer(address,uint256)", listed, 3)
	w.call(bob, w.wallet, "confirmTransaction(uint256)", 1)
	w.mineUpTo(parent.Number.Uint64() + 6)
	pending := x.caughtUp()
	w.check(pending, 12, 50, chain.Freeze, chain.Seize)

	w.mineUpTo(2*epoch + 1)
	for name, got := range map[string]chain.Events{"once final": x.caughtUp(), "in a new index": w.startIndex().caughtUp()} {
		if !slices.Equal(got.Transfers, pending.Transfers) || !slices.Equal(got.Acts, pending.Acts) ||
			!slices.Equal(got.Approvals, pending.Approvals) || !slices.Equal(got.Steps, pending.Steps) {
			t.Errorf("%s: %+v, and while pending %+v", name, got, pending)
		}
	}
}

func TestEveryRouteOfTheSource(t *testing.T) {
	w := newWorld(t)
	q := source.Query{Blocks: chain.Range{To: epoch}, Transfers: w.network.Tokens, Acts: w.network.Tokens}
	filtered := must(w.source.Fetch(t.Context(), q))
	w.check(filtered.Events, 9, 50, chain.Freeze)
	endpoint := w.source.Pool().Endpoints[0]
	refusals := endpoint.Usage().Failures
	if filtered.Through != epoch || refusals == 0 {
		t.Errorf("read through %d with %d refusals", filtered.Through, refusals)
	}

	q.Recheck = true
	if got := must(w.source.Fetch(t.Context(), q)); !slices.Equal(got.Transfers, filtered.Transfers) || endpoint.Usage().Failures != refusals {
		t.Errorf("receipts give %+v", got.Transfers)
	}

	q = source.Query{Blocks: q.Blocks, Transfers: q.Transfers, Parties: []chain.Address{ours(listed.Address)}}
	if got := must(w.source.Fetch(t.Context(), q)); !slices.Equal(got.Transfers, filtered.Transfers[:2]) {
		t.Errorf("the search gives %+v", got.Transfers)
	}

	q.Blocks = chain.Range{From: epoch + 1, To: epoch + 3}
	if _, err := w.source.Fetch(t.Context(), q); !rpc.Is(err, rpc.Behind) {
		t.Errorf("past the head: %v", err)
	}
	if _, err := must(evm.New(chain.Known("ethereum"), []config.Endpoint{{URL: w.url}})).Head(t.Context(), 0); !rpc.Is(err, rpc.WrongChain) {
		t.Errorf("as Ethereum: %v", err)
	}
}

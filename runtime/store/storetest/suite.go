// Package storetest is the one suite that every store.Store has to pass.
package storetest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// bases has each seed's first block. Two lie just under 2^31 and 2^32, so that the runs cross them.
var bases = []uint64{0, 1<<31 - 400, 1<<32 - 400, 21_000_000}

// Run makes seeded random writes, and compares every kind of read with a plain model's.
// newPlace gives a function that opens the same, at first empty, store each time.
func Run(t *testing.T, newPlace func(*testing.T) func() store.Store) {
	t.Helper()
	for seed := range bases {
		runSeed(t, newPlace, seed, "ethereum", "solana")
	}
}

// RunOnce is Run for a store that is slow to ask. It plays the seed that crosses 2^32 on each of some networks.
func RunOnce(t *testing.T, newPlace func(*testing.T) func() store.Store, slugs ...string) {
	t.Helper()
	runSeed(t, newPlace, 2, slugs...)
}

func runSeed(t *testing.T, newPlace func(*testing.T) func() store.Store, seed int, slugs ...string) {
	t.Helper()
	for _, slug := range slugs {
		t.Run(fmt.Sprintf("%s/%d", slug, seed), func(t *testing.T) {
			network, base := *chain.Known(slug), bases[seed]
			network.Tokens = network.Tokens[:3]
			r := &run{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), network: &network, base: base, model: newModel(), open: newPlace(t)}
			r.span = uint64(3 * 3600 / network.BlockTime.Seconds())
			r.floor = base
			r.play(t.Context())
		})
	}
}

type run struct {
	*testing.T
	*rand.Rand
	network           *chain.Network
	base, span, floor uint64
	model             *model
	open              func() store.Store
	store             store.Store
	ledger            store.Ledger
	state             store.State
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *run) reopen() {
	if r.store != nil {
		r.must(r.store.Close())
	}
	var err error
	r.store = r.open()
	r.ledger, err = r.store.Ledger(r.network)
	r.must(err)
}

func (r *run) play(ctx context.Context) {
	r.reopen()
	defer func() { r.must(r.store.Close()) }()
	for step := range 24 {
		r.state.Revision++
		switch choice := r.IntN(8); {
		case step == 20:
			r.commit(ctx, 9000)
		case choice == 0 && step > 0:
			r.state.Revision--
			r.reopen()
		case choice == 1 || step == 21:
			from := max(r.block(), r.floor)
			r.must(r.ledger.Rollback(ctx, from, &r.state))
			r.model.rollback(from)
		case choice == 2 || step == 22:
			r.prune(ctx)
		default:
			r.commit(ctx, r.IntN(200))
		}
		view, err := r.ledger.View(ctx)
		r.must(err)
		r.same("revision", view.State().Revision, r.state.Revision)
		r.checkRows(ctx, view)
		r.checkLinks(ctx, view)
		r.checkAggregates(ctx, view)
		r.checkRecords(ctx, view)
		view.Close()
	}
}

func (r *run) prune(ctx context.Context) {
	r.state.Revision--
	blocks, listed := chain.Between(r.base, r.floor+r.Uint64N(r.span/3)), r.address()
	keep := func(t *chain.Transfer) bool { return t.From == listed || t.To == listed }
	r.must(r.ledger.Prune(ctx, blocks, keep))
	r.floor = max(r.floor, blocks.To+1)
	maps.DeleteFunc(r.model.transfers, func(_ chain.Position, t chain.Transfer) bool { return blocks.Has(t.Block) && !keep(&t) })
}

// block comes from a few dozen, so that commits meet in the same ones.
func (r *run) block() uint64 { return r.base + r.Uint64N(60)*r.span/60 }

// address is mostly one of a few. Many differ only in their last byte.
func (r *run) address() (a chain.Address) {
	a[31] = byte(1 + r.IntN(1+r.IntN(30)))
	a[32-r.network.Family.AddressSize()] = a[31] % 3 * 127
	return a
}

func (r *run) amount() uint256.Int {
	return [...]uint256.Int{{}, {r.Uint64N(100)}, {r.Uint64N(100)}, {r.Uint64(), r.Uint64()}, *new(uint256.Int).SetAllOne()}[r.IntN(5)]
}

func (r *run) at(block uint64) chain.At {
	at := chain.At{Block: block, Time: 1_700_000_000 + int64((block-r.base)*200_000/r.span), Fork: chain.Fork(block + 7), Index: uint32(r.IntN(40) * r.IntN(40))}
	at.Tx[0], at.Tx[r.network.Family.TxSize()-1] = byte(r.IntN(40)), 1
	return at
}

func (r *run) token() chain.Address { return r.network.Tokens[r.IntN(1+r.IntN(3))].Address }

func (r *run) commit(ctx context.Context, transfers int) {
	var e chain.Events
	for range transfers {
		t := chain.Transfer{At: r.at(r.block()), Token: r.token(), From: r.address(), To: r.address(), Amount: r.amount()}
		switch r.IntN(12) {
		case 0:
			t.Kind, t.From = chain.Mint, chain.Address{}
		case 1:
			t.Kind, t.To = chain.Burn, chain.Address{}
		case 2:
			e.Transfers = append(e.Transfers, t)
		}
		e.Transfers = append(e.Transfers, t)
	}
	if known := ordered(r.model.transfers); len(known) > 0 {
		e.Transfers = append(e.Transfers, known[r.IntN(len(known))], known[r.IntN(len(known))])
	}
	for range r.IntN(30) {
		at := r.at(max(r.block(), r.floor))
		e.Approvals = append(e.Approvals, chain.Approval{At: at, Token: r.token(), Owner: r.address(), Spender: r.address(),
			Account: r.address(), Amount: r.amount(), Via: chain.Via(r.IntN(3)), Expires: r.Int64()})
	}
	e.Acts = []chain.Act{{At: r.at(r.block()), Token: r.token(), Subject: r.address(), Action: chain.Seize, Amount: r.amount()}}
	e.Steps = []chain.Step{{At: r.at(r.block()), Token: r.token(), ID: r.Uint64(), Kind: chain.Confirmed, Signer: r.address(), Required: 3}}
	r.model.add(&e)
	r.must(r.ledger.Commit(ctx, &e, &r.state))
}

func (r *run) same(what string, got, want any) {
	r.Helper()
	g, w := reflect.ValueOf(got), reflect.ValueOf(want)
	if (g.Kind() == reflect.Slice && g.Len()+w.Len() == 0) || reflect.DeepEqual(got, want) {
		return
	}
	r.Fatalf("%s at revision %d:\n got %.600s\nwant %.600s", what, r.state.Revision, fmt.Sprint(got), fmt.Sprint(want))
}

func sometimes[T any](r *run, value T) *T {
	if r.IntN(2) == 0 {
		return nil
	}
	return &value
}

func (r *run) checkRows(ctx context.Context, view store.View) {
	for range 6 {
		q := store.TransferQuery{
			Page:   store.Page{Blocks: chain.Range{From: r.block() * r.Uint64N(2), To: r.block() + r.span*r.Uint64N(2)}, Ascending: r.IntN(2) == 0, Limit: 1 + r.IntN(60)},
			Tokens: r.network.Tokens[r.IntN(2):], Payer: sometimes(r, r.address()), Recipient: sometimes(r, r.address()),
		}
		if r.IntN(4) == 0 {
			q.Tx = new(r.at(r.base).Tx)
		}
		if r.IntN(4) == 0 {
			q.Involves = func(a chain.Address) bool { return a[31]%4 == 1 }
		}
		for range 2 {
			rows, err := view.Transfers(ctx, q)
			r.must(err)
			r.same(fmt.Sprintf("transfers %+v", q), rows, r.model.query(q, false))
			if len(rows) > 0 {
				q.After = new(rows[len(rows)-1].Position())
			}
		}
	}
	q := store.FlowQuery{Addresses: []chain.Address{r.address(), r.address()}, Out: r.IntN(2) == 0, Blocks: chain.Since(r.block()), Tokens: r.network.Tokens, Limit: 20}
	flows, err := view.Flows(ctx, q)
	r.must(err)
	for i, address := range q.Addresses {
		plain := store.TransferQuery{Page: store.Page{Blocks: q.Blocks, Limit: q.Limit + 1}, Tokens: q.Tokens, Recipient: &address}
		if q.Out {
			plain.Payer, plain.Recipient = &address, nil
		}
		want := r.model.query(plain, true)
		r.same("flow", flows[i].Transfers, want[:min(len(want), q.Limit)])
		r.same("more flow", flows[i].More, len(want) > q.Limit)
	}
}

func keyed[K comparable, T any](list []T, key func(*T) K) map[K]T {
	m := map[K]T{}
	for i := range list {
		m[key(&list[i])] = list[i]
	}
	return m
}

func (r *run) checkAggregates(ctx context.Context, view store.View) {
	from, addresses := r.block()+r.Uint64N(2), []chain.Address{r.address(), r.address(), {}}
	totals, err := view.Totals(ctx, addresses, from)
	r.must(err)
	for i, address := range addresses {
		r.same("totals", keyed(totals[i], func(t *store.Total) chain.Address { return t.Token }), r.model.totals(address, from))
	}
	volumes, err := view.Volumes(ctx, from)
	r.must(err)
	r.same("volumes", keyed(volumes, func(v *store.Volume) dayOfToken { return dayOfToken{v.Day, v.Token} }), r.model.volumes(from))
	windows, tokens := []uint64{from, r.block()}, r.network.Tokens[r.IntN(2):]
	rankings, err := view.Rank(ctx, tokens, windows, 4)
	r.must(err)
	for i, from := range windows {
		r.same("ranking", rankings[i], r.model.rank(tokens, from, 4))
	}
	time := r.at(from).Time
	block, err := view.BlockAt(ctx, time)
	r.must(err)
	for _, t := range r.model.transfers {
		if (t.Time >= time) != (t.Block >= block) {
			r.Fatalf("BlockAt(%d) = %d, but block %d is of %d", time, block, t.Block, t.Time)
		}
	}
}

func (r *run) checkRecords(ctx context.Context, view store.View) {
	owner := r.address()
	approvals, err := view.Approvals(ctx, owner, 1000)
	r.must(err)
	r.same("approvals", keyed(approvals, (*chain.Approval).Position), r.model.openApprovals(owner))
	acts, err := view.Acts(ctx, chain.Since(0))
	r.must(err)
	r.same("acts", acts, ordered(r.model.acts))
	steps, err := view.Steps(ctx, chain.Since(0))
	r.must(err)
	r.same("steps", steps, ordered(r.model.steps))
	forks, err := view.Forks(ctx, chain.Since(r.floor))
	r.must(err)
	want := map[uint64]chain.Fork{}
	for _, p := range slices.Concat(slices.Collect(maps.Keys(r.model.transfers)), slices.Collect(maps.Keys(r.model.approvals)),
		slices.Collect(maps.Keys(r.model.acts)), slices.Collect(maps.Keys(r.model.steps))) {
		if p.Block >= r.floor {
			want[p.Block] = chain.Fork(p.Block + 7)
		}
	}
	r.same("forks", forks, want)
}

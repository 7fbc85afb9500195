package storetest

import (
	"context"
	"fmt"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

func (r *run) checkLinks(ctx context.Context, view store.View) {
	q := store.LinkQuery{
		Addresses: []chain.Address{r.address(), r.address(), r.address()}, Sides: store.Sides(1 + r.IntN(3)),
		Blocks: chain.Range{From: r.block() * r.Uint64N(2), To: r.block() + r.span*r.Uint64N(2)}, Tokens: r.network.Tokens[r.IntN(2):], Limit: 1 + r.IntN(80),
	}
	var all [][]store.Link
	var cut []bool
	r.must(view.Links(ctx, q, func(place int, links []store.Link, more bool) {
		r.same("place of links", place, len(all))
		all, cut = append(all, slices.Clone(links)), append(cut, more)
	}))
	r.same("addresses with links", len(all), len(q.Addresses))
	for i, address := range q.Addresses {
		// unseen counts the transfers by what a link tells of them. blocks is newest first.
		unseen, blocks := map[string]int{}, []uint64{}
		for _, t := range r.model.query(store.TransferQuery{Page: store.Page{Blocks: q.Blocks, Limit: 1 << 30}, Tokens: q.Tokens}, true) {
			if out := t.From == address; (out || t.To == address) && q.Sides.Has(out) {
				other := map[bool]chain.Address{true: t.To, false: t.From}[out]
				if !t.Organic() {
					other = chain.Address{}
				}
				unseen[fmt.Sprint(t.Block, t.Token, out, t.Organic(), t.Amount, other)]++
				blocks = append(blocks, t.Block)
			}
		}
		r.same("more links", cut[i], len(blocks) > q.Limit)
		r.same("blocks of links", r.strikeOff(ctx, view, q, all[i], unseen), blocks[:min(len(blocks), q.Limit)])
	}
}

// strikeOff takes each link from the transfers that are expected, and gives their blocks, newest first.
func (r *run) strikeOff(ctx context.Context, view store.View, q store.LinkQuery, links []store.Link, unseen map[string]int) (blocks []uint64) {
	rows, err := view.Rows(ctx, links)
	r.must(err)
	for i, link := range links {
		r.same("row of a link", []any{rows[i], rows[i].Block, rows[i].Amount}, []any{r.model.transfers[rows[i].Position()], link.Block, link.Amount})
		var other chain.Address
		if link.Organic {
			other = map[bool]chain.Address{true: rows[i].To, false: rows[i].From}[link.Out]
			r.same("peer", link.Peer, view.Peer(&other))
		}
		key := fmt.Sprint(link.Block, q.Tokens[link.Token].Address, link.Out, link.Organic, link.Amount, other)
		if unseen[key]--; unseen[key] < 0 {
			r.Fatalf("a link of no transfer at revision %d: %s", r.state.Revision, key)
		}
		blocks = append(blocks, link.Block)
	}
	slices.Sort(blocks)
	slices.Reverse(blocks)
	return blocks
}

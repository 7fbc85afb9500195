package pebble

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Peer implements store.View.
func (v *view) Peer(address *chain.Address) store.Peer { return v.peerOf(address) }

var linkBuffers = sync.Pool{New: func() any { return new([]store.Link) }}

// Links reads the postings alone.
func (v *view) Links(ctx context.Context, q store.LinkQuery, visit store.LinkVisitor) error {
	// places counts from 1.
	var places [256]uint8
	for i, t := range q.Tokens {
		places[v.tokenID(&t.Address)] = uint8(i + 1)
	}
	buffer := linkBuffers.Get().(*[]store.Link)
	links := *buffer
	defer func() {
		*buffer = links
		linkBuffers.Put(buffer)
	}()
	var e entry
	addPage := func(page uint64, value []byte) (bool, error) {
		first := len(links)
		for _, entries := splitPostings(value); len(entries) > 0; {
			entries = e.next(entries)
			if block := page<<v.PageBits + e.offset; len(e.amount) > 0 && places[e.token] != 0 && q.Sides.Has(e.out) && q.Blocks.Has(block) {
				links = append(links, store.Link{Peer: e.peer, Block: block, Slot: uint32(e.slot), Token: places[e.token] - 1, Out: e.out, Organic: e.organic})
				links[len(links)-1].Amount.SetBytes(e.amount)
			}
		}
		if len(links) > q.Limit {
			slices.SortFunc(links[first:], func(a, b store.Link) int { return compareRows(&b, &a) })
		}
		return len(links) <= q.Limit, nil
	}
	for i := range q.Addresses {
		links = links[:0]
		if err := v.scanPostings(ctx, &q.Addresses[i], q.Blocks, false, addPage); err != nil {
			return err
		}
		visit(i, links[:min(len(links), q.Limit)], len(links) > q.Limit)
	}
	return nil
}

func compareRows(a, b *store.Link) int {
	if a.Block != b.Block {
		return cmp.Compare(a.Block, b.Block)
	}
	return cmp.Compare(a.Slot, b.Slot)
}

// Rows reads in the order of their blocks, so that the iterator only moves on.
func (v *view) Rows(ctx context.Context, links []store.Link) ([]chain.Transfer, error) {
	order, rows := make([]int32, len(links)), make([]chain.Transfer, len(links))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return compareRows(&links[a], &links[b]) })
	var b block
	for _, i := range order {
		link := &links[i]
		err := ctx.Err()
		if err == nil && (b.format == nil || b.number != link.Block) {
			b, err = v.block(link.Block)
		}
		if err != nil {
			return nil, err
		}
		b.appendRow(rows[:i], int(link.Slot))
	}
	return rows, nil
}

package pebble

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Transfers picks the narrowest index that the query allows.
func (v *view) Transfers(ctx context.Context, q store.TransferQuery) ([]chain.Transfer, error) {
	c := &collector{TransferQuery: q, tokens: v.tokenSet(q.Tokens), blocks: q.Remaining()}
	var err error
	switch {
	case q.Tx != nil:
		err = v.byTx(ctx, c)
	case q.Payer != nil && q.Recipient != nil:
		err = v.byPair(ctx, c)
	case q.Payer != nil || q.Recipient != nil:
		err = v.byParty(ctx, c)
	default:
		err = v.scanPages(ctx, c.blocks, q.Ascending, func(page uint64, vs volumes) (bool, error) {
			if !vs.hasAny(c.tokens) {
				return true, nil
			}
			err := v.scanBlocks(ctx, c.blocks.Intersect(v.blocksOf(page)), q.Ascending, c.takeAll)
			return c.wants(), err
		})
	}
	return c.rows, err
}

// collector gathers a query's rows, block by block, in the query's order.
type collector struct {
	store.TransferQuery
	tokens *tokenSet
	blocks chain.Range
	// moving leaves out zero and self transfers.
	moving bool
	rows   []chain.Transfer
	slots  []int
}

func (c *collector) wants() bool { return len(c.rows) < c.Limit }

func (c *collector) takeAll(b *block) bool {
	c.slots = slices.Grow(c.slots[:0], b.len())
	for slot := range b.len() {
		if c.tokens[b.tokenAt(slot)] && (c.Tx == nil || bytes.Equal(b.txAt(slot), c.Tx[:b.txSize])) && c.involved(b, slot) {
			c.slots = append(c.slots, slot)
		}
	}
	c.rows = slices.Grow(c.rows, min(len(c.slots), c.Limit-len(c.rows)))
	return c.take(b, c.slots)
}

func (c *collector) involved(b *block, slot int) bool {
	if c.Involves == nil {
		return true
	}
	payer, recipient := b.partiesAt(slot)
	return c.Involves(payer) || c.Involves(recipient)
}

// take adds the rows in those slots that match, decoding no more than it needs. It reports whether more are wanted.
func (c *collector) take(b *block, slots []int) bool {
	slices.SortFunc(slots, func(x, y int) int {
		if order := cmp.Compare(b.indexAt(x), b.indexAt(y)); order != 0 {
			return order
		}
		var pair [2]chain.Transfer
		b.appendRow(b.appendRow(pair[:0], x), y)
		return pair[0].Compare(&pair[1])
	})
	if !c.Ascending {
		slices.Reverse(slots)
	}
	for _, slot := range slots {
		if !c.wants() {
			break
		}
		c.rows = b.appendRow(c.rows, slot)
		t := &c.rows[len(c.rows)-1]
		seen := c.After != nil && c.After.Block == t.Block && !c.Admits(t.Position())
		if seen || !admits(c.Payer, t.From) || !admits(c.Recipient, t.To) {
			c.rows = c.rows[:len(c.rows)-1]
		}
	}
	return c.wants()
}

func (v *view) byTx(ctx context.Context, c *collector) error {
	digest := txDigest(c.Tx)
	return v.scan(ctx, txKey(nil, digest, c.blocks.From), txKey(nil, digest, c.blocks.To+1), c.Ascending, func(key, _ []byte) (bool, error) {
		b, err := v.block(blockOfTx(key))
		return err == nil && c.takeAll(&b), err
	})
}

// ref names a row.
type ref struct {
	block uint64
	slot  int
}

func (r ref) compare(other ref) int {
	return cmp.Or(cmp.Compare(r.block, other.block), cmp.Compare(r.slot, other.slot))
}

// appendRefs adds the rows of a page's postings that accept admits, in ascending order.
func (f *format) appendRefs(refs []ref, page uint64, value []byte, blocks chain.Range, accept func(*entry) bool) []ref {
	var e entry
	for _, entries := splitPostings(value); len(entries) > 0; {
		entries = e.next(entries)
		if block := page<<f.PageBits + e.offset; blocks.Has(block) && accept(&e) {
			refs = append(refs, ref{block, int(e.slot)})
		}
	}
	slices.SortFunc(refs, ref.compare)
	return refs
}

// refsOf gives the rows of the first page, in the collector's direction, that the address has in the blocks.
func (v *view) refsOf(ctx context.Context, c *collector, address *chain.Address, out bool, blocks chain.Range) (refs []ref, page uint64, found bool, err error) {
	err = v.scanPostings(ctx, address, blocks, c.Ascending, func(p uint64, value []byte) (bool, error) {
		refs, page = v.appendRefs(nil, p, value, blocks, c.side(out)), p
		return len(refs) == 0, nil
	})
	return refs, page, len(refs) > 0, err
}

// side admits the entries of the collector's tokens on one side of a transfer.
func (c *collector) side(out bool) func(*entry) bool {
	return func(e *entry) bool { return e.out == out && c.tokens[e.token] && (len(e.amount) > 0 || !c.moving) }
}

func (v *view) byParty(ctx context.Context, c *collector) error {
	var refs []ref
	return v.scanPostings(ctx, cmp.Or(c.Payer, c.Recipient), c.blocks, c.Ascending, func(page uint64, value []byte) (bool, error) {
		refs = v.appendRefs(refs[:0], page, value, c.blocks, c.side(c.Payer != nil))
		return v.takeRefs(c, refs)
	})
}

// byPair lets each address skip the pages in which the other did nothing, so the quieter one sets the cost.
func (v *view) byPair(ctx context.Context, c *collector) error {
	onward := func(blocks chain.Range, from uint64) chain.Range {
		if c.Ascending {
			return blocks.Intersect(chain.Since(from))
		}
		return blocks.Intersect(chain.Range{To: from})
	}
	for blocks := c.blocks; c.wants() && !blocks.Empty(); {
		paid, page, found, err := v.refsOf(ctx, c, c.Payer, true, blocks)
		if !found {
			return err
		}
		span := v.blocksOf(page)
		start, rest := span.To, chain.Between(0, span.From)
		if c.Ascending {
			start, rest = span.From, chain.Since(span.To+1)
		}
		received, otherPage, found, err := v.refsOf(ctx, c, c.Recipient, false, onward(blocks, start))
		if !found {
			return err
		}
		if blocks = blocks.Intersect(rest); otherPage != page {
			next := received[len(received)-1]
			if c.Ascending {
				next = received[0]
			}
			blocks = onward(blocks, next.block)
			continue
		}
		both := slices.DeleteFunc(paid, func(r ref) bool {
			_, found := slices.BinarySearchFunc(received, r, ref.compare)
			return !found
		})
		if _, err := v.takeRefs(c, both); err != nil {
			return err
		}
	}
	return nil
}

// Flows implements store.View.
func (v *view) Flows(ctx context.Context, q store.FlowQuery) ([]store.Flow, error) {
	flows := make([]store.Flow, len(q.Addresses))
	c := &collector{tokens: v.tokenSet(q.Tokens), blocks: q.Blocks, moving: true}
	c.Limit = q.Limit + 1
	for i := range q.Addresses {
		if c.rows = nil; q.Out {
			c.Payer = &q.Addresses[i]
		} else {
			c.Recipient = &q.Addresses[i]
		}
		if err := v.byParty(ctx, c); err != nil {
			return nil, err
		}
		flows[i] = store.Flow{Transfers: c.rows[:min(len(c.rows), q.Limit)], More: len(c.rows) > q.Limit}
	}
	return flows, nil
}

func (v *view) takeRefs(c *collector, refs []ref) (bool, error) {
	if !c.Ascending {
		slices.Reverse(refs)
	}
	c.rows = slices.Grow(c.rows, min(len(refs), c.Limit-len(c.rows)))
	for len(refs) > 0 && c.wants() {
		b, err := v.block(refs[0].block)
		if err != nil {
			return false, err
		}
		for c.slots = c.slots[:0]; len(refs) > 0 && refs[0].block == b.number; refs = refs[1:] {
			if c.involved(&b, refs[0].slot) {
				c.slots = append(c.slots, refs[0].slot)
			}
		}
		c.take(&b, c.slots)
	}
	return c.wants(), nil
}

// scanPostings visits the address's pages that overlap the blocks.
func (v *view) scanPostings(ctx context.Context, address *chain.Address, blocks chain.Range, ascending bool, visit func(page uint64, value []byte) (bool, error)) (err error) {
	if v.postingsIter == nil {
		if v.postingsIter, err = v.NewIter(nil); err != nil {
			return err
		}
	}
	pages := v.pagesOf(blocks)
	lower, upper := v.postingsKey(v.bounds[0][:], address, pages.From), v.postingsKey(v.bounds[1][:], address, pages.To+1)
	return scanWith(ctx, v.postingsIter, lower, upper, ascending, func(key, value []byte) (bool, error) {
		return visit(pageOfPostings(key), value)
	})
}

// block reads a block that an index names. It is valid until the next call.
func (v *view) block(number uint64) (_ block, err error) {
	if v.blockIter == nil {
		if v.blockIter, err = v.NewIter(&pebble.IterOptions{LowerBound: []byte{tagBlock}, UpperBound: []byte{tagBlock + 1}}); err != nil {
			return block{}, err
		}
	}
	key := binary.BigEndian.AppendUint64(append(v.blockKey[:0], tagBlock), number)
	if !v.blockIter.SeekGE(key) || trailingNumber(v.blockIter.Key()) != number {
		return block{}, cmp.Or(v.blockIter.Error(), fmt.Errorf("an index names block %d, which the ledger lacks", number))
	}
	value, err := v.blockIter.ValueAndErr()
	if err != nil {
		return block{}, err
	}
	return v.openBlock(number, value), nil
}

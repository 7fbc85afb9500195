package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Prune implements store.Ledger. Each step inserts again what stays, and voids the rest.
func (l *ledger) Prune(ctx context.Context, blocks chain.Range, keep func(*chain.Transfer) bool) error {
	if err := l.ready(ctx); err != nil {
		return err
	}
	// All steps are about the batches up to now, so that their voids join into one.
	at := l.current.Load()
	batches := chain.Range{To: at.Batch}
	if blocks = blocks.Intersect(at.span()); blocks.Empty() {
		return nil
	}
	for rest := blocks; !rest.Empty(); {
		var step chain.Range
		err := l.write(ctx, func(b *batch) (_ func(*watermark), err error) {
			step, err = b.keepTransfers(ctx, batches, rest, keep)
			return func(w *watermark) { w.addVoid(void{Batches: batches, Blocks: step, Scope: onlyTransfers}) }, err
		})
		if err != nil {
			return err
		}
		rest.From = step.To + 1
	}
	return l.write(ctx, func(b *batch) (func(*watermark), error) { return b.keepApprovals(ctx, blocks) })
}

// keepTransfers inserts what stays of the first of some blocks, and tells which those were.
func (b *batch) keepTransfers(ctx context.Context, batches, blocks chain.Range, keep func(*chain.Transfer) bool) (chain.Range, error) {
	old := []string{within("batch", batches)}
	list, err := b.scan(ctx, store.Page{Blocks: blocks, Ascending: true, Limit: eventsAtOnce}, old)
	if err == nil && len(list) == eventsAtOnce {
		last := list[len(list)-1].Position()
		blocks.To = last.Block
		var rest []chain.Transfer
		rest, err = b.page(ctx, transfers, store.Page{Blocks: blocks, After: &last, Ascending: true, Limit: 1 << 30}, old)
		list = append(list, rest...)
	}
	if err != nil {
		return blocks, err
	}
	return blocks, b.addTransfers(ctx, slices.DeleteFunc(list, func(t chain.Transfer) bool { return !keep(&t) }))
}

// keepApprovals leaves each slot its newest approval of the range. A revocation stays too, since it hides what
// earlier prunes left. Once those leftovers have doubled, it takes all earlier blocks along and leaves only what is open.
func (b *batch) keepApprovals(ctx context.Context, blocks chain.Range) (func(*watermark), error) {
	full := b.at.Carried >= b.at.Open
	if full {
		blocks.From = 0
	}
	owned := selection{table: records, blocks: blocks, where: []string{numberIn("kind", ownedRecord)}}
	rows, err := b.read(ctx, "count()", 8, owned)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	count, kept := rows[0].uint64(), uint64(0)
	if count == 0 {
		return nil, nil //nolint:nilnil // there is no change to publish
	}
	for slice, of := uint64(0), count/eventsAtOnce+1; slice < of; slice++ {
		some := owned
		some.where, some.rest = append(some.where, fmt.Sprintf("cityHash64(owner) %% %d = %d", of, slice)), newestOfEachSlot
		approvals, err := readRecords(ctx, b.view, some, (*record).approval)
		if err != nil {
			return nil, err
		}
		var list []record
		for i := range approvals {
			if !full || !approvals[i].Amount.IsZero() {
				list = append(list, ownedRecordOf(&approvals[i]))
			}
		}
		if err := b.addRecords(ctx, list); err != nil {
			return nil, err
		}
		kept += uint64(len(list))
	}
	return func(w *watermark) {
		w.addVoid(void{Batches: chain.Range{To: w.Batch}, Blocks: blocks, Scope: onlyApprovals})
		if w.Carried += kept; full {
			w.Open, w.Carried = kept, 0
		}
	}, nil
}

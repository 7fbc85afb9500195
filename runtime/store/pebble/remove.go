package pebble

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Rollback implements store.Ledger.
func (l *ledger) Rollback(ctx context.Context, from uint64, state *store.State) error {
	stateValue, err := json.Marshal(state)
	if err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	r, blocks := reader{l.db, l.format}, chain.Since(from)
	return l.inBatch(func(batch *pebble.Batch) error {
		return errors.Join(
			r.scanPages(ctx, blocks, true, func(page uint64, _ volumes) (bool, error) {
				return true, removeTransfers(ctx, r, batch, blocks.Intersect(l.blocksOf(page)), func(*chain.Transfer) bool { return false })
			}),
			actTable.remove(ctx, r, batch, blocks),
			approvalTable.remove(ctx, r, batch, blocks),
			stepTable.remove(ctx, r, batch, blocks),
			batch.Set([]byte{tagState}, stateValue, nil),
		)
	})
}

// Prune implements store.Ledger. It takes a page at a time, so that the head does not wait for it.
func (l *ledger) Prune(ctx context.Context, blocks chain.Range, keep func(*chain.Transfer) bool) error {
	r := reader{l.db, l.format}
	for !blocks.Empty() {
		next := blocks.To + 1
		err := errors.Join(
			r.scanBlocks(ctx, blocks, true, func(b *block) bool { next = b.number; return false }),
			approvalTable.scan(ctx, r, blocks, func(a *chain.Approval) bool { next = min(next, a.Block); return false }),
		)
		if err != nil || next > blocks.To {
			return err
		}
		step := blocks.Intersect(l.blocksOf(l.pageOf(next)))
		l.writing.Lock()
		err = l.inBatch(func(batch *pebble.Batch) error {
			return errors.Join(removeTransfers(ctx, r, batch, step, keep), pruneApprovals(ctx, r, batch, step))
		})
		l.writing.Unlock()
		if err != nil {
			return err
		}
		blocks.From = step.To + 1
	}
	return nil
}

// pruneApprovals leaves each slot its newest approval of the range, unless that is a revocation. Those that
// stay are final, so only the owner's lookup needs them.
func pruneApprovals(ctx context.Context, r reader, batch *pebble.Batch, blocks chain.Range) error {
	ends := map[string][]byte{}
	err := approvalTable.each(ctx, r, blocks, func(a *chain.Approval) {
		slot := string(r.approvalsOfSlot(a))
		if ends[slot] = appendPosition([]byte(slot), a.Position()); a.Amount.IsZero() {
			ends[slot] = append(ends[slot], 0)
		}
	})
	if err != nil {
		return err
	}
	for slot, end := range ends {
		err := r.scan(ctx, []byte(slot), end, true, func(key, _ []byte) (bool, error) { return true, batch.Delete(key, nil) })
		if err != nil {
			return err
		}
	}
	return batch.DeleteRange(numberKey(tagApproval, blocks.From), numberKey(tagApproval, blocks.To+1), nil)
}

// removeTransfers clears blocks of one page of their transfers, and writes back those that are kept.
func removeTransfers(ctx context.Context, r reader, batch *pebble.Batch, blocks chain.Range, keep func(*chain.Transfer) bool) error {
	page := r.pageOf(blocks.From)
	vs, err := r.volumesOf(page)
	if err != nil {
		return err
	}
	kept := &addition{format: r.format}
	touched := map[chain.Address][]byte{}
	var rows []chain.Transfer
	var key []byte
	err = r.scanBlocks(ctx, blocks, true, func(b *block) bool {
		rows = b.appendAll(rows[:0])
		slot := uint32(0)
		for i := range rows {
			t := &rows[i]
			touched[t.From], touched[t.To] = nil, nil
			key = txKey(key, txDigest(&t.Tx), t.Block)
			_ = batch.Delete(key, nil) // only an indexed batch can fail
			if keep(t) {
				kept.rows, kept.slots = append(kept.rows, *t), append(kept.slots, slot)
				slot++
			} else {
				vs.remove(r.format, t)
			}
		}
		return true
	})
	if err != nil || len(touched) == 0 {
		return err
	}
	return errors.Join(
		batch.DeleteRange(numberKey(tagBlock, blocks.From), numberKey(tagBlock, blocks.To+1), nil),
		kept.writeBlocks(batchSink{batch}),
		kept.writeTxs(batchSink{batch}),
		kept.postings(func(address *chain.Address, _ uint64, entries []byte) error {
			touched[*address] = slices.Clone(entries)
			return nil
		}),
		replacePostings(r, batch, blocks, touched),
		setOrDelete(batch, numberKey(tagVolume, page), vs.encode()),
	)
}

// replacePostings swaps each address's entries for blocks of one page with the ones given.
func replacePostings(r reader, batch *pebble.Batch, blocks chain.Range, postings map[chain.Address][]byte) error {
	page := r.pageOf(blocks.From)
	whole := r.blocksOf(page)
	var key []byte
	for address, entries := range postings {
		key = r.postingsKey(key, &address, page)
		if blocks != whole {
			err := r.get(key, func(value []byte) error {
				var e entry
				for _, old := splitPostings(value); len(old) > 0; {
					rest := e.next(old)
					if !blocks.Has(whole.From + e.offset) {
						entries = append(entries, old[:len(old)-len(rest)]...)
					}
					old = rest
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		if err := setOrDelete(batch, key, withSummary(entries)); err != nil {
			return err
		}
	}
	return nil
}

func setOrDelete(batch *pebble.Batch, key, value []byte) error {
	if len(value) == 0 {
		return batch.Delete(key, nil)
	}
	return batch.Set(key, value, nil)
}

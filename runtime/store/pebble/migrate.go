package pebble

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Format 1 had postings without peers, under this tag. All else is as in format 2, and the postings follow from the rows.
const tagPostings1 = 'a'

// rowsAStep is how many rows a step of the migration takes at least.
var rowsAStep = 200_000

// migrate brings the ledger to the current format. Each step is committed with a note of where the next begins,
// so a restart goes on from there.
func (l *ledger) migrate(ctx context.Context) error {
	if l.Version == 1 {
		l.Version, l.Salt, l.Unposted = formatVersion, newSalt(), new(uint64(0))
		value, err := json.Marshal(l.meta)
		if err == nil {
			// The old postings go first, so that the volume needs no room for both.
			err = l.inBatch(func(batch *pebble.Batch) error {
				return errors.Join(batch.DeleteRange([]byte{tagPostings1}, []byte{tagPostings1 + 1}, nil), batch.Set([]byte{tagMeta}, value, nil))
			})
		}
		if err != nil {
			return err
		}
	}
	for l.Unposted != nil {
		if err := l.postPages(ctx); err != nil {
			return err
		}
	}
	return nil
}

// postPages writes the postings of some whole pages.
func (l *ledger) postPages(ctx context.Context) error {
	add := &addition{format: l.format}
	blocks := chain.Since(*l.Unposted)
	l.Unposted = nil
	err := reader{l.db, l.format}.scanBlocks(ctx, blocks, true, func(b *block) bool {
		if len(add.rows) >= rowsAStep && l.pageOf(b.number) != l.pageOf(add.rows[len(add.rows)-1].Block) {
			l.Unposted = new(b.number)
			return false
		}
		add.rows = b.appendAll(add.rows)
		for slot := range b.len() {
			add.slots = append(add.slots, uint32(slot))
		}
		return true
	})
	if err != nil {
		return err
	}
	value, err := json.Marshal(l.meta)
	if err != nil {
		return err
	}
	return l.asTables(ctx, []section{add.writePostings, sortedPairs([]pair{{[]byte{tagMeta}, value}})})
}

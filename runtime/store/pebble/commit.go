package pebble

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// bulkFrom is the number of events from which a commit is loaded as tables.
const bulkFrom = 8192

// Commit implements store.Ledger.
func (l *ledger) Commit(ctx context.Context, events *chain.Events, state *store.State) error {
	stateValue, err := json.Marshal(state)
	if err != nil {
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	add, err := planAddition(reader{l.db, l.format}, events.Transfers)
	if err != nil {
		return err
	}
	pairs := append([]pair{{[]byte{tagState}, stateValue}}, add.volumes...)
	pairs = actTable.appendPairs(pairs, l.format, events.Acts)
	pairs = approvalTable.appendPairs(pairs, l.format, events.Approvals)
	pairs = stepTable.appendPairs(pairs, l.format, events.Steps)
	sections := []section{add.writePostings, add.writeBlocks, sortedPairs(pairs), add.writeTxs}
	if events.Len() >= bulkFrom {
		return l.asTables(ctx, sections)
	}
	return l.inBatch(func(batch *pebble.Batch) error {
		for _, write := range sections {
			if err := write(batchSink{batch}); err != nil {
				return err
			}
		}
		return nil
	})
}

func sortedPairs(pairs []pair) section {
	return func(s sink) error {
		slices.SortFunc(pairs, func(a, b pair) int { return bytes.Compare(a.key, b.key) })
		for _, p := range slices.CompactFunc(pairs, func(a, b pair) bool { return bytes.Equal(a.key, b.key) }) {
			if err := s.Set(p.key, p.value); err != nil {
				return err
			}
		}
		return nil
	}
}

// addition is the transfers of a commit that are new.
type addition struct {
	*format
	// rows is sorted, and slots holds the place of each in its block.
	rows  []chain.Transfer
	slots []uint32
	// stored holds the rows that blocks had before, and begun the pages that had any.
	stored  map[uint64][]chain.Transfer
	begun   map[uint64]bool
	volumes []pair
}

func planAddition(r reader, rows []chain.Transfer) (*addition, error) {
	if len(rows) >= maxRows {
		return nil, fmt.Errorf("a commit takes under %d transfers, not %d", maxRows, len(rows))
	}
	rows = store.SortedOnce(rows)
	a := &addition{
		format: r.format, rows: rows[:0], slots: make([]uint32, 0, len(rows)),
		stored: map[uint64][]chain.Transfer{}, begun: map[uint64]bool{},
	}
	for inPage := range runs(rows, r.PageBits) {
		page := r.pageOf(inPage[0].Block)
		vs, err := r.volumesOf(page)
		if err != nil {
			return nil, err
		}
		a.begun[page] = len(vs) > 0
		for inBlock := range runs(inPage, 0) {
			if err := a.addBlock(r, inBlock, &vs); err != nil {
				return nil, err
			}
		}
		a.volumes = append(a.volumes, pair{numberKey(tagVolume, page), vs.encode()})
	}
	return a, nil
}

func (a *addition) addBlock(r reader, rows []chain.Transfer, vs *volumes) error {
	number := rows[0].Block
	var known map[chain.Position]bool
	if a.begun[a.pageOf(number)] {
		err := r.get(numberKey(tagBlock, number), func(value []byte) error {
			b := r.openBlock(number, value)
			a.stored[number], known = b.appendAll(nil), map[chain.Position]bool{}
			for i := range a.stored[number] {
				known[a.stored[number][i].Position()] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	slot := uint32(len(a.stored[number]))
	for i := range rows {
		if t := &rows[i]; known == nil || !known[t.Position()] {
			if a.tokenID(&t.Token) == 0 {
				return fmt.Errorf("token %x is not enabled", t.Token[:])
			}
			vs.add(a.format, t)
			a.rows, a.slots = append(a.rows, *t), append(a.slots, slot)
			slot++
		}
	}
	return nil
}

// runs splits sorted rows by block, or with a page's bits by page.
func runs(rows []chain.Transfer, bits int) func(yield func([]chain.Transfer) bool) {
	return func(yield func([]chain.Transfer) bool) {
		for len(rows) > 0 {
			n := 1
			for n < len(rows) && rows[n].Block>>bits == rows[0].Block>>bits {
				n++
			}
			if !yield(rows[:n]) {
				return
			}
			rows = rows[n:]
		}
	}
}

func (a *addition) writeBlocks(s sink) error {
	var value []byte
	for rows := range runs(a.rows, 0) {
		if stored := a.stored[rows[0].Block]; stored != nil {
			rows = slices.Concat(stored, rows)
		}
		value = a.appendBlock(value[:0], rows)
		if err := s.Set(numberKey(tagBlock, rows[0].Block), value); err != nil {
			return err
		}
	}
	return nil
}

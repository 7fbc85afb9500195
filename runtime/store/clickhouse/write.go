package clickhouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// eventsAtOnce keeps an insert within one of the server's blocks, so that it is one part on each shard.
	eventsAtOnce = 100_000
	blocksAtOnce = 5000
)

// batch is one try at a write. Its number is never used again, so its rows count only if it is published.
type batch struct {
	*view
	number   uint64
	receipts [tables][]receipt
	written  []chain.Range
}

// write fills a batch and publishes it with the change that fill gives. A nil change publishes nothing.
func (l *ledger) write(ctx context.Context, fill func(*batch) (func(*watermark), error)) error {
	if l.options.Writer == "" {
		return errors.New("a reader cannot write the ledger")
	}
	return l.writing.hold(ctx, func() error {
		if err := l.ready(ctx); err != nil {
			return err
		}
		var b *batch
		var change func(*watermark)
		err := l.client.retry(ctx, func(bool) (err error) {
			b = &batch{view: l.view(), number: l.counter.Add(1)}
			if change, err = fill(b); err != nil && len(b.written) > 0 {
				l.spoiled = true
			}
			return err
		})
		if err != nil || change == nil {
			return err
		}
		err = l.publish(ctx, func(w *watermark) {
			if l.spoiled {
				w.addVoid(void{Batches: chain.Between(w.Batch+1, b.number), Blocks: chain.Since(0)})
			}
			change(w)
			w.Batch = b.number
			for t, receipts := range b.receipts {
				w.addReceipts(table(t), receipts)
			}
			for _, blocks := range b.written {
				w.addWritten(blocks)
			}
		})
		l.spoiled = err != nil
		return err
	})
}

// add inserts events that are sorted by block, a partition at a time.
func add[T any](ctx context.Context, b *batch, list []T, block func(*T) uint64, encode func(uint64, []T) [tables][]byte) error {
	for len(list) > 0 {
		first, n := block(&list[0]), 1
		for n < min(len(list), eventsAtOnce) && block(&list[n])>>b.at.PartitionBits == first>>b.at.PartitionBits {
			n++
		}
		// A writer that was paused for long must not add to a void that has been cleaned up.
		if err := b.ready(ctx); err != nil {
			return err
		}
		b.written = append(b.written, chain.Range{From: first, To: block(&list[n-1])})
		var inserts sync.WaitGroup
		var failures [tables]error
		for t, rows := range encode(b.number, list[:n]) {
			if len(rows) > 0 {
				inserts.Go(func() { failures[t] = b.addRows(ctx, table(t), first, rows) })
			}
		}
		inserts.Wait()
		if err := cmp.Or(failures[:]...); err != nil {
			return err
		}
		list = list[n:]
	}
	return nil
}

func (b *batch) addRows(ctx context.Context, t table, block uint64, rows []byte) error {
	mark := b.counter.Add(1)
	for slot := range b.slots {
		rows = append(appendHead(rows, mark, b.number, uint8(slot), block), make([]byte, b.storedWidth(t)-headWidth)...)
	}
	err := b.insert(ctx, b.name(t), rows, longestStatement)
	b.receipts[t] = append(b.receipts[t], receipt{mark, time.Now().Unix()})
	return err
}

func (b *batch) addTransfers(ctx context.Context, list []chain.Transfer) error {
	return add(ctx, b, list, func(t *chain.Transfer) uint64 { return t.Block }, b.encodeTransfers)
}

func (b *batch) addRecords(ctx context.Context, list []record) error {
	slices.SortFunc(list, func(x, y record) int { return cmp.Compare(x.Block, y.Block) })
	return add(ctx, b, list, func(r *record) uint64 { return r.Block }, b.encodeRecords)
}

// Commit implements store.Ledger.
func (l *ledger) Commit(ctx context.Context, events *chain.Events, state *store.State) error {
	stateValue, err := json.Marshal(state)
	if err != nil {
		return err
	}
	rows := store.SortedOnce(slices.Clone(events.Transfers))
	return l.write(ctx, func(b *batch) (func(*watermark), error) {
		fresh, err := b.newTransfers(ctx, rows)
		if err != nil {
			return nil, err
		}
		others, err := b.newRecords(ctx, recordsOf(events))
		if err == nil {
			err = b.addTransfers(ctx, fresh)
		}
		if err == nil {
			err = b.addRecords(ctx, others)
		}
		return func(w *watermark) { w.State = stateValue }, err
	})
}

func (b *batch) newTransfers(ctx context.Context, list []chain.Transfer) ([]chain.Transfer, error) {
	var blocks []uint64
	for i := range list {
		if i == 0 || list[i-1].Block != list[i].Block {
			blocks = append(blocks, list[i].Block)
		}
	}
	known, err := b.known(ctx, transfers, "toUInt8(0)", blocks)
	if len(known) == 0 {
		return list, err
	}
	return slices.DeleteFunc(slices.Clone(list), func(t chain.Transfer) bool { return known[recordKey{Position: t.Position()}] }), err
}

// newRecords takes an approval's copy by block to stand for both. A second copy by owner, after a prune, changes no answer.
func (b *batch) newRecords(ctx context.Context, list []record) ([]record, error) {
	blocks := make([]uint64, len(list))
	for i := range list {
		blocks[i] = list[i].Block
	}
	slices.Sort(blocks)
	known, err := b.known(ctx, records, "kind", slices.Compact(blocks), b.byBlock())
	if err != nil {
		return nil, err
	}
	repeated := false
	return slices.DeleteFunc(list, func(r record) bool {
		if r.kind != ownedRecord {
			repeated, known[r.key()] = known[r.key()], true
		}
		return repeated
	}), nil
}

// byBlock admits the records that are in the order of their blocks.
func (s *schema) byBlock() string {
	return numberIn("kind", actRecord, stepRecord, approvalRecord) + " AND " + s.addressIn("owner", chain.Address{})
}

// known gives the visible events of some sorted blocks. It asks only about those that were ever written.
func (b *batch) known(ctx context.Context, t table, kind string, blocks []uint64, conditions ...string) (map[recordKey]bool, error) {
	known := map[recordKey]bool{}
	blocks = slices.DeleteFunc(blocks, func(n uint64) bool { return !b.at.Written.Covers(chain.Range{From: n, To: n}) })
	for some := range slices.Chunk(blocks, blocksAtOnce) {
		rows, err := b.read(ctx, fmt.Sprintf("block, idx, tie, %s", kind), 21, selection{
			table: t, blocks: chain.Range{From: some[0], To: some[len(some)-1]}, where: append(conditions, numberIn("block", some...)),
		})
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			known[recordKey{r.position(), r.uint8()}] = true
		}
	}
	return known, nil
}

// Rollback implements store.Ledger.
func (l *ledger) Rollback(ctx context.Context, from uint64, state *store.State) error {
	stateValue, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return l.write(ctx, func(*batch) (func(*watermark), error) {
		return func(w *watermark) {
			w.addVoid(void{Batches: chain.Range{To: w.Batch}, Blocks: w.span().Intersect(chain.Since(from))})
			w.State, w.Written = stateValue, w.Written.Without(chain.Since(from))
		}, nil
	})
}

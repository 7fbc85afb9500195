package clickhouse

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/internal/stored"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// A replica that lacks an insert of the last receiptWindow fails a query's own check. One that lacks an older
	// insert has a delay above maxReplicaDelay, and ClickHouse does not ask it.
	receiptWindow   = time.Minute
	maxReplicaDelay = 10 * time.Second
	maxWritten      = 32
	// A void of up to shortVoid batches or blocks is spelled out in a query.
	shortVoid = 256
)

// watermark says which rows are the ledger. It is one row, written after them. A published one is never changed.
type watermark struct {
	Format        int `json:"format"`
	PartitionBits int `json:"partitionBits"`
	// Versions, batches and marks come from one counter, which a writer starts at its Epoch.
	Version uint64 `json:"version"`
	Epoch   uint64 `json:"epoch"`
	Writer  string `json:"writer"`
	// A row is visible if its batch is at most Batch, and it is in no void.
	Batch uint64 `json:"batch"`
	Voids []void `json:"voids,omitempty"`
	// Written has at least every block with a visible row.
	Written chain.Ranges `json:"written,omitempty"`
	// Receipts are each table's latest inserts.
	Receipts [tables][]receipt `json:"receipts"`
	// Doubts counts the watermarks whose insert failed, and which readers may yet have seen.
	Doubts uint64 `json:"doubts,omitempty"`
	// Open is the number of approvals that the last full prune left, and Carried what prunes have added since.
	Open    uint64          `json:"open,omitempty"`
	Carried uint64          `json:"carried,omitempty"`
	State   json.RawMessage `json:"state"`

	state *store.State
}

// receipt names the marker rows that went to each shard in the same part as an insert's rows.
type receipt struct {
	Mark uint64 `json:"mark"`
	Time int64  `json:"time"`
}

// scope is the events that a void is about. Its values are stored.
type scope uint8

const (
	allEvents scope = iota
	onlyTransfers
	onlyApprovals
)

// void is rows that no longer count, or never did.
type void struct {
	Batches chain.Range `json:"batches"`
	Blocks  chain.Range `json:"blocks"`
	Scope   scope       `json:"scope,omitempty"`
	Time    int64       `json:"time"`
	// Marks holds each table's oldest receipt at that time. Older markers are deleted with the rows.
	Marks [tables]uint64 `json:"marks"`
}

// condition selects the void's rows in a table. It is empty if there can be none.
func (v *void) condition(t table) string {
	condition := within("batch", v.Batches) + " AND " + within("block", v.Blocks)
	switch {
	case v.Scope == onlyApprovals && t == records:
		return fmt.Sprintf("%s AND kind >= %d", condition, approvalRecord)
	case v.Scope == onlyApprovals, v.Scope == onlyTransfers && t == records:
		return ""
	}
	return condition
}

func (w *watermark) clone() *watermark {
	c := *w
	c.Voids = slices.Clone(w.Voids)
	return &c
}

// addVoid joins the void with those that it continues, as the steps of a prune do.
func (w *watermark) addVoid(v void) {
	if v.Batches.Empty() || v.Blocks.Empty() {
		return
	}
	v.Time = time.Now().Unix()
	for t, receipts := range w.Receipts {
		if len(receipts) > 0 {
			v.Marks[t] = receipts[0].Mark
		}
	}
	w.Voids = slices.DeleteFunc(w.Voids, func(old void) bool {
		continued := old.Batches == v.Batches && old.Scope == v.Scope && old.Blocks.To+1 == v.Blocks.From
		if continued {
			v.Blocks.From = old.Blocks.From
		}
		return continued
	})
	w.Voids = append(w.Voids, v)
}

// addWritten closes the narrowest gap where there are too many, which spares the wide ones that a backfill has yet to read.
func (w *watermark) addWritten(blocks chain.Range) {
	if w.Written = w.Written.With(blocks); len(w.Written) > maxWritten {
		gaps := w.Written.Missing(w.span())
		w.Written = w.Written.With(slices.MinFunc(gaps, func(a, b chain.Range) int { return int(a.Len() - b.Len()) }))
	}
}

// span runs from the first written block to the last.
func (w *watermark) span() chain.Range {
	if len(w.Written) == 0 {
		return chain.Between(0, 0)
	}
	return chain.Range{From: w.Written[0].From, To: w.Written[len(w.Written)-1].To}
}

func (w *watermark) addReceipts(t table, added []receipt) {
	if len(added) > 0 {
		oldest := added[len(added)-1].Time - int64(receiptWindow.Seconds())
		w.Receipts[t] = slices.DeleteFunc(slices.Concat(w.Receipts[t], added), func(r receipt) bool { return r.Time < oldest })
	}
}

// from starts a query for the visible rows of some blocks that meet the conditions.
func (s *schema) from(w *watermark, t table, blocks chain.Range, conditions ...string) string {
	all := append([]string{"mark = 0", within("block", blocks), fmt.Sprintf("batch <= %d", w.Batch)}, conditions...)
	all = append(all, w.outsideVoids(t, blocks)...)
	if s.cluster != "" && len(w.Receipts[t]) > 0 {
		// Each replica that is asked runs this on its own table. As a condition on the key, it runs before parts are chosen.
		all = append(all, "mark IN ("+s.proof(w, t)+")")
	}
	return "FROM " + s.name(t) + " WHERE " + strings.Join(all, " AND ")
}

// outsideVoids gives the conditions that leave out the void rows of some blocks. Each costs time to plan and for every
// row, so the voids that come often, of failed inserts and of reorgs, share two lookups.
func (w *watermark) outsideVoids(t table, blocks chain.Range) (conditions []string) {
	var failed []uint64
	firstBatch := map[uint64]uint64{}
	for i := range w.Voids {
		v := &w.Voids[i]
		switch met := v.Blocks.Intersect(blocks); {
		case met.Empty() || v.condition(t) == "":
		case v.Scope == allEvents && met == blocks && v.Batches.Len() <= shortVoid:
			for n := range v.Batches.Len() {
				failed = append(failed, v.Batches.From+n)
			}
		case v.Scope == allEvents && v.Batches.From == 0 && met.Len() <= shortVoid:
			for n := range met.Len() {
				firstBatch[met.From+n] = max(firstBatch[met.From+n], v.Batches.To+1)
			}
		default:
			conditions = append(conditions, "NOT ("+v.condition(t)+")")
		}
	}
	if len(failed) > 0 {
		conditions = append(conditions, "NOT ("+numberIn("batch", failed...)+")")
	}
	if len(firstBatch) > 0 {
		conditions = append(conditions, "batch >= "+lookup("block", firstBatch))
	}
	return conditions
}

// proof is a query that gives 0, or fails on a server that lacks one of the table's latest inserts.
func (s *schema) proof(w *watermark, t table) string {
	return fmt.Sprintf("SELECT toUInt64(throwIf(uniqExact(mark) != %d)) FROM %s WHERE %s",
		len(w.Receipts[t]), s.local(t), in("mark", w.Receipts[t], func(r receipt) string { return fmt.Sprint(r.Mark) }))
}

// newest reads the watermark with the highest version, if that is at least from. Its state is not decoded.
func (l *ledger) newest(ctx context.Context, from uint64) (w *watermark, age time.Duration, err error) {
	// The body is left out where the caller has it.
	columns := fmt.Sprintf(`concat('{"age":', toString(toInt64(now()) - toInt64(written)), ',"body":', if(version = %d, '{"version":%[1]d}', body), '}')`, from)
	rows, err := l.client.query(ctx, columns, anyWidth, request{
		sql: fmt.Sprintf("FROM %s WHERE version >= %d ORDER BY version DESC LIMIT 1", l.quoted("watermark"), from), limit: l.timing.answer,
	})
	if err != nil || len(rows) == 0 {
		return nil, 0, err
	}
	var found struct {
		Age  int64
		Body watermark
	}
	err = json.Unmarshal(rows[0], &found)
	if newer := stored.CheckFormat("the ledger in ClickHouse", found.Body.Format, formatVersion); newer != nil {
		return nil, 0, newer
	}
	if err != nil {
		return nil, 0, fmt.Errorf("reading the watermark: %w", err)
	}
	return &found.Body, time.Duration(found.Age) * time.Second, nil
}

// decodeState shares the state of an earlier watermark, which may be nil, if it is the same.
func (w *watermark) decodeState(earlier *watermark, reader bool) error {
	if earlier != nil && earlier.Doubts == w.Doubts && bytes.Equal(earlier.State, w.State) {
		w.state = earlier.state
		return nil
	}
	w.state = &store.State{}
	err := json.Unmarshal(w.State, w.state)
	if reader {
		// The writer uses the counts of a failed write again, and what a reader derived from that one must not last.
		w.state.Rewrites += w.Doubts << 32
		w.state.Filled += w.Doubts << 32
	}
	return err
}

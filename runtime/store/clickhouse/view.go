package clickhouse

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// view is a watermark, to which each query is held.
type view struct {
	*ledger
	at     *watermark
	opened time.Time
	// linked holds the row of each link that was given, at its slot.
	linked []row
}

func (v *view) State() *store.State { return v.at.state }

func (v *view) Close() { v.linked = nil }

// selection is visible rows of a table, and what a query does with them.
type selection struct {
	table  table
	blocks chain.Range
	where  []string
	rest   string
	// inner makes a subquery of it, with these columns.
	inner    string
	settings url.Values
}

// read gives no row, not even of an aggregate, for blocks that were never written.
func (v *view) read(ctx context.Context, columns string, width int, s selection) ([]row, error) {
	if time.Since(v.opened) > v.timing.viewLife {
		return nil, fmt.Errorf("%w: a view lasts %s", store.ErrUnavailable, v.timing.viewLife)
	}
	blocks := s.blocks.Intersect(v.at.span())
	if blocks.Empty() {
		return nil, nil
	}
	sql := v.from(v.at, s.table, blocks, s.where...) + s.rest
	if s.inner != "" {
		sql = "FROM (SELECT " + s.inner + " " + sql + ")"
	}
	return v.client.query(ctx, columns, width, request{sql: sql, settings: s.settings})
}

func readRecords[T any](ctx context.Context, v *view, s selection, convert func(*record) T) (list []T, err error) {
	s.table = records
	rows, err := v.read(ctx, recordSelection, v.recordWidth(), s)
	for _, r := range rows {
		list = append(list, convert(new(v.record(r))))
	}
	return list, err
}

func (v *view) inOrder(kind uint64, blocks chain.Range) selection {
	return selection{blocks: blocks, where: []string{numberIn("kind", kind), v.addressIn("owner", chain.Address{})}, rest: byPosition(true)}
}

func (v *view) Acts(ctx context.Context, blocks chain.Range) ([]chain.Act, error) {
	return readRecords(ctx, v, v.inOrder(actRecord, blocks), (*record).act)
}

func (v *view) Steps(ctx context.Context, blocks chain.Range) ([]chain.Step, error) {
	return readRecords(ctx, v, v.inOrder(stepRecord, blocks), (*record).step)
}

var newestOfEachSlot = byPosition(false) + " LIMIT 1 BY party, token, code, slot"

func (v *view) Approvals(ctx context.Context, owner chain.Address, limit int) ([]chain.Approval, error) {
	newest, err := readRecords(ctx, v, selection{
		blocks: chain.Since(0), where: []string{numberIn("kind", ownedRecord), v.addressIn("owner", owner)}, rest: newestOfEachSlot,
	}, (*record).approval)
	open := slices.DeleteFunc(newest, func(a chain.Approval) bool { return a.Amount.IsZero() })
	return open[:min(len(open), limit)], err
}

func (v *view) Forks(ctx context.Context, blocks chain.Range) (map[uint64]chain.Fork, error) {
	forks := map[uint64]chain.Fork{}
	for _, s := range []selection{{table: transfers}, {table: records, where: []string{v.byBlock()}}} {
		s.blocks, s.rest = blocks, " GROUP BY block"
		rows, err := v.read(ctx, "block, any(fork)", 16, s)
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			block := r.uint64()
			forks[block] = chain.Fork(r.uint64())
		}
	}
	return forks, nil
}

// BlockAt looks for the last earlier block in the hour before, and only then in all time.
func (v *view) BlockAt(ctx context.Context, time int64) (uint64, error) {
	end := uint64(max(time, 0))
	for _, from := range []uint64{end - min(end, 3600), 0} {
		rows, err := v.read(ctx, "count(), max(block)", 16, selection{
			table: lookups, blocks: chain.Since(0), where: []string{numberIn("kind", byTime), within("value", chain.Between(from, end))},
		})
		if err != nil || len(rows) == 0 {
			return 0, err
		}
		if rows[0].uint64() > 0 {
			return rows[0].uint64() + 1, nil
		}
	}
	return 0, nil
}

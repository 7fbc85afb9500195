package clickhouse

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// siftAtOnce is how many rows are fetched for a filter that only Go can apply.
	siftAtOnce = 20_000
	// firstStretch is the number of blocks in which a scan looks first.
	firstStretch = 256
)

// Transfers picks the narrowest table that the query allows.
func (v *view) Transfers(ctx context.Context, q store.TransferQuery) ([]chain.Transfer, error) {
	fetch, err := v.plan(ctx, &q)
	if err != nil || q.Limit <= 0 {
		return nil, err
	}
	if q.Involves == nil {
		return fetch(q.Page)
	}
	var found []chain.Transfer
	page := q.Page
	for page.Limit = siftAtOnce; len(found) < q.Limit; {
		list, err := fetch(page)
		if err != nil {
			return nil, err
		}
		for i := range list {
			if t := &list[i]; len(found) < q.Limit && (q.Involves(t.From) || q.Involves(t.To)) {
				found = append(found, *t)
			}
		}
		if len(list) < page.Limit {
			break
		}
		page.After = new(list[len(list)-1].Position())
	}
	return found, nil
}

func (v *view) plan(ctx context.Context, q *store.TransferQuery) (func(store.Page) ([]chain.Transfer, error), error) {
	t, where, payer, recipient := transfers, []string{v.tokenIn(q.Tokens...)}, "payer", "recipient"
	switch {
	case q.Tx != nil:
		rows, err := v.read(ctx, "block", 8, selection{
			table: lookups, blocks: q.Remaining(), where: []string{numberIn("kind", byTx), numberIn("value", txDigest(q.Tx))},
		})
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			q.Limit = 0
		}
		where = append(where, in("block", rows, func(r row) string { return fmt.Sprint(r.uint64()) }), "tx IN ("+literal(q.Tx[:v.txSize])+")")
	case q.Payer != nil:
		t, where, payer, recipient = sides, append(where, "paid = 1"), "address", "other"
	case q.Recipient != nil:
		t, where, recipient = sides, append(where, "paid = 0"), "address"
	default:
		return func(p store.Page) ([]chain.Transfer, error) { return v.scan(ctx, p, where) }, nil
	}
	if q.Payer != nil {
		where = append(where, v.addressIn(payer, *q.Payer))
	}
	if q.Recipient != nil {
		where = append(where, v.addressIn(recipient, *q.Recipient))
	}
	return func(p store.Page) ([]chain.Transfer, error) { return v.page(ctx, t, p, where) }, nil
}

// page reads transfers or sides in one query.
func (v *view) page(ctx context.Context, t table, p store.Page, where []string) ([]chain.Transfer, error) {
	if p.After != nil {
		where = append(slices.Clip(where), beyond(p.After, p.Ascending))
	}
	columns := transferSelection
	if t == sides {
		columns = sideSelection
	}
	rows, err := v.read(ctx, columns, v.transferWidth(), selection{
		table: t, blocks: p.Remaining(), where: where, rest: fmt.Sprintf("%s LIMIT %d", byPosition(p.Ascending), p.Limit),
	})
	list := make([]chain.Transfer, len(rows))
	for i, r := range rows {
		list[i], _ = v.transfer(r)
	}
	return list, err
}

// stretches splits blocks into runs, each 16 times as long as the one before.
func stretches(rest chain.Range, length uint64, ascending bool) iter.Seq[chain.Range] {
	return func(yield func(chain.Range) bool) {
		for ; rest.Len() > length; length = min(length, 1<<56) * 16 {
			next := rest
			if ascending {
				next.To, rest.From = rest.From+length-1, rest.From+length
			} else {
				next.From, rest.To = rest.To-length+1, rest.To-length
			}
			if !yield(next) {
				return
			}
		}
		yield(rest)
	}
}

// scan reads by stretches, so that a server sorts little more than the page.
func (v *view) scan(ctx context.Context, p store.Page, where []string) (found []chain.Transfer, _ error) {
	limit := p.Limit
	for blocks := range stretches(p.Remaining().Intersect(v.at.span()), firstStretch, p.Ascending) {
		if p.Blocks, p.Limit = blocks, limit-len(found); p.Limit == 0 {
			break
		}
		list, err := v.page(ctx, transfers, p, where)
		if err != nil {
			return nil, err
		}
		found = append(found, list...)
	}
	return found, nil
}

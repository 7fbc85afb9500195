package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// addressesAtOnce bounds a query and its result.
	addressesAtOnce = 1000
	// So many rows, and so many for each address, are fetched unsorted.
	fewRows, fewRowsEach = 1000, 100
)

// Peer implements store.View. Its key never leaves the process.
func (v *view) Peer(address *chain.Address) store.Peer {
	return store.Peer(maphash.Bytes(v.seed, address[:]))
}

// newestSides visits each address's newest rows, newest first.
func (v *view) newestSides(ctx context.Context, q store.LinkQuery, visit func(place int, rows []row, more bool)) error {
	place := 0
	for group := range slices.Chunk(q.Addresses, addressesAtOnce) {
		of, err := v.sidesOf(ctx, q, group)
		if err != nil {
			return err
		}
		for _, address := range group {
			rows := of[address]
			slices.SortFunc(rows, func(a, b row) int { return v.compareSides(b, a) })
			visit(place, rows[:min(len(rows), q.Limit)], len(rows) > q.Limit)
			place++
		}
	}
	return nil
}

func (s *schema) compareSides(a, b row) int {
	x, y := a, b
	if order := cmp.Or(cmp.Compare(x.uint64(), y.uint64()), cmp.Compare(x.uint32(), y.uint32())); order != 0 {
		return order
	}
	t, _ := s.transfer(a)
	u, _ := s.transfer(b)
	return t.Compare(&u)
}

// sidesOf gives at least the rows that the limit admits, and one more. One query does for ordinary addresses. If there
// is a hub among them, the newest blocks are read first, so that it drops out before all its rows are sorted.
func (v *view) sidesOf(ctx context.Context, q store.LinkQuery, group []chain.Address) (map[chain.Address][]row, error) {
	var paid []uint64
	for _, out := range []bool{false, true} {
		if q.Sides.Has(out) {
			paid = append(paid, uint64(flag(out)))
		}
	}
	of := map[chain.Address][]row{}
	read := func(blocks chain.Range, rest string) (int, error) {
		rows, err := v.read(ctx, sideSelection, v.transferWidth(), selection{
			table: sides, blocks: blocks, rest: rest, settings: spilling,
			where: []string{v.addressIn("address", group...), numberIn("paid", paid...), "moves = 1", v.tokenIn(q.Tokens...)},
		})
		for _, r := range rows {
			address := v.address(new(r[v.eventWidth():]))
			of[address] = append(of[address], r)
		}
		return len(rows), err
	}
	few := fewRows + fewRowsEach*len(group)
	if n, err := read(q.Blocks, fmt.Sprintf(" LIMIT %d", few)); err != nil || n < few {
		return of, err
	}
	clear(of)
	all := q.Blocks.Intersect(v.at.span())
	for blocks := range stretches(all, all.Len()/256+1, false) {
		if _, err := read(blocks, fmt.Sprintf("%s LIMIT %d BY address", byPosition(false), q.Limit+1)); err != nil {
			return nil, err
		}
		if group = slices.DeleteFunc(slices.Clone(group), func(a chain.Address) bool { return len(of[a]) > q.Limit }); len(group) == 0 {
			break
		}
	}
	return of, nil
}

// Flows implements store.View.
func (v *view) Flows(ctx context.Context, q store.FlowQuery) ([]store.Flow, error) {
	links := store.LinkQuery{Addresses: q.Addresses, Sides: store.Received, Blocks: q.Blocks, Tokens: q.Tokens, Limit: q.Limit}
	if q.Out {
		links.Sides = store.Paid
	}
	flows := make([]store.Flow, len(q.Addresses))
	return flows, v.newestSides(ctx, links, func(place int, rows []row, more bool) {
		flows[place] = store.Flow{Transfers: make([]chain.Transfer, len(rows)), More: more}
		for i, r := range rows {
			flows[place].Transfers[i], _ = v.transfer(r)
		}
	})
}

// Links keeps the whole rows, which costs less than a second query for some of them.
func (v *view) Links(ctx context.Context, q store.LinkQuery, visit store.LinkVisitor) error {
	var links []store.Link
	return v.newestSides(ctx, q, func(place int, rows []row, more bool) {
		links = links[:0]
		for _, r := range rows {
			t, paid := v.transfer(r)
			link := store.Link{Block: t.Block, Slot: uint32(len(v.linked)), Out: paid, Organic: t.Organic(), Amount: t.Amount}
			link.Token = uint8(placeOf(q.Tokens, t.Token))
			if link.Organic && paid {
				link.Peer = v.Peer(&t.To)
			} else if link.Organic {
				link.Peer = v.Peer(&t.From)
			}
			links, v.linked = append(links, link), append(v.linked, r)
		}
		visit(place, links, more)
	})
}

func placeOf(tokens []*chain.Token, address chain.Address) int {
	return slices.IndexFunc(tokens, func(t *chain.Token) bool { return t.Address == address })
}

// Rows implements store.View.
func (v *view) Rows(_ context.Context, links []store.Link) ([]chain.Transfer, error) {
	list := make([]chain.Transfer, len(links))
	for i := range links {
		if int(links[i].Slot) >= len(v.linked) {
			return nil, errors.New("a link is not of this view")
		}
		list[i], _ = v.transfer(v.linked[links[i].Slot])
	}
	return list, nil
}

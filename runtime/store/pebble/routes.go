package pebble

import (
	"cmp"
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Totals per pair would double the store, since nearly every pair occurs once. But no route is larger than all
// that its payer paid, or its recipient received, and that leaves few pairs to sum from the rows.

// contender is a payer, with all that it paid in a cell.
type contender struct {
	address chain.Address
	cell    int
	paid    store.Tally
}

// pairsAtOnce bounds the memory of one pass over the rows. Amounts that are all alike take several.
const pairsAtOnce = 400_000

// mayLead reports whether a route of that size could still have a place in the cell.
func (r *ranker) mayLead(cell int, sum *chain.Sum) bool {
	payments, routes := r.cells[cell].payments, r.ranking(cell).Routes
	return (len(payments) < r.places || sum.Compare(&payments[r.places-1]) >= 0) &&
		(len(routes) < r.places || sum.Compare(&routes[r.places-1].Sum) >= 0)
}

func (r *ranker) rankRoutes(ctx context.Context) error {
	slices.SortFunc(r.payers, func(a, b contender) int { return b.paid.Sum.Compare(&a.paid.Sum) })
	for {
		r.payers = slices.DeleteFunc(r.payers, func(p contender) bool { return !r.mayLead(p.cell, &p.paid.Sum) })
		if len(r.payers) == 0 {
			return nil
		}
		cells := map[chain.Address][]int{}
		for pairs := uint64(0); len(r.payers) > 0 && pairs < pairsAtOnce; r.payers = r.payers[1:] {
			p := r.payers[0]
			cells[p.address], pairs = append(cells[p.address], p.cell), pairs+min(p.paid.Count, uint64(len(r.recipients)))
		}
		if err := r.sumRoutes(ctx, cells); err != nil {
			return err
		}
	}
}

// sumRoutes ranks the routes of some payers, in the cells given for each.
func (r *ranker) sumRoutes(ctx context.Context, cells map[chain.Address][]int) error {
	type route struct {
		payer, recipient chain.Address
		cell             int
	}
	routes := map[route]*store.Tally{}
	var row []chain.Transfer
	err := r.scanBlocks(ctx, chain.Since(slices.Min(r.from)), true, func(b *block) bool {
		for slot := range b.len() {
			payer, recipient := b.partiesAt(slot)
			if _, mayLead := r.recipients[recipient]; !mayLead {
				continue
			}
			for _, cell := range cells[payer] {
				if cell%r.tokens != r.place[b.tokenAt(slot)]-1 || b.number < r.from[cell/r.tokens] {
					continue
				}
				if row = b.appendRow(row[:0], slot); row[0].Organic() {
					key := route{payer, recipient, cell}
					if routes[key] == nil {
						routes[key] = new(store.Tally)
					}
					routes[key].Add(&row[0])
				}
			}
		}
		return true
	})
	for key, tally := range routes {
		ranking := r.ranking(key.cell)
		ranking.Routes = enter(ranking.Routes, store.Route{Payer: key.payer, Recipient: key.recipient, Tally: *tally}, r.places, compareRoutes)
	}
	return err
}

func compareRoutes(a, b store.Route) int {
	return cmp.Or(b.Sum.Compare(&a.Sum), a.Payer.Compare(b.Payer), a.Recipient.Compare(b.Recipient))
}

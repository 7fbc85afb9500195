package pebble

import (
	"cmp"
	"context"
	"slices"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Rank makes one pass over the postings, which come address by address, so it holds one address at a time.
// No route is larger than all that its payer paid, so it reads the rows of few payers.
func (v *view) Rank(ctx context.Context, tokens []*chain.Token, from []uint64, places int) ([]store.Ranking, error) {
	r := &ranker{view: v, from: from, places: places, rankings: make([]store.Ranking, len(from)), tokens: len(tokens)}
	r.sums = make([]store.Leader, len(from)*len(tokens))
	for i := range r.rankings {
		r.rankings[i].Tokens = make([]store.TokenRanking, len(tokens))
	}
	for i, t := range tokens {
		r.place[v.tokenID(&t.Address)] = i + 1
	}
	firstPage := v.pageOf(slices.Min(from))
	err := v.scan(ctx, []byte{tagPostings}, []byte{tagPostings + 1}, true, func(key, value []byte) (bool, error) {
		page := pageOfPostings(key)
		if page < firstPage {
			return true, nil
		}
		if address := chain.AddressOf(key[1:][:v.addressSize]); address != r.address {
			if err := r.finishAddress(ctx); err != nil {
				return false, err
			}
			r.address = address
		}
		r.addPage(page, value)
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	return r.rankings, r.finishAddress(ctx)
}

type ranker struct {
	*view
	from           []uint64
	places, tokens int
	// place gives a token id's place in the call, counting from 1.
	place    [256]int
	rankings []store.Ranking

	address chain.Address
	// sums has the address's tallies in cells, one for each window and token. touched lists those in use.
	sums    []store.Leader
	touched []int
}

func (r *ranker) addPage(page uint64, value []byte) {
	var e entry
	var amount uint256.Int
	for _, entries := splitPostings(value); len(entries) > 0; {
		if entries = e.next(entries); !e.organic || r.place[e.token] == 0 {
			continue
		}
		amount.SetBytes(e.amount)
		for window, from := range r.from {
			if page<<r.PageBits+e.offset < from {
				continue
			}
			cell := window*r.tokens + r.place[e.token] - 1
			sum := &r.sums[cell]
			if sum.In.Count+sum.Out.Count == 0 {
				r.touched = append(r.touched, cell)
			}
			side := &sum.In
			if e.out {
				side = &sum.Out
			}
			side.Count++
			side.Sum.Add(&amount)
		}
	}
}

func (r *ranker) ranking(cell int) *store.TokenRanking {
	return &r.rankings[cell/r.tokens].Tokens[cell%r.tokens]
}

func (r *ranker) finishAddress(ctx context.Context) error {
	slices.Sort(r.touched)
	var contested []int
	for i, cell := range r.touched {
		if i == 0 || cell/r.tokens != r.touched[i-1]/r.tokens {
			r.rankings[cell/r.tokens].Active++
		}
		ranking, sum := r.ranking(cell), r.sums[cell]
		sum.Address, r.sums[cell] = r.address, store.Leader{}
		ranking.Active++
		ranking.Addresses = enter(ranking.Addresses, sum, r.places, compareLeaders)
		if sum.Out.Count > 0 && (len(ranking.Routes) < r.places || sum.Out.Sum.Compare(&ranking.Routes[r.places-1].Sum) > 0) {
			contested = append(contested, cell)
		}
	}
	if r.touched = r.touched[:0]; contested == nil {
		return nil
	}
	return r.rankRoutes(ctx, contested)
}

// rankRoutes sums what the address paid to each recipient, for the cells in which one of them might lead.
func (r *ranker) rankRoutes(ctx context.Context, cells []int) error {
	type route struct {
		cell      int
		recipient chain.Address
	}
	routes := map[route]store.Tally{}
	blocks := chain.Since(r.from[slices.MinFunc(cells, func(a, b int) int { return cmp.Compare(r.from[a/r.tokens], r.from[b/r.tokens]) })/r.tokens])
	var refs []ref
	var row []chain.Transfer
	err := r.scanPostings(ctx, &r.address, blocks, true, func(page uint64, value []byte) (bool, error) {
		refs = r.appendRefs(refs[:0], page, value, blocks, func(e *entry) bool { return e.out && e.organic })
		var b block
		for _, ref := range refs {
			if b.format == nil || b.number != ref.block {
				var err error
				if b, err = r.block(ref.block); err != nil {
					return false, err
				}
			}
			row = b.appendRow(row[:0], ref.slot)
			for _, cell := range cells {
				if cell%r.tokens == r.place[b.tokenAt(ref.slot)]-1 && ref.block >= r.from[cell/r.tokens] {
					key := route{cell, row[0].To}
					tally := routes[key]
					tally.Add(&row[0])
					routes[key] = tally
				}
			}
		}
		return true, nil
	})
	for key, tally := range routes {
		ranking := r.ranking(key.cell)
		ranking.Routes = enter(ranking.Routes, store.Route{Payer: r.address, Recipient: key.recipient, Tally: tally}, r.places, compareRoutes)
	}
	return err
}

func compareLeaders(a, b store.Leader) int {
	x, y := a.Volume(), b.Volume()
	return cmp.Or(y.Compare(&x), a.Address.Compare(b.Address))
}

func compareRoutes(a, b store.Route) int {
	return cmp.Or(b.Sum.Compare(&a.Sum), a.Payer.Compare(b.Payer), a.Recipient.Compare(b.Recipient))
}

// enter adds a candidate to a sorted list, which it keeps to so many places.
func enter[T any](list []T, candidate T, places int, compare func(a, b T) int) []T {
	if len(list) == places {
		if compare(candidate, list[places-1]) >= 0 {
			return list
		}
		list = list[:places-1]
	}
	i, _ := slices.BinarySearchFunc(list, candidate, compare)
	return slices.Insert(list, i, candidate)
}

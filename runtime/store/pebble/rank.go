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
func (v *view) Rank(ctx context.Context, tokens []*chain.Token, from []uint64, places int) ([]store.Ranking, error) {
	r := &ranker{view: v, from: from, places: places, rankings: make([]store.Ranking, len(from)), tokens: len(tokens), recipients: map[chain.Address]struct{}{}}
	r.cells = make([]cell, len(from)*len(tokens))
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
			r.finishAddress()
			r.address = address
		}
		r.addPage(page, value)
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	r.finishAddress()
	return r.rankings, r.rankRoutes(ctx)
}

type ranker struct {
	*view
	from           []uint64
	places, tokens int
	// place gives a token id's place in the call, counting from 1.
	place    [256]int
	rankings []store.Ranking

	address chain.Address
	// There is a cell for each window and token. touched lists those that the address is in.
	cells   []cell
	touched []int

	// payers and recipients moved enough to have a leading route.
	payers     []contender
	recipients map[chain.Address]struct{}
}

type cell struct {
	// sum and largest, the largest payment, are those of the address at hand.
	sum     store.Leader
	largest chain.Sum
	// payments holds the largest payments of distinct payers. No leading route can be smaller than the last.
	payments []chain.Sum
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
			sum := &r.cells[cell].sum
			if sum.In.Count+sum.Out.Count == 0 {
				r.touched = append(r.touched, cell)
			}
			side := &sum.In
			if e.out {
				if side = &sum.Out; amount.Gt(&r.cells[cell].largest.Low) {
					r.cells[cell].largest.Low = amount
				}
			}
			side.Count++
			side.Sum.Add(&amount)
		}
	}
}

func (r *ranker) ranking(cell int) *store.TokenRanking {
	return &r.rankings[cell/r.tokens].Tokens[cell%r.tokens]
}

func (r *ranker) finishAddress() {
	slices.Sort(r.touched)
	for i, number := range r.touched {
		if i == 0 || number/r.tokens != r.touched[i-1]/r.tokens {
			r.rankings[number/r.tokens].Active++
		}
		ranking, c := r.ranking(number), &r.cells[number]
		c.sum.Address = r.address
		ranking.Active++
		ranking.Addresses = enter(ranking.Addresses, c.sum, r.places, compareLeaders)
		if c.sum.Out.Count > 0 && r.mayLead(number, &c.sum.Out.Sum) {
			r.payers = append(r.payers, contender{r.address, number, c.sum.Out})
			c.payments = enter(c.payments, c.largest, r.places, func(a, b chain.Sum) int { return b.Compare(&a) })
		}
		if c.sum.In.Count > 0 && r.mayLead(number, &c.sum.In.Sum) {
			r.recipients[r.address] = struct{}{}
		}
		c.sum, c.largest = store.Leader{}, chain.Sum{}
	}
	r.touched = r.touched[:0]
}

func compareLeaders(a, b store.Leader) int {
	x, y := a.Volume(), b.Volume()
	return cmp.Or(y.Compare(&x), a.Address.Compare(b.Address))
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

package pebble

import (
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Totals implements store.View.
func (v *view) Totals(ctx context.Context, addresses []chain.Address, from uint64) ([][]store.Total, error) {
	totals := make([][]store.Total, len(addresses))
	var tallies []tally
	for i := range addresses {
		err := v.scanPostings(ctx, &addresses[i], chain.Since(from), true, func(page uint64, value []byte) (bool, error) {
			start := v.blocksOf(page).From
			tallies = tallies[:0]
			if summary, entries := splitPostings(value); summary == nil || start < from {
				tallies = appendTallies(tallies, entries, from-min(from, start))
			} else {
				for c := (coder{buf: summary, reading: true}); len(c.buf) > 0; {
					tallies = append(tallies, tally{})
					tallies[len(tallies)-1].code(&c)
				}
			}
			for j := range tallies {
				totals[i] = v.addTally(totals[i], &tallies[j], start)
			}
			return true, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return totals, nil
}

// addTally adds a page that is later than all before it.
func (f *format) addTally(totals []store.Total, t *tally, start uint64) []store.Total {
	i := 0
	for i < len(totals) && totals[i].Token != f.Tokens[t.token-1] {
		i++
	}
	if i == len(totals) {
		totals = append(totals, store.Total{Token: f.Tokens[t.token-1], First: start + t.first})
	}
	total := &totals[i]
	total.In.Join(&t.in)
	total.Out.Join(&t.out)
	total.CountIn, total.CountOut, total.Last = total.CountIn+t.countIn, total.CountOut+t.countOut, start+t.last
	return totals
}

// Volumes reads each page's totals, and rows only in the page that the first block cuts.
func (v *view) Volumes(ctx context.Context, from uint64) ([]store.Volume, error) {
	type dayOfToken struct {
		day   int64
		token uint8
	}
	var result []store.Volume
	places := map[dayOfToken]int{}
	err := v.scanPages(ctx, chain.Since(from), true, func(page uint64, vs volumes) (bool, error) {
		var rows []chain.Transfer
		err := v.scanBlocks(ctx, chain.Between(v.blocksOf(page).From, from), true, func(b *block) bool {
			rows = b.appendAll(rows[:0])
			for i := range rows {
				vs.remove(v.format, &rows[i])
			}
			return true
		})
		for _, part := range slices.DeleteFunc(vs, func(part volume) bool { return part.count == 0 }) {
			key := dayOfToken{part.day, part.token}
			if _, known := places[key]; !known {
				places[key] = len(result)
				result = append(result, store.Volume{Day: part.day, Token: v.Tokens[part.token-1]})
			}
			result[places[key]].Add(chain.TransferKind(part.class), part.class != classIdle, &store.Tally{Count: part.count, Sum: part.sum})
		}
		return true, err
	})
	return result, err
}

// BlockAt bisects the blocks that have rows.
func (v *view) BlockAt(ctx context.Context, time int64) (uint64, error) {
	var low, high uint64
	err := v.scanBlocks(ctx, chain.Since(0), false, func(b *block) bool { high = b.number + 1; return false })
	for err == nil && low < high {
		middle, early := low+(high-low)/2, false
		err = v.scanBlocks(ctx, chain.Between(middle, high), true, func(b *block) bool {
			if early = b.time < time; early {
				low = b.number + 1
			}
			return false
		})
		if !early {
			high = middle
		}
	}
	return low, err
}

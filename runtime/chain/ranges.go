package chain

import (
	"math"
	"slices"
)

// Range is the blocks From to To, both included. It is empty when From is past To.
type Range struct {
	From uint64 `json:"from"`
	To   uint64 `json:"to"`
}

// lastBlock leaves room for To+1.
const lastBlock = math.MaxUint64 - 1

// Since is every block from one on.
func Since(from uint64) Range { return Range{from, lastBlock} }

// Between is the blocks from one up to, but without, another.
func Between(from, end uint64) Range {
	if from >= end {
		return Range{1, 0}
	}
	return Range{from, end - 1}
}

// Empty reports whether the range holds no block.
func (r Range) Empty() bool { return r.From > r.To }

// Len counts the blocks.
func (r Range) Len() uint64 {
	if r.Empty() {
		return 0
	}
	return r.To - r.From + 1
}

// Has reports whether the block is in the range.
func (r Range) Has(block uint64) bool { return r.From <= block && block <= r.To }

// Intersect gives the blocks in both ranges.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.From, other.From), min(r.To, other.To)}
}

// Ranges is a set of blocks: sorted ranges that neither overlap nor touch. Its methods return new sets.
type Ranges []Range

// With adds a range.
func (rs Ranges) With(add Range) Ranges {
	if add.Empty() {
		return rs
	}
	var before, after Ranges
	for _, r := range rs {
		switch {
		case r.To+1 < add.From:
			before = append(before, r)
		case add.To+1 < r.From:
			after = append(after, r)
		default:
			add = Range{min(r.From, add.From), max(r.To, add.To)}
		}
	}
	return slices.Concat(before, Ranges{add}, after)
}

// Without removes a range.
func (rs Ranges) Without(cut Range) Ranges {
	if cut.Empty() {
		return rs
	}
	var kept Ranges
	for _, r := range rs {
		for _, part := range [...]Range{r.Intersect(Between(0, cut.From)), r.Intersect(Since(cut.To + 1))} {
			if !part.Empty() {
				kept = append(kept, part)
			}
		}
	}
	return kept
}

// Missing gives the parts of want that the set lacks.
func (rs Ranges) Missing(want Range) Ranges {
	missing := Ranges{}.With(want)
	for _, r := range rs {
		missing = missing.Without(r)
	}
	return missing
}

// Covers reports whether the set holds all of want.
func (rs Ranges) Covers(want Range) bool {
	return want.Empty() || slices.ContainsFunc(rs, func(r Range) bool { return r.From <= want.From && want.To <= r.To })
}

// Len counts the blocks.
func (rs Ranges) Len() (n uint64) {
	for _, r := range rs {
		n += r.Len()
	}
	return n
}

package pebble

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Ordering the two indexes is the main cost of a commit. So it sorts plain words: 40 bits of the key above the
// number of a row or, for postings, of one of its two sides. And what it then reads at random, it has first
// packed tightly, since the rows themselves are too large for the processor's cache.
const (
	sideBits = 24
	sideMask = 1<<sideBits - 1
	maxRows  = 1 << (sideBits - 1)
)

// sortWords spreads the words over buckets by their first bits, which are random, and sorts each.
func sortWords(words []uint64) []uint64 {
	const bits = 12
	if len(words) < 1<<bits {
		slices.Sort(words)
		return words
	}
	var next [1<<bits + 1]int
	for _, word := range words {
		next[word>>(64-bits)+1]++
	}
	for bucket := range 1 << bits {
		next[bucket+1] += next[bucket]
	}
	sorted := make([]uint64, len(words))
	for _, word := range words {
		sorted[next[word>>(64-bits)]] = word
		next[word>>(64-bits)]++
	}
	start := 0
	for _, end := range next[:1<<bits] {
		slices.Sort(sorted[start:end])
		start = end
	}
	return sorted
}

func (a *addition) writeTxs(s sink) error {
	words, blocks := make([]uint64, len(a.rows)), make([]uint64, len(a.rows))
	for i := range a.rows {
		words[i], blocks[i] = txDigest(&a.rows[i].Tx)<<sideBits|uint64(i), a.rows[i].Block
	}
	var key, previous []byte
	for _, word := range sortWords(words) {
		if key = txKey(key, word>>sideBits, blocks[word&sideMask]); bytes.Equal(key, previous) {
			continue
		}
		if err := s.Set(key, nil); err != nil {
			return err
		}
		key, previous = previous, key
	}
	return nil
}

// side is one address's part in a row. Its entry is in a buffer that all sides share.
type side struct {
	address    chain.Address
	page       uint64
	start, end uint32
}

// sortedSides orders both sides of every row by address, then by block.
func (a *addition) sortedSides() (sorted []side, entries []byte) {
	sides, words := make([]side, 0, 2*len(a.rows)), make([]uint64, 0, 2*len(a.rows))
	entries = make([]byte, 0, 2*16*len(a.rows))
	for i := range a.rows {
		t := &a.rows[i]
		for j, address := range [...]*chain.Address{&t.From, &t.To} {
			start := len(entries)
			entries = a.appendEntry(entries, t, a.slots[i], j == 0)
			words = append(words, readWide(address[32-a.addressSize:][:5])<<sideBits|uint64(len(sides)))
			sides = append(sides, side{*address, a.pageOf(t.Block), uint32(start), uint32(len(entries))})
		}
	}
	words = sortWords(words)
	sorted = make([]side, len(sides))
	for i, word := range words {
		sorted[i] = sides[word&sideMask]
	}
	// Addresses that share their first bits, as vanity ones do, are still mixed.
	byAddress := func(x, y side) int {
		return cmp.Or(bytes.Compare(x.address[:], y.address[:]), cmp.Compare(x.start, y.start))
	}
	for start, end := 0, 0; start < len(words); start = end {
		mixed := false
		for end++; end < len(words) && words[end]>>sideBits == words[start]>>sideBits; end++ {
			mixed = mixed || sorted[end].address != sorted[start].address
		}
		if mixed {
			slices.SortFunc(sorted[start:end], byAddress)
		}
	}
	return sorted, entries
}

// postings visits the new entries of each address and page, in the order of their keys.
func (a *addition) postings(visit func(address *chain.Address, page uint64, entries []byte) error) error {
	sides, all := a.sortedSides()
	var entries []byte
	for len(sides) > 0 {
		first := &sides[0]
		for entries = entries[:0]; len(sides) > 0 && sides[0].page == first.page && sides[0].address == first.address; sides = sides[1:] {
			entries = append(entries, all[sides[0].start:sides[0].end]...)
		}
		if err := visit(&first.address, first.page, entries); err != nil {
			return err
		}
	}
	return nil
}

func (a *addition) writePostings(s sink) error {
	var key []byte
	return a.postings(func(address *chain.Address, page uint64, entries []byte) error {
		key = a.postingsKey(key, address, page)
		if a.begun[page] {
			return s.Merge(key, withSummary(entries))
		}
		return s.Set(key, withSummary(entries))
	})
}

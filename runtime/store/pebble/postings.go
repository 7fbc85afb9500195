package pebble

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// A postings value holds an entry for each side that an address took in a page's transfers, in no order:
// token id, flags with the amount's width, the block's offset in the page, the row's slot, the amount.
// A long value starts with a summary (a zero byte, its length, and totals per token), so that the totals of
// an exchange's wallet cost one step for each page.
const (
	flagOut     = 0x80
	flagOrganic = 0x40
	maskWidth   = 0x3f

	summaryFrom = 512 // bytes of entries
)

type entry struct {
	token        uint8
	out, organic bool
	offset, slot uint64
	amount       []byte
}

func (f *format) appendEntry(buf []byte, t *chain.Transfer, slot uint32, out bool) []byte {
	width := t.Amount.ByteLen()
	if t.From == t.To {
		width = 0 // it moves nothing, so no total may count it
	}
	flags := byte(width)
	if out {
		flags |= flagOut
	}
	if t.Organic() {
		flags |= flagOrganic
	}
	buf = binary.AppendUvarint(append(buf, f.tokenID(&t.Token), flags), t.Block&(1<<f.PageBits-1))
	return appendAmount(binary.AppendUvarint(buf, uint64(slot)), &t.Amount, width)
}

// next reads the first of the entries, and returns the rest.
func (e *entry) next(entries []byte) []byte {
	flags := entries[1]
	e.token, e.out, e.organic = entries[0], flags&flagOut != 0, flags&flagOrganic != 0
	var n, m int
	e.offset, n = binary.Uvarint(entries[2:])
	e.slot, m = binary.Uvarint(entries[2+n:])
	entries = entries[2+n+m:]
	e.amount = entries[:flags&maskWidth]
	return entries[len(e.amount):]
}

func splitPostings(value []byte) (summary, entries []byte) {
	if len(value) == 0 || value[0] != 0 {
		return nil, value
	}
	size, n := binary.Uvarint(value[1:])
	return value[1+n:][:size], value[1+n+int(size):]
}

// tally is what an address moved of one token in one page. Zero and self transfers are left out.
type tally struct {
	token             uint8
	countIn, countOut uint64
	in, out           chain.Sum
	// first and last are offsets in the page.
	first, last uint64
}

func (t *tally) code(c *coder) {
	number(c, &t.token)
	number(c, &t.countIn)
	number(c, &t.countOut)
	c.sum(&t.in)
	c.sum(&t.out)
	number(c, &t.first)
	number(c, &t.last)
}

// appendTallies sums up the entries whose offset is at least from.
func appendTallies(tallies []tally, entries []byte, from uint64) []tally {
	var e entry
	var amount uint256.Int
	for len(entries) > 0 {
		if entries = e.next(entries); len(e.amount) == 0 || e.offset < from {
			continue
		}
		i := 0
		for i < len(tallies) && tallies[i].token != e.token {
			i++
		}
		if i == len(tallies) {
			tallies = append(tallies, tally{token: e.token, first: e.offset})
		}
		t := &tallies[i]
		t.first, t.last = min(t.first, e.offset), max(t.last, e.offset)
		if amount.SetBytes(e.amount); e.out {
			t.countOut++
			t.out.Add(&amount)
		} else {
			t.countIn++
			t.in.Add(&amount)
		}
	}
	return tallies
}

// withSummary makes a value of entries.
func withSummary(entries []byte) []byte {
	if len(entries) < summaryFrom {
		return entries
	}
	var c coder
	for _, t := range appendTallies(nil, entries, 0) {
		t.code(&c)
	}
	return slices.Concat(binary.AppendUvarint([]byte{0}, uint64(len(c.buf))), c.buf, entries)
}

// postingsMerger joins the entries that separate commits added to one page.
var postingsMerger = &pebble.Merger{
	Name: "scanner.postings",
	Merge: func(_, value []byte) (pebble.ValueMerger, error) {
		m := new(joinedEntries)
		return m, m.MergeNewer(value)
	},
}

type joinedEntries []byte

func (m *joinedEntries) MergeNewer(value []byte) error {
	_, entries := splitPostings(value)
	*m = append(*m, entries...)
	return nil
}

func (m *joinedEntries) MergeOlder(value []byte) error { return m.MergeNewer(value) }

func (m *joinedEntries) Finish(bool) ([]byte, io.Closer, error) { return withSummary(*m), nil, nil }

package pebble

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// A postings value holds an entry for each side that an address took in a page's transfers, in no order: a head,
// the block's offset in the page, the row's slot, the other side's peer if the transfer is organic, and the amount.
// A long value starts with a summary (a zero byte, its length, and totals per token), so that the totals of
// an exchange's wallet cost one step for each page.
//
// The head of an organic transfer of one of the first two tokens is one byte, which ends in the amount's width.
// Any other has longHead in place of the token, and is followed by the token id and the width.
const (
	flagOut        = 0x80
	flagWideOffset = 0x40
	tokenShift     = 4
	longHead       = 3
	maskWidth      = 0x0f
	flagOrganic    = 0x01 // in a long head

	maxPageBits = 16
	summaryFrom = 768 // bytes of entries
)

type entry struct {
	token        uint8
	out, organic bool
	offset, slot uint64
	peer         store.Peer
	amount       []byte
}

func (f *format) appendEntry(buf []byte, t *chain.Transfer, slot uint32, out bool) []byte {
	token, width, organic, offset := f.tokenID(&t.Token), t.Amount.ByteLen(), t.Organic(), t.Block&(1<<f.PageBits-1)
	if t.From == t.To {
		width = 0 // it moves nothing, so no total may count it
	}
	head, other, offsetWidth := byte(0), &t.From, 1
	if out {
		head, other = flagOut, &t.To
	}
	if offset > 0xff {
		head, offsetWidth = head|flagWideOffset, 2
	}
	switch {
	case organic && token < longHead && width <= maskWidth:
		buf = append(buf, head|token<<tokenShift|byte(width))
	case organic:
		buf = append(buf, head|longHead<<tokenShift|flagOrganic, token, byte(width))
	default:
		buf = append(buf, head|longHead<<tokenShift, token, byte(width))
	}
	if buf = binary.AppendUvarint(appendWide(buf, offset, offsetWidth), uint64(slot)); organic {
		buf = appendWide(buf, uint64(f.peerOf(other)), peerSize)
	}
	return appendAmount(buf, &t.Amount, width)
}

// next reads the first of the entries, and returns the rest.
func (e *entry) next(entries []byte) []byte {
	head, at := entries[0], 1
	width := int(head & maskWidth)
	if e.token, e.out, e.organic = head>>tokenShift&longHead, head&flagOut != 0, true; e.token == longHead {
		e.token, width, e.organic, at = entries[1], int(entries[2]), head&flagOrganic != 0, 3
	}
	if e.offset, at = uint64(entries[at]), at+1; head&flagWideOffset != 0 {
		e.offset, at = e.offset<<8|uint64(entries[at]), at+1
	}
	var n int
	e.slot, n = binary.Uvarint(entries[at:])
	if e.peer, at = 0, at+n; e.organic {
		e.peer, at = store.Peer(binary.BigEndian.Uint16(entries[at:]))<<32|store.Peer(binary.BigEndian.Uint32(entries[at+2:])), at+peerSize
	}
	e.amount = entries[at : at+width]
	return entries[at+width:]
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
	Merge: func(key, value []byte) (pebble.ValueMerger, error) {
		if key[0] == tagPostings1 {
			return pebble.DefaultMerger.Merge(key, value) // nothing reads them, and the migration deletes them
		}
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

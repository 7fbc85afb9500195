package ops

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// cursor is the place of a row, not a count of rows, so it holds while blocks arrive.
type cursor struct {
	// List is a digest of the operation's name, so that no other takes the cursor.
	List     uint32
	ChainID  int64
	Time     int64
	Position chain.Position
}

var errCursor = errors.New("invalid cursor; pass on next_cursor unchanged, with the same route and chain, or leave it out")

func listOf(op *Operation) uint32 { return crc32.ChecksumIEEE([]byte(op.Name)) }

func (r *request) cursorAt(chainID, time int64, position chain.Position) cursor {
	return cursor{listOf(r.op), chainID, time, position}
}

// compare orders rows of several networks, oldest first.
func (c cursor) compare(other cursor) int {
	return cmp.Or(cmp.Compare(c.Time, other.Time), cmp.Compare(c.ChainID, other.ChainID), c.Position.Compare(other.Position))
}

func (c cursor) text() *string {
	raw, _ := binary.Append(nil, binary.BigEndian, &c) // the type has a fixed size
	return new(base64.RawURLEncoding.EncodeToString(raw))
}

var cursorParam = Param{
	Name: "cursor", Code: InvalidCursor, Description: "next_cursor of the previous page.", Schema: textSchema,
	parse: func(r *request, text string) error {
		raw, err := base64.RawURLEncoding.DecodeString(text)
		r.cursor = new(cursor)
		if err != nil || len(raw) != binary.Size(r.cursor) {
			return errCursor
		}
		if _, err := binary.Decode(raw, binary.BigEndian, r.cursor); err != nil || r.cursor.List != listOf(r.op) || r.cursor.Position.Block >= 1<<63 {
			return errCursor
		}
		return nil
	},
}

// Cursors lead on from a page.
type Cursors struct {
	NextCursor  *string `json:"next_cursor" jsonschema:"Gives the next page in the same direction; null on the last."`
	NewerCursor *string `json:"newer_cursor" jsonschema:"With dir=newer on REST, gives what is newer than this page; null if the page is empty."`
}

// paginate takes rows in the direction of the call, with one to spare if there are more, and puts them newest first.
func paginate[T any](r *request, rows []T, at func(*T) cursor) (page []T, cursors Cursors) {
	page = rows[:min(len(rows), r.limit)]
	if len(rows) > r.limit {
		cursors.NextCursor = at(&page[len(page)-1]).text()
	}
	if r.newer {
		slices.Reverse(page)
	}
	if len(page) > 0 {
		cursors.NewerCursor = at(&page[0]).text()
	}
	return page, cursors
}

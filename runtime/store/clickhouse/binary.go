package clickhouse

import (
	"encoding/binary"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const (
	// rowEnd closes each row of a result. No text has this byte, so an error that follows some rows cannot pass for one.
	rowEnd = 0xfe
	// anyWidth is a row of one String.
	anyWidth = -1
)

// row is what is left to read of one row in RowBinary. splitRows has checked its width.
type row []byte

func splitRows(body []byte, width int) ([]row, error) {
	var rows []row
	if width > 0 {
		rows = make([]row, 0, len(body)/(width+1))
	}
	for rest := body; len(rest) > 0; {
		size, head := uint64(width), 0
		if width == anyWidth {
			size, head = binary.Uvarint(rest)
		}
		if head < 0 || size >= uint64(len(rest)-head) || rest[head+int(size)] != rowEnd {
			return nil, refusal(body, "a result of ClickHouse is cut short or malformed")
		}
		rest = rest[head:]
		rows, rest = append(rows, rest[:size:size]), rest[size+1:]
	}
	return rows, nil
}

func (r *row) take(n int) []byte {
	b := (*r)[:n]
	*r = (*r)[n:]
	return b
}

func (r *row) uint8() uint8   { return r.take(1)[0] }
func (r *row) uint32() uint32 { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *row) uint64() uint64 { return binary.LittleEndian.Uint64(r.take(8)) }

func (r *row) position() chain.Position {
	return chain.Position{Block: r.uint64(), Index: r.uint32(), Tie: r.uint64()}
}

// sum reads the sums of an amount's eight parts of 32 bits, the lowest first.
func (r *row) sum() (s chain.Sum) {
	for i := range uint(parts) {
		part := r.uint64()
		s.Add(new(uint256.Int).Lsh(uint256.NewInt(part), 32*i))
		if i == parts-1 {
			s.High += part >> 32
		}
	}
	return s
}

func appendUint64(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return b
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

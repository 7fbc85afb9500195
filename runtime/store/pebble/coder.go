package pebble

import (
	"encoding/binary"
	"math/bits"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// coder writes or reads the fields of a value, so that one function states each layout.
// Values come from checksummed blocks, so it does not expect damage.
type coder struct {
	buf     []byte
	reading bool
}

func (c *coder) take(n int) []byte {
	field := c.buf[:n]
	c.buf = c.buf[n:]
	return field
}

func (c *coder) bytes(field []byte) {
	if c.reading {
		copy(field, c.take(len(field)))
	} else {
		c.buf = append(c.buf, field...)
	}
}

func number[T ~uint8 | ~uint32 | ~uint64 | ~int64](c *coder, field *T) {
	if c.reading {
		value, n := binary.Uvarint(c.buf)
		*field, c.buf = T(value), c.buf[n:]
	} else {
		c.buf = binary.AppendUvarint(c.buf, uint64(*field))
	}
}

func (c *coder) amount(field *uint256.Int) {
	size := uint8(field.ByteLen())
	number(c, &size)
	if c.reading {
		field.SetBytes(c.take(int(size)))
	} else {
		c.buf = appendAmount(c.buf, field, int(size))
	}
}

func (c *coder) sum(field *chain.Sum) {
	c.amount(&field.Low)
	number(c, &field.High)
}

func widthOf(n uint64) int { return (bits.Len64(n) + 7) / 8 }

// appendWide writes a big-endian number of the given width.
func appendWide(buf []byte, n uint64, width int) []byte {
	var word [8]byte
	binary.BigEndian.PutUint64(word[:], n)
	return append(buf, word[8-width:]...)
}

func readWide(field []byte) (n uint64) {
	for _, b := range field {
		n = n<<8 | uint64(b)
	}
	return n
}

func appendAmount(buf []byte, amount *uint256.Int, width int) []byte {
	word := amount.Bytes32()
	return append(buf, word[32-width:]...)
}

package pebble

import (
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// A block's value is its time, its fork, the widths of its indexes and amounts, and then its rows, all of one
// size: token id, kind, index, transaction, payer, recipient, amount. Rows keep the order in which they were
// added, so that a posting can name one by its slot.
type blockHead struct {
	time                    int64
	fork                    chain.Fork
	indexWidth, amountWidth uint8
}

func (h *blockHead) code(c *coder) {
	number(c, &h.time)
	number(c, &h.fork)
	number(c, &h.indexWidth)
	number(c, &h.amountWidth)
}

func (f *format) appendBlock(buf []byte, rows []chain.Transfer) []byte {
	head := blockHead{time: rows[0].Time, fork: rows[0].Fork}
	for i := range rows {
		head.indexWidth = max(head.indexWidth, uint8(widthOf(uint64(rows[i].Index))))
		head.amountWidth = max(head.amountWidth, uint8(rows[i].Amount.ByteLen()))
	}
	c := coder{buf: buf}
	head.code(&c)
	buf = c.buf
	for i := range rows {
		t := &rows[i]
		buf = appendWide(append(buf, f.tokenID(&t.Token), byte(t.Kind)), uint64(t.Index), int(head.indexWidth))
		buf = f.appendAddress(f.appendAddress(append(buf, t.Tx[:f.txSize]...), &t.From), &t.To)
		buf = appendAmount(buf, &t.Amount, int(head.amountWidth))
	}
	return buf
}

// block reads rows in place.
type block struct {
	*format
	blockHead
	number  uint64
	rows    []byte
	rowSize int
}

func (f *format) openBlock(number uint64, value []byte) block {
	b := block{format: f, number: number}
	c := coder{buf: value, reading: true}
	b.code(&c)
	b.rows, b.rowSize = c.buf, 2+int(b.indexWidth)+f.txSize+2*f.addressSize+int(b.amountWidth)
	return b
}

func (b *block) len() int { return len(b.rows) / b.rowSize }

func (b *block) tokenAt(slot int) uint8 { return b.rows[slot*b.rowSize] }

func (b *block) indexAt(slot int) uint32 {
	return uint32(readWide(b.rows[slot*b.rowSize+2:][:b.indexWidth]))
}

func (b *block) txAt(slot int) []byte {
	return b.rows[slot*b.rowSize+2+int(b.indexWidth):][:b.txSize]
}

func (b *block) partiesAt(slot int) (payer, recipient chain.Address) {
	parties := b.rows[slot*b.rowSize+2+int(b.indexWidth)+b.txSize:]
	return chain.AddressOf(parties[:b.addressSize]), chain.AddressOf(parties[b.addressSize:][:b.addressSize])
}

// appendRow adds the transfer in a slot to rows.
func (b *block) appendRow(rows []chain.Transfer, slot int) []chain.Transfer {
	rows = append(rows, chain.Transfer{})
	t := &rows[len(rows)-1]
	c := coder{buf: b.rows[slot*b.rowSize:], reading: true}
	t.Block, t.Time, t.Fork = b.number, b.time, b.fork
	t.Token, t.Kind = b.Tokens[c.take(1)[0]-1], chain.TransferKind(c.take(1)[0])
	t.Index = uint32(readWide(c.take(int(b.indexWidth))))
	c.bytes(t.Tx[:b.txSize])
	c.bytes(t.From[32-b.addressSize:])
	c.bytes(t.To[32-b.addressSize:])
	t.Amount.SetBytes(c.take(int(b.amountWidth)))
	return rows
}

func (b *block) appendAll(rows []chain.Transfer) []chain.Transfer {
	for slot := range b.len() {
		rows = b.appendRow(rows, slot)
	}
	return rows
}

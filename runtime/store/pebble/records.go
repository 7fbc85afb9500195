package pebble

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// table stores a kind of event that is rare beside transfers: whole, under its position.
type table[T any] struct {
	tag      byte
	position func(*T) chain.Position
	code     func(*format, *coder, *T)
	// lookup gives the prefix of a second copy, if the table has one.
	lookup func(*format, *T) []byte
}

var actTable = table[chain.Act]{
	tag: tagAct, position: (*chain.Act).Position,
	code: func(f *format, c *coder, a *chain.Act) {
		f.codeEvent(c, &a.At, &a.Token, &a.Subject, &a.Account)
		number(c, &a.Action)
		c.amount(&a.Amount)
	},
}

var approvalTable = table[chain.Approval]{
	tag: tagApproval, position: (*chain.Approval).Position,
	code: func(f *format, c *coder, a *chain.Approval) {
		f.codeEvent(c, &a.At, &a.Token, &a.Owner, &a.Spender, &a.Account)
		number(c, &a.Via)
		number(c, &a.Expires)
		c.amount(&a.Amount)
	},
	lookup: (*format).approvalsOfSlot,
}

var stepTable = table[chain.Step]{
	tag: tagStep, position: (*chain.Step).Position,
	code: func(f *format, c *coder, s *chain.Step) {
		f.codeEvent(c, &s.At, &s.Token, &s.Signer, &s.Target)
		number(c, &s.ID)
		number(c, &s.Kind)
		number(c, &s.Action)
		number(c, &s.Required)
	},
}

func (f *format) approvalsOfOwner(owner *chain.Address) []byte {
	return f.appendAddress([]byte{tagApprovalByOwner}, owner)
}

func (f *format) approvalsOfSlot(a *chain.Approval) []byte {
	slot := a.Slot()
	return f.appendAddress(append(f.approvalsOfOwner(&a.Owner), f.tokenID(&a.Token), byte(a.Via)), &slot)
}

// codeEvent is what every record starts with. An address that is zero takes one byte.
func (f *format) codeEvent(c *coder, at *chain.At, token *chain.Address, addresses ...*chain.Address) {
	number(c, &at.Block)
	number(c, &at.Time)
	number(c, &at.Fork)
	number(c, &at.Index)
	c.bytes(at.Tx[:f.txSize])
	id := f.tokenID(token)
	number(c, &id)
	*token = f.Tokens[id-1]
	for _, a := range addresses {
		size := uint8(f.addressSize)
		if a.IsZero() {
			size = 0
		}
		number(c, &size)
		c.bytes(a[32-size:])
	}
}

func (t *table[T]) keys(f *format, record *T) [][]byte {
	position := t.position(record)
	keys := [][]byte{appendPosition([]byte{t.tag}, position)}
	if t.lookup != nil {
		keys = append(keys, appendPosition(t.lookup(f, record), position))
	}
	return keys
}

func (t *table[T]) decode(f *format, value []byte) (record T) {
	t.code(f, &coder{buf: value, reading: true}, &record)
	return record
}

func (t *table[T]) appendPairs(pairs []pair, f *format, records []T) []pair {
	for i := range records {
		var c coder
		t.code(f, &c, &records[i])
		for _, key := range t.keys(f, &records[i]) {
			pairs = append(pairs, pair{key, c.buf})
		}
	}
	return pairs
}

// scan visits the records of a range, oldest first, until visit returns false.
func (t *table[T]) scan(ctx context.Context, r reader, blocks chain.Range, visit func(*T) bool) error {
	return r.scan(ctx, numberKey(t.tag, blocks.From), numberKey(t.tag, blocks.To+1), true, func(_, value []byte) (bool, error) {
		record := t.decode(r.format, value)
		return visit(&record), nil
	})
}

// each visits every record of a range, oldest first.
func (t *table[T]) each(ctx context.Context, r reader, blocks chain.Range, visit func(*T)) error {
	return t.scan(ctx, r, blocks, func(record *T) bool {
		visit(record)
		return true
	})
}

func (t *table[T]) remove(ctx context.Context, r reader, batch *pebble.Batch, blocks chain.Range) error {
	return t.each(ctx, r, blocks, func(record *T) {
		for _, key := range t.keys(r.format, record) {
			_ = batch.Delete(key, nil) // only an indexed batch can fail
		}
	})
}

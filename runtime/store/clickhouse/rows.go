package clickhouse

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// The columns that a read selects.
const (
	eventSelection    = "block, idx, time, fork, tx, token, a0, a1, a2, a3, "
	transferSelection = eventSelection + "payer, recipient, kind, toUInt8(1) AS paid"
	sideSelection     = eventSelection + "address, other, kind, paid"
	recordSelection   = eventSelection + "party, other, account, code, action, required, number"
)

func (s *schema) eventWidth() int    { return 28 + s.txSize + s.addressSize + 32 }
func (s *schema) transferWidth() int { return s.eventWidth() + 2*s.addressSize + 2 }
func (s *schema) recordWidth() int   { return s.eventWidth() + 3*s.addressSize + 11 }

// storedWidth is the size of an inserted row.
func (s *schema) storedWidth(t table) int {
	return headWidth + [tables]int{
		transfers: s.transferWidth(), sides: s.transferWidth() + 1, lookups: 9, records: s.recordWidth() + 1 + 2*s.addressSize,
	}[t]
}

func (s *schema) short(a *chain.Address) []byte { return a[32-s.addressSize:] }

func (s *schema) address(r *row) chain.Address { return chain.AddressOf(r.take(s.addressSize)) }

func (s *schema) appendAddresses(b []byte, addresses ...*chain.Address) []byte {
	for _, a := range addresses {
		b = append(b, s.short(a)...)
	}
	return b
}

func appendHead(b []byte, mark, batch uint64, shard uint8, block uint64) []byte {
	return appendUint64(append(appendUint64(b, mark, batch), shard), block)
}

func shardOf(a *chain.Address) uint8 { return uint8(xxhash.Sum64(a[:])) }

func txDigest(tx *chain.TxID) uint64 { return xxhash.Sum64(tx[:]) >> 24 }

func (s *schema) appendEvent(b []byte, at *chain.At, tie uint64, token *chain.Address, amount *uint256.Int) []byte {
	b = appendUint64(binary.LittleEndian.AppendUint32(b, at.Index), tie, uint64(at.Time), uint64(at.Fork))
	return appendUint64(s.appendAddresses(append(b, at.Tx[:s.txSize]...), token), amount[:]...)
}

func (s *schema) readEvent(r *row, at *chain.At, token *chain.Address, amount *uint256.Int) {
	at.Block, at.Index, at.Time, at.Fork = r.uint64(), r.uint32(), int64(r.uint64()), chain.Fork(r.uint64())
	copy(at.Tx[:], r.take(s.txSize))
	*token, *amount = s.address(r), uint256.Int{r.uint64(), r.uint64(), r.uint64(), r.uint64()}
}

// encodeTransfers gives the rows of each table for transfers that are sorted.
func (s *schema) encodeTransfers(batch uint64, list []chain.Transfer) (out [tables][]byte) {
	for t, copies := range [...]int{transfers: 1, sides: 2, lookups: 1} {
		out[t] = make([]byte, 0, (copies*len(list)+8)*s.storedWidth(table(t)))
	}
	var event []byte
	for i := range list {
		t := &list[i]
		event = s.appendEvent(event[:0], &t.At, t.Position().Tie, &t.Token, &t.Amount)
		add := func(to table, shard uint8, first, second *chain.Address, paid ...byte) {
			b := s.appendAddresses(append(appendHead(out[to], 0, batch, shard, t.Block), event...), first, second)
			out[to] = append(append(b, uint8(t.Kind), flag(!t.Amount.IsZero() && t.From != t.To)), paid...)
		}
		digest := txDigest(&t.Tx)
		// A block's rows stay together, where their times and forks compress.
		add(transfers, uint8((t.Block*0x9e3779b97f4a7c15)>>56), &t.From, &t.To)
		add(sides, shardOf(&t.From), &t.From, &t.To, 1)
		add(sides, shardOf(&t.To), &t.To, &t.From, 0)
		opens := i == 0 || list[i-1].Block != t.Block
		if opens {
			out[lookups] = appendUint64(append(appendHead(out[lookups], 0, batch, uint8(t.Block), t.Block), byTime), uint64(t.Time))
		}
		if opens || list[i-1].Tx != t.Tx {
			out[lookups] = appendUint64(append(appendHead(out[lookups], 0, batch, uint8(digest), t.Block), byTx), digest)
		}
	}
	return out
}

// transfer reads a transferSelection or a sideSelection, and tells whether its first party paid.
func (s *schema) transfer(r row) (t chain.Transfer, paid bool) {
	s.readEvent(&r, &t.At, &t.Token, &t.Amount)
	t.From, t.To, t.Kind = s.address(&r), s.address(&r), chain.TransferKind(r.uint8())
	if paid = r.uint8() == 1; !paid {
		t.From, t.To = t.To, t.From
	}
	return t, paid
}

// record is an act, a step or an approval in the columns that they share.
type record struct {
	chain.At
	token, party, other, account chain.Address
	amount                       uint256.Int
	code, action, required       uint8
	number                       uint64

	// These are written, and not read back.
	kind        uint8
	tie         uint64
	owner, slot chain.Address
}

// recordKey identifies a record.
type recordKey struct {
	chain.Position
	kind uint8
}

func (r *record) key() recordKey {
	return recordKey{chain.Position{Block: r.Block, Index: r.Index, Tie: r.tie}, r.kind}
}

func recordsOf(e *chain.Events) (list []record) {
	for _, a := range e.Acts {
		list = append(list, record{kind: actRecord, tie: a.Position().Tie, At: a.At, token: a.Token, party: a.Subject, account: a.Account,
			action: uint8(a.Action), amount: a.Amount})
	}
	for _, s := range e.Steps {
		list = append(list, record{kind: stepRecord, tie: s.Position().Tie, At: s.At, token: s.Token, party: s.Signer, other: s.Target,
			code: uint8(s.Kind), action: uint8(s.Action), required: s.Required, number: s.ID})
	}
	for _, a := range e.Approvals {
		owned := ownedRecordOf(&a)
		plain := owned
		plain.kind, plain.owner, plain.slot = approvalRecord, chain.Address{}, chain.Address{}
		list = append(list, plain, owned)
	}
	return list
}

func ownedRecordOf(a *chain.Approval) record {
	return record{kind: ownedRecord, tie: a.Position().Tie, At: a.At, token: a.Token, party: a.Owner, other: a.Spender, account: a.Account,
		amount: a.Amount, code: uint8(a.Via), number: uint64(a.Expires), owner: a.Owner, slot: a.Slot()}
}

func (r *record) act() chain.Act {
	return chain.Act{At: r.At, Token: r.token, Subject: r.party, Account: r.account, Action: chain.Action(r.action), Amount: r.amount}
}

func (r *record) step() chain.Step {
	return chain.Step{At: r.At, Token: r.token, ID: r.number, Kind: chain.StepKind(r.code), Signer: r.party,
		Action: chain.Action(r.action), Target: r.other, Required: r.required}
}

func (r *record) approval() chain.Approval {
	return chain.Approval{At: r.At, Token: r.token, Owner: r.party, Spender: r.other, Account: r.account, Amount: r.amount,
		Via: chain.Via(r.code), Expires: int64(r.number)}
}

func (s *schema) encodeRecords(batch uint64, list []record) (out [tables][]byte) {
	for i := range list {
		r := &list[i]
		b := s.appendEvent(appendHead(out[records], 0, batch, shardOf(&r.party), r.Block), &r.At, r.tie, &r.token, &r.amount)
		b = appendUint64(append(s.appendAddresses(b, &r.party, &r.other, &r.account), r.code, r.action, r.required), r.number)
		out[records] = s.appendAddresses(append(b, r.kind), &r.owner, &r.slot)
	}
	return out
}

func (s *schema) record(r row) (c record) {
	s.readEvent(&r, &c.At, &c.token, &c.amount)
	c.party, c.other, c.account = s.address(&r), s.address(&r), s.address(&r)
	c.code, c.action, c.required, c.number = r.uint8(), r.uint8(), r.uint8(), r.uint64()
	return c
}

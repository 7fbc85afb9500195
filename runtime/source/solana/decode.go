package solana

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-faster/jx"
	"github.com/mr-tron/base58"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
)

// key is an address in base58. Few of a block's keys end up in an event, so the rest are never decoded.
type key = []byte

// tokens holds the wanted mints by their keys.
type tokens map[string]chain.Address

func tokensOf(list []*chain.Token) tokens {
	t := tokens{}
	for _, token := range list {
		t[chain.Solana.Format(token.Address)] = token.Address
	}
	return t
}

// findings is what some transactions did with the wanted tokens.
type findings struct {
	source.Transaction
	// takings are seizures if their authority is the mint's permanent delegate.
	takings []taking
	// unexplained is set if a transaction came without inner instructions, and its others do not add up.
	unexplained bool
}

// taking is a transfer or burn under Token-2022 that the account's owner did not sign.
type taking struct {
	chain.Act
	authority string
}

// place gives the findings their block, which an answer may name after its transactions.
func (f *findings) place(h chain.Header) error {
	if f.Len() > 0 && h.Time == 0 {
		return errors.New("it has no blockTime")
	}
	for at := range f.Places {
		at.Block, at.Time = h.Number, h.Time
	}
	for i := range f.takings {
		f.takings[i].Block, f.takings[i].Time = h.Number, h.Time
	}
	return nil
}

type block struct {
	chain.Header
	parent uint64
	findings
}

// members calls read for each member of an object that is not null.
func members(d *jx.Decoder, read func(name []byte) error) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) error {
		if d.Next() == jx.Null {
			return d.Null()
		}
		return read(name)
	})
}

// DecodeBlock gives the events of these tokens in the result of getBlock, but for seizures, which take further calls.
func DecodeBlock(result []byte, slot uint64, wanted []*chain.Token) (chain.Events, error) {
	b, err := readBlock(jx.DecodeBytes(result), slot, tokensOf(wanted), true)
	if err != nil {
		return chain.Events{}, err
	}
	return b.Events, nil
}

// readBlock reads the result of getBlock; its transactions only if it is whole.
func readBlock(d *jx.Decoder, slot uint64, wanted tokens, whole bool) (*block, error) {
	b := &block{Header: chain.Header{Number: slot}}
	hasParent, hasTransactions := false, false
	tx := transaction{wanted: wanted}
	err := members(d, func(name []byte) (err error) {
		switch {
		case string(name) == "parentSlot":
			hasParent = true
			b.parent, err = d.UInt64()
		case string(name) == "blockTime":
			b.Time, err = d.Int64()
		case string(name) == "transactions" && whole:
			hasTransactions = true
			err = d.Arr(func(d *jx.Decoder) error { return tx.read(d, &b.findings) })
		default:
			err = d.Skip()
		}
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("block %d: %w", slot, err)
	case !hasParent || (b.parent >= slot && slot > 0):
		return nil, fmt.Errorf("block %d has no parentSlot before it", slot)
	case whole && !hasTransactions:
		return nil, fmt.Errorf("block %d came without its transactions", slot)
	}
	return b, b.place(b.Header)
}

// readTransaction reads the result of getTransaction.
func readTransaction(d *jx.Decoder, id chain.TxID, wanted tokens) (*findings, error) {
	f, tx := &findings{}, transaction{wanted: wanted}
	if err := tx.read(d, f); err != nil {
		return nil, err
	}
	if got, err := tx.id(); err != nil || got != id || tx.block.Number == 0 {
		return nil, errors.New("it is another transaction, or has no slot")
	}
	return f, f.place(tx.block)
}

// transaction reads transactions in the json or jsonParsed encoding, one after another. The first pass
// only notes where the parts are, since most transactions turn out to touch no wanted token.
type transaction struct {
	wanted tokens
	parts
	// The rest is memory that each transaction takes over from the one before.
	keys, operands       []key
	called, instructions []instruction
	opening, closing     []account
	decoded              map[string]chain.Address
}

type parts struct {
	block           chain.Header
	hasMeta, failed bool

	signatures, accountKeys, outer jx.Raw
	inner, loaded, before, after   jx.Raw
}

func (tx *transaction) read(d *jx.Decoder, f *findings) error {
	tx.parts = parts{}
	err := members(d, func(name []byte) (err error) {
		switch string(name) {
		case "meta":
			tx.hasMeta = true
			err = tx.readMeta(d)
		case "transaction":
			err = tx.readBody(d)
		case "slot":
			tx.block.Number, err = d.UInt64()
		case "blockTime":
			tx.block.Time, err = d.Int64()
		default:
			err = d.Skip()
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case !tx.hasMeta || tx.signatures == nil || tx.accountKeys == nil || tx.outer == nil:
		return errors.New("a transaction lacks its meta, signatures, account keys or instructions")
	case tx.failed || !tx.namesTokenProgram():
		return nil
	}
	if wanted, err := tx.readKeys(); err != nil || (!wanted && !tx.holdsWanted()) {
		return err
	}
	return tx.replay(f)
}

func (tx *transaction) readMeta(d *jx.Decoder) error {
	return members(d, func(name []byte) (err error) {
		switch string(name) {
		case "err":
			tx.failed = true
			err = d.Skip()
		case "innerInstructions":
			tx.inner, err = d.Raw()
		case "loadedAddresses":
			tx.loaded, err = d.Raw()
		case "preTokenBalances":
			tx.before, err = d.Raw()
		case "postTokenBalances":
			tx.after, err = d.Raw()
		default:
			err = d.Skip()
		}
		return err
	})
}

func (tx *transaction) readBody(d *jx.Decoder) error {
	return members(d, func(name []byte) (err error) {
		switch string(name) {
		case "signatures":
			tx.signatures, err = d.Raw()
		case "message":
			err = members(d, func(name []byte) (err error) {
				switch string(name) {
				case "accountKeys":
					tx.accountKeys, err = d.Raw()
				case "instructions":
					tx.outer, err = d.Raw()
				default:
					err = d.Skip()
				}
				return err
			})
		default:
			err = d.Skip()
		}
		return err
	})
}

// namesTokenProgram is false of a transaction that cannot have called either program.
func (tx *transaction) namesTokenProgram() bool {
	const prefix = "Token"
	return bytes.Contains(tx.accountKeys, []byte(prefix)) || bytes.Contains(tx.loaded, []byte(prefix))
}

// holdsWanted reports whether an account of a wanted token was there at the start. One that is
// opened later has its mint among the keys.
func (tx *transaction) holdsWanted() bool {
	for mint := range tx.wanted {
		if bytes.Contains(tx.before, []byte(mint)) {
			return true
		}
	}
	return false
}

// readKeys lists the accounts in the order that indexes refer to, and reports whether a wanted mint is among them.
func (tx *transaction) readKeys() (wanted bool, err error) {
	tx.keys = tx.keys[:0]
	parsed := false
	add := func(d *checked) (err error) {
		var k key
		if parsed = d.next() == '{'; parsed {
			k, err = stringMember(d, "pubkey")
		} else {
			k, err = d.str()
		}
		_, found := tx.wanted[string(k)]
		tx.keys, wanted = append(tx.keys, k), wanted || found
		return err
	}
	// In jsonParsed, the keys from lookup tables are in the list already.
	if err := each(tx.accountKeys, add); err != nil || parsed || tx.loaded == nil {
		return wanted, err
	}
	var writable, readonly jx.Raw
	d := &checked{text: tx.loaded}
	err = d.members(func(name []byte) error {
		raw := d.raw()
		switch string(name) {
		case "writable":
			writable = raw
		case "readonly":
			readonly = raw
		}
		return nil
	})
	err = errors.Join(err, each(writable, add), each(readonly, add))
	return wanted, err
}

// readKey reads an account, given by its key or by its index.
func (tx *transaction) readKey(d *checked) (key, error) {
	if d.next() == '"' {
		return d.str()
	}
	i, err := d.index()
	if err != nil || i >= len(tx.keys) {
		return nil, errors.New("an account index is outside the transaction's keys")
	}
	return tx.keys[i], nil
}

func stringMember(d *checked, want string) (value []byte, err error) {
	err = d.members(func(name []byte) (err error) {
		if string(name) != want {
			d.raw()
			return nil
		}
		value, err = d.str()
		return err
	})
	return value, err
}

func (tx *transaction) id() (id chain.TxID, err error) {
	var first []byte
	err = each(tx.signatures, func(d *checked) (err error) {
		if first != nil {
			d.raw()
			return nil
		}
		first, err = d.str()
		return err
	})
	if err != nil {
		return id, err
	}
	err = decodeExactly(id[:], first)
	return id, err
}

// decodeExactly fills an address or a signature from its base58.
func decodeExactly(out, text []byte) error {
	if len(text) <= 2*len(out) {
		if raw, err := base58.Decode(string(text)); err == nil && len(raw) == len(out) {
			copy(out, raw)
			return nil
		}
	}
	return fmt.Errorf("%.100q is not %d bytes of base58", text, len(out))
}

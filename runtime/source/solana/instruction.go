package solana

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"
	"github.com/mr-tron/base58"
)

// The token programs.
const (
	TokenProgram     = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"
	Token2022Program = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"
)

// verb is what an instruction does to a token account.
type verb uint8

const (
	nothing verb = iota
	open
	transfer
	mintTo
	burn
	approve
	revoke
	setOwner
	closeAccount
	freeze
	thaw
)

// role is the part that an account has in an instruction.
type role uint8

const (
	unused role = iota
	// subject is the token account that the instruction is about; of a transfer, the source.
	subject
	theMint
	// other is the destination, the delegate or the new owner.
	other
	authority
	roles
)

// instruction is the same whichever encoding it came in.
type instruction struct {
	verb   verb
	keys   [roles]key
	amount uint64
	// extended is set under Token-2022.
	extended bool
}

// operand is what follows the tag in an instruction's data.
type operand uint8

const (
	noOperand operand = iota
	amountOperand
	keyOperand
)

// layout describes one instruction of the token programs.
type layout struct {
	// tag starts the data, and name is the type in jsonParsed.
	tag, name string
	verb      verb
	operand   operand
	accounts  []role
}

var layouts = []layout{
	{"\x03", "transfer", transfer, amountOperand, []role{subject, other, authority}},
	{"\x0c", "transferChecked", transfer, amountOperand, []role{subject, theMint, other, authority}},
	{"\x1a\x01", "transferCheckedWithFee", transfer, amountOperand, []role{subject, theMint, other, authority}},
	{"\x01", "initializeAccount", open, noOperand, []role{subject, theMint, other}},
	{"\x10", "initializeAccount2", open, keyOperand, []role{subject, theMint}},
	{"\x12", "initializeAccount3", open, keyOperand, []role{subject, theMint}},
	{"\x09", "closeAccount", closeAccount, noOperand, []role{subject}},
	{"\x04", "approve", approve, amountOperand, []role{subject, other, authority}},
	{"\x0d", "approveChecked", approve, amountOperand, []role{subject, theMint, other, authority}},
	{"\x05", "revoke", revoke, noOperand, []role{subject}},
	// The tag goes on to say that the authority is the account's owner, and that there is a new one.
	{"\x06\x02\x01", "setAuthority", setOwner, keyOperand, []role{subject}},
	{"\x07", "mintTo", mintTo, amountOperand, []role{theMint, subject}},
	{"\x0e", "mintToChecked", mintTo, amountOperand, []role{theMint, subject}},
	{"\x08", "burn", burn, amountOperand, []role{subject, theMint, authority}},
	{"\x0f", "burnChecked", burn, amountOperand, []role{subject, theMint, authority}},
	{"\x2e\x01", "permissionedBurn", burn, amountOperand, []role{subject, theMint, unused, authority}},
	{"\x2e\x02", "permissionedBurnChecked", burn, amountOperand, []role{subject, theMint, unused, authority}},
	{"\x0a", "freezeAccount", freeze, noOperand, []role{subject, theMint}},
	{"\x0b", "thawAccount", thaw, noOperand, []role{subject, theMint}},
}

const (
	batchTag = 0xff
	// maxData is above the base58 of the 10 KiB that one program may pass to another. Decoding is quadratic.
	maxData = 16 << 10
)

// appendInstruction reads an instruction. Each takes one place in the list, whatever its program,
// and a batch one for each member.
func (tx *transaction) appendInstruction(list []instruction, d *checked) ([]instruction, error) {
	var program, data []byte
	var accounts, parsed jx.Raw
	err := d.members(func(name []byte) (err error) {
		switch string(name) {
		case "programIdIndex", "programId":
			program, err = tx.readKey(d)
		case "accounts":
			accounts = d.raw()
		case "data":
			data, err = d.str()
		case "parsed":
			parsed = d.raw()
		default:
			d.raw()
		}
		return err
	})
	extended := string(program) == Token2022Program
	switch {
	case err != nil:
		return nil, err
	case program == nil:
		return nil, errors.New("an instruction names no program")
	case !extended && string(program) != TokenProgram:
		return append(list, instruction{}), nil
	case parsed != nil:
		return appendParsed(list, &checked{text: parsed}, extended)
	}
	return tx.appendCompiled(list, accounts, data, extended)
}

func (tx *transaction) appendCompiled(list []instruction, accounts jx.Raw, text []byte, extended bool) ([]instruction, error) {
	keys := tx.operands[:0]
	err := each(accounts, func(d *checked) error {
		k, err := tx.readKey(d)
		keys = append(keys, k)
		return err
	})
	if err != nil {
		return nil, err
	}
	if tx.operands = keys; len(text) > maxData {
		return nil, errors.New("a token instruction has more data than the chain allows")
	}
	data, err := base58.Decode(string(text))
	if err != nil {
		return nil, fmt.Errorf("a token instruction's data: %w", err)
	}
	if len(data) == 0 || data[0] != batchTag {
		in, err := compiled(keys, data, extended)
		return append(list, in), err
	}
	// Each member starts with its number of accounts and the length of its data.
	for data = data[1:]; len(data) > 0; {
		if len(data) < 2 || int(data[0]) > len(keys) || int(data[1]) > len(data)-2 {
			return nil, errors.New("a batch of token instructions is cut short")
		}
		count, end := data[0], 2+int(data[1])
		in, err := compiled(keys[:count], data[2:end], extended)
		if err != nil {
			return nil, err
		}
		list, keys, data = append(list, in), keys[count:], data[end:]
	}
	return list, nil
}

func compiled(keys []key, data []byte, extended bool) (instruction, error) {
	for i := range layouts {
		l := &layouts[i]
		if len(data) < len(l.tag) || string(data[:len(l.tag)]) != l.tag {
			continue
		}
		in, operand := instruction{verb: l.verb, extended: extended}, data[len(l.tag):]
		if len(keys) < len(l.accounts) || len(operand) < [...]int{noOperand: 0, amountOperand: 8, keyOperand: 32}[l.operand] {
			return in, fmt.Errorf("%s is cut short", l.name)
		}
		for i, r := range l.accounts {
			in.keys[r] = keys[i]
		}
		switch l.operand {
		case amountOperand:
			in.amount = binary.LittleEndian.Uint64(operand)
		case keyOperand:
			in.keys[other] = key(base58.Encode(operand[:32]))
		case noOperand:
		}
		return in, nil
	}
	return instruction{}, nil
}

// parsedRoles holds the members of a parsed instruction that name accounts.
var parsedRoles = map[string]role{
	"account": subject, "source": subject, "mint": theMint, "destination": other, "delegate": other, "newAuthority": other,
	"authority": authority, "multisigAuthority": authority, "owner": authority, "multisigOwner": authority,
}

func appendParsed(list []instruction, d *checked, extended bool) ([]instruction, error) {
	var kind []byte
	var info jx.Raw
	err := d.members(func(name []byte) (err error) {
		switch string(name) {
		case "type":
			kind, err = d.str()
		case "info":
			info = d.raw()
		default:
			d.raw()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if string(kind) == "batch" {
		return appendParsedBatch(list, &checked{text: info}, extended)
	}
	for i := range layouts {
		if l := &layouts[i]; l.name == string(kind) {
			in, err := readInfo(&checked{text: info}, l)
			in.extended = extended
			return append(list, in), err
		}
	}
	return append(list, instruction{}), nil
}

func appendParsedBatch(list []instruction, d *checked, extended bool) ([]instruction, error) {
	before := len(list)
	err := d.members(func(name []byte) error {
		if string(name) != "instructions" {
			d.raw()
			return nil
		}
		return d.elements(func(d *checked) (err error) {
			list, err = appendParsed(list, d, extended)
			return err
		})
	})
	if err == nil && len(list) == before {
		err = errors.New("a batch of token instructions has no members")
	}
	return list, err
}

func readInfo(d *checked, l *layout) (instruction, error) {
	in := instruction{verb: l.verb}
	var amount, authorityType []byte
	err := d.members(func(name []byte) (err error) {
		switch r := parsedRoles[string(name)]; {
		case r != unused:
			in.keys[r], err = d.str()
		case string(name) == "amount":
			amount, err = d.str()
		case string(name) == "tokenAmount":
			amount, err = stringMember(d, "amount")
		case string(name) == "authorityType":
			authorityType, err = d.str()
		default:
			d.raw()
		}
		return err
	})
	switch {
	case err != nil:
	case l.verb == setOwner && string(authorityType) != "accountOwner":
		in.verb = nothing
	case in.keys[subject] == nil:
		err = fmt.Errorf("%s names no account", l.name)
	case l.verb == open:
		in.keys[other] = in.keys[authority]
	case l.operand == amountOperand:
		in.amount, err = strconv.ParseUint(string(amount), 10, 64)
	}
	return in, err
}

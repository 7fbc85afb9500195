package decoding

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/holiman/uint256"
	"github.com/mr-tron/base58"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/solana"
)

var solanaNetwork = chain.Known("solana")

func solanaSource(answer []byte) (found []transfer, err error) {
	events, err := solana.DecodeBlock(answer, 1<<40, solanaNetwork.Tokens)
	for _, t := range events.Transfers {
		if t.Kind == chain.Payment {
			found = append(found, transfer{t.Tx, t.Token, t.From, t.To, t.Amount})
		}
	}
	return found, err
}

// An account key is a string in the json encoding, and an object in jsonParsed.
type (
	accountKey interface{ text() string }
	plainKey   string
	parsedKey  struct{ Pubkey string }
)

func (k plainKey) text() string  { return string(k) }
func (k parsedKey) text() string { return k.Pubkey }

// The structs hold only what the source reads too.
type (
	transaction[K accountKey] struct {
		Meta struct {
			Err               any
			InnerInstructions []struct {
				Index        int
				Instructions []instruction
			}
			LoadedAddresses                     struct{ Writable, Readonly []string }
			PreTokenBalances, PostTokenBalances []balance
		}
		Transaction struct {
			Signatures []string
			Message    struct {
				AccountKeys  []K
				Instructions []instruction
			}
		}
	}
	balance struct {
		AccountIndex  int
		Mint, Owner   string
		UITokenAmount struct{ Amount string }
	}
	instruction struct {
		ProgramIDIndex  int
		ProgramID, Data string
		// These are decoded only for the token programs.
		Accounts, Parsed json.RawMessage
	}
	// parsed is an instruction as jsonParsed gives it.
	parsed struct {
		Type string
		Info struct {
			Source, Destination, Account, Mint, Owner, Amount string
			TokenAmount                                       struct{ Amount string }
		}
	}
)

// solanaStructs knows only the instructions of the recordings, and trusts their shape.
func solanaStructs[K accountKey](answer []byte) (found []transfer, err error) {
	var block struct {
		ParentSlot, BlockTime uint64
		Transactions          []transaction[K]
	}
	if err := json.Unmarshal(answer, &block); err != nil {
		return nil, err
	}
	wanted := map[string]chain.Address{}
	for _, t := range solanaNetwork.Tokens {
		wanted[chain.Solana.Format(t.Address)] = t.Address
	}
	for i := range block.Transactions {
		tx := &block.Transactions[i]
		if tx.Meta.Err == nil && len(tx.Meta.PreTokenBalances)+len(tx.Meta.PostTokenBalances) > 0 {
			found = tx.appendTransfers(found, wanted)
		}
	}
	return found, nil
}

func (tx *transaction[K]) inOrder() (list []instruction) {
	for i, outer := range tx.Transaction.Message.Instructions {
		list = append(list, outer)
		for _, inner := range tx.Meta.InnerInstructions {
			if inner.Index == i {
				list = append(list, inner.Instructions...)
			}
		}
	}
	return list
}

func (tx *transaction[K]) appendTransfers(found []transfer, wanted map[string]chain.Address) []transfer {
	var keys []string
	for _, k := range tx.Transaction.Message.AccountKeys {
		keys = append(keys, k.text())
	}
	keys = slices.Concat(keys, tx.Meta.LoadedAddresses.Writable, tx.Meta.LoadedAddresses.Readonly)
	accounts := map[string]balance{}
	for _, b := range slices.Concat(tx.Meta.PostTokenBalances, tx.Meta.PreTokenBalances) {
		accounts[keys[b.AccountIndex]] = b
	}
	for _, in := range tx.inOrder() {
		if program := cmp.Or(in.ProgramID, keys[in.ProgramIDIndex]); program != solana.TokenProgram && program != solana.Token2022Program {
			continue
		}
		p := in.parse(keys)
		from, to := accounts[p.Info.Source], accounts[p.Info.Destination]
		switch p.Type {
		case "initializeAccount", "initializeAccount2", "initializeAccount3":
			accounts[p.Info.Account] = balance{Mint: p.Info.Mint, Owner: p.Info.Owner}
		case "transfer", "transferChecked":
			if token, ok := wanted[cmp.Or(from.Mint, to.Mint)]; ok {
				amount, _ := strconv.ParseUint(cmp.Or(p.Info.Amount, p.Info.TokenAmount.Amount), 10, 64)
				t := transfer{token: token, amount: uint256.Int{amount}}
				copy(t.tx[:], unbase58(tx.Transaction.Signatures[0]))
				copy(t.from[:], unbase58(cmp.Or(from.Owner, p.Info.Source)))
				copy(t.to[:], unbase58(cmp.Or(to.Owner, p.Info.Destination)))
				found = append(found, t)
			}
		}
	}
	return found
}

// parse leaves errors to the comparison of the two sides' transfers.
func (in *instruction) parse(keys []string) (p parsed) {
	if in.Parsed != nil {
		_ = json.Unmarshal(in.Parsed, &p)
		return p
	}
	var at []int
	_ = json.Unmarshal(in.Accounts, &at)
	data, info := unbase58(in.Data), &p.Info
	switch data[0] {
	case 1:
		p.Type, info.Account, info.Mint, info.Owner = "initializeAccount", keys[at[0]], keys[at[1]], keys[at[2]]
	case 16, 18:
		p.Type, info.Account, info.Mint, info.Owner = "initializeAccount", keys[at[0]], keys[at[1]], base58.Encode(data[1:33])
	case 12:
		at = slices.Delete(at, 1, 2) // the mint
		fallthrough
	case 3:
		p.Type, info.Source, info.Destination = "transfer", keys[at[0]], keys[at[1]]
		info.Amount = strconv.FormatUint(binary.LittleEndian.Uint64(data[1:]), 10)
	}
	return p
}

func unbase58(text string) []byte {
	raw, _ := base58.Decode(text)
	return raw
}

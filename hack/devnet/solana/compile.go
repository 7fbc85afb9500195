package solana

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/mr-tron/base58"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	solanasource "github.com/scanner-operator/scanner-operator/runtime/source/solana"
)

type object = map[string]any

var format = chain.Solana.Format

type tokenAccount struct {
	mint, owner, delegate chain.Address
	amount, delegated     uint64
	frozen                bool
}

// compiler turns a Tx into what a node would record of it.
type compiler struct {
	ledger map[chain.Address]tokenAccount
	// before and after hold the accounts that the transaction names; nil is one that is not open.
	before, after map[chain.Address]*tokenAccount
	keys          []string
	instructions  []object
}

func (c *compiler) index(key string) int {
	if !slices.Contains(c.keys, key) {
		c.keys = append(c.keys, key)
	}
	return slices.Index(c.keys, key)
}

func (c *compiler) emit(mint chain.Address, data []byte, accounts ...chain.Address) {
	indexes := make([]int, len(accounts))
	for i, a := range accounts {
		indexes[i] = c.index(format(a))
	}
	c.instructions = append(c.instructions, object{"programIdIndex": c.index(programOf(mint)), "accounts": indexes, "data": base58.Encode(data)})
}

// open gives a token account that holds at least so much.
func (c *compiler) open(address, mint, owner chain.Address, funds uint64) *tokenAccount {
	if _, named := c.after[address]; !named {
		a, exists := c.ledger[address]
		if !exists {
			a = tokenAccount{mint: mint, owner: owner}
		}
		if a.amount = max(a.amount, funds); exists || funds > 0 {
			c.before[address], c.after[address] = new(a), new(a)
		}
	}
	if c.after[address] == nil {
		c.after[address] = &tokenAccount{mint: mint, owner: owner}
		c.emit(mint, append([]byte{tagInitialize}, owner[:]...), address, mint)
	}
	return c.after[address]
}

func (c *compiler) add(op Op) {
	address, signer := cmp.Or(op.account, TokenAccount(op.mint, op.owner)), cmp.Or(op.signing, op.owner)
	var spent uint64
	if op.tag == tagTransfer || op.tag == tagBurn {
		spent = op.amount
	}
	a := c.open(address, op.mint, op.owner, spent)
	if a.amount -= min(a.amount, spent); signer == a.delegate {
		a.delegated -= min(a.delegated, spent)
	}
	data := binary.LittleEndian.AppendUint64([]byte{op.tag}, op.amount)
	switch op.tag {
	case tagTransfer:
		into := cmp.Or(op.into, TokenAccount(op.mint, op.other))
		c.open(into, op.mint, op.other, 0).amount += op.amount
		if programOf(op.mint) == solanasource.TokenProgram {
			c.emit(op.mint, data, address, into, signer)
		} else {
			data[0] = tagTransferChecked
			c.emit(op.mint, append(data, decimalsOf(op.mint)), address, op.mint, into, signer)
		}
	case tagMintTo:
		a.amount += op.amount
		c.emit(op.mint, data, op.mint, address, signer)
	case tagBurn:
		c.emit(op.mint, data, address, op.mint, signer)
	case tagApprove:
		a.delegate, a.delegated = op.other, op.amount
		c.emit(op.mint, data, address, op.other, signer)
	case tagRevoke:
		a.delegate, a.delegated = chain.Address{}, 0
		c.emit(op.mint, data[:1], address, signer)
	case tagSetAuthority:
		a.owner, a.delegate, a.delegated = op.other, chain.Address{}, 0
		c.emit(op.mint, append([]byte{op.tag, 2, 1}, op.other[:]...), address, signer)
	case tagFreeze, tagThaw:
		a.frozen = op.tag == tagFreeze
		c.emit(op.mint, data[:1], address, op.mint, signer)
	case tagClose:
		c.after[address] = nil
		c.emit(op.mint, data[:1], address, op.owner, signer)
	}
}

func decimalsOf(mint chain.Address) uint8 {
	if t := chain.Known("solana").TokenAt(mint); t != nil {
		return t.Decimals
	}
	return 6
}

func amountOf(mint chain.Address, amount uint64) object {
	return object{"amount": strconv.FormatUint(amount, 10), "decimals": decimalsOf(mint)}
}

func (c *compiler) balances(accounts map[chain.Address]*tokenAccount) []object {
	balances := []object{}
	for _, address := range slices.SortedFunc(maps.Keys(accounts), chain.Address.Compare) {
		if a := accounts[address]; a != nil {
			balances = append(balances, object{
				"accountIndex": c.index(format(address)), "mint": format(a.mint), "owner": format(a.owner),
				"programId": programOf(a.mint), "uiTokenAmount": amountOf(a.mint, a.amount),
			})
		}
	}
	return balances
}

var failure = object{"InstructionError": []any{0, object{"Custom": 1}}}

// compile applies a transaction to the ledger, and gives its json encoding and the keys that it names.
func compile(ledger map[chain.Address]tokenAccount, tx Tx, signature string) (encoded object, keys []string) {
	c := compiler{
		ledger: ledger, before: map[chain.Address]*tokenAccount{}, after: map[chain.Address]*tokenAccount{},
		keys: []string{format(Account("fee payer")), format(Account("router"))}, instructions: []object{},
	}
	static := len(c.keys)
	for _, op := range tx.Ops {
		c.add(op)
	}
	meta := object{"err": nil, "fee": 5000, "innerInstructions": []object{}}
	if tx.Failed {
		meta["err"], c.after = failure, c.before
	} else {
		for address, a := range c.after {
			if delete(ledger, address); a != nil {
				ledger[address] = *a
			}
		}
	}
	meta["preTokenBalances"], meta["postTokenBalances"] = c.balances(c.before), c.balances(c.after)
	message := object{"accountKeys": c.keys, "instructions": c.instructions}
	encoded = object{"meta": meta, "transaction": object{"message": message, "signatures": []string{signature}}, "version": "legacy"}
	if tx.Inner {
		half := (static + len(c.keys)) / 2
		meta["loadedAddresses"] = object{"writable": c.keys[static:half], "readonly": c.keys[half:]}
		meta["innerInstructions"] = []object{{"index": 0, "instructions": c.instructions}}
		message["accountKeys"], message["instructions"] = c.keys[:static], []object{{"programIdIndex": 1, "accounts": []int{}, "data": ""}}
		encoded["version"] = 0
	}
	return encoded, c.keys
}

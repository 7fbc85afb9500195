package solana

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	solanasource "github.com/scanner-operator/scanner-operator/runtime/source/solana"
)

const (
	maxSignatures = 1000
	maxListed     = 500_000
)

// answerer answers one call, with the node locked.
type answerer struct {
	*Node
	Call
	// tip is the head that the call sees, and lacks a block that it does not.
	tip, lacks uint64
	config     struct {
		MinContextSlot                 uint64
		MaxSupportedTransactionVersion *int
		TransactionDetails, Before     string
		Limit                          int
	}
}

func refuse(code int, message string, args ...any) *devnet.Error {
	return &devnet.Error{Code: code, Message: fmt.Sprintf(message, args...)}
}

func (n *Node) answer(call Call, fault Fault) (any, *devnet.Error) {
	if fault.Error != nil || fault.Result != nil || fault.Null {
		return fault.Result, fault.Error
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	a := answerer{Node: n, Call: call, tip: n.head, lacks: fault.Lacks}
	if fault.Head != 0 {
		a.tip = min(a.tip, fault.Head)
	}
	if a.param(len(call.Params)-1, &a.config); a.config.MinContextSlot > a.tip {
		return nil, refuse(-32016, "Minimum context slot has not been reached")
	}
	switch call.Method {
	case "getGenesisHash":
		return n.options.GenesisHash, nil
	case "getSlot":
		return a.tip, nil
	case "getFirstAvailableBlock":
		return n.first, nil
	case "getBlockTime":
		return n.timeOf(a.Slot).Unix(), a.missing(a.Slot)
	case "getBlocksWithLimit":
		return a.slots(), nil
	case "getBlock":
		return a.block()
	case "getTransaction":
		return a.transaction()
	case "getSignaturesForAddress":
		return a.signatures(), nil
	case "getAccountInfo", "getTokenAccountsByOwner":
		return a.state()
	}
	return nil, refuse(-32601, "Method not found")
}

func (a *answerer) missing(slot uint64) *devnet.Error {
	switch {
	case slot > a.tip:
		return refuse(-32004, "Block not available for slot %d", slot)
	case slot < a.first:
		return refuse(-32001, "Block %d cleaned up, does not exist on node. First available block: %d", slot, a.first)
	case a.skipped[slot] || (slot == a.lacks && slot != 0):
		return refuse(-32007, "Slot %d was skipped, or missing due to ledger jump to recent snapshot", slot)
	}
	return nil
}

func (a *answerer) has(slot uint64) bool { return a.missing(slot) == nil }

func (a *answerer) slots() []uint64 {
	var limit int
	a.param(1, &limit)
	slots := []uint64{}
	for slot := max(a.Slot, a.first); slot <= a.tip && len(slots) < min(limit, maxListed); slot++ {
		if a.has(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (a *answerer) checkVersion(tx *recordedTx) *devnet.Error {
	if tx.encoded["version"] != "legacy" && a.config.MaxSupportedTransactionVersion == nil {
		return refuse(-32015, "Transaction version (0) is not supported by the requesting client")
	}
	return nil
}

func (a *answerer) block() (any, *devnet.Error) {
	if err := a.missing(a.Slot); err != nil {
		return nil, err
	}
	parent := max(a.Slot, 1) - 1
	for a.skipped[parent] {
		parent--
	}
	b := object{"parentSlot": parent, "blockTime": a.timeOf(a.Slot).Unix()}
	if a.config.TransactionDetails == "none" {
		return b, nil
	}
	txs := []object{}
	for _, tx := range a.blocks[a.Slot] {
		if err := a.checkVersion(tx); err != nil {
			return nil, err
		}
		txs = append(txs, tx.encoded)
	}
	b["transactions"] = txs
	return b, nil
}

func (a *answerer) transaction() (any, *devnet.Error) {
	tx := a.txs[a.Key]
	if tx == nil || !a.has(tx.slot) {
		return nil, nil
	}
	encoded := maps.Clone(tx.encoded)
	encoded["slot"], encoded["blockTime"] = tx.slot, a.timeOf(tx.slot).Unix()
	return encoded, a.checkVersion(tx)
}

func (a *answerer) signatures() []object {
	page, reached := []object{}, a.config.Before == ""
	for _, tx := range slices.Backward(a.mentions[a.Key]) {
		if len(page) == maxSignatures || (a.config.Limit > 0 && len(page) == a.config.Limit) {
			break
		}
		if !a.has(tx.slot) {
			continue
		}
		if reached {
			entry := object{"signature": tx.signature, "slot": tx.slot, "blockTime": a.timeOf(tx.slot).Unix(), "err": nil}
			if tx.failed {
				entry["err"] = failure
			}
			page = append(page, entry)
		}
		reached = reached || tx.signature == a.config.Before
	}
	return page
}

func (a *answerer) state() (any, *devnet.Error) {
	family, address, err := chain.ParseAddress(a.Key)
	if err != nil || family != chain.Solana {
		return nil, refuse(-32602, "Invalid param: Invalid")
	}
	answer := object{"context": object{"slot": a.tip}, "value": a.account(address)}
	if a.Method == "getTokenAccountsByOwner" {
		var filter struct{ ProgramID string }
		a.param(1, &filter)
		owned := []object{}
		for key, t := range a.ledger {
			if t.owner == address && programOf(t.mint) == filter.ProgramID {
				owned = append(owned, object{"pubkey": format(key), "account": a.account(key)})
			}
		}
		answer["value"] = owned
	}
	return answer, nil
}

// account gives a token account or a built-in token's mint as jsonParsed, and nil for any other address.
func (a *answerer) account(address chain.Address) object {
	parsed := func(mint chain.Address, kind string, info object) object {
		return object{"owner": programOf(mint), "data": object{"parsed": object{"type": kind, "info": info}}}
	}
	if t, ok := a.ledger[address]; ok {
		info := object{"mint": format(t.mint), "owner": format(t.owner), "state": "initialized", "tokenAmount": amountOf(t.mint, t.amount)}
		if t.frozen {
			info["state"] = "frozen"
		}
		if t.delegated > 0 {
			info["delegate"], info["delegatedAmount"] = format(t.delegate), amountOf(t.mint, t.delegated)
		}
		return parsed(t.mint, "account", info)
	}
	if chain.Known("solana").TokenAt(address) == nil {
		return nil
	}
	info := object{"decimals": decimalsOf(address), "isInitialized": true, "freezeAuthority": format(Issuer)}
	if a.unfreezable[address] {
		info["freezeAuthority"] = nil
	}
	if programOf(address) == solanasource.Token2022Program {
		info["extensions"] = []object{{"extension": "permanentDelegate", "state": object{"delegate": format(Issuer)}}}
	}
	return parsed(address, "mint", info)
}

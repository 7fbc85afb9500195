// Package solana is a simulated Solana node for tests and the demo. It runs no programs: it keeps token
// accounts in memory, records the instructions that it is told to, and answers JSON-RPC with faults on request.
// Every block is finalized at once.
package solana

import (
	"cmp"
	"crypto/sha512"
	"fmt"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// SlotTime is the time from one slot to the next.
const SlotTime = 400 * time.Millisecond

// Options shape a node. The zero value is a mainnet archive.
type Options struct {
	// Slot is the head at the start; the default is 300,000,000. Every slot up to it has an empty block.
	Slot uint64
	// Time is that slot's; the default is now.
	Time time.Time
	// GenesisHash defaults to mainnet's.
	GenesisHash string
}

// Node is a chain and its JSON-RPC server. Its methods are safe for concurrent use, also from a hook.
type Node struct {
	devnet.Tap[Call, Fault]

	options Options

	mu          sync.Mutex
	head, first uint64
	// next is the slot of the next block.
	next    uint64
	skipped map[uint64]bool
	blocks  map[uint64][]*recordedTx
	txs     map[string]*recordedTx
	// mentions holds the transactions that name each key, oldest first.
	mentions    map[string][]*recordedTx
	ledger      map[chain.Address]tokenAccount
	unfreezable map[chain.Address]bool
}

type recordedTx struct {
	signature string
	slot      uint64
	failed    bool
	encoded   object
}

// Block is a block that was made.
type Block struct {
	Slot uint64
	// Time is whole seconds, as on the wire.
	Time time.Time
	Txs  []chain.TxID
}

// New makes a node.
func New(o Options) *Node {
	o.Slot, o.Time = cmp.Or(o.Slot, 300_000_000), cmp.Or(o.Time, time.Now())
	o.GenesisHash = cmp.Or(o.GenesisHash, "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d")
	return &Node{
		options: o, head: o.Slot, next: o.Slot + 1, skipped: map[uint64]bool{}, blocks: map[uint64][]*recordedTx{},
		txs: map[string]*recordedTx{}, mentions: map[string][]*recordedTx{}, ledger: map[chain.Address]tokenAccount{},
		unfreezable: map[chain.Address]bool{},
	}
}

func (n *Node) timeOf(slot uint64) time.Time {
	return n.options.Time.Add(time.Duration(int64(slot)-int64(n.options.Slot)) * SlotTime).Truncate(time.Second)
}

// Head returns the newest block, without its transactions.
func (n *Node) Head() Block {
	n.mu.Lock()
	defer n.mu.Unlock()
	return Block{Slot: n.head, Time: n.timeOf(n.head)}
}

// Mine adds a block in which each op is a transaction.
func (n *Node) Mine(ops ...Op) Block {
	txs := make([]Tx, len(ops))
	for i, op := range ops {
		txs[i].Ops = []Op{op}
	}
	return n.MineTxs(txs...)
}

// MineTxs adds a block with these transactions.
func (n *Node) MineTxs(txs ...Tx) Block {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.head, n.next = n.next, n.next+1
	b := Block{Slot: n.head, Time: n.timeOf(n.head)}
	for i, tx := range txs {
		id := chain.TxID(sha512.Sum512(fmt.Append(nil, b.Slot, i)))
		r := &recordedTx{signature: chain.Solana.FormatTx(id), slot: b.Slot, failed: tx.Failed}
		var keys []string
		r.encoded, keys = compile(n.ledger, tx, r.signature)
		for _, key := range keys {
			n.mentions[key] = append(n.mentions[key], r)
		}
		n.txs[r.signature], n.blocks[b.Slot], b.Txs = r, append(n.blocks[b.Slot], r), append(b.Txs, id)
	}
	return b
}

// Skip leaves so many slots without a block. The head stays until the next block.
func (n *Node) Skip(slots int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range slots {
		n.skipped[n.next] = true
		n.next++
	}
}

// MineUntil adds empty blocks up to a time.
func (n *Node) MineUntil(t time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if slot := n.options.Slot + uint64(max(t.Sub(n.options.Time), 0)/SlotTime); slot >= n.next {
		n.head, n.next = slot, slot+1
	}
}

// Prune makes the node forget the blocks before a slot. With 0 it remembers them again.
func (n *Node) Prune(first uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.first = first
}

// DropFreezeAuthority leaves a mint without one. At the start, every built-in token has the Issuer.
func (n *Node) DropFreezeAuthority(mint chain.Address) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unfreezable[mint] = true
}

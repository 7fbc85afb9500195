// Package devnet is a simulated EVM or Tron node for tests and the demo. It runs no contracts: it holds the logs
// that it is told to mine, in memory, and answers JSON-RPC from them, with faults on request.
package devnet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// earliest is the time of Ethereum's first block. No simulated history starts before it.
var earliest = time.Date(2015, time.July, 30, 0, 0, 0, 0, time.UTC)

// Options shape a node. The zero value is an Ethereum at block 0 with no limits, whose head is final.
type Options struct {
	// ChainID defaults to 1.
	ChainID int64
	// Head is the height at the start. It and all blocks below it are empty.
	Head uint64
	// HeadTime is the time of that block; the default is now.
	HeadTime time.Time
	// BlockTime defaults to 12 s.
	BlockTime time.Duration
	// Finality is the number of blocks from the head down to the finalized one. Safe is half as deep.
	Finality uint64
	// Seed sets apart the hashes of two nodes that are meant to disagree.
	Seed uint64
	// NoLogTimestamps leaves blockTimestamp out of logs, as older nodes do.
	NoLogTimestamps bool
	// MaxRange is the most blocks, and MaxResults the most logs, of one eth_getLogs. Zero is no limit.
	MaxRange   uint64
	MaxResults int
	// Required is the threshold of every multisig; the default is 3.
	Required uint64
}

// Block is a mined block. Callers must not change its slices.
type Block struct {
	Number       uint64
	Hash, Parent Hash
	// Time is whole seconds, as on the wire.
	Time time.Time
	Txs  []Hash
	Logs []Log

	// exact keeps the fraction of a second, so that short block times add up.
	exact time.Time
}

// Node is a chain and its JSON-RPC server. Its methods are safe for concurrent use, also from a hook.
type Node struct {
	Tap[Call, Fault]

	opts Options
	// anchor, if set, is the hash of block opts.Head, which a recording names as its first parent.
	anchor Hash
	// tron makes the node answer as java-tron does.
	tron bool

	mu sync.Mutex
	// mined are the canonical blocks above opts.Head. A view may hold the slice, so it is never overwritten.
	mined    []*Block
	byHash   map[Hash]*Block
	forks    uint64
	finality uint64
}

// New makes a node.
func New(opts Options) *Node {
	opts.ChainID = cmp.Or(opts.ChainID, 1)
	opts.BlockTime = cmp.Or(opts.BlockTime, 12*time.Second)
	opts.Required = cmp.Or(opts.Required, 3)
	if opts.HeadTime.IsZero() {
		opts.HeadTime = time.Now()
	}
	return &Node{opts: opts, finality: opts.Finality, byHash: map[Hash]*Block{}}
}

// Mine adds a block with these logs, one block time after the head.
func (n *Node) Mine(logs ...Log) Block { return n.MineAt(time.Time{}, logs...) }

// MineAt adds a block with these logs and this time.
func (n *Node) MineAt(at time.Time, logs ...Log) Block {
	n.mu.Lock()
	defer n.mu.Unlock()
	return *n.mine(at, logs)
}

// MineEmpty adds so many blocks without logs.
func (n *Node) MineEmpty(count int) {
	for range count {
		n.Mine()
	}
}

// Reorg drops the newest depth blocks and, in the same step, mines one block for each slice of logs.
// Dropped blocks can still be fetched by hash. It panics if fewer than depth blocks were mined.
func (n *Node) Reorg(depth int, replacements ...[]Log) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if depth > len(n.mined) {
		panic(fmt.Sprintf("devnet: a reorg of %d blocks, but only %d were mined", depth, len(n.mined)))
	}
	n.mined = slices.Clip(n.mined[:len(n.mined)-depth])
	n.forks++
	for _, logs := range replacements {
		n.mine(time.Time{}, logs)
	}
}

// SetFinality sets the number of blocks from the head down to the finalized one.
func (n *Node) SetFinality(distance uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.finality = distance
}

func (n *Node) mine(at time.Time, logs []Log) *Block {
	v := n.lockedView()
	parent := v.block(v.head)
	if at.IsZero() {
		at = parent.exact.Add(n.opts.BlockTime)
	}
	b := newBlock(parent.Number+1, n.hashOf(parent.Number+1, n.forks), parent.Hash, at)
	b.Logs = slices.Clone(logs)
	for i := range b.Logs {
		l := &b.Logs[i]
		if i == 0 || !l.sameTx && l.Tx != b.Logs[i-1].Tx { // the one before has its hash by now
			if l.Tx == (Hash{}) {
				l.Tx = Keccak(string(binary.BigEndian.AppendUint32(b.Hash[:], uint32(i))))
			}
			b.Txs = append(b.Txs, l.Tx)
		}
		last := len(b.Txs) - 1
		l.Block, l.Index, l.Tx, l.TxIndex = b.Number, uint64(i), b.Txs[last], uint64(last)
	}
	n.append(b)
	return b
}

func (n *Node) append(b *Block) { n.mined, n.byHash[b.Hash] = append(n.mined, b), b }

func newBlock(number uint64, hash, parent Hash, at time.Time) *Block {
	return &Block{Number: number, Hash: hash, Parent: parent, Time: time.Unix(at.Unix(), 0).UTC(), exact: at}
}

// hashOf hides the height in the hash, so that blocks which are never stored can be found by it.
func (n *Node) hashOf(number, forks uint64) Hash {
	if number == n.opts.Head && n.anchor != (Hash{}) {
		return n.anchor
	}
	h := Keccak(fmt.Sprint("devnet block ", n.opts.ChainID, n.opts.Seed, forks, number))
	if n.tron {
		binary.BigEndian.PutUint64(h[:], number)
	}
	binary.BigEndian.PutUint64(h[24:], binary.BigEndian.Uint64(h[:])^number)
	return h
}

// early computes a block at or below the starting height.
func (n *Node) early(number uint64) *Block {
	var parent Hash
	if number > 0 {
		parent = n.hashOf(number-1, 0)
	}
	// A chain too tall for its block time had quicker blocks.
	step := min(n.opts.BlockTime, max(n.opts.HeadTime.Sub(earliest), 0)/time.Duration(max(n.opts.Head, 1)))
	return newBlock(number, n.hashOf(number, 0), parent, n.opts.HeadTime.Add(-step*time.Duration(n.opts.Head-number)))
}

// view is the canonical chain as one call sees it.
type view struct {
	node           *Node
	mined          []*Block
	head, finality uint64
}

func (n *Node) view() view {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lockedView()
}

func (n *Node) lockedView() view {
	return view{node: n, mined: n.mined, head: n.opts.Head + uint64(len(n.mined)), finality: n.finality}
}

func (v view) below(depth uint64) uint64 { return v.head - min(depth, v.head) }

// block returns nil above the head.
func (v view) block(number uint64) *Block {
	switch start := v.node.opts.Head; {
	case number > v.head:
		return nil
	case number <= start:
		return v.node.early(number)
	default:
		return v.mined[number-start-1]
	}
}

func (v view) blockByHash(hash Hash) *Block {
	n := v.node
	n.mu.Lock()
	b := n.byHash[hash]
	n.mu.Unlock()
	for _, number := range []uint64{n.opts.Head, binary.BigEndian.Uint64(hash[:]) ^ binary.BigEndian.Uint64(hash[24:])} {
		if number <= n.opts.Head && n.hashOf(number, 0) == hash {
			b = n.early(number)
		}
	}
	if b == nil || b.Number > v.head {
		return nil
	}
	return b
}

// between returns the blocks of an inclusive range that can hold logs.
func (v view) between(from, to uint64) []*Block {
	start := v.node.opts.Head
	from, to = max(from, start+1), min(to, v.head)
	if from > to {
		return nil
	}
	return v.mined[from-start-1 : to-start]
}

// Head returns the newest block.
func (n *Node) Head() Block {
	v := n.view()
	return *v.block(v.head)
}

// Finalized returns the height of the finalized block.
func (n *Node) Finalized() uint64 {
	v := n.view()
	return v.below(v.finality)
}

// Block returns the canonical block at a height, if the chain has reached it.
func (n *Node) Block(number uint64) (Block, bool) {
	if b := n.view().block(number); b != nil {
		return *b, true
	}
	return Block{}, false
}

// Logs returns all logs of the canonical chain, oldest first.
func (n *Node) Logs() (logs []Log) {
	for _, b := range n.view().mined {
		logs = append(logs, b.Logs...)
	}
	return logs
}

// Payment is an ERC-20 Transfer log, decoded.
type Payment struct {
	Token, From, To chain.Address
	Amount          uint256.Int
	Block, Index    uint64
	Tx              Hash
	Time            time.Time
}

// Transfers returns the canonical chain's Transfer logs of these tokens, or of all if none is given, oldest first.
func (n *Node) Transfers(tokens ...chain.Address) (payments []Payment) {
	for _, b := range n.view().mined {
		for _, l := range b.Logs {
			if from, to, amount, ok := l.erc20(transferTopic); ok && (len(tokens) == 0 || slices.Contains(tokens, l.Address)) {
				payments = append(payments, Payment{l.Address, from, to, amount, l.Block, l.Index, l.Tx, b.Time})
			}
		}
	}
	return payments
}

// erc20 decodes a Transfer or an Approval. NFTs share those topics, but index a third argument.
func (l Log) erc20(topic Hash) (first, second chain.Address, amount uint256.Int, ok bool) {
	if len(l.Topics) != 3 || l.Topics[0] != topic || len(l.Data) != 32 {
		return first, second, amount, false
	}
	return chain.Address(l.Topics[1]), chain.Address(l.Topics[2]), *amount.SetBytes32(l.Data), true
}

// Package store is the interface to the ledger: what was read from the chains, and which ranges are complete.
package store

import (
	"context"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Store holds one ledger for each network.
type Store interface {
	// Ledger opens the network's ledger, which is empty at first. Call it once for each network.
	Ledger(network *chain.Network) (Ledger, error)
	Close() error
}

// Ledger is one network's events. A write is durable when it returns.
type Ledger interface {
	// Commit adds events and replaces the state, both or neither. An event that is already there counts once.
	// It may reorder the events.
	Commit(ctx context.Context, events *chain.Events, state *State) error
	// Rollback removes every event from a block on and replaces the state, both or neither.
	Rollback(ctx context.Context, from uint64, state *State) error
	// Prune removes a range's transfers, but for those that keep accepts, and its approvals that are
	// not open. It works in steps and may be repeated, so take the range out of the state first.
	Prune(ctx context.Context, blocks chain.Range, keep func(*chain.Transfer) bool) error
	// View returns the ledger as it is now. Close it soon: it holds on to what later writes remove.
	View(ctx context.Context) (View, error)
}

// View is a ledger at one moment. It serves one goroutine.
type View interface {
	// State is shared between views, and must not be changed.
	State() *State
	Transfers(ctx context.Context, q TransferQuery) ([]chain.Transfer, error)
	// Flows gives a whole frontier's transfers, in the order of the query's addresses.
	Flows(ctx context.Context, q FlowQuery) ([]Flow, error)
	// Links visits each of the query's addresses in turn. It costs far less than Flows.
	Links(ctx context.Context, q LinkQuery, visit LinkVisitor) error
	// Rows gives the transfer of each of some links that this view has given.
	Rows(ctx context.Context, links []Link) ([]chain.Transfer, error)
	// Peer is the same in every view of a ledger.
	Peer(address *chain.Address) Peer
	// Totals gives what each address moved from a block on, for each token that it moved.
	Totals(ctx context.Context, addresses []chain.Address, from uint64) ([][]Total, error)
	// Volumes gives the totals per day and token from a block on, in no order.
	Volumes(ctx context.Context, from uint64) ([]Volume, error)
	// Rank gives the tokens' leaders from each of several blocks on. It may take long.
	Rank(ctx context.Context, tokens []*chain.Token, from []uint64, places int) ([]Ranking, error)
	// BlockAt gives the first block from which every transfer is of that time or later.
	BlockAt(ctx context.Context, time int64) (uint64, error)
	// Acts gives a range's acts, oldest first.
	Acts(ctx context.Context, blocks chain.Range) ([]chain.Act, error)
	// Approvals gives the owner's newest approval for each slot, where it is not a revocation.
	Approvals(ctx context.Context, owner chain.Address, limit int) ([]chain.Approval, error)
	// Steps gives the multisig steps of a range, oldest first.
	Steps(ctx context.Context, blocks chain.Range) ([]chain.Step, error)
	// Forks tells, for each block of the range that has events, which rival they were read from.
	Forks(ctx context.Context, blocks chain.Range) (map[uint64]chain.Fork, error)
	Close()
}

// Page selects a run of events, newest first unless Ascending.
type Page struct {
	Blocks chain.Range
	// After is the position that the previous page ended on.
	After     *chain.Position
	Ascending bool
	Limit     int
}

// Remaining narrows Blocks to what After leaves.
func (p *Page) Remaining() chain.Range {
	switch {
	case p.After == nil:
		return p.Blocks
	case p.Ascending:
		return p.Blocks.Intersect(chain.Since(p.After.Block))
	default:
		return p.Blocks.Intersect(chain.Range{To: p.After.Block})
	}
}

// Admits reports whether a position comes after After.
func (p *Page) Admits(at chain.Position) bool {
	if p.After == nil {
		return true
	}
	order := at.Compare(*p.After)
	return order != 0 && (order > 0) == p.Ascending
}

// TransferQuery selects transfers of the given tokens. A nil filter admits all.
type TransferQuery struct {
	Page
	Tokens           []*chain.Token
	Payer, Recipient *chain.Address
	Tx               *chain.TxID
	// Involves admits a transfer if it accepts either party. It is for a scan that keeps few rows of many.
	Involves func(chain.Address) bool
}

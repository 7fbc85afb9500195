package screen

import (
	"context"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Contracts reads token contracts at the head.
type Contracts interface {
	Frozen(ctx context.Context, t *chain.Token, address chain.Address) (bool, error)
	Balance(ctx context.Context, t *chain.Token, address chain.Address) (uint256.Int, error)
	// Allowance is what is left of an approval.
	Allowance(ctx context.Context, approval *chain.Approval) (uint256.Int, error)
}

// Accounts reads Solana's accounts.
type Accounts interface {
	Holdings(ctx context.Context, owner chain.Address) ([]chain.Holding, error)
	FreezeAuthority(ctx context.Context, t *chain.Token) (bool, error)
	// Transfers gives those of a final transaction.
	Transfers(ctx context.Context, tx chain.TxID) ([]chain.Transfer, error)
}

// liveKey names a read. It holds the event that the read checks, if any, so that a newer one is checked anew.
type liveKey struct {
	what           string
	token, address chain.Address
	event          chain.Position
	tx             chain.TxID
}

const (
	keepLive = 30 * time.Second
	// liveWait is how long a request waits for nodes. A read that takes longer still serves the next request.
	liveWait = 2 * time.Second
)

// reading is a read of a node that is under way.
type reading[T any] struct {
	job *job[any]
	due time.Time
}

// readLive starts a read, unless it is cached. It fails at once where the budget is spent.
func readLive[T any](request context.Context, n *Network, key liveKey, keep time.Duration, read func(context.Context) (T, error)) reading[T] {
	allow := func() bool { return n.allowLive(n.screener.shareOf(request)) }
	return reading[T]{due: time.Now().Add(liveWait), job: n.live.startIf(key, keep, allow, func(ctx context.Context) (any, error) {
		return read(ctx)
	})}
}

// get reports false if the read was not started, failed or is late.
func (r reading[T]) get(request context.Context) (value T, ok bool) {
	if r.job == nil {
		return value, false
	}
	ctx, cancel := budget(request)
	defer cancel()
	ctx, cancel = context.WithDeadline(ctx, r.due)
	defer cancel()
	result, err := r.job.wait(ctx)
	value, ok = result.(T)
	return value, ok && err == nil
}

func (n *Network) readHoldings(ctx context.Context, owner chain.Address, since chain.Position) reading[[]chain.Holding] {
	return readLive(ctx, n, liveKey{what: "holdings", address: owner, event: since}, keepLive, func(ctx context.Context) ([]chain.Holding, error) {
		return n.Accounts.Holdings(ctx, owner)
	})
}

func (n *Network) readFreezeAuthority(ctx context.Context, t *chain.Token) reading[bool] {
	return readLive(ctx, n, liveKey{what: "authority", token: t.Address}, 6*time.Hour, func(ctx context.Context) (bool, error) {
		return n.Accounts.FreezeAuthority(ctx, t)
	})
}

// ReadTransaction asks a node for a transaction that no fill has met. It reports false if none tells of it.
func (n *Network) ReadTransaction(ctx context.Context, tx chain.TxID) ([]chain.Transfer, bool) {
	return readLive(ctx, n, liveKey{what: "transaction", tx: tx}, time.Hour, func(ctx context.Context) ([]chain.Transfer, error) {
		return n.Accounts.Transfers(ctx, tx)
	}).get(ctx)
}

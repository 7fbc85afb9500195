// Package source is the seam between the ingest loop and each family of networks: RPC in, chain events out.
package source

import (
	"context"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// Source reads one network. It is safe for concurrent use.
type Source interface {
	// Head gives the newest block. It prefers a node that has reached block atLeast.
	Head(ctx context.Context, atLeast uint64) (chain.Header, error)
	// Finality gives the newest final block, and the newest safe one.
	Finality(ctx context.Context) (final chain.Header, safe uint64, err error)
	// Header gives the canonical block of that height; on Solana, the first from that slot on.
	Header(ctx context.Context, number uint64) (chain.Header, error)
	// Fetch reads a range from its first block on, and stops early when it has read enough for one commit.
	Fetch(ctx context.Context, q Query) (*Result, error)
	// Pool gives the endpoints, for their counters.
	Pool() *rpc.Pool
}

// Query says what to read.
type Query struct {
	Blocks chain.Range
	// Transfers asks for these tokens' transfers and approvals.
	Transfers []*chain.Token
	// Acts asks for these tokens' acts and proposals.
	Acts []*chain.Token
	// Parties narrows Transfers to payments from or to these addresses, without approvals.
	Parties []chain.Address
	// Recheck marks the second read of blocks that have become final. The source takes
	// another route to them than the first time, where it has one.
	Recheck bool
	// Buffer is memory that the result may use for its transfers.
	Buffer []chain.Transfer
}

// Result is every event that the query asks for in the blocks from its first up to Through.
type Result struct {
	chain.Events
	Through uint64
	// Settled means that the blocks are final, and that a second read could find nothing new.
	Settled bool
	// Ranges is the most ranges that one filter of a search took; 0 where all transfers were read.
	Ranges int
}

// A fetch stops once it has this many events, or has taken this long.
const (
	EnoughEvents = 1 << 16
	EnoughTime   = 10 * time.Second
	// EnoughRanges is how many a search reads whatever the time. Each fetch costs some calls of its own,
	// which would otherwise be most of what a slow plan serves.
	EnoughRanges = 16
)

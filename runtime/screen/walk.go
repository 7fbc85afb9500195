package screen

import (
	"context"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// WalkQuery says where a walk goes.
type WalkQuery struct {
	Start chain.Address
	// Token is nil for all of the network's.
	Token *chain.Token
	Hops  int
	// FrontierCap is the most new addresses of one hop.
	FrontierCap int
	// Window counts back from the newest indexed block; 0 is the whole kept history.
	Window                             time.Duration
	StopAtAttributed, StopOnSanctioned bool
}

// Graph is the addresses around one, and what they paid each other.
type Graph struct {
	Basis
	// Nodes is ordered by hop, then by score.
	Nodes []Node
	Edges []Edge
	// Truncated is set if the cap, or the limit of transfers for one address, left something out.
	Truncated bool
}

// Node is an address of a graph.
type Node struct {
	Party
	Hop int
	// Score is the start's 1, shared out along each address's edges in proportion to their worth.
	Score float64
	// Stopped is why the walk did not go on from here, though it had hops left.
	Stopped string
}

// Edge is all that one address paid another of one token.
type Edge struct {
	EdgeKey
	store.Tally
}

// EdgeKey names an edge.
type EdgeKey struct{ Payer, Recipient, Token chain.Address }

// maxWalkFlow is the most transfers, the newest, that a walk reads for one address in one direction.
const maxWalkFlow = 5000

// Walk follows payments both ways. When its time runs out, it gives the hops that it has finished.
func (n *Network) Walk(request context.Context, q WalkQuery) (g *Graph, err error) {
	ctx, cancel := budget(request)
	defer cancel()
	err = n.inTurn(ctx, func() error {
		g, err = n.walk(ctx, q)
		return err
	})
	if g != nil && outOfBudget(request, err) {
		g.lacks(TimeBudget)
		g.Truncated, err = true, nil
	}
	return g, err
}

// keepGraph is long enough for a client to come back for a graph that was not ready.
const keepGraph = 15 * time.Second

// graphKey holds the lists too, so that no graph outlives a listing.
type graphKey struct {
	WalkQuery
	roots *roots
}

// Graph is Walk for a caller that would rather ask again than get a part: it returns ErrBuilding, and goes on.
func (n *Network) Graph(request context.Context, q WalkQuery) (*Graph, error) {
	ctx, cancel := budget(request)
	defer cancel()
	key, share, tenant := graphKey{q, n.currentRoots()}, n.screener.shareOf(ctx), fair.Of(ctx)
	build := func(ctx context.Context) (g *Graph, err error) {
		defer share.unbuilt.give()
		ctx, end := tenant.Begin(ctx)
		defer end()
		err = share.graphs.run(ctx, func() error {
			return n.screener.graphs.run(ctx, func() error {
				g, err = n.walk(ctx, q)
				return err
			})
		})
		return g, err
	}
	job := n.graphs.startIf(key, keepGraph, func() bool { return false }, build)
	if job == nil {
		if err := share.unbuilt.take(ctx); err != nil {
			return nil, err
		}
		started := false
		if job = n.graphs.startIf(key, keepGraph, func() bool { started = true; return true }, build); !started {
			share.unbuilt.give()
		}
	}
	g, err := job.wait(ctx)
	if ctx.Err() != nil && outOfBudget(request, err) {
		return nil, ErrBuilding
	}
	return g, err
}

// window is the blocks of the kept history that lie within a span of the newest.
func (e *evidence) window(ctx context.Context, span time.Duration) (chain.Range, error) {
	from := e.state.Tip.Time - int64(span.Seconds())
	if span == 0 || from < e.state.Floor.Time {
		return e.state.Kept(), nil
	}
	block, err := e.view.BlockAt(ctx, from)
	return e.state.Kept().Intersect(chain.Since(block)), err
}

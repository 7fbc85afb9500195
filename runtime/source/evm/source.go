// Package evm reads networks that speak Ethereum's JSON-RPC.
package evm

import (
	"context"
	"sync"
	"time"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// Source is a source.Source for an EVM network.
type Source struct {
	// Receipts reads all of a block's logs by another route than the log filter. If it is set, rechecks use it.
	Receipts Receipts
	// Finalized, if set, gives the height of the newest final block on a node that lacks the finalized tag.
	Finalized func(context.Context, *rpc.Endpoint) (uint64, error)

	network *chain.Network
	pool    *rpc.Pool
	nodes   map[*rpc.Endpoint]*node
}

// node is what has been learned of an endpoint.
type node struct {
	*rpc.Endpoint
	transferSpan, actSpan, partySpan rpc.Span

	mu sync.Mutex
	// lacked is the oldest block that a node behind the endpoint was found to lack, at lackedAt or a little before.
	lacked   uint64
	lackedAt time.Time
	// noReceiptsUntil is when an endpoint that failed to give receipts is asked for them again.
	noReceiptsUntil time.Time
}

// receiptsFrom is the block time from which a recheck block by block costs few enough calls.
const receiptsFrom = 3 * time.Second

// New makes a source.
func New(network *chain.Network, endpoints []config.Endpoint) (*Source, error) {
	s := &Source{network: network, nodes: map[*rpc.Endpoint]*node{}}
	var err error
	if s.pool, err = rpc.NewPool(endpoints, s.identify); err != nil {
		return nil, err
	}
	for _, e := range s.pool.Endpoints {
		s.nodes[e] = &node{Endpoint: e}
	}
	if network.BlockTime >= receiptsFrom {
		s.Receipts = BlockReceipts
	}
	if chain.Known(network.Slug) == nil {
		s.Finalized = assumeFinalized
	}
	return s, nil
}

// Pool implements source.Source.
func (s *Source) Pool() *rpc.Pool { return s.pool }

func (s *Source) identify(ctx context.Context, e *rpc.Endpoint) error {
	var id uint64
	err := e.Call(ctx, rpc.Call{Method: "eth_chainId", Decode: func(d *jx.Decoder) (err error) {
		id, err = readQuantity(d)
		return err
	}})
	if err == nil && int64(id) != s.network.ID {
		return e.Fail(rpc.WrongChain, "it serves chain %d, and the network is chain %d", id, s.network.ID)
	}
	return err
}

// Head implements source.Source.
func (s *Source) Head(ctx context.Context, atLeast uint64) (chain.Header, error) {
	return s.pool.Head(ctx, atLeast, func(e *rpc.Endpoint) (chain.Header, error) { return tagged(ctx, e, "latest") })
}

// Header implements source.Source.
func (s *Source) Header(ctx context.Context, number uint64) (h chain.Header, err error) {
	err = s.pool.Do(ctx, "header", func(e *rpc.Endpoint) error {
		found, err := persist(func() ([]header, error) { return headers(ctx, e, number) })
		h = found[0].Header
		return err
	})
	return h, err
}

// assumedFinalDepth stands in for the finalized tag on a network outside the registry whose nodes lack it.
const assumedFinalDepth = 256

func assumeFinalized(ctx context.Context, e *rpc.Endpoint) (uint64, error) {
	head, err := tagged(ctx, e, "latest")
	return head.Number - min(head.Number, assumedFinalDepth), err
}

// Finality implements source.Source.
func (s *Source) Finality(ctx context.Context) (final chain.Header, safe uint64, err error) {
	err = s.pool.Do(ctx, "finality", func(e *rpc.Endpoint) (err error) {
		final, err = tagged(ctx, e, "finalized")
		if (rpc.Is(err, rpc.Refused) || rpc.Is(err, rpc.Behind)) && s.Finalized != nil {
			var number uint64
			if number, err = s.Finalized(ctx, e); err == nil {
				final, err = tagged(ctx, e, quantity(number))
			}
		}
		safe = final.Number
		if err == nil && s.network.Family == chain.EVM {
			// The tag only informs, so a node that lacks it is no worse for that.
			if h, err := tagged(ctx, e, "safe"); err == nil {
				safe = max(safe, h.Number)
			}
		}
		return err
	})
	return final, safe, err
}

// persist repeats a call that reached a node without the block, since a balancer may pick another the next time.
// It also sits out a short throttle: a proof takes more calls in a row than some plans allow in a second.
func persist[T any](call func() (T, error)) (result T, err error) {
	for range 4 {
		if result, err = call(); !rpc.Is(err, rpc.Behind) && !rpc.Brief(err) {
			break
		}
	}
	return result, err
}

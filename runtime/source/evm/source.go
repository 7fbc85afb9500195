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
	// noReceiptsAt is when the endpoint last refused to give receipts.
	noReceiptsAt time.Time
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
		return e.Fail(rpc.WrongChain, "it serves chain %d, and %s is chain %d", id, s.network.Slug, s.network.ID)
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

// Finality implements source.Source.
func (s *Source) Finality(ctx context.Context) (final chain.Header, safe uint64, err error) {
	err = s.pool.Do(ctx, "finality", func(e *rpc.Endpoint) (err error) {
		final, err = tagged(ctx, e, "finalized")
		if (rpc.Is(err, rpc.Refused) || rpc.Is(err, rpc.Behind)) && chain.Known(s.network.Slug) == nil {
			if final, err = tagged(ctx, e, "latest"); err == nil {
				final, err = tagged(ctx, e, quantity(final.Number-min(final.Number, assumedFinalDepth)))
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
func persist[T any](call func() (T, error)) (result T, err error) {
	for range 4 {
		if result, err = call(); !rpc.Is(err, rpc.Behind) {
			break
		}
	}
	return result, err
}

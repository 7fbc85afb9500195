// Package solana reads Solana: block by block, address by address, and the present state of token accounts.
// It reads only what is finalized, so it knows no forks.
package solana

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-faster/jx"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// fillCallsPerSecond is the least budget of source.AddressReader.
const fillCallsPerSecond = 10

// newFillBudget gives fills half of what the first endpoint is known to allow, if that is more.
// It saves up at most a minute's worth.
func newFillBudget(first config.Endpoint) *rate.Limiter {
	perSecond := max(fillCallsPerSecond, first.RequestsPerSecond/2)
	return rate.NewLimiter(rate.Limit(perSecond), 60*perSecond)
}

// Source is a source.Source and a source.AddressReader for Solana.
type Source struct {
	// FillBudget paces the calls of source.AddressReader, and may be replaced before the first. Holdings and
	// FreezeAuthority are outside it, so that long fills cannot hide a freeze; their caller bounds them.
	FillBudget *rate.Limiter

	network *chain.Network
	pool    *rpc.Pool
	// version is the newest format of transactions that we ask for.
	version atomic.Uint32

	mu     sync.Mutex
	head   chain.Header
	headAt time.Time
	// reached is the highest head so far. The last one will not do, since it may be a lagging node's.
	reached uint64
	// fetched is the last block of the last fetch, whose header the loop asks for next.
	fetched chain.Header
	mints   map[chain.Address]mint
}

// New makes a source.
func New(network *chain.Network, endpoints []config.Endpoint) (*Source, error) {
	s := &Source{network: network, mints: map[chain.Address]mint{}}
	s.version.Store(1)
	var err error
	if s.pool, err = rpc.NewPool(endpoints, s.identify); err != nil {
		return nil, err
	}
	s.FillBudget = newFillBudget(endpoints[0])
	return s, nil
}

// Pool implements source.Source.
func (s *Source) Pool() *rpc.Pool { return s.pool }

func (s *Source) identify(ctx context.Context, e *rpc.Endpoint) error {
	var genesis string
	err := s.call(ctx, e, rpc.Call{Method: "getGenesisHash", Decode: into(&genesis)})
	// A CAIP-2 id ends in the first 32 characters of the hash.
	if _, want, _ := strings.Cut(s.network.CAIP2, ":"); err == nil && !strings.HasPrefix(genesis, want) {
		return e.Fail(rpc.WrongChain, "its genesis hash is %s, and that of %s starts with %s", genesis, s.network.Slug, want)
	}
	return err
}

// options is the last parameter of a call.
type options struct {
	Commitment     string `json:"commitment"`
	Encoding       string `json:"encoding,omitempty"`
	MinContextSlot uint64 `json:"minContextSlot,omitempty"`
	Version        uint32 `json:"maxSupportedTransactionVersion,omitempty"`
	Details        string `json:"transactionDetails,omitempty"`
	Rewards        *bool  `json:"rewards,omitempty"`
	Limit          int    `json:"limit,omitempty"`
	Before         string `json:"before,omitempty"`
}

const finalized = "finalized"

// into decodes the small answers, whose speed does not matter.
func into[T any](result *T) func(*jx.Decoder) error {
	return func(d *jx.Decoder) error {
		raw, err := d.Raw()
		if err != nil {
			return err
		}
		*result = *new(T)
		return json.Unmarshal(raw, result)
	}
}

// The node's error codes.
const (
	codePruned         = -32001
	codeNotAvailable   = -32004
	codeUnhealthy      = -32005
	codeSkipped        = -32007
	codeNotInArchive   = -32009
	codeNoHistory      = -32011
	codeNoStatusYet    = -32014
	codeVersion        = -32015
	codeMinContextSlot = -32016
	codeArchiveDown    = -32019
)

func codeOf(err error) int {
	if failure, ok := errors.AsType[*rpc.Error](err); ok {
		return failure.Code
	}
	return 0
}

// call makes calls, and gives Solana's errors their kind.
func (s *Source) call(ctx context.Context, e *rpc.Endpoint, calls ...rpc.Call) error {
	version := s.version.Load()
	err := e.CallAll(ctx, calls)
	failure, ok := errors.AsType[*rpc.Error](err)
	if !ok || failure.Kind != rpc.Refused {
		return err
	}
	switch failure.Code {
	case codePruned, codeNotAvailable, codeUnhealthy, codeSkipped, codeNotInArchive, codeNoHistory, codeNoStatusYet,
		codeMinContextSlot, codeArchiveDown:
		failure.Kind = rpc.Behind
	case codeVersion:
		// The node turns every format into the same JSON, and the decoder refuses what lacks its fields,
		// so the next try may ask for a newer one.
		s.version.CompareAndSwap(version, min(version+1, 127))
	}
	return err
}

// spend waits for the budget of fills, and fails at once if the context would end first.
func (s *Source) spend(ctx context.Context, calls int) error {
	if s.FillBudget.WaitN(ctx, calls) == nil {
		return nil
	}
	return cmp.Or[error](ctx.Err(), &rpc.Error{Kind: rpc.Throttled, Message: "the budget of Solana calls for requests is spent for now"})
}

// Head implements source.Source. It gives the newest finalized block.
func (s *Source) Head(ctx context.Context, atLeast uint64) (chain.Header, error) {
	head, err := s.pool.Head(ctx, atLeast, func(e *rpc.Endpoint) (h chain.Header, err error) {
		err = s.call(ctx, e, rpc.Call{Method: "getSlot", Params: []any{options{Commitment: finalized}}, Decode: into(&h.Number)})
		if err != nil {
			return h, err
		}
		if known, ok := s.known(h.Number); ok {
			return known, nil
		}
		err = s.call(ctx, e, rpc.Call{Method: "getBlockTime", Params: []any{h.Number}, Decode: into(&h.Time)})
		return h, err
	})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.head, s.headAt, s.reached = head, time.Now(), max(s.reached, head.Number)
	}
	return head, err
}

// Finality implements source.Source. Right after Head it costs no call.
func (s *Source) Finality(ctx context.Context) (final chain.Header, safe uint64, err error) {
	s.mu.Lock()
	final, at := s.head, s.headAt
	s.mu.Unlock()
	if time.Since(at) > s.network.BlockTime {
		final, err = s.Head(ctx, final.Number)
	}
	return final, final.Number, err
}

// known gives a header that was read lately.
func (s *Source) known(slot uint64) (chain.Header, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range [...]chain.Header{s.head, s.fetched} {
		if h.Number == slot && h.Time != 0 {
			return h, true
		}
	}
	return chain.Header{}, false
}

// keeps fails unless the node has the history from a slot on.
func (s *Source) keeps(ctx context.Context, e *rpc.Endpoint, slot uint64) error {
	var first uint64
	err := s.call(ctx, e, rpc.Call{Method: "getFirstAvailableBlock", Decode: into(&first)})
	// An archive may start at slot 1, since the genesis block holds no transaction.
	if err == nil && first > max(slot, 1) {
		return &prunedError{e.Fail(rpc.Behind,
			"it keeps slots from %d on, and slot %d is needed; shorten history, or use an endpoint with an archive", first, slot)}
	}
	return err
}

// prunedError comes from a node that has dropped the history that is needed.
type prunedError struct{ error }

func (e *prunedError) Unwrap() error { return e.error }

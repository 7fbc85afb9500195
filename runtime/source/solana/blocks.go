package solana

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

const (
	// parallelBlocks is small, since each answer is megabytes.
	parallelBlocks = 4
	// listedBlocks is how many slots with a block one call lists.
	listedBlocks = 32
	// maxUnlisted is how many blocks in a row are sought that a node has left out of its list.
	maxUnlisted = 8
)

// Header implements source.Source.
func (s *Source) Header(ctx context.Context, number uint64) (chain.Header, error) {
	h, ok := s.known(number)
	if ok {
		return h, nil
	}
	err := s.pool.Do(ctx, "header", func(e *rpc.Endpoint) error {
		w := walk{Source: s, endpoint: e, next: number, listSize: 1}
		blocks, err := w.step(ctx)
		if len(blocks) > 0 {
			h = blocks[0].Header
		}
		return err
	})
	return h, err
}

// Fetch implements source.Source. Acts come with the tokens of q.Transfers, since they cannot be sought apart.
func (s *Source) Fetch(ctx context.Context, q source.Query) (result *source.Result, err error) {
	err = s.pool.Do(ctx, "blocks", func(e *rpc.Endpoint) error {
		w := walk{Source: s, endpoint: e, next: q.Blocks.From, end: q.Blocks.To + 1, listSize: listedBlocks, tokens: tokensOf(q.Transfers)}
		result = &source.Result{Events: chain.Events{Transfers: q.Buffer[:0]}, Settled: true}
		return w.run(ctx, result)
	})
	if err != nil {
		return nil, err
	}
	if q.Parties != nil {
		result.Approvals = nil
		result.Transfers = slices.DeleteFunc(result.Transfers, func(t chain.Transfer) bool {
			return !slices.Contains(q.Parties, t.From) && !slices.Contains(q.Parties, t.To)
		})
	}
	return result, nil
}

// walk goes through the blocks of one endpoint. A node says "skipped" of blocks that it lacks too,
// so the walk believes only the links from each block to its parent.
type walk struct {
	*Source
	endpoint *rpc.Endpoint
	tokens   tokens
	// next is the first slot not accounted for. From end on, only headers are read.
	next, end uint64
	listSize  int
	listed    []uint64
}

func (w *walk) run(ctx context.Context, result *source.Result) error {
	from, started := w.next, time.Now()
	var err error
	for err == nil && w.next < w.end && result.Len() < source.EnoughEvents && time.Since(started) < source.EnoughTime {
		var blocks []*block
		blocks, err = w.step(ctx)
		for _, b := range blocks {
			result.Append(&b.Events)
			result.Through = min(b.Number, w.end-1)
			w.mu.Lock()
			w.fetched = b.Header
			w.mu.Unlock()
		}
	}
	// After an error, what was read is kept; the next fetch meets the error again if it lasts.
	if w.next > from {
		return nil
	}
	return err
}

// step gives the next few blocks, with none missing between them: at least one, or an error, or both.
func (w *walk) step(ctx context.Context) (proven []*block, err error) {
	for len(proven) == 0 && err == nil {
		proven, err = w.readSome(ctx)
	}
	if len(proven) == 0 && rpc.Is(err, rpc.Behind) {
		if pruned, ok := errors.AsType[*prunedError](w.keeps(ctx, w.endpoint, w.next)); ok {
			return nil, pruned
		}
	}
	return proven, err
}

func (w *walk) readSome(ctx context.Context) (proven []*block, err error) {
	if len(w.listed) == 0 {
		if err := w.list(ctx); err != nil {
			return nil, err
		}
	}
	// The first block past the range is needed only to prove that the range ends in skipped slots.
	last, _ := slices.BinarySearch(w.listed, max(w.end, 1)-1)
	slots := w.listed[:min(parallelBlocks, last+1, len(w.listed))]
	w.listed = w.listed[len(slots):]
	blocks, errs := make([]*block, len(slots)), make([]error, len(slots))
	var wg sync.WaitGroup
	for i, slot := range slots {
		wg.Go(func() { blocks[i], errs[i] = w.read(ctx, slot) })
	}
	wg.Wait()
	for i, b := range blocks {
		code := codeOf(errs[i])
		if (code == codeSkipped || code == codeNotInArchive) && (i+1 < len(slots) || len(w.listed) > 0) {
			continue // the next block will tell
		}
		if errs[i] != nil {
			return proven, errs[i]
		}
		linked, err := w.link(ctx, b)
		if err != nil {
			return proven, err
		}
		proven, w.next = append(proven, linked...), b.Number+1
	}
	return proven, nil
}

func (w *walk) list(ctx context.Context) error {
	err := w.call(ctx, w.endpoint, rpc.Call{
		Method: "getBlocksWithLimit", Params: []any{w.next, w.listSize, options{Commitment: finalized}}, Decode: into(&w.listed),
	})
	slices.Sort(w.listed)
	w.listed = slices.DeleteFunc(slices.Compact(w.listed), func(slot uint64) bool { return slot < w.next })
	if err == nil && len(w.listed) == 0 {
		return w.endpoint.Fail(rpc.Behind, "it has no finalized block from slot %d on", w.next)
	}
	return err
}

// link puts before a block those of its ancestors that are not accounted for.
func (w *walk) link(ctx context.Context, b *block) ([]*block, error) {
	linked := []*block{b}
	for b.parent >= w.next && b.parent > 0 {
		if len(linked) > maxUnlisted {
			return nil, w.endpoint.Fail(rpc.Behind, "its list of blocks lacks those from slot %d to %d", w.next, b.parent)
		}
		var err error
		if b, err = w.read(ctx, b.parent); err != nil {
			return nil, err
		}
		linked = slices.Insert(linked, 0, b)
	}
	return linked, nil
}

func (w *walk) read(ctx context.Context, slot uint64) (*block, error) {
	o := options{Commitment: finalized, Encoding: "json", Version: w.version.Load(), Details: "none", Rewards: new(false)}
	whole := slot < w.end
	if whole {
		o.Details = "full"
	}
	var b *block
	err := w.call(ctx, w.endpoint, rpc.Call{Method: "getBlock", Params: []any{slot, o}, Decode: func(d *jx.Decoder) (err error) {
		b, err = readBlock(d, slot, w.tokens, whole)
		return err
	}})
	if err != nil {
		return nil, err
	}
	return b, w.complete(ctx, w.endpoint, &b.findings)
}

// complete refuses findings that are known to lack movements, and adds the seizures to the others.
func (s *Source) complete(ctx context.Context, e *rpc.Endpoint, f *findings) error {
	if f.unexplained {
		return e.Fail(rpc.Refused, "it does not record inner instructions, which hides transfers; use an endpoint that does")
	}
	for _, taking := range f.takings {
		delegate, err := s.permanentDelegate(ctx, e, taking.Token)
		if err != nil {
			return err
		}
		if delegate == taking.authority {
			f.Acts = append(f.Acts, taking.Act)
		}
	}
	return nil
}

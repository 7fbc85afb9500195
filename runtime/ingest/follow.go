package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// follower moves the tip. It alone writes blocks that are not final.
type follower struct {
	*Loop
	final        chain.Header
	finalAt      time.Time
	hasResumed   bool
	rolledBackAt time.Time
}

const (
	// finalityEvery is the number of polls between looks at what is final.
	finalityEvery = 5
	// catchUpLimit is how far behind the tip may be before it jumps ahead and leaves the gap to the backfill.
	catchUpLimit = 10 * time.Minute
)

var (
	errChanged       = errors.New("the chain changed while it was read")
	errFinalConflict = errors.New("the node's chain does not hold the newest final block of the index")
)

func (f *follower) step(ctx context.Context) (more bool, err error) {
	head, err := f.look(ctx)
	if err != nil {
		return false, err
	}
	s := f.state.Load()
	switch {
	case len(f.tokens) == 0 || !s.Started:
		return !s.Started, f.jump(ctx)
	case f.paused():
		return false, nil
	case !f.hasResumed:
		return true, f.resume(ctx, s)
	case head.Number < s.Tip.Number:
		// A node that is behind says nothing about what we hold.
		return false, nil
	}
	if canonical, err := f.isCanonical(ctx, s.Tip, head); err != nil || !canonical {
		if err == nil {
			err = f.unwind(ctx, s)
		}
		return true, err
	}
	if s.Final.Number == s.Tip.Number && f.final.Time-s.Tip.Time > int64(catchUpLimit.Seconds()) {
		return true, f.jump(ctx)
	}
	// After a long stop the pending rows are settled first, so that the tip can jump.
	if head.Number > s.Tip.Number && f.final.Time-s.Tip.Time <= int64(catchUpLimit.Seconds()) {
		if err := f.extend(ctx, s, head); err != nil {
			return false, err
		}
	}
	if err := f.settle(ctx, f.state.Load()); err != nil {
		return false, err
	}
	s = f.state.Load()
	f.caughtUp.Store(s.Tip.Number == head.Number)
	return s.Tip.Number < head.Number || s.Final.Number < min(f.final.Number, s.Tip.Number), nil
}

// look asks where the chain is.
func (f *follower) look(ctx context.Context) (chain.Header, error) {
	head, err := f.Source.Head(ctx, f.state.Load().Tip.Number)
	if err != nil {
		return head, err
	}
	var safe uint64
	if time.Since(f.finalAt) >= finalityEvery*f.poll || len(f.tokens) == 0 {
		var final chain.Header
		if final, safe, err = f.Source.Finality(ctx); err != nil {
			return head, err
		}
		if f.finalAt = time.Now(); final.Number >= f.final.Number {
			f.final = final
		}
		if final.Number > head.Number {
			head = final
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen.Head, f.seen.Finalized, f.seen.Safe, f.seen.SeenAt = head, f.final.Number, max(safe, f.seen.Safe), time.Now()
	return head, nil
}

// jump puts the tip on the newest final block.
func (f *follower) jump(ctx context.Context) error {
	if s := f.state.Load(); s.Started && f.final.Number <= s.Tip.Number {
		return nil
	}
	return f.commit(ctx, &chain.Events{}, func(s *store.State) { s.Started, s.Tip, s.Final = true, f.final, f.final })
}

// resume reads the pending blocks again if they were read for fewer tokens, since the backfill takes only final ones.
func (f *follower) resume(ctx context.Context, s *store.State) (err error) {
	lacksPending := func(missing chain.Ranges) bool {
		return len(missing) > 0 && missing[len(missing)-1].To > s.Final.Number
	}
	if slices.ContainsFunc(f.tokens, func(t *chain.Token) bool {
		return lacksPending(s.MissingTransfers(t)) || lacksPending(s.MissingActs(t))
	}) {
		err = f.rollBack(ctx, s.Final)
	}
	f.hasResumed = err == nil
	return err
}

func (f *follower) isCanonical(ctx context.Context, block, head chain.Header) (bool, error) {
	switch head.Number {
	case block.Number:
		return head.Fork == block.Fork, nil
	case block.Number + 1:
		return head.ParentFork == block.Fork, nil
	}
	now, err := f.Source.Header(ctx, block.Number)
	return now.Fork == block.Fork, err
}

func (f *follower) query(blocks chain.Range) source.Query {
	return source.Query{Blocks: blocks, Transfers: f.tokens, Acts: f.tokens}
}

// read fetches blocks up to a known one, and gives the header of the last that it got to.
func (f *follower) read(ctx context.Context, q source.Query, last chain.Header) (*source.Result, chain.Header, error) {
	result, err := f.Source.Fetch(ctx, q)
	if err == nil && result.Through != last.Number {
		last, err = f.Source.Header(ctx, result.Through)
	}
	if err != nil {
		return nil, last, err
	}
	for at := range result.Places {
		if at.Block == last.Number && at.Fork != last.Fork {
			return nil, last, errChanged
		}
	}
	return result, last, nil
}

func (f *follower) extend(ctx context.Context, s *store.State, head chain.Header) error {
	q := f.query(chain.Range{From: s.Tip.Number + 1, To: head.Number})
	result, tip, err := f.read(ctx, q, head)
	if err != nil {
		return err
	}
	return f.commit(ctx, &result.Events, func(s *store.State) {
		if result.Settled && s.Final.Number == s.Tip.Number {
			s.Final = tip
		}
		s.Tip = tip
		cover(s, &q, chain.Range{From: q.Blocks.From, To: tip.Number})
	})
}

// settle reads pending blocks a second time once the chain calls them final. That adds what the first read
// missed, and finds rows of a rival block that no check of the tip could see, as when nodes disagree.
func (f *follower) settle(ctx context.Context, s *store.State) error {
	last := f.final
	if s.Tip.Number < last.Number {
		last = s.Tip
	}
	if last.Number <= s.Final.Number {
		return nil
	}
	q := f.query(chain.Range{From: s.Final.Number + 1, To: last.Number})
	q.Recheck = true
	result, last, err := f.read(ctx, q, last)
	if err != nil {
		return err
	}
	stored, err := f.forks(ctx, chain.Range{From: q.Blocks.From, To: last.Number})
	if err != nil {
		return err
	}
	final := map[uint64]chain.Fork{}
	for at := range result.Places {
		final[at.Block] = at.Fork
	}
	for number, fork := range stored {
		if _, read := final[number]; !read {
			header, err := f.Source.Header(ctx, number)
			if err != nil {
				return err
			}
			final[number] = header.Fork
		}
		if final[number] != fork {
			return f.rollBack(ctx, s.Final)
		}
	}
	return f.commit(ctx, &result.Events, func(s *store.State) { s.Final = last })
}

func (f *follower) forks(ctx context.Context, blocks chain.Range) (map[uint64]chain.Fork, error) {
	view, err := f.Ledger.View(ctx)
	if err != nil {
		return nil, &storeError{err}
	}
	defer view.Close()
	forks, err := view.Forks(ctx, blocks)
	if err != nil {
		return nil, &storeError{err}
	}
	return forks, nil
}

// unwind rolls back to a block that the chain still holds. It looks twice as deep each time, so that
// the calls and the rows read again depend only on the reorg's depth.
func (f *follower) unwind(ctx context.Context, s *store.State) error {
	for depth := uint64(1); s.Tip.Number-s.Final.Number > depth; depth *= 2 {
		from := s.Tip.Number - min(2*depth-1, s.Tip.Number-s.Final.Number-1)
		stored, err := f.forks(ctx, chain.Range{From: from, To: s.Tip.Number - depth})
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			continue
		}
		header, err := f.Source.Header(ctx, slices.Max(slices.Collect(maps.Keys(stored))))
		if err != nil {
			return err
		}
		if header.Fork == stored[header.Number] {
			return f.rollBack(ctx, header)
		}
	}
	header, err := f.Source.Header(ctx, s.Final.Number)
	if err != nil {
		return err
	}
	if header.Fork != s.Final.Fork {
		return errFinalConflict
	}
	return f.rollBack(ctx, s.Final)
}

func (f *follower) rollBack(ctx context.Context, to chain.Header) error {
	// Endpoints that disagree about a block would otherwise have it read again as fast as they answer.
	if !delay.Sleep(ctx, time.Until(f.rolledBackAt.Add(f.poll)), nil) {
		return ctx.Err()
	}
	f.rolledBackAt = time.Now()
	return f.write(func(s *store.State) error {
		f.Log.Info("rolling back", "from", s.Tip.Number, "to", to.Number)
		s.Tip = to
		s.Rewrites++
		for stream, covered := range s.Covered {
			s.Covered[stream] = covered.Without(chain.Since(to.Number + 1))
		}
		f.rollbacks.Add(1)
		return f.Ledger.Rollback(ctx, to.Number+1, s)
	})
}

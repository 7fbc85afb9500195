package ingest

import (
	"context"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// backfiller reads final blocks that are missing, newest first.
type backfiller struct {
	*Loop
	// buffer is kept from one job to the next, and let go when there is none.
	buffer []chain.Transfer
}

// pace is how a stage has been going.
type pace struct {
	// size is the number of blocks for the next job.
	size uint64
	// blocks and seconds fade, so that their ratio follows the recent jobs.
	blocks, seconds float64
	tried           bool
	// restsUntil keeps a failing stage from holding up those after it.
	restsUntil time.Time
	failures   int
}

const firstJobSize = 256

func (b *backfiller) step(ctx context.Context) (bool, error) {
	j := b.claim()
	if j == nil {
		b.buffer = nil
		return false, nil
	}
	priority := rpc.DeepSearch
	if j.stage == history {
		priority = rpc.History
	}
	started, q := time.Now(), j.query
	q.Buffer = b.buffer
	result, err := b.Source.Fetch(rpc.WithPriority(ctx, priority), q)
	if err == nil {
		b.buffer = result.Transfers
		err = b.store(ctx, j, result)
	}
	if failures := b.release(j, result, time.Since(started), err); ctx.Err() == nil {
		// Failures are the stage's, whichever backfiller meets them.
		b.noteProblem(j.stage.String(), err, failures)
	}
	return true, nil
}

func (b *backfiller) store(ctx context.Context, j *job, result *source.Result) error {
	blocks := chain.Range{From: j.query.Blocks.From, To: result.Through}
	if j.stage == listedPayments {
		// Address poisoning sends these by the million, and they are evidence of nothing.
		result.Transfers = slices.DeleteFunc(result.Transfers, func(t chain.Transfer) bool { return t.Amount.IsZero() })
	}
	return b.commit(ctx, &result.Events, func(s *store.State) {
		if s.Filled++; j.stage != listedPayments {
			cover(s, &j.query, blocks)
			if j.stage == history {
				s.Pruned = min(s.Pruned, blocks.From) // the floor may have risen during the fetch
			}
			return
		}
		for _, n := range j.needs {
			s.Covered[n.stream] = s.Covered[n.stream].With(blocks)
		}
		b.markCaughtUp(s)
	})
}

func (l *Loop) claim() *job {
	if !l.planned.Load() || l.paused() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A job is released after its commit, so this state holds all that is not claimed.
	s := l.state.Load()
	// Each stage gets one early job, whose pace shows how long the whole will take.
	for _, early := range []bool{true, false} {
		for st := range stageCount {
			p := &l.paces[st]
			if (early && p.tried) || time.Now().Before(p.restsUntil) {
				continue
			}
			size := p.size
			if size == 0 {
				size = [...]uint64{firstJobSize, 1 << 20, 1 << 20}[st]
			}
			if j := plan(st, l.needs(s, st), l.claims, size); j != nil {
				p.tried, l.claims[j] = true, true
				return j
			}
		}
	}
	return nil
}

// release sizes the stage's next job so that it ends a little before a fetch would stop by itself.
func (l *Loop) release(j *job, result *source.Result, took time.Duration, err error) (failures int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.claims, j)
	p := &l.paces[j.stage]
	if err != nil {
		p.failures++
		p.restsUntil = time.Now().Add(l.backoff(p.failures))
		return p.failures
	}
	p.failures = 0
	blocks := float64(result.Through - j.query.Blocks.From + 1)
	p.blocks, p.seconds = 0.9*p.blocks+blocks, 0.9*p.seconds+took.Seconds()
	filled := max(float64(result.Len())/source.EnoughEvents, took.Seconds()/source.EnoughTime.Seconds(), 1.0/16)
	// A job that a gap's end cut short says nothing against a larger one.
	if size := uint64(max(0.95*blocks/filled, 1)); size > p.size || filled > 0.95 {
		p.size = size
	}
	return 0
}

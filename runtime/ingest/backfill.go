package ingest

import (
	"cmp"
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
	// spare marks one that only searches, and only with calls that the endpoints have to spare.
	spare bool
}

// pace is how a stage has been going.
type pace struct {
	// size is the number of blocks for the next job.
	size uint64
	// blocks and seconds fade, so that their ratio follows the recent jobs.
	blocks, seconds float64
	// known is set once a job after the first has been near full size. Until then the stage runs ahead of
	// its turn: the first job also finds the endpoint's limits, and small ones show a pace far too slow.
	known bool
	// restsUntil keeps a failing stage from holding up those after it.
	restsUntil time.Time
	failures   int
}

// firstJobSizes are small enough to be read whole. A verdict may need the freeze log just before the kept history.
var firstJobSizes = [stageCount]uint64{256, 1 << 15, 1 << 15}

func (b *backfiller) step(ctx context.Context) (bool, error) {
	j := b.claim()
	if j == nil {
		b.buffer = nil
		return false, nil
	}
	priority := rpc.DeepSearch
	// Under a cap, history would leave an early search no call until its own end.
	if j.stage == history || j.early {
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

func (b *backfiller) claim() *job {
	if !b.planned.Load() || b.paused() || (b.spare && b.Source.Pool().Pressed()) {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// A job is released after its commit, so this state holds all that is not claimed.
	s := b.state.Load()
	for _, early := range []bool{true, false} {
		for _, st := range stageOrder {
			if !b.takes(st, early) {
				continue
			}
			if j := plan(st, b.needs(s, st), b.claims, cmp.Or(b.paces[st].size, firstJobSizes[st])); j != nil {
				b.shareTime()
				j.early, b.claims[j] = early, true
				return j
			}
		}
	}
	return nil
}

func (b *backfiller) takes(st stage, early bool) bool {
	p := &b.paces[st]
	switch {
	case time.Now().Before(p.restsUntil), b.spare && st == history:
		return false
	case !early:
		return !b.spare || p.known
	}
	for j := range b.claims {
		if j.stage == st {
			return false
		}
	}
	return !p.known && p.failures == 0
}

// shareTime divides the time since the claims last changed among them.
func (l *Loop) shareTime() {
	now := time.Now()
	for j := range l.claims {
		j.seconds += now.Sub(l.sharedAt).Seconds() / float64(len(l.claims))
	}
	l.sharedAt = now
}

// release sizes the stage's next job so that it ends a little before a fetch would stop by itself.
func (l *Loop) release(j *job, result *source.Result, took time.Duration, err error) (failures int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shareTime()
	delete(l.claims, j)
	p := &l.paces[j.stage]
	if err != nil {
		p.failures++
		p.restsUntil = time.Now().Add(l.backoff(p.failures))
		return p.failures
	}
	p.failures = 0
	blocks := float64(result.Through - j.query.Blocks.From + 1)
	spent := took.Seconds() / source.EnoughTime.Seconds()
	if result.Ranges > 0 {
		spent = min(spent, float64(result.Ranges)/source.EnoughRanges)
	}
	filled := max(float64(result.Len())/source.EnoughEvents, spent, 1.0/16)
	if !p.known {
		p.known, p.blocks, p.seconds = p.size > 0 && filled > 0.5, 0, 0
	}
	// A search that can still widen its ranges would foretell hours where seconds are left.
	if result.Ranges == 0 || p.known || filled > 0.5 {
		p.blocks, p.seconds = 0.9*p.blocks+blocks, 0.9*p.seconds+j.seconds
	}
	// A job that a gap's end cut short says nothing against a larger one.
	if size := uint64(max(0.95*blocks/filled, 1)); size > p.size || filled > 0.95 {
		p.size = size
	}
	return 0
}

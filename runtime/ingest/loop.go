// Package ingest keeps one network's ledger equal to its chain: it follows the head, fills history behind it,
// and rolls back reorgs. It is the same for every family of networks.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Options is what a Loop works with.
type Options struct {
	Network *chain.Network
	Config  config.Network
	Source  source.Source
	Ledger  store.Ledger
	// Listed gives the sanctioned addresses, sorted, and false until the list is loaded.
	// It returns the same slice for as long as the list is the same.
	Listed func() ([]chain.Address, bool)
	// DiskFull, if set, reports whether no rows may be added now. Pruning goes on.
	DiskFull func() bool
	Log      logr.Logger
}

// Loop is one network's writer.
type Loop struct {
	Options
	poll time.Duration
	// tokens are read block by block. There are none where addresses are filled on demand.
	tokens []*chain.Token

	// writing is held from reading the state to publishing the next one.
	writing sync.Mutex
	state   atomic.Pointer[store.State]
	// unsure is set while the ledger may hold another state: before the first read, and after a write that failed.
	unsure atomic.Bool
	// failed is, under writing, that write's revision. Readers may have seen it, so it is not used again.
	failed uint64
	// planned is set once the floors have been found for this process's settings.
	planned atomic.Bool
	// listed is the list that the cohorts were last made to match.
	listed atomic.Pointer[[]chain.Address]
	// caughtUp is set while the follower's last step reached the head.
	caughtUp  atomic.Bool
	rollbacks atomic.Uint64

	mu sync.Mutex
	// wake is closed, and replaced, when there may be new work.
	wake     chan struct{}
	seen     store.Progress
	problems map[string]problem
	claims   map[*job]bool
	sharedAt time.Time
	paces    [stageCount]pace
}

const (
	// backfillers is 2 so that one range is fetched while another is stored.
	backfillers = 2
	// spareBackfillers speed up the searches, which do little but wait for small answers.
	spareBackfillers = 4
)

// onDemandPoll is slow, since the head then only bounds the fills, and an idle index should cost few calls.
const onDemandPoll = 10 * time.Second

// DefaultPoll is the wait between looks at the head of a network that is read block by block.
func DefaultPoll(n *chain.Network) time.Duration {
	return min(max(n.BlockTime/3, 2*time.Second), 4*time.Second)
}

// New makes a loop that resumes from what the ledger holds.
func New(ctx context.Context, o Options) (*Loop, error) {
	l := NewUnread(o)
	return l, l.readState(ctx)
}

// NewUnread is New for a ledger that may be out of reach. The state is empty until Run has read it.
func NewUnread(o Options) *Loop {
	l := &Loop{Options: o, wake: make(chan struct{}), problems: map[string]problem{}, claims: map[*job]bool{}}
	l.poll = cmp.Or(o.Config.PollInterval, DefaultPoll(o.Network))
	if o.Network.Family != chain.Solana || o.Config.EveryBlock {
		l.tokens = o.Network.Tokens
	} else {
		l.poll = cmp.Or(o.Config.PollInterval, onDemandPoll)
	}
	l.state.Store(&store.State{})
	l.unsure.Store(true)
	return l
}

// readState takes the ledger's word for the state, if that is in doubt. A write whose answer was lost may have been applied.
func (l *Loop) readState(ctx context.Context) error {
	if !l.unsure.Load() {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if !l.unsure.Load() {
		return nil
	}
	view, err := l.Ledger.View(ctx)
	if err != nil {
		return &storeError{err}
	}
	defer view.Close()
	l.state.Store(view.State())
	l.unsure.Store(false)
	l.Wake()
	return nil
}

// Run works until the context ends. No error stops it: each part waits and tries again.
func (l *Loop) Run(ctx context.Context) {
	var wg sync.WaitGroup
	follower, keeper := &follower{Loop: l}, &keeper{Loop: l}
	wg.Go(func() { l.repeat(rpc.WithPriority(ctx, rpc.Head), "head", follower.step, false) })
	wg.Go(func() { l.repeat(rpc.WithPriority(ctx, rpc.History), "upkeep", keeper.step, true) })
	for i := range backfillers + spareBackfillers {
		wg.Go(func() { l.repeat(ctx, "backfill", (&backfiller{Loop: l, spare: i >= backfillers}).step, true) })
	}
	wg.Wait()
}

// repeat runs a step again at once while it reports more to do, and otherwise after a poll's wait.
func (l *Loop) repeat(ctx context.Context, part string, step func(context.Context) (more bool, err error), wakes bool) {
	for failures := 0; ctx.Err() == nil; {
		var wake <-chan struct{}
		if wakes {
			wake = l.Changed()
		}
		more, err := false, l.readState(ctx)
		if err == nil {
			more, err = step(ctx)
		}
		wait := l.poll
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			failures++
			wait, wake = l.backoff(failures), nil
			l.noteProblem(part, err, failures)
		case failures > 0 || more:
			failures = 0
			l.noteProblem(part, nil, 0)
		}
		if more && err == nil {
			continue
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(wait):
		}
	}
}

func (l *Loop) backoff(failures int) time.Duration {
	return delay.Backoff(l.poll/8, 15*l.poll, failures)
}

// Changed returns a channel that is closed by the next write.
func (l *Loop) Changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wake
}

// Wake makes the loop look for work now, as after a change of the list.
func (l *Loop) Wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.wake)
	l.wake = make(chan struct{})
}

// Add stores events that were read on demand. They complete no range.
func (l *Loop) Add(ctx context.Context, events *chain.Events) error {
	return l.commit(ctx, events, func(s *store.State) { s.Filled++ })
}

// commit stores events together with a change to the state.
func (l *Loop) commit(ctx context.Context, events *chain.Events, change func(*store.State)) error {
	if events.Len() > 0 && l.paused() {
		return errDiskFull
	}
	return l.write(func(s *store.State) error {
		change(s)
		if len(events.Acts)+len(events.Steps) > 0 {
			s.Rewrites++
		}
		return l.Ledger.Commit(ctx, events, s)
	})
}

func (l *Loop) write(do func(*store.State) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.unsure.Load() {
		return &storeError{errUnsure}
	}
	next := l.state.Load().Clone()
	next.Revision = max(next.Revision, l.failed) + 1
	if err := do(next); err != nil {
		l.failed = next.Revision
		l.unsure.Store(true)
		return &storeError{err}
	}
	l.state.Store(next)
	l.Wake()
	return nil
}

type storeError struct{ error }

var (
	errDiskFull = errors.New("the disk is nearly full")
	errUnsure   = errors.New("the state has yet to be read from the ledger")
)

func (l *Loop) paused() bool { return l.DiskFull != nil && l.DiskFull() }

// now is the chain's time, which goes on while the tip rests.
func (l *Loop) now(s *store.State) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(s.Tip.Time, l.seen.Head.Time)
}

// cover marks blocks as complete for the streams that a query read.
func cover(s *store.State, q *source.Query, blocks chain.Range) {
	for _, t := range q.Transfers {
		stream := store.TransferStream(t)
		s.Covered[stream] = s.Covered[stream].With(blocks.Intersect(s.Kept()))
	}
	for _, t := range q.Acts {
		stream := store.ActStream(t)
		s.Covered[stream] = s.Covered[stream].With(blocks)
	}
}

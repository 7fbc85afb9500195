package screen

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
)

var (
	// ErrBusy means that a read spent its time waiting for a turn.
	ErrBusy = errors.New("too many heavy reads are under way")
	// ErrBuilding means that an answer is being built, and will be there for a later request.
	ErrBuilding = errors.New("the answer is being built")
	// ErrNoFills means that the process which fills addresses on demand cannot be reached.
	ErrNoFills = errors.New("addresses cannot be filled")
)

// answerMargin is the part of a deadline that is kept for sending what was found so far.
const answerMargin = 600 * time.Millisecond

// budget ends a little before the request does.
func budget(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		ctx, cancel := context.WithDeadline(ctx, deadline.Add(-answerMargin))
		return fair.Pausing(ctx), cancel
	}
	ctx, cancel := context.WithCancel(ctx)
	return fair.Pausing(ctx), cancel
}

// outOfBudget reports whether work ended for its budget, while the request can still be answered.
func outOfBudget(request context.Context, err error) bool {
	return errors.Is(err, context.DeadlineExceeded) && request.Err() == nil
}

// turns bounds how many reads of a kind run at once.
type turns chan struct{}

func (t turns) run(ctx context.Context, work func() error) error {
	if err := t.take(ctx); err != nil {
		return err
	}
	defer t.give()
	return work()
}

func (t turns) give() { <-t }

func (t turns) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
	default:
		defer fair.Idle(ctx)()
		select {
		case t <- struct{}{}:
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			return ErrBusy
		}
	}
	return nil
}

// memo runs one job at a time for each key, in the background, and remembers the results for a while.
type memo[K comparable, V any] struct {
	screener *Screener
	timeout  time.Duration

	mu   sync.Mutex
	jobs *simplelru.LRU[K, *job[V]]
}

type job[V any] struct {
	done  chan struct{}
	value V
	err   error
	ended time.Time
}

// keepFailure stops a failing job from being run again by every request.
const keepFailure = 2 * time.Second

func newMemo[K comparable, V any](s *Screener, size int, timeout time.Duration) *memo[K, V] {
	jobs, _ := simplelru.NewLRU[K, *job[V]](size, nil) // only a size below 1 fails
	return &memo[K, V]{screener: s, timeout: timeout, jobs: jobs}
}

// start returns the key's job: one that is running, one that ended within keep, or a new one.
func (m *memo[K, V]) start(key K, keep time.Duration, build func(context.Context) (V, error)) *job[V] {
	return m.startIf(key, keep, func() bool { return true }, build)
}

// startIf is start, but gives nil where a new job is needed and not allowed. So one tenant's refusal is kept for no other.
func (m *memo[K, V]) startIf(key K, keep time.Duration, allow func() bool, build func(context.Context) (V, error)) *job[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if j, ok := m.jobs.Get(key); ok && j.usable(keep) {
		return j
	}
	if !allow() {
		return nil
	}
	j := &job[V]{done: make(chan struct{})}
	m.jobs.Add(key, j)
	m.screener.jobs.Go(func() {
		ctx, cancel := context.WithTimeout(m.screener.life, m.timeout)
		defer func() {
			// No request's handler is here to catch it, and the index serves every tenant.
			if cause := recover(); cause != nil {
				j.err = fmt.Errorf("panic: %v", cause)
			}
			cancel()
			j.ended = time.Now()
			close(j.done)
		}()
		j.value, j.err = build(ctx)
	})
	return j
}

func (j *job[V]) usable(keep time.Duration) bool {
	select {
	case <-j.done:
		if j.err != nil {
			keep = keepFailure
		}
		return time.Since(j.ended) < keep
	default:
		return true
	}
}

func (j *job[V]) wait(ctx context.Context) (value V, err error) {
	defer fair.Idle(ctx)()
	select {
	case <-j.done:
	case <-ctx.Done():
		select {
		case <-j.done:
		default:
			return value, ctx.Err()
		}
	}
	return j.value, j.err
}

package rpc

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/internal/delay"
)

// Priority is who gets an endpoint's budget first.
type Priority int

// The priorities, highest first.
const (
	Head Priority = iota
	Request
	History
	DeepSearch
)

func (p Priority) String() string { return [...]string{"head", "request", "history", "search"}[p] }

type priorityKey struct{}

// WithPriority sets the priority of the calls made under a context. Without it they count as requests.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

func priorityOf(ctx context.Context) Priority {
	if p, ok := ctx.Value(priorityKey{}).(Priority); ok {
		return p
	}
	return Request
}

// budget lets calls through at an endpoint's rate, the most urgent first, and none while the endpoint rests.
type budget struct {
	mu       sync.Mutex
	limiter  *rate.Limiter // nil without a cap
	waiting  [DeepSearch + 1]int
	restEnds time.Time
	// heldUntil is the end of the last wait that a call was put to.
	heldUntil time.Time
}

// budgetTick is how long a call stands back for a more urgent one before it looks again.
const budgetTick = 5 * time.Millisecond

func (b *budget) take(ctx context.Context, calls int) error {
	p := priorityOf(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting[p]++
	defer func() { b.waiting[p]-- }()
	for {
		wait := time.Until(b.restEnds)
		if b.limiter != nil {
			wait = max(wait, time.Duration((1-b.limiter.Tokens())/float64(b.limiter.Limit())*float64(time.Second)))
		}
		if wait <= 0 && slices.Max(append(b.waiting[:p:p], 0)) == 0 {
			break
		}
		if wait <= 0 {
			wait = budgetTick
		}
		b.heldUntil = time.Now().Add(wait)
		b.mu.Unlock()
		alive := delay.Sleep(ctx, wait, nil)
		b.mu.Lock()
		if !alive {
			return ctx.Err()
		}
	}
	// A batch may leave the budget in debt, which the next call waits out.
	for i := 0; i < calls && b.limiter != nil; i++ {
		b.limiter.Reserve()
	}
	return nil
}

func (b *budget) rest(d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ends := time.Now().Add(d); ends.After(b.restEnds) {
		b.restEnds = ends
	}
}

// pressedFor is how long after a wait an endpoint counts as having no calls to spare.
const pressedFor = 2 * time.Second

func (b *budget) pressed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return min(time.Since(b.heldUntil), time.Since(b.restEnds)) < pressedFor
}

func (b *budget) restsUntil() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.restEnds
}

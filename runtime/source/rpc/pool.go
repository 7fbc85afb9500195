// Package rpc calls a network's nodes: budgets, failover, the size of ranges, and errors that hold no keys.
package rpc

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// Pool is a network's endpoints, in the order of preference.
type Pool struct {
	// Endpoints may have their URLs adjusted before the first call.
	Endpoints []*Endpoint

	identify func(context.Context, *Endpoint) error

	mu       sync.Mutex
	setbacks map[task]setback
	verified map[*Endpoint]time.Time
}

// task is one kind of work on one endpoint. A node that fails at one kind may serve the others well.
type task struct {
	endpoint *Endpoint
	kind     string
}

type setback struct {
	failures int
	until    time.Time
}

// verifyEvery bounds how long a URL that was pointed at another chain goes unnoticed.
const verifyEvery = 10 * time.Minute

// anyTask is the kind of a setback that holds for all work.
const anyTask = ""

// headTask is the kind of work that shows a node to have stopped.
const headTask = "head"

// NewPool makes a pool. No endpoint is used until identify has found it to be on the right chain.
func NewPool(endpoints []config.Endpoint, identify func(context.Context, *Endpoint) error) (*Pool, error) {
	if len(endpoints) == 0 {
		return nil, errors.New("rpc: give at least one endpoint")
	}
	p := &Pool{identify: identify, setbacks: map[task]setback{}, verified: map[*Endpoint]time.Time{}}
	for i, cfg := range endpoints {
		e, err := newEndpoint(i, cfg)
		if err != nil {
			return nil, err
		}
		p.Endpoints = append(p.Endpoints, e)
	}
	return p, nil
}

// Do runs one kind of work on the best endpoint, and on the next ones if that fails. It returns the first error.
func (p *Pool) Do(ctx context.Context, kind string, work func(*Endpoint) error) error {
	return p.try(ctx, kind, p.ranked(kind, p.Endpoints), work)
}

// DoElsewhere is Do, but tries the endpoint that Do would pick last. It gets a second opinion.
func (p *Pool) DoElsewhere(ctx context.Context, kind string, work func(*Endpoint) error) error {
	usual := p.ranked(kind, p.Endpoints)
	return p.try(ctx, kind, p.ranked(kind, append(usual[1:], usual[0])), work)
}

func (p *Pool) try(ctx context.Context, kind string, endpoints []*Endpoint, work func(*Endpoint) error) (first error) {
	for _, e := range endpoints {
		// Waiting out a rest is worth it only where there is nothing else to do.
		if first != nil && time.Now().Before(e.budget.restsUntil()) {
			continue
		}
		err := p.verify(ctx, e)
		if err == nil {
			err = work(e)
		}
		if err != nil && ctx.Err() != nil {
			// A node that hangs until the caller gives up must not be the next caller's first choice.
			p.record(task{e, kind}, true)
			return ctx.Err()
		}
		p.record(task{e, kind}, err != nil)
		if err == nil {
			return nil
		}
		if Is(err, Unreachable) || Is(err, WrongChain) {
			p.record(task{e, anyTask}, true)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (p *Pool) verify(ctx context.Context, e *Endpoint) error {
	p.mu.Lock()
	at := p.verified[e]
	p.mu.Unlock()
	if time.Since(at) < verifyEvery {
		return nil
	}
	if err := p.identify(ctx, e); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.verified[e] = time.Now()
	return nil
}

func (p *Pool) record(t task, failed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !failed {
		delete(p.setbacks, t)
		delete(p.setbacks, task{t.endpoint, anyTask})
		return
	}
	failures := p.setbacks[t].failures + 1
	p.setbacks[t] = setback{failures, time.Now().Add(delay.Backoff(5*time.Second, 10*time.Minute, failures))}
}

// ranked puts the endpoints that rest last, and before them those that failed lately. Of the others, those
// whose head is old come last: they would answer without an error, as with a finalized block that never moves.
func (p *Pool) ranked(kind string, endpoints []*Endpoint) []*Endpoint {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	left := func(until time.Time) time.Duration { return max(until.Sub(now), 0) }
	setback := func(e *Endpoint) time.Duration {
		return max(left(p.setbacks[task{e, kind}].until), left(p.setbacks[task{e, anyTask}].until))
	}
	return slices.SortedStableFunc(slices.Values(endpoints), func(a, b *Endpoint) int {
		return cmp.Or(
			cmp.Compare(left(a.budget.restsUntil()), left(b.budget.restsUntil())),
			cmp.Compare(setback(a), setback(b)),
			cmp.Compare(left(p.setbacks[task{a, headTask}].until), left(p.setbacks[task{b, headTask}].until)))
	})
}

// stuckAfter is the age of a node's newest block at which the other nodes are asked for theirs.
const stuckAfter = time.Minute

// Head gives the newest block of the first endpoint that keeps up, else the newest of all.
// A node that has stopped gives no error, so only its head shows it.
func (p *Pool) Head(ctx context.Context, atLeast uint64, read func(*Endpoint) (chain.Header, error)) (chain.Header, error) {
	var best *chain.Header
	err := p.Do(ctx, headTask, func(e *Endpoint) error {
		head, err := read(e)
		if err != nil {
			return err
		}
		if best == nil || head.Number > best.Number {
			best = &head
		}
		if head.Number < atLeast || time.Since(time.Unix(head.Time, 0)) > stuckAfter {
			return e.Fail(Behind, "its head is old")
		}
		return nil
	})
	if best == nil {
		return chain.Header{}, err
	}
	return *best, nil
}

// Pressed reports whether an endpoint's rate has just held up a call, so that more calls at once would gain nothing.
func (p *Pool) Pressed() bool {
	return slices.ContainsFunc(p.Endpoints, func(e *Endpoint) bool { return e.budget.pressed() })
}

// Usage is what an endpoint has been asked since the process started.
type Usage struct {
	Calls    [DeepSearch + 1]uint64
	Failures uint64
}

// Usage reads the endpoint's counters.
func (e *Endpoint) Usage() (u Usage) {
	for i := range u.Calls {
		u.Calls[i] = e.calls[i].Load()
	}
	u.Failures = e.failures.Load()
	return u
}

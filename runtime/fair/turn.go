package fair

import (
	"context"
	"time"
)

const (
	// quantum is how long a turn runs before it makes way.
	quantum = 2 * time.Millisecond
	// breath is how long a heavy turn runs before it lets other threads.
	breath = 100 * time.Microsecond
)

// turn is one goroutine's claim to a core.
type turn struct {
	tenant  *Tenant
	started chan struct{}
	// Others write these only while the goroutine waits, and under Cores.mu.
	running, heavy bool
	since          time.Time
	// yielded is how long after since it last did.
	yielded time.Duration
}

type turnKey struct{}

func turnOf(ctx context.Context) *turn {
	u, _ := ctx.Value(turnKey{}).(*turn)
	return u
}

// Of gives the tenant for whom the work is done, or nil.
func Of(ctx context.Context) *Tenant {
	if u := turnOf(ctx); u != nil {
		return u.tenant
	}
	return nil
}

// Begin waits for a core. The context that it gives is Pausing, and for this goroutine alone.
// end may be called more than once. A nil tenant does not wait.
func (t *Tenant) Begin(ctx context.Context) (_ context.Context, end func()) {
	if t == nil {
		return ctx, func() {}
	}
	u := &turn{tenant: t, started: make(chan struct{}, 1)}
	// A context of its own keeps this goroutine from pausing the turn of the one that started it.
	ctx, cancel := context.WithCancel(context.WithValue(ctx, turnKey{}, u))
	u.await()
	return pausing{ctx, u}, func() {
		u.leave()
		cancel()
	}
}

// Idle gives up the core while the goroutine waits for something else, until resume.
func Idle(ctx context.Context) (resume func()) {
	u := turnOf(ctx)
	if u == nil || !u.running {
		return func() {}
	}
	u.leave()
	return u.await
}

// Pausing gives a context whose Err makes way for others once the turn's quantum is spent. Long reads ask Err at
// every step, so they need know nothing of turns. A context that is derived with a cancel function does not pause:
// use one while holding a lock that other tenants need.
func Pausing(ctx context.Context) context.Context {
	if u := turnOf(ctx); u != nil {
		return pausing{ctx, u}
	}
	return ctx
}

type pausing struct {
	context.Context //nolint:containedctx // it is a context
	turn            *turn
}

func (p pausing) Err() error {
	p.turn.pause()
	return p.Context.Err()
}

// Pause makes way for others if the quantum is spent. Call it before a long step that asks no context.
func Pause(ctx context.Context) {
	if u := turnOf(ctx); u != nil {
		u.pause()
	}
}

func (u *turn) pause() {
	switch ran := time.Since(u.since); {
	case !u.running:
	case ran >= quantum:
		u.await()
	case u.heavy && ran-u.yielded >= breath:
		u.yielded = ran
		yield()
	}
}

// await goes to the end of the tenant's queue. No deadline ends the wait, since winding up takes a core too,
// and a flood's requests all run out of time together.
func (u *turn) await() {
	t, c := u.tenant, u.tenant.cores
	c.mu.Lock()
	now := time.Now()
	u.stop(now)
	if t.waiting = append(t.waiting, u); len(t.waiting) == 1 {
		c.queued = append(c.queued, t)
	}
	c.dispatch(now)
	c.mu.Unlock()
	<-u.started
	u.yielded = 0
}

func (u *turn) leave() {
	c := u.tenant.cores
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	u.stop(now)
	c.dispatch(now)
}

func (u *turn) stop(now time.Time) {
	if !u.running {
		return
	}
	u.tenant.charge(now.Sub(u.since), now)
	u.tenant.running--
	if u.running = false; u.heavy {
		u.tenant.release(now.Sub(u.since), now)
	}
}

// release frees the core of a heavy turn. The last that a tenant may take beside a lighter one first rests for as long as
// it ran, since a flood's garbage and HTTP spill over to the core that is kept free.
func (t *Tenant) release(ran time.Duration, now time.Time) {
	c := t.cores
	if c.taken < c.count-1 || !t.meets(t.load*lighter, now) {
		c.taken--
		return
	}
	time.AfterFunc(ran, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.taken--
		c.dispatch(time.Now())
	})
}

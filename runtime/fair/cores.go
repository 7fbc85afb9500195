// Package fair divides an index's cores among its tenants, by the time that each has lately taken.
//
// Go's scheduler is fair to goroutines, so it favours whoever sends the most requests. Here a light tenant never
// waits for another, and heavy ones take turns on all cores but one and a half for as long as somebody lighter is about.
package fair

import (
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// memory is the time over which a tenant's load is averaged.
	memory = time.Second
	// heavyLoad is the part of a core from which a tenant has to take turns.
	heavyLoad = 0.25
	// lighter is how much of a tenant's load another may have, and still have a core kept free.
	lighter = 0.75
	// presence is how long after its last call a tenant is expected back.
	presence = time.Minute
)

// Cores is the scheduler.
type Cores struct {
	count int

	mu sync.Mutex
	// present holds the tenants that have called lately, and queued those with a turn waiting.
	present, queued []*Tenant
	// taken counts the running turns of heavy tenants.
	taken int
}

// New makes a scheduler of so many cores.
func New(count int) *Cores { return &Cores{count: count} }

// Tenant is one party to the division.
type Tenant struct {
	cores *Cores

	// All are under Cores.mu. load is in cores, as of loadAt.
	load           float64
	loadAt, seenAt time.Time
	present        bool
	total          time.Duration
	running        int
	waiting        []*turn
}

// Tenant adds a tenant. One that is no longer used needs no removal.
func (c *Cores) Tenant() *Tenant { return &Tenant{cores: c} }

// Called notes a call, so that room is kept for the tenant's next.
func (t *Tenant) Called() {
	c, now := t.cores, time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.seenAt = now; !t.present {
		c.present = slices.DeleteFunc(c.present, func(other *Tenant) bool {
			other.present = now.Sub(other.seenAt) < presence
			return !other.present
		})
		t.present, c.present = true, append(c.present, t)
	}
}

// Charge adds time that was spent for the tenant outside any turn. It reports whether the tenant crowds a lighter one.
func (t *Tenant) Charge(spent time.Duration) (crowds bool) {
	t.cores.mu.Lock()
	defer t.cores.mu.Unlock()
	now := time.Now()
	t.charge(spent, now)
	return t.load >= heavyLoad && t.meets(t.load*lighter, now)
}

// Total is all the time that the tenant has been charged.
func (t *Tenant) Total() time.Duration {
	t.cores.mu.Lock()
	defer t.cores.mu.Unlock()
	return t.total
}

func (t *Tenant) charge(spent time.Duration, now time.Time) {
	t.load, t.loadAt = t.loadNow(now)+spent.Seconds()/memory.Seconds(), now
	t.total += spent
}

func (t *Tenant) loadNow(now time.Time) float64 {
	return t.load * math.Exp(-now.Sub(t.loadAt).Seconds()/memory.Seconds())
}

// meets reports whether another tenant with less than that load is present.
func (t *Tenant) meets(load float64, now time.Time) bool {
	return slices.ContainsFunc(t.cores.present, func(other *Tenant) bool {
		return other != t && now.Sub(other.seenAt) < presence && other.loadNow(now) < load
	})
}

func (t *Tenant) mayRun(now time.Time) bool {
	c, load := t.cores, t.loadNow(now)
	switch {
	case !t.meets(math.Inf(1), now):
		return true
	case load < heavyLoad:
		return t.running < c.count
	case t.meets(load*lighter, now):
		return c.taken < max(c.count-1, 1)
	}
	return c.taken < c.count
}

// dispatch starts the waiting turns that may run, the lightest tenant's first.
func (c *Cores) dispatch(now time.Time) {
	for {
		var next *Tenant
		for _, t := range c.queued {
			if (next == nil || t.loadNow(now) < next.loadNow(now)) && t.mayRun(now) {
				next = t
			}
		}
		if next == nil {
			return
		}
		u := next.waiting[0]
		if next.waiting = slices.Delete(next.waiting, 0, 1); len(next.waiting) == 0 {
			c.queued = slices.DeleteFunc(c.queued, func(t *Tenant) bool { return t == next })
		}
		if u.running, u.heavy, u.since = true, next.loadNow(now) >= heavyLoad, now; u.heavy {
			c.taken++
		}
		next.running++
		u.started <- struct{}{}
	}
}

// Package wave decides which tenants take the fleet's new defaults now. It has no client and no clock.
package wave

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Deadline is how long a tenant has for its index and its fronts together.
	Deadline = 15 * time.Minute
	// Lease is how long a place is kept for a tenant of which no step is heard, as when its spec cannot be resolved.
	Lease = 2 * time.Minute
)

// Tenant is an instance with its private set, or a set that was created directly.
type Tenant struct{ Kind, Namespace, Name string }

// State is where a tenant stands.
type State int

// The states. From Updating on, a tenant has a place.
const (
	Current State = iota
	Pending
	Halted
	Updating
	// Excused is Updating for a tenant whose failure would say nothing about the update.
	Excused
	Failed
)

// Placed reports whether the tenant may take the new defaults.
func (s State) Placed() bool { return s >= Updating }

// Sight is what a pass has seen of a tenant.
type Sight struct {
	// Outdated holds while a part of the tenant has yet to run the defaults, and Due if that part needs only a place.
	Outdated, Due bool
	// Healthy holds if all its Pods serve, and Faulty if one shows that time will not help.
	Healthy, Faulty bool
	// Blameless holds if the update is not what is in its way.
	Blameless bool
	// Follows is the shared set that has to go first, if any.
	Follows Tenant
	// Image is the default image, and Proven the one that the tenant ran before.
	Image, Proven string
}

type place struct {
	// state is Pending while the place is only on offer.
	state        State
	since, heard time.Time
	sight        Sight
}

// Ledger hands out the places. It is not safe for concurrent use. A step's cost does not grow with the fleet,
// except that the start and the end of a halt wake all who wait.
type Ledger struct {
	size   int
	wake   func(Tenant)
	places map[Tenant]*place
	// waiting is true for those who are due. queue has their order, and may still hold some who have left.
	waiting map[Tenant]bool
	queue   []Tenant
	halted  bool
}

// New returns a ledger of size places, which calls wake for a tenant that should make a step.
func New(size int, wake func(Tenant)) *Ledger {
	return &Ledger{size: size, wake: wake, places: map[Tenant]*place{}, waiting: map[Tenant]bool{}}
}

// Restore gives back a place that was held before a restart. All must be restored before the first step.
func (l *Ledger) Restore(t Tenant, state State, since, now time.Time) {
	l.places[t] = &place{state: state, since: since, heard: now}
	l.halted = l.halted || state == Failed
}

// Holds reports whether the tenant has taken a place.
func (l *Ledger) Holds(t Tenant) bool { return l.places[t] != nil && l.places[t].state.Placed() }

// Step records what a pass has seen, and says where the tenant now stands.
func (l *Ledger) Step(t Tenant, sight Sight, now time.Time) State {
	if l.Holds(t) {
		l.judge(t, sight, now)
	}
	if !l.Holds(t) {
		l.line(t, sight, now)
	}
	l.advance(now, t)
	if p := l.places[t]; p != nil {
		if p.state == Pending {
			p.state, p.since, p.heard, p.sight = Excused, now, now, sight
			if sight.Healthy {
				p.state = Updating
			}
		}
		return p.state
	}
	switch {
	case !sight.Outdated:
		return Current
	case l.halted:
		return Halted
	}
	return Pending
}

func (l *Ledger) judge(t Tenant, sight Sight, now time.Time) {
	p := l.places[t]
	if sight.Follows != p.sight.Follows && sight.Follows != (Tenant{}) {
		l.wake(sight.Follows)
	}
	sight.Proven = cmp.Or(p.sight.Proven, sight.Proven) // what it runs by now may be what has failed
	p.heard, p.sight = now, sight
	if sight.Blameless {
		p.state = Excused
	}
	// A fault of a tenant that is still due is from before the update.
	stuck := sight.Faulty && !sight.Due || now.Sub(p.since) > Deadline
	switch {
	case sight.Healthy && !sight.Outdated, stuck && p.state == Excused:
		delete(l.places, t)
	case stuck:
		p.state = Failed
	}
}

func (l *Ledger) line(t Tenant, sight Sight, now time.Time) {
	switch {
	case !sight.Outdated:
		delete(l.places, t)
		delete(l.waiting, t)
	case !sight.Due:
		delete(l.places, t)
		l.waiting[t] = false
	case l.awaited(t):
		// The set goes in the stead of a tenant that cannot move without it, or neither ever would.
		delete(l.waiting, t)
		l.places[t] = &place{state: Excused, since: now, heard: now, sight: sight}
		if sight.Healthy {
			l.places[t].state = Updating
		}
	case l.places[t] == nil && !l.waiting[t]:
		l.waiting[t], l.queue = true, append(l.queue, t)
	}
}

func (l *Ledger) awaited(set Tenant) bool {
	for _, p := range l.places {
		if p.sight.Follows == set {
			return true
		}
	}
	return false
}

// advance starts or ends a halt, and offers the free places. It does not wake the tenant whose step this is.
func (l *Ledger) advance(now time.Time, awake Tenant) {
	if halted := len(l.Failed()) > 0; halted != l.halted {
		l.halted = halted
		for t, p := range l.places {
			if p.state == Pending {
				delete(l.places, t)
				l.waiting[t], l.queue = true, slices.Insert(l.queue, 0, t)
			}
		}
		for t := range l.waiting {
			l.wake(t)
		}
	}
	for !l.halted && len(l.places) < l.size && len(l.queue) > 0 {
		t := l.queue[0]
		if l.queue = l.queue[1:]; !l.waiting[t] {
			continue
		}
		delete(l.waiting, t)
		if l.places[t] = (&place{state: Pending, heard: now}); t != awake {
			l.wake(t)
		}
	}
}

// Excuse records that a tenant has changed its own Pods, so that it can no longer halt the wave.
func (l *Ledger) Excuse(t Tenant, now time.Time) {
	if l.Holds(t) {
		l.places[t].state = Excused
		l.wake(t)
		l.advance(now, t)
	}
}

// Leave forgets a tenant that is deleted or suspended.
func (l *Ledger) Leave(t Tenant, now time.Time) {
	delete(l.places, t)
	delete(l.waiting, t)
	l.advance(now, t)
}

// Tick wakes those who have a place, so that they meet their deadline, and ends the leases of those who stay silent.
func (l *Ledger) Tick(now time.Time) {
	for t, p := range l.places {
		if l.wake(t); now.Sub(p.heard) > Lease {
			delete(l.places, t)
		}
	}
	l.advance(now, Tenant{})
}

// Safe gives the image for a newcomer: the default, or the one before it while a tenant has failed on the default.
func (l *Ledger) Safe(image string) string {
	for _, p := range l.places {
		if p.state == Failed && p.sight.Image == image && p.sight.Proven != "" {
			return p.sight.Proven
		}
	}
	return image
}

// Failed lists those who halt the wave.
func (l *Ledger) Failed() (failed []Tenant) {
	for t, p := range l.places {
		if p.state == Failed {
			failed = append(failed, t)
		}
	}
	return failed
}

// Count says how many tenants wait, and how many have a place, the failed ones included.
func (l *Ledger) Count() (waiting, placed int) { return len(l.waiting), len(l.places) }

package index

import (
	"cmp"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// keepAccount is how long an account outlasts its grant: its last counts must be scraped,
// and deleting an instance must not clear its debt.
const keepAccount = time.Hour

// account is what an instance has taken of the index. It holds none of its data, and lasts across tables of grants.
type account struct {
	cpu   *fair.Tenant
	share *screen.Share
	door  *door
	quota quota
	usage usage
}

// accounts is keyed by an instance's namespace and name.
type accounts struct {
	mu    sync.Mutex
	all   map[string]*account
	ended map[string]time.Time
}

func accountName(g link.Grant) string { return cmp.Or(g.Name, g.Tenant) }

// update opens the accounts that the grants lack, sets their quotas, and gives them all.
func (a *accounts) update(grants []link.Grant, cores *fair.Cores, now time.Time) map[string]*account {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all == nil {
		a.all, a.ended = map[string]*account{}, map[string]time.Time{}
	}
	for name := range a.all {
		a.ended[name] = cmp.Or(a.ended[name], now)
	}
	for _, g := range grants {
		name := accountName(g)
		if a.all[name] == nil {
			a.all[name] = &account{cpu: cores.Tenant(), share: screen.NewShare(), door: newDoor()}
		}
		a.all[name].quota.set(g.Quota.PerMinute, now)
		delete(a.ended, name)
	}
	return a.unexpired(now)
}

func (a *accounts) named(name string) *account {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.all[name]
}

func (a *accounts) list(now time.Time) map[string]*account {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.unexpired(now)
}

func (a *accounts) unexpired(now time.Time) map[string]*account {
	for name, ended := range a.ended {
		if now.Sub(ended) > keepAccount {
			delete(a.all, name)
			delete(a.ended, name)
		}
	}
	return maps.Clone(a.all)
}

// quota is a leaky bucket that holds a minute's worth. A batch may overfill it.
//
// The writer has the true one. A reader has a copy, and until it next hears the level takes it that every other
// reader spends as it does. So together they keep to the quota, also while the writer is away.
type quota struct {
	mu        sync.Mutex
	perMinute float64
	level     float64
	at        time.Time
	// others is the number of other readers, and untold what has been spent since the last tell.
	others, untold int
}

func (q *quota) drain(now time.Time) {
	if now.After(q.at) {
		q.level, q.at = max(q.level-q.perMinute*now.Sub(q.at).Minutes(), 0), now
	}
}

func (q *quota) set(perMinute int, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.drain(now)
	q.perMinute = float64(perMinute)
}

// tell gives what a reader has spent since the last time.
func (q *quota) tell() (spent int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	spent, q.untold = q.untold, 0
	return spent
}

// add charges what a reader has spent, and gives the level.
func (q *quota) add(spent int, now time.Time) float64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.perMinute <= 0 {
		return 0
	}
	q.drain(now)
	q.level += float64(spent)
	return q.level
}

// hear takes the writer's level.
func (q *quota) hear(level float64, readers int, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.level, q.others, q.at = level+float64(q.untold*readers), readers-1, now
}

// spend charges the cost if there is room for one operation, and refuses otherwise.
func (q *quota) spend(cost int, now time.Time) *ops.Error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.perMinute <= 0 {
		return nil
	}
	q.drain(now)
	excess := q.level + 1 - q.perMinute
	if excess <= 0 {
		q.level, q.untold = q.level+float64(cost*(1+q.others)), q.untold+cost
		return nil
	}
	wait := int(math.Ceil(excess * 60 / q.perMinute))
	refusal := ops.Refuse(ops.RateLimited, "rate limit exceeded: this instance may run %.0f operations a minute, over all its clients; retry in %d s", q.perMinute, wait)
	refusal.RetryAfter = wait
	return refusal
}

package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

const (
	// maxOrphans is how many a status lists.
	maxOrphans  = 50
	keepOrphans = 30 * 24 * time.Hour
	ageEvery    = 10 * time.Minute
)

// owner is what is known of a tenant besides its list.
type owner struct {
	Name string `json:"name,omitempty"`
	// Since is when it last lost its grant. No two losses have the same, so a purge can name one.
	Since time.Time `json:"since,omitzero"`
	// Expires is set while it is an orphan.
	Expires time.Time `json:"expires,omitzero"`
	// Aged is how long the index has run since. It decides, so that neither a stop nor a wrong clock shortens the term.
	Aged time.Duration `json:"aged,omitempty"`
}

func (o owner) orphaned() bool { return !o.Expires.IsZero() }

func (o owner) older(by time.Duration, now time.Time) owner {
	if !o.orphaned() {
		o.Since = slices.MaxFunc([]time.Time{now, o.Since.Add(time.Second)}, time.Time.Compare)
	} else {
		o.Aged += by
	}
	// The date stands through small drifts, each of which would be a write of the set's status.
	if expires := now.Add(keepOrphans - o.Aged); expires.Sub(o.Expires).Abs() > time.Hour {
		o.Expires = expires
	}
	return o
}

// loadOwners also finds the tenants of a store that has no record of them.
func (w *Watcher) loadOwners() error {
	for name := range w.rules {
		w.owners[name] = owner{}
	}
	err := tenant.Scan(w.store, tenant.Prefix(prefixSequence), func(key string, _ *uint64) bool {
		w.owners[key[len(prefixSequence):]] = owner{}
		return true
	})
	return cmp.Or(err, tenant.Scan(w.store, tenant.Prefix(prefixOwner), func(key string, o *owner) bool {
		w.owners[key[len(prefixOwner):]] = *o
		return true
	}))
}

func (w *Watcher) expireOrphans(ctx context.Context) {
	for delay.Sleep(ctx, ageEvery, nil) {
		if err := w.age(ageEvery); err != nil {
			w.log.Error(err, "expiring orphaned watchlists")
		}
	}
}

// age brings the owners in line with the grants, makes the orphans older, and erases those whose term is over.
func (w *Watcher) age(by time.Duration) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.mu.RLock()
	admitted, told := w.admitted, w.told
	w.mu.RUnlock()
	now, owners, changes := time.Now().UTC().Truncate(time.Second), maps.Clone(w.owners), tenant.Changes{}
	for name, a := range admitted {
		owners[name] = owner{Name: a.Name, Since: owners[name].Since}
	}
	var over []string
	for name, o := range owners {
		if admitted[name] == nil {
			if !told {
				o = owner{Name: o.Name, Since: o.Since}
			}
			o = o.older(by, now)
			var sequence uint64
			if err := w.store.Get(sequenceKey(name), &sequence); err != nil {
				return err
			}
			if o.Aged >= keepOrphans || (len(w.rules[name]) == 0 && sequence == 0) {
				over = append(over, name)
			}
		}
		if owners[name] = o; o != w.owners[name] {
			changes[prefixOwner+name] = o
		}
	}
	w.mu.Lock()
	w.owners = owners
	w.mu.Unlock()
	err := w.store.Write(changes)
	for _, name := range over {
		err = cmp.Or(err, w.erase(name, "expired"))
	}
	return err
}

// Orphans lists the watchlists of tenants without a grant, the oldest first.
func (w *Watcher) Orphans() (orphans []link.Orphan) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for name, o := range w.owners {
		if o.orphaned() && w.admitted[name] == nil {
			orphans = append(orphans, link.Orphan{Orphaning: link.Orphaning{Tenant: name, Since: o.Since}, Name: o.Name, Rules: len(w.rules[name]), Expires: o.Expires})
		}
	}
	slices.SortFunc(orphans, func(a, b link.Orphan) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Tenant, b.Tenant)) })
	return orphans[:min(len(orphans), maxOrphans)]
}

// Purge erases an orphan, unless its tenant has had a grant since the given loss.
func (w *Watcher) Purge(which link.Orphaning) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	if o := w.owners[which.Tenant]; !o.orphaned() || !o.Since.Equal(which.Since) || w.admission(which.Tenant) != nil {
		return nil
	}
	return w.erase(which.Tenant, "purged")
}

// erase removes all that a tenant has stored, in one write. The caller holds writing.
func (w *Watcher) erase(name, why string) error {
	changes := tenant.Changes{sequenceKey(name): nil, prefixArrival + name: nil}
	granted := w.admission(name) != nil
	if !granted {
		changes[prefixOwner+name] = nil
	}
	changes.Clear(tenant.Prefix(rulesOf(name)), tenant.Prefix(alertsOf(name)), tenant.Prefix(arrivedAt(name)))
	err := w.eachLane("", func(d *delivery) bool {
		if d.Tenant == name {
			changes.Clear(tenant.Prefix(deliveriesOf(d.Lane)))
		}
		return true
	})
	err = cmp.Or(err, tenant.Scan(w.store, tenant.Prefix(prefixOpen), func(key string, f *firing) bool {
		if f.Tenant == name {
			changes[key] = nil
		}
		return true
	}))
	if err == nil {
		err = w.store.Write(changes)
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if rules := len(w.rules[name]); rules > 0 {
		w.log.Info("erased a watchlist", "tenant", name, "name", w.owners[name].Name, "rules", rules, "cause", why)
	}
	for _, r := range w.rules[name] {
		w.unindex(r)
	}
	delete(w.rules, name)
	delete(w.stamps, name)
	if !granted {
		delete(w.owners, name)
	}
	return nil
}

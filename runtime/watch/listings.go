package watch

import (
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// listings fires the rules whose address has come on the list. Each rule remembers whether it was on,
// so a change while the index was down, or the tenant had no grant, fires afterwards.
type listings struct {
	*Watcher
	sanctions screen.Sanctions
	seen      *sanctions.List
	// seenAdmissions is the count of admissions and imports at the last look.
	seenAdmissions int
}

func (l *listings) step(context.Context) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	list := l.sanctions.List()
	l.mu.RLock()
	admissions := l.admissions
	l.mu.RUnlock()
	if list == nil || (list == l.seen && admissions == l.seenAdmissions) {
		return nil
	}
	changed, firings := l.compare(list)
	changes := tenant.Changes{}
	for _, r := range changed {
		changes[r.key()] = r
	}
	if err := l.record(firings, changes); err != nil {
		return err
	}
	for _, r := range changed {
		l.index(r)
	}
	l.seen, l.seenAdmissions = list, admissions
	return nil
}

func (l *listings) compare(list *sanctions.List) (changed []*Rule, firings []firing) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for address, rules := range l.byAddress {
		entry, listed := list.Lookup(address)
		for _, r := range rules {
			if r.Listed == listed || l.admitted[r.Tenant] == nil || !slices.Contains(r.Events, OnSanction) {
				continue
			}
			next := *r
			if next.Listed = listed; listed {
				next.Listings++
				firings = append(firings, fire(r, Alert{Event: OnSanction, Name: entry.Name, Programmes: entry.Programmes}, next.Listings).as(Final))
			}
			changed = append(changed, &next)
		}
	}
	return changed, firings
}

package watch

import (
	"errors"

	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// Move gives one tenant's rules, alerts and deliveries to another, which keeps its own. The rules move last,
// and each step is whole, so after a crash it is enough to move again.
func (w *Watcher) Move(from, to string) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	delete(w.stamps, to)
	if err := w.moveAlerts(from, to); err != nil || len(w.rules[from]) == 0 {
		return err
	}
	changes, moved := tenant.Changes{}, map[string]*Rule{}
	for id, r := range w.rules[from] {
		moved[id] = new(*r)
		moved[id].Tenant = to
		changes[r.key()], changes[moved[id].key()] = nil, moved[id]
	}
	err := errors.Join(
		tenant.Scan(w.store, tenant.Prefix(prefixOpen), func(key string, f *firing) bool {
			if f.Tenant == from {
				f.Tenant, changes[key] = to, f
			}
			return true
		}),
		tenant.Scan(w.store, tenant.Prefix(prefixDelivery), func(key string, d *delivery) bool {
			if r := moved[d.Alert.RuleID]; d.Tenant == from && r != nil {
				d.Tenant, d.Lane = to, laneOf(r)
				changes[key], changes[deliveryKey(d.Lane, d.Due, d.Alert.ID)] = nil, d
			}
			return true
		}),
	)
	if err == nil {
		err = w.store.Write(changes)
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	for _, r := range w.rules[from] {
		w.unindex(r)
	}
	w.mu.Unlock()
	for _, r := range moved {
		w.index(r)
	}
	return nil
}

// moveAlerts numbers them on from the other's last, or keeps their numbers where those are higher.
func (w *Watcher) moveAlerts(from, to string) error {
	var last uint64
	if err := w.store.Get(sequenceKey(to), &last); err != nil {
		return err
	}
	for {
		changes := tenant.Changes{}
		err := tenant.Scan(w.store, tenant.Prefix(alertsOf(from)), func(key string, a *Alert) bool {
			a.Sequence = max(a.Sequence, last+1)
			last = a.Sequence
			changes[key], changes[alertKey(to, last)], changes[sequenceKey(to)] = nil, a, last
			return len(changes) < firingsAtOnce
		})
		if err != nil {
			return err
		} else if len(changes) == 0 {
			return w.store.WriteSoon(tenant.Changes{sequenceKey(from): nil})
		}
		if err := w.store.Write(changes); err != nil {
			return err
		}
	}
}

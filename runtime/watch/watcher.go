// Package watch keeps watchlists, turns what the ledgers and the list gain into alerts, and delivers them.
// It reads the ledgers from a stored mark, so that a crash or a long stop loses no alert.
package watch

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// Watcher holds every tenant's rules.
type Watcher struct {
	store    *tenant.Store
	maxRules int
	guard    egress.Guard
	courier  *courier
	log      logr.Logger

	// writing is held from reading the rules or sequences that a write depends on until it is stored.
	writing sync.Mutex

	mu sync.RWMutex
	// A stored rule is replaced, never changed.
	rules     map[string]map[string]*Rule
	byAddress map[chain.Address][]*Rule
	watched   sieve
	// admitted holds the chain ids that each tenant has a grant for.
	admitted   map[string][]int64
	admissions int
}

// Open loads the rules. None fires until Admit has named its tenant.
func Open(store *tenant.Store, cfg config.Watchlists, log logr.Logger) (*Watcher, error) {
	w := &Watcher{
		store: store, maxRules: cfg.MaxRules, log: log, guard: egress.Guard{Allowed: cfg.AllowedCIDRs, Denied: append(egress.Surroundings(), cfg.DeniedCIDRs...)},
		rules: map[string]map[string]*Rule{}, byAddress: map[chain.Address][]*Rule{},
	}
	w.courier = newCourier(w)
	return w, tenant.Scan(store, tenant.Prefix(prefixRule), func(_ string, r *Rule) bool {
		w.index(r)
		return true
	})
}

// Admit says which tenants have a grant, and for which networks. The others' rules and webhooks rest.
func (w *Watcher) Admit(chainIDs map[string][]int64) {
	w.mu.Lock()
	w.admitted = chainIDs
	w.admissions++
	w.mu.Unlock()
	w.courier.review()
}

// Feed is a network to watch.
type Feed struct {
	*screen.Network
	// Changed returns a channel that the ledger's next write closes.
	Changed func() <-chan struct{}
}

// Run fires rules and delivers alerts until the context ends.
func (w *Watcher) Run(ctx context.Context, list screen.Sanctions, feeds []Feed) {
	var wg sync.WaitGroup
	wg.Go(func() { w.courier.run(ctx) })
	wg.Go(func() { w.repeat(ctx, time.Hour, nil, w.expireAlerts) })
	wg.Go(func() { w.repeat(ctx, time.Second, nil, (&listings{Watcher: w, sanctions: list}).step) })
	for _, feed := range feeds {
		if feed.Demand == nil {
			wg.Go(func() { w.repeat(ctx, 5*time.Second, feed.Changed, (&scanner{Watcher: w, network: feed.Network}).step) })
		}
	}
	wg.Wait()
}

func (w *Watcher) repeat(ctx context.Context, every time.Duration, changed func() <-chan struct{}, step func(context.Context) error) {
	for ctx.Err() == nil {
		var wake <-chan struct{}
		if changed != nil {
			wake = changed()
		}
		if err := step(ctx); err != nil && ctx.Err() == nil {
			w.log.Error(err, "watching; trying again")
			wake = nil
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(every):
		}
	}
}

// Package watch keeps watchlists, turns what the ledgers and the list gain into alerts, and delivers them.
// It reads the ledgers from a stored mark, so that a crash or a long stop loses no alert.
package watch

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/internal/delay"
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

	// matching is shared from matching blocks until their mark is stored. Under it, a new rule sees all blocks past the mark.
	matching sync.RWMutex
	// writing is held from reading the rules or sequences that a write depends on until it is stored.
	writing sync.Mutex
	// stamps holds, under writing, what the drop of each exported list must quote.
	stamps map[string]string

	mu sync.RWMutex
	// A stored rule is replaced, never changed.
	rules     map[string]map[string]*Rule
	byAddress map[chain.Address][]*Rule
	watched   sieve
	// admitted is replaced, never changed. told is whether it comes from a table of grants.
	admitted   map[string]*admission
	told       bool
	admissions int
	// A change of owners takes writing too.
	owners map[string]owner
}

// Open loads the rules. None fires until Admit has named its tenant.
func Open(store *tenant.Store, cfg config.Watchlists, log logr.Logger) (*Watcher, error) {
	w := &Watcher{
		store: store, maxRules: cfg.MaxRules, log: log, guard: egress.Guard{Allowed: cfg.AllowedCIDRs, Denied: append(egress.Surroundings(), cfg.DeniedCIDRs...)},
		rules: map[string]map[string]*Rule{}, byAddress: map[chain.Address][]*Rule{}, owners: map[string]owner{}, stamps: map[string]string{},
	}
	w.courier = newCourier(w)
	err := tenant.Scan(store, tenant.Prefix(prefixRule), func(_ string, r *Rule) bool {
		w.index(r)
		return true
	})
	return w, cmp.Or(err, w.loadOwners())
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
	wg.Go(func() { w.expireOrphans(ctx) })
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
		delay.Sleep(ctx, every, wake)
	}
}

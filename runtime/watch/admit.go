package watch

import (
	"context"
	"slices"
)

// Grant is what a tenant's grant means to its watchlist.
type Grant struct {
	// Name is the instance's namespace and name.
	Name     string
	ChainIDs []int64
	// MaxRules lowers the watcher's cap, unless it is zero.
	MaxRules int
}

type admission struct {
	Grant
	// lasts ends with the tenant's grant, and its webhooks with it.
	lasts context.Context
	end   context.CancelFunc
}

func (a *admission) covers(chainID int64) bool {
	return a != nil && slices.Contains(a.ChainIDs, chainID)
}

// Admit says which tenants have a grant. The others' rules and webhooks rest, and their lists are orphans.
// Nil means that nobody has said yet, as after a restore, and gives every orphan its whole term again.
func (w *Watcher) Admit(grants map[string]Grant) {
	admitted := make(map[string]*admission, len(grants))
	w.mu.Lock()
	for name, before := range w.admitted {
		if grant, stays := grants[name]; stays {
			admitted[name] = &admission{grant, before.lasts, before.end}
		} else {
			before.end()
		}
	}
	for name, grant := range grants {
		if admitted[name] == nil {
			lasts, end := context.WithCancel(context.Background())
			admitted[name] = &admission{grant, lasts, end}
		}
	}
	w.admitted, w.told = admitted, grants != nil
	w.admissions++
	w.mu.Unlock()
	w.courier.review()
	if err := w.age(0); err != nil {
		w.log.Error(err, "noting which watchlists are orphans")
	}
}

// admission is nil for a tenant without a grant.
func (w *Watcher) admission(tenant string) *admission {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.admitted[tenant]
}

// MaxRules is the most rules that the list may hold.
func (l List) MaxRules() int {
	if a := l.admission(l.tenant); a != nil && a.MaxRules > 0 {
		return min(a.MaxRules, l.maxRules)
	}
	return l.maxRules
}

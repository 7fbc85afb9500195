package watch

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// The events that a rule can ask for.
const (
	OnTransfer = "transfer"
	OnFreeze   = "freeze"
	OnProposal = "proposal"
	OnSanction = "sanction"
)

// Events lists them.
var Events = []string{OnTransfer, OnFreeze, OnProposal, OnSanction}

// Rule watches one address. This is its stored form.
type Rule struct {
	Tenant  string        `json:"tenant"`
	ID      string        `json:"id"`
	Family  chain.Family  `json:"family"`
	Address chain.Address `json:"address"`
	// After holds, for each chain id watched, the head when the rule was made. Only later blocks fire it.
	After map[int64]uint64 `json:"after"`
	// NotBefore stands in for that, in Unix seconds, if a head was not known.
	NotBefore int64     `json:"notBefore,omitempty"`
	Events    []string  `json:"events"`
	MinUSD    float64   `json:"minUSD,omitempty"`
	URL       string    `json:"url,omitempty"`
	Secret    string    `json:"secret,omitempty"`
	Created   time.Time `json:"created"`
	// Listed is whether the address was on the list when it was last looked up, and Listings how often it came on.
	Listed   bool `json:"listed,omitempty"`
	Listings int  `json:"listings,omitempty"`
}

// InvalidError is why a rule was not made.
type InvalidError struct{ error }

func invalid(format string, args ...any) error { return &InvalidError{fmt.Errorf(format, args...)} }

// ErrNoRule means that the tenant has no rule of that id.
var ErrNoRule = errors.New("no such rule")

const (
	maxURL = 2048
	// maxOnAddress bounds the alerts that one tenant makes of one transfer, which all other tenants' alerts wait behind.
	maxOnAddress = 32
	// headIsKnown is how lately a node must have given its head for that to count as the present.
	headIsKnown = 30 * time.Second
	// stateWait lets a rule on every network be made within a request's deadline.
	stateWait = 400 * time.Millisecond
)

// List is one tenant's view of the watcher.
type List struct {
	*Watcher
	tenant string
}

// Of gives a tenant's list. The name must come from the tenant's grant, never from a request.
func (w *Watcher) Of(tenant string) List { return List{w, tenant} }

// Add completes a rule for some networks of one family, and stores it durably.
func (l List) Add(ctx context.Context, r Rule, networks []*screen.Network) (*Rule, error) {
	if err := l.check(&r, networks[0]); err != nil {
		return nil, err
	}
	r.Tenant, r.Family, r.After = l.tenant, networks[0].Family, map[int64]uint64{}
	if r.URL != "" {
		r.Secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	}
	for _, n := range networks {
		p := n.Progress(stateIfKnown(ctx, n))
		if r.After[n.ID] = p.Head.Number; time.Since(p.SeenAt) > headIsKnown {
			r.NotBefore = time.Now().Unix()
		}
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if most := l.MaxRules(); len(l.rules[l.tenant]) >= most {
		return nil, invalid("this instance has reached its cap of %d rules; delete one, or have the set's owner raise maxRules", most)
	}
	if err := l.roomOn(r.Address, 0); err != nil {
		return nil, err
	}
	delete(l.stamps, l.tenant)
	r.Listed = networks[0].Party(r.Address).Listing != nil
	// Ids sort by their time, which is taken under the lock, so that a page of rules can go on from one that was deleted.
	r.Created = time.Now().UTC()
	r.ID = fmt.Sprintf("%016x%s", r.Created.UnixNano(), strings.ToLower(rand.Text()[:8]))
	if err := l.store.Write(tenant.Changes{r.key(): &r}); err != nil {
		return nil, err
	}
	l.index(&r)
	return &r, nil
}

// stateIfKnown is empty where the ledger does not answer, since a rule can do with the nodes' head or the clock.
func stateIfKnown(ctx context.Context, n *screen.Network) *store.State {
	ctx, cancel := context.WithTimeout(ctx, stateWait)
	defer cancel()
	view, err := n.Ledger.View(ctx)
	if err != nil {
		return &store.State{}
	}
	defer view.Close()
	return view.State()
}

// roomOn reports whether an address may have a rule besides those stored and so many more. The caller holds writing.
func (l List) roomOn(address chain.Address, more int) error {
	for _, r := range l.byAddress[address] {
		if r.Tenant == l.tenant {
			more++
		}
	}
	if more >= maxOnAddress {
		return invalid("an instance may have %d rules on one address; delete one of them", maxOnAddress)
	}
	return nil
}

func (l List) check(r *Rule, n *screen.Network) error {
	possible := Events
	if n.Demand != nil {
		possible = []string{OnSanction}
	}
	if r.Events == nil {
		r.Events = Events
	}
	for _, event := range r.Events {
		if !slices.Contains(Events, event) {
			return invalid("events holds %.40q; use %s", event, strings.Join(Events, ", "))
		}
		if !slices.Contains(possible, event) {
			return invalid(`%s is not read block by block here, so events can only be ["sanction"]; the others need everyBlock in the spec`, n.Slug)
		}
	}
	switch {
	case len(r.Events) == 0:
		return invalid("events is empty; name at least one, or leave it out for all")
	case r.MinUSD < 0:
		return invalid("min_usd must be 0 or more")
	case len(r.URL) > maxURL:
		return invalid("webhook_url is over %d characters", maxURL)
	case r.URL != "":
		if err := l.guard.Check(r.URL); err != nil {
			return invalid("webhook_url cannot be used: %w", err)
		}
	}
	return nil
}

// Delete removes a rule, and with it the deliveries that are still owed. Its alerts stay.
func (l List) Delete(id string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	r := l.rules[l.tenant][id]
	if r == nil {
		return ErrNoRule
	}
	if err := l.store.Write(tenant.Changes{r.key(): nil}); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unindex(r)
	return nil
}

// Rules gives up to so many rules that were made after a time in Unix nanoseconds, oldest first, and the count of all.
func (l List) Rules(after int64, limit int) (rules []*Rule, total int, err error) {
	span := tenant.Prefix(rulesOf(l.tenant))
	span.From += fmt.Sprintf("%016x", after+1)
	err = tenant.Scan(l.store, span, func(_ string, r *Rule) bool {
		rules = append(rules, r)
		return len(rules) < limit
	})
	l.mu.RLock()
	defer l.mu.RUnlock()
	return rules, len(l.rules[l.tenant]), err
}

// ChainIDs lists the networks that the rule watches.
func (r *Rule) ChainIDs() []int64 { return slices.Sorted(maps.Keys(r.After)) }

func (r *Rule) key() string { return rulesOf(r.Tenant) + r.ID }

// index puts a rule in the place of the one with its id, if any.
func (w *Watcher) index(r *Rule) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.rules[r.Tenant][r.ID]; old != nil {
		w.unindex(old)
	}
	if w.rules[r.Tenant] == nil {
		w.rules[r.Tenant] = map[string]*Rule{}
	}
	w.watched.add(r.Address)
	w.rules[r.Tenant][r.ID], w.byAddress[r.Address] = r, append(w.byAddress[r.Address], r)
}

func (w *Watcher) unindex(r *Rule) {
	delete(w.rules[r.Tenant], r.ID)
	if w.byAddress[r.Address] = slices.DeleteFunc(w.byAddress[r.Address], func(other *Rule) bool { return other == r }); len(w.byAddress[r.Address]) == 0 {
		delete(w.byAddress, r.Address)
	}
}

// rule is nil if it was deleted. Its tenant may be one that has no grant now.
func (w *Watcher) rule(tenant, id string) (r *Rule, admitted bool) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.rules[tenant][id], w.admitted[tenant] != nil
}

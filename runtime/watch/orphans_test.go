package watch

import (
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

var granted = map[string]Grant{"ns/a": {Name: "shop/a", ChainIDs: []int64{1}}}

// newOrphan has a rule, an open alert and a delivery, and has just lost its grant.
func newOrphan(t *testing.T) *bench {
	t.Helper()
	b := newBench(t)
	b.rule.URL = "http://127.0.0.1:1/"
	must(t, b.store.Write(tenant.Changes{b.rule.key(): b.rule}))
	b.Admit(granted)
	b.commit(20, 10, 20, 15)
	b.expect(Pending)
	b.Admit(map[string]Grant{})
	return b
}

func (b *bench) restart(grants map[string]Grant) {
	b.t.Helper()
	w, err := Open(b.store, config.Watchlists{}, logr.Discard())
	must(b.t, err)
	b.Watcher = w
	b.Admit(grants)
}

// expectKept fails unless the list is an orphan, or else has left nothing in the store.
func (b *bench) expectKept(kept bool) {
	b.t.Helper()
	var keys []string
	must(b.t, tenant.Scan(b.store, tenant.Prefix(""), func(key string, _ *any) bool {
		if key != "version" && !strings.HasPrefix(key, prefixMark) {
			keys = append(keys, key)
		}
		return true
	}))
	if kept != (len(b.Orphans()) == 1) || kept != (len(keys) > 0) || kept != (len(b.byAddress) > 0) {
		b.t.Fatalf("want kept %v; orphans are %v, and keys %q", kept, b.Orphans(), keys)
	}
}

func TestOrphansExpireAfterTheirTerm(t *testing.T) {
	none := map[string]Grant{}
	for name, tc := range map[string]struct {
		then func(*bench)
		kept bool
	}{
		"restart":      {func(b *bench) { b.restart(none) }, false},
		"restore":      {func(b *bench) { b.restart(nil); b.Admit(none) }, true},
		"re-admission": {func(b *bench) { b.Admit(granted); b.Admit(none) }, true},
		"clock jump": {func(b *bench) {
			long := time.Now().AddDate(-10, 0, 0)
			b.owners["ns/a"] = owner{Since: long, Expires: long.Add(keepOrphans)}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newOrphan(t)
			if o := b.Orphans()[0]; o.Name != "shop/a" || o.Rules != 1 || o.Expires.Sub(o.Since) != keepOrphans {
				t.Errorf("orphan: %+v", o)
			}
			must(t, b.age(keepOrphans-ageEvery))
			b.expectKept(true)
			tc.then(b)
			must(t, b.age(ageEvery))
			b.expectKept(tc.kept)
		})
	}
}

func TestAPurgeNamesOneOrphaning(t *testing.T) {
	b := newOrphan(t)
	first := b.Orphans()[0].Orphaning
	b.Admit(granted)
	must(t, b.Purge(first))
	b.Admit(map[string]Grant{})
	must(t, b.Purge(first))
	must(t, b.Purge(link.Orphaning{Tenant: first.Tenant}))
	b.expectKept(true)
	must(t, b.Purge(b.Orphans()[0].Orphaning))
	b.expectKept(false)
}

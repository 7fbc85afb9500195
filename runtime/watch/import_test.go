package watch

import (
	"fmt"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

func TestAListOfManyPagesArrivesOnceAndAlone(t *testing.T) {
	const count = 1500
	from, to := newBench(t), newBench(t)
	to.maxRules = 2 * count
	changes := tenant.Changes{}
	var firings []firing
	for i := range 2 * count {
		r := &Rule{
			Tenant: []string{"ns/a", "ns/ab"}[i%2], ID: fmt.Sprintf("%016xabcdefgh", i+1), Family: chain.EVM, Address: chain.Address{30: byte(i >> 8), 31: byte(i)},
			After: map[int64]uint64{1: 1}, Events: Events, URL: fmt.Sprint("http://127.0.0.1:1/", i%7), Secret: "whsec_c3ludGhldGlj",
		}
		from.index(r)
		changes[r.key()], firings = r, append(firings, fire(r, Alert{Event: OnSanction}).as(Final))
	}
	must(t, from.record(firings, changes))

	for range 2 {
		for _, part := range []string{link.PartAlerts, link.PartRules, link.PartDeliveries} {
			pages := 0
			for parcel := (link.Parcel{More: true}); parcel.More; pages++ {
				var err error
				parcel, err = from.Of("ns/a").Export(part, parcel.Cursor)
				must(t, err)
				_, err = to.Of("ns/a").Import(parcel, []*screen.Network{to.network})
				must(t, err)
			}
			if pages < 2 {
				t.Errorf("the %s fit one page", part)
			}
		}
	}
	for _, prefix := range []string{prefixRule, prefixAlert, prefixDelivery} {
		stored := 0
		must(t, tenant.Scan(to.store, tenant.Prefix(prefix), func(string, *any) bool { stored++; return true }))
		if stored != count {
			t.Errorf("%d keys start with %q, not %d", stored, prefix, count)
		}
	}
}

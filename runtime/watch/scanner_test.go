package watch

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
	tenantpebble "github.com/scanner-operator/scanner-operator/runtime/tenant/pebble"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is a scanner that is stepped by hand, over a ledger that is written by hand.
type bench struct {
	*scanner
	t    *testing.T
	rule *Rule
}

func newBench(t *testing.T) *bench {
	t.Helper()
	tenants, err := tenantpebble.Open(vfs.NewMem(), "tenants", logr.Discard())
	must(t, err)
	ledgers := pebble.New(pebble.Options{Dir: "ledger", FS: vfs.NewMem()})
	t.Cleanup(func() { must(t, ledgers.Close()); must(t, tenants.Close()) })
	network := *chain.Known("ethereum")
	network.Tokens = network.Tokens[:2]
	ledger, err := ledgers.Ledger(&network)
	must(t, err)
	w, err := Open(tenants, config.Watchlists{AllowedCIDRs: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}, logr.Discard())
	must(t, err)
	b := &bench{
		scanner: &scanner{Watcher: w, network: &screen.Network{Network: &network, Sources: screen.Sources{Ledger: ledger}}}, t: t,
		rule: &Rule{Tenant: "ns/a", ID: "rule", Family: chain.EVM, Address: chain.Address{31: 1}, After: map[int64]uint64{1: 1}, Events: Events},
	}
	w.index(b.rule)
	w.Admit(map[string]Grant{"ns/a": {ChainIDs: []int64{1}}})
	return b
}

const base = 30_000_000

// commit puts the ledger at blocks counted from base, and freezes the rule's address in some.
func (b *bench) commit(read, final, tip uint64, freezes ...uint64) {
	b.t.Helper()
	state := &store.State{Started: true, Final: chain.Header{Number: base + final}, Tip: chain.Header{Number: base + tip}, Covered: map[store.Stream]chain.Ranges{}}
	for _, token := range b.network.Tokens {
		covered := chain.Ranges{{To: base + read}}
		state.Covered[store.TransferStream(token)], state.Covered[store.ActStream(token)] = covered, covered
	}
	var events chain.Events
	for _, block := range freezes {
		events.Acts = append(events.Acts, chain.Act{At: chain.At{Block: base + block}, Token: b.network.Tokens[0].Address, Subject: b.rule.Address, Action: chain.Freeze})
	}
	must(b.t, b.network.Ledger.Rollback(b.t.Context(), base+read+1, state))
	must(b.t, b.network.Ledger.Commit(b.t.Context(), &events, state))
}

func (b *bench) expect(want ...string) {
	b.t.Helper()
	must(b.t, b.step(b.t.Context()))
	alerts, err := b.Of(b.rule.Tenant).Alerts(0, true, 100)
	must(b.t, err)
	var got []string
	for _, a := range alerts {
		got = append(got, a.Status)
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("alerts are %q, not %q", got, want)
	}
}

// A restored index reads the blocks since its backup before the controller has sent it any grant.
func TestEventsWaitForTheFirstGrant(t *testing.T) {
	b := newBench(t)
	b.commit(10, 10, 10)
	b.expect()
	b.Admit(nil)
	b.commit(20, 20, 20, 15)
	b.expect()
	b.Admit(map[string]Grant{"ns/a": {ChainIDs: []int64{1}}})
	b.expect(Final)
}

func TestNothingIsRetractedFromBlocksThatTheTipJumped(t *testing.T) {
	b := newBench(t)
	b.commit(20, 10, 20, 15)
	b.expect(Pending)
	b.commit(10, 500, 500)
	b.expect(Pending)
	b.commit(500, 500, 500, 15)
	b.expect(Pending, Final)
}

func TestAChangeOfTheSpecRetractsNothing(t *testing.T) {
	for name, change := range map[string]func(*bench){
		"token":   func(b *bench) { b.network.Tokens = b.network.Tokens[1:] },
		"network": func(b *bench) { b.Admit(map[string]Grant{"ns/a": {ChainIDs: []int64{10}}}) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.commit(20, 10, 20, 15)
			b.expect(Pending)
			change(b)
			b.expect(Pending)
		})
	}
}

func TestADeadReceiversQueueEnds(t *testing.T) {
	var tries atomic.Int64
	dead := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) <= deadAfter {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer dead.Close()
	b := newBench(t)
	b.rule.URL, b.rule.Secret = dead.URL, "whsec_c3ludGhldGlj"
	lane, changes, now := laneOf(b.rule), tenant.Changes{}, time.Now()
	for i := range 100 {
		f := fire(b.rule, Alert{Created: now.Add(-giveUpAfter - time.Hour)}, i).as(Final)
		if i == 0 {
			f.Alert.Created = now
		}
		changes[deliveryKey(lane, f.Alert.Created, f.Alert.ID)] = delivery{firing: f, Lane: lane, Due: f.Alert.Created}
	}
	must(t, b.store.Write(changes))
	b.courier.work(t.Context(), lane, nil)
	// After the refusals comes the one alert that is still owed, and at most a retry of each that was refused.
	if n := tries.Load(); n <= deadAfter || n > 2*deadAfter+1 {
		t.Errorf("%d tries", n)
	}
}

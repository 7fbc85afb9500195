package index_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// set is a writer behind a gateway, and what it takes to start its readers.
type set struct {
	t        *testing.T
	database config.ClickHouse
	service  *gateway
	writer   *rig.Rig
}

func newSet(t *testing.T, list *rig.List, networks ...*rig.Network) *set {
	s := &set{t: t, database: chtest.Server(t), service: newGateway(t)}
	s.start(rig.Options{Networks: networks, Sanctions: list, Link: true, Index: on(s.database), Front: rig.WithKeys(rig.Key)})
	s.writer.AwaitSync()
	return s
}

func (s *set) start(o rig.Options) {
	s.writer = rig.Start(s.t, o)
	s.service.leadTo(s.writer.IndexURL)
}

func (s *set) stop() {
	s.service.cut()
	s.writer.Stop()
}

func (s *set) startReader() *rig.Rig {
	o := s.writer.Options
	o.Dir, o.KeepGrants, o.Index = "", true, func(c *config.Index) { c.ClickHouse, c.WriterURL = &s.database, s.service.url }
	return rig.Start(s.t, o)
}

func isReady(r *rig.Rig) bool {
	return r.Do(http.MethodGet, r.IndexURL+link.ReadyPath, nil).Status == http.StatusOK
}

func (s *set) reader() *rig.Rig {
	r := s.startReader()
	rig.Eventually(s.t, "the reader to be ready", func() bool { return isReady(r) })
	return r
}

func TestReadsGoOnWhileTheWriterRestarts(t *testing.T) {
	t.Parallel()
	eth, carol := rig.NewNetwork("ethereum", "USDT"), devnet.Account("carol")
	eth.Mine(eth.Pay(alice, bob, 50))
	s := newSet(t, rig.Listing(chain.EVM.Format(alice)), eth)
	r := s.reader()
	r.AwaitSync()
	watchTransfers(r, carol)
	front := call.NewClient(r.IndexURL, rig.Credential)
	relayed, err := front.Exchange(t.Context(), share.Report{})
	if own, _ := call.NewClient(s.writer.IndexURL, rig.Credential).Exchange(t.Context(), share.Report{}); err != nil || relayed.Epoch != own.Epoch {
		t.Errorf("the exchange gives the board %q, not the writer's %q: %v", relayed.Epoch, own.Epoch, err)
	}
	read := func() {
		r.Get(about(bob, "risk")).Want("tier", "high", "direct_usd", 50)
		r.Get("/v1/transfers?limit=1").Want("items.#", 1)
		r.Get(about(devnet.Account("nobody"), "risk")).Want("tier", "none")
	}
	read()

	s.stop()
	late := s.startReader()
	read()
	r.Await("/v1/sync", "synced", false, "state", "WriterAway")
	keyed(r, http.MethodGet, "/v1/watchlists", nil).Want("error.code", "not_ready")
	if _, err := front.Exchange(t.Context(), share.Report{}); err == nil || ops.AsError(err).Code != ops.NotReady {
		t.Errorf("the exchange ends with %v", err)
	}
	read()
	if late.Get(about(bob, "risk")).Want("error.code", "not_ready"); isReady(late) {
		t.Error("a reader without grants is ready")
	}

	eth.Mine(eth.Pay(alice, carol, 20))
	s.start(s.writer.Options)
	rig.Eventually(t, "the new payment to show", func() bool {
		read()
		return r.Get(about(carol, "risk")).Field("tier") == "high"
	})
	awaitAlerts(t, r, "1")
	late.AwaitSync()
}

func TestAReaderWithAnOldLedgerCallsNothingClean(t *testing.T) {
	t.Parallel()
	s := newSet(t, nil, rig.NewNetworkAt(time.Now().Add(-time.Minute), "ethereum", "USDT"))
	patient := s.reader()
	patient.Await(about(bob, "risk"), "tier", "none")
	s.writer.Networks[0].Config.StaleAfter = 30 * time.Second
	strict := s.reader()
	s.stop()
	patient.Get(about(bob, "risk")).Want("tier", "none")
	strict.Get(about(bob, "risk")).Want("tier", "unknown")
	strict.Get(about(bob, "compliance")).Want("freeze.*.status", "[unknown]")
}

func TestAReaderWaitsForItsList(t *testing.T) {
	t.Parallel()
	list := rig.NewList("")
	s := &set{t: t, database: chtest.Server(t), service: newGateway(t)}
	s.start(rig.Options{Networks: []*rig.Network{rig.NewNetwork("base", "USDC")}, Sanctions: list, Link: true, Index: on(s.database)})
	r := s.startReader()
	if r.Await(about(bob, "risk"), "tier", "unknown"); isReady(r) {
		t.Error("a reader without the list is ready")
	}
	list.Replace(t, rig.ListOf())
	rig.Eventually(t, "the reader to be ready", func() bool { return isReady(r) })
}

func TestReadersShareGrantsQuotasAndBills(t *testing.T) {
	t.Parallel()
	s := newSet(t, nil, rig.NewNetwork("base", "USDC"))
	readers := []*rig.Rig{s.reader(), s.reader(), s.reader()}
	a, b := twoTenants("base")
	b.Quota.PerMinute = 12
	began := time.Now()
	s.writer.Grant(a, b)
	list, answered := ops.Call{Op: "list-networks"}, 0
	for _, r := range readers {
		direct(r, otherCredential, list).Want("items.*.slug", "[base]")
		answered++
	}
	// Each asks as fast as it may, over several rounds of following.
	for time.Since(began) < 2*time.Second {
		for _, r := range readers {
			if direct(r, otherCredential, list).Status == http.StatusOK {
				answered++
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
	// A reader may not have heard of the others' last calls.
	if most := 12 + int(12*time.Since(began).Minutes()) + 6; answered < 9 || answered > most {
		t.Errorf("three readers answered %d calls under a quota of 12", answered)
	}

	keyed(readers[0], http.MethodGet, "/v1/watchlists", nil).Want("total", 0)
	readers[0].Get("/v1/networks").Want("items.#", 1)
	for _, r := range []*rig.Rig{s.writer, readers[0]} {
		if !strings.Contains(metricsOf(t, r), "scanner_tenant_billable_units_total one team-a = 1\n") {
			t.Error("the writer must bill the watchlist's call, and the reader the other")
		}
	}

	s.writer.Grant(b)
	for _, r := range readers {
		r.Await("/v1/networks", "error.code", "disabled")
	}
}

func TestAReaderHasTheWriterFillSolana(t *testing.T) {
	t.Parallel()
	n, root, paid := rig.NewNetwork("solana", "USDC"), solana.Account("root"), solana.Account("paid")
	n.Solana.Mine(solana.Mint(solana.USDC, root, 500e6))
	n.Solana.Mine(solana.Transfer(solana.USDC, root, paid, 100e6))
	s := newSet(t, rig.Listing(chain.Solana.Format(root)), n)
	r := s.reader()
	path := func(address chain.Address, route string) string {
		return "/v1/addresses/" + chain.Solana.Format(address) + "/" + route
	}
	rig.Eventually(t, "the fill", func() bool {
		tier := r.Get(path(paid, "risk")).Field("tier")
		if tier == "none" {
			t.Error("an address that a root paid is clean")
		}
		return tier == "high"
	})
	r.Await(path(solana.Account("idle"), "risk"), "tier", "none", "coverage_status", "complete")
	s.stop()
	for _, route := range []string{"risk", "exposure", "compliance"} {
		r.Get(path(solana.Account("idle"), route)).Want("error.code", "not_ready")
	}
	r.Get(path(solana.Account("idle"), "approvals")).Want("band", "unknown")
}

package index_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

const privateHost = "replica-7.private.example"

// gateway is an address that lasts while the server behind it comes and goes, as a Service does.
type gateway struct {
	url    string
	target atomic.Pointer[url.URL]
	// queries counts the requests that read a table of events.
	queries atomic.Int64
	// refused is text that makes a statement fail, with a message that names privateHost.
	refused atomic.Pointer[string]
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := g.target.Load()
		if target == nil {
			panic(http.ErrAbortHandler)
		}
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.HasPrefix(body, []byte("SELECT")) && !bytes.Contains(body, []byte("watermark")) {
			g.queries.Add(1)
		}
		if text := g.refused.Load(); text != nil && strings.Contains(r.URL.Query().Get("query")+string(body), *text) {
			http.Error(w, "Code: 279. DB::NetException: All connection tries failed: "+privateHost, http.StatusInternalServerError)
			return
		}
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gateway) leadTo(server string) {
	target, _ := url.Parse(server)
	g.target.Store(target)
}

func (g *gateway) cut() { g.target.Store(nil) }

func on(database config.ClickHouse) func(*config.Index) {
	return func(c *config.Index) { c.ClickHouse = &database }
}

func about(address chain.Address, route string) string {
	return "/v1/addresses/" + chain.EVM.Format(address) + "/" + route
}

func awaitLedger(t *testing.T, r *rig.Rig, reason string) {
	t.Helper()
	rig.Eventually(t, "the ledger to be "+reason, func() bool { return r.Running.Status().Ledger.Reason == reason })
}

func keyed(r *rig.Rig, method, path string, body any) *rig.Reply {
	return r.Do(method, path, body, "Authorization", "Bearer "+rig.Key)
}

func watchTransfers(r *rig.Rig, address chain.Address) {
	rule := ops.NewRule{Address: chain.EVM.Format(address), Events: []string{"transfer"}}
	keyed(r, http.MethodPost, "/v1/watchlists", rule).Want("events", "[transfer]")
}

func awaitAlerts(t *testing.T, r *rig.Rig, count string) *rig.Reply {
	t.Helper()
	rig.Eventually(t, count+" alerts", func() bool { return keyed(r, http.MethodGet, "/v1/alerts", nil).Field("items.#") == count })
	return keyed(r, http.MethodGet, "/v1/alerts", nil)
}

func TestAnIndexOutlastsItsClickHouse(t *testing.T) {
	t.Parallel()
	database, gate, eth := chtest.Server(t), newGateway(t), rig.NewNetwork("ethereum", "USDT")
	server := database.URLs[0]
	database.URLs = []string{gate.url}
	r := rig.Start(t, rig.Options{Networks: []*rig.Network{eth}, Link: true, Index: on(database), Front: rig.WithKeys(rig.Key)})
	reads := []string{about(bob, "risk"), about(bob, "compliance"), about(bob, "exposure"), "/v1/stats/overview", "/v1/freezes", "/v1/transfers", "/v1/sync", "/ready"}
	down := func() {
		awaitLedger(t, r, link.LedgerUnreachable)
		for _, path := range reads {
			r.Get(path).Want("error.code", "not_ready")
		}
		direct(r, rig.Credential, batchOf(2)).Want("code", "not_ready")
		for _, path := range []string{"/health", link.ReadyPath} {
			if reply := r.Do(http.MethodGet, r.IndexURL+path, nil); reply.Status != http.StatusOK {
				t.Errorf("a probe fails: %v", reply)
			}
		}
		if status := r.Running.Status().Networks[0]; status.Synced || status.Reason != "LedgerUnavailable" {
			t.Errorf("the network is %+v", status)
		}
	}
	down()
	gate.leadTo(server)
	r.AwaitSync()
	for _, path := range reads { // which fills the caches
		r.Await(path, "error", "absent")
	}
	r.Get(about(bob, "risk")).Want("tier", "none")

	gate.cut()
	down()
	watchTransfers(r, bob)
	eth.Mine(eth.Pay(alice, bob, 5))
	gate.leadTo(server)
	r.AwaitSync()
	awaitLedger(t, r, link.LedgerAvailable)
	awaitAlerts(t, r, "1").Want("items.0.amount", 5_000_000)
}

func TestClickHousesMessagesReachOnlyTheLog(t *testing.T) {
	t.Parallel()
	database, gate, eth := chtest.Server(t), newGateway(t), rig.NewNetwork("ethereum", "USDT")
	gate.leadTo(database.URLs[0])
	database.URLs = []string{gate.url}
	eth.Mine(eth.Pay(alice, bob, 5))
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{eth}, Link: true, Index: on(database), Front: rig.WithKeys(rig.Key)})
	address := chain.EVM.Format(bob)
	fill := strings.NewReplacer("{address}", address, "{token}", "USDT")
	queries := map[string]string{"verify-transaction": "?tx=" + eth.Transfers()[0].Tx.String(), "search": "?q=" + address}
	askAll := func() {
		answers := []*rig.Reply{r.Get("/ready"), r.Do(http.MethodGet, r.IndexURL+link.StatusPath, nil, "Authorization", "Bearer "+rig.AdminToken)}
		for _, op := range ops.Table() {
			var body any
			if op.Name == "screen-addresses" {
				body = map[string]any{"addresses": []string{address}}
			}
			answers = append(answers, keyed(r, op.Method, fill.Replace(op.Path)+queries[op.Name], body))
		}
		for _, reply := range answers {
			if bytes.Contains(fmt.Append(reply.Body, reply.Header), []byte(privateHost)) {
				t.Errorf("an answer names the host: %v", reply)
			}
		}
		r.Get("/v1/transfers").Want("error.code", "not_ready")
	}
	// First views open and their queries fail, and then everything does.
	gate.refused.Store(new("mark = 0"))
	askAll()
	gate.refused.Store(new(""))
	eth.Mine(eth.Pay(alice, bob, 5))
	awaitLedger(t, r, link.LedgerUnreachable)
	askAll()
	if !strings.Contains(r.Log(), privateHost) {
		t.Error("the log lacks ClickHouse's message")
	}
}

func TestAClickHouseThatHangsHoldsUpOnlyReads(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(silent.Close)
	r := rig.Start(t, rig.Options{
		Networks: []*rig.Network{rig.NewNetwork("base", "USDC")}, Link: true, Front: rig.WithKeys(rig.Key),
		Index: on(config.ClickHouse{URLs: []string{silent.URL}, Database: "unused"}),
	})
	watchTransfers(r, bob)
	if reply := r.Get(about(bob, "risk")); reply.Field("error.code") != "timeout" && reply.Field("error.code") != "not_ready" {
		t.Error(reply)
	}
	r.Do(http.MethodGet, r.IndexURL+link.StatusPath, nil, "Authorization", "Bearer "+rig.AdminToken).Want("ledger.available", false)
}

func TestAVerdictsQueriesDoNotGrowWithItsFrontier(t *testing.T) {
	t.Parallel()
	database, gate, eth := chtest.Server(t), newGateway(t), rig.NewNetwork("ethereum", "USDT")
	gate.leadTo(database.URLs[0])
	database.URLs = []string{gate.url}
	// Each middleman has more links than a survey's first pass reads, and too few counterparties for a service.
	const middlemen = 30
	var payments []devnet.Log
	for i := range middlemen {
		middleman := devnet.Account("middleman " + strconv.Itoa(i))
		for range 12 {
			payments = append(payments, eth.Pay(alice, middleman, 10))
		}
		payments = append(payments, eth.Pay(middleman, bob, 100))
	}
	eth.Mine(payments...)
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{eth}, Sanctions: rig.Listing(chain.EVM.Format(alice)), Index: func(c *config.Index) {
		c.ClickHouse, c.Screening.ServiceCounterparties = &database, 5
	}})
	r.Await(about(bob, "risk"), "incomplete_reasons", "[]")
	before := gate.queries.Load()
	r.Get(about(bob, "exposure")).Want("exposure", "indirect", "tainted_usd", 100*middlemen)
	if queries := gate.queries.Load() - before; queries > middlemen/2 {
		t.Errorf("a verdict with %d middlemen made %d queries", middlemen, queries)
	} else {
		t.Logf("%d queries", queries)
	}
}

func TestARestoredTenantStoreMeetsALedgerThatIsFurtherOn(t *testing.T) {
	t.Parallel()
	eth := rig.NewNetwork("ethereum", "USDT")
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{eth}, Link: true, Index: on(chtest.Server(t)), Front: rig.WithKeys(rig.Key)})
	watchTransfers(r, bob)
	r.Stop()
	restored := r.Options
	restored.Dir = t.TempDir()
	if err := os.CopyFS(filepath.Join(restored.Dir, "tenants"), os.DirFS(filepath.Join(r.Dir, "tenants"))); err != nil {
		t.Fatal(err)
	}
	r = rig.Start(t, r.Options)
	eth.Mine(eth.Pay(alice, bob, 5))
	eth.Mine(eth.Pay(bob, alice, 3))
	want := awaitAlerts(t, r, "2").Field("items.*.id")

	second := rig.Start(t, restored)
	awaitLedger(t, second, link.LedgerOtherWriter)
	second.Get(about(bob, "risk")).Want("error.code", "not_ready")
	awaitAlerts(t, second, "0")
	r.Get(about(bob, "risk")).Want("tier", "none")
	second.Stop()
	r.Stop()

	// The first one's id spares the wait for its lease to lapse.
	if err := os.Rename(filepath.Join(r.Dir, "writer-id"), filepath.Join(restored.Dir, "writer-id")); err != nil {
		t.Fatal(err)
	}
	awaitAlerts(t, rig.Start(t, restored), "2").Want("items.*.id", want)
}

func TestAnIndexMovesOverWithoutReadingTheChainAgain(t *testing.T) {
	t.Parallel()
	database, eth := chtest.Server(t), rig.NewNetwork("ethereum", "USDT")
	carol := devnet.Account("carol")
	eth.Mine(eth.Pay(alice, bob, 50), devnet.Approval(eth.Token("USDT"), bob, carol, uint256.NewInt(7)))
	eth.Mine(eth.Pay(bob, carol, 40))
	r := rig.Synced(t, rig.Options{
		Networks: []*rig.Network{eth}, Sanctions: rig.Listing(chain.EVM.Format(alice)), Index: func(c *config.Index) { c.ClickHouse = nil },
	})
	transfers := r.Get("/v1/transfers").Want("items.#", 2).Field("items.*.tx_hash")
	r.Stop()

	eth.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{Status: http.StatusBadGateway} })
	r.Index = on(database)
	r = rig.Start(t, r.Options)
	awaitLedger(t, r, link.LedgerAvailable)
	r.Stop()

	// The volume still has its ledger, and ClickHouse is away at first.
	gate, behindGate := newGateway(t), database
	behindGate.URLs = []string{gate.url}
	r.Index = on(behindGate)
	r = rig.Start(t, r.Options)
	awaitLedger(t, r, link.LedgerUnreachable)
	gate.leadTo(database.URLs[0])
	awaitLedger(t, r, link.LedgerAvailable)
	if log := r.Log(); strings.Contains(log, "moving the ledger") || strings.Contains(log, "being moved") {
		t.Errorf("a ledger that has moved is said to be moving:\n%s", log)
	}
	r.Stop()
	if err := os.RemoveAll(filepath.Join(r.Dir, "ledger")); err != nil {
		t.Fatal(err)
	}
	r = rig.Start(t, r.Options)
	r.Get("/v1/transfers").Want("items.*.tx_hash", transfers)
	r.Get(about(carol, "exposure")).Want("exposure", "indirect", "tainted_usd", 40)
	r.Get(about(bob, "approvals")).Want("items.#", 1)

	eth.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{} })
	eth.Mine(eth.Pay(alice, carol, 20))
	r.AwaitSync()
	r.Get(about(carol, "exposure")).Want("exposure", "direct", "tainted_usd", 60)
}

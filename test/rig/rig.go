// Package rig runs a whole instance inside a test: an index on a temporary folder and a front, over simulated
// nodes and list servers on loopback. All of it ends with the test.
package rig

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/front/meter"
	"github.com/scanner-operator/scanner-operator/runtime/index"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// The secrets of a rig's link.
const (
	AdminToken = "rig-admin-token"
	Credential = "rig-front-credential"
)

// Options shape an instance. Only Networks is required.
type Options struct {
	Networks []*Network
	// Sanctions defaults to Listing(), and Labels to no source.
	Sanctions, Labels *List
	// Link makes the front reach the index through its port, as in a cluster.
	Link bool
	// KeepGrants leaves a restarted index with the grants that it stored, as when the operator is down.
	KeepGrants bool
	// Dir holds the index's data. Give the Dir of a stopped rig to restart it.
	Dir string
	// Index and Front may change the settings before they are used.
	Index func(*config.Index)
	Front func(*config.Front)
}

// Rig is a running instance. By default it serves every protocol, with a rate limit that no test meets.
type Rig struct {
	Options
	// URL is the front's, and IndexURL that of the index's port.
	URL, IndexURL string
	Running       *index.Index
	// Caller is what the front calls.
	Caller ops.Caller
	// Meter has the front's metrics.
	Meter *meter.Meter
	// Stop ends the instance before the test does.
	Stop func()

	t     testing.TB
	logMu sync.Mutex
	log   strings.Builder
}

// Synced is Start and AwaitSync.
func Synced(t testing.TB, o Options) *Rig {
	t.Helper()
	r := Start(t, o)
	r.AwaitSync()
	return r
}

// Start runs an instance, and does not wait for it to read anything.
func Start(t testing.TB, o Options) *Rig {
	t.Helper()
	o.Sanctions, o.Dir = cmp.Or(o.Sanctions, Listing()), cmp.Or(o.Dir, t.TempDir())
	r := &Rig{Options: o, t: t}
	log := funcr.New(func(prefix, args string) {
		r.logMu.Lock()
		defer r.logMu.Unlock()
		r.log.WriteString(prefix + " " + args + "\n")
	}, funcr.Options{Verbosity: 10})

	var err error
	if r.Running, err = index.Open(t.Context(), r.indexConfig(), o.Dir, log); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Running.Run(ctx) })
	port, public := httptest.NewServer(r.Running.Handler()), httptest.NewUnstartedServer(nil)
	r.IndexURL, r.URL = port.URL, "http://"+public.Listener.Addr().String()
	r.Stop = sync.OnceFunc(func() {
		cancel()
		public.CloseClientConnections()
		public.Close()
		port.Close()
		running.Wait()
		if err := r.Running.Close(); err != nil {
			t.Errorf("closing the index: %v", err)
		}
		if t.Failed() {
			t.Logf("the instance's log begins:\n%.4000s", r.Log())
		}
	})
	t.Cleanup(r.Stop)
	public.Config.Handler = r.newFront(log)
	public.Start()
	return r
}

func (r *Rig) indexConfig() config.Index {
	cfg := config.Index{
		Sanctions: config.Sanctions{Lists: r.Sanctions.serve(r.t), StaleAfter: 48 * time.Hour},
		Screening: config.DefaultScreening, AdminToken: AdminToken,
		Watchlists: config.Watchlists{MaxRules: config.DefaultMaxRules},
	}
	if r.Labels != nil {
		cfg.Labels = r.Labels.serve(r.t)
	}
	for _, n := range r.Networks {
		cfg.Networks = append(cfg.Networks, n.serve(r.t))
	}
	if r.Index != nil {
		r.Index(&cfg)
	}
	return cfg
}

func (r *Rig) newFront(log logr.Logger) http.Handler {
	r.t.Helper()
	cfg := config.Front{
		PublicURL: r.URL, SessionKey: "rig-session-key-rig-session-key",
		Card: config.Card{Name: "Stablecoin Scanner", Description: "An instance over simulated chains.", Version: "1.4.0"},
		A2A:  config.A2A{Versions: []string{"1.0", "0.3"}}, MCP: config.MCP{Enabled: true, ServerName: "stablescan"},
		RateLimits: config.RateLimits{PublicPerMinute: 6_000_000, Burst: 1_000_000},
	}
	for _, n := range r.Networks {
		cfg.Networks = append(cfg.Networks, n.Config.Spec)
	}
	if r.Front != nil {
		r.Front(&cfg)
	}
	grant := link.Grant{Tenant: "rig/instance", CredentialHash: link.HashCredential(Credential)}
	for _, n := range cfg.Networks {
		grant.Networks = append(grant.Networks, n.Name)
	}
	if r.Link {
		if !r.KeepGrants {
			r.Grant(grant)
		}
		r.Caller = call.NewClient(r.IndexURL, Credential)
	} else {
		// As under `scanner serve`, no credential opens the index's port.
		grant.CredentialHash = ""
		r.Caller = r.Running.Sole(grant)
	}
	handler, err := front.New(cfg, r.Caller, log)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Meter = handler.Meter
	return handler
}

// Grant replaces the index's grants, as its controller does.
func (r *Rig) Grant(grants ...link.Grant) {
	r.t.Helper()
	if reply := r.Do(http.MethodPut, r.IndexURL+link.GrantsPath, grants, "Authorization", "Bearer "+AdminToken); reply.Status != http.StatusNoContent {
		r.t.Fatalf("granting: %v", reply)
	}
}

// Log is all that the index and the front have logged, at every verbosity.
func (r *Rig) Log() string {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.log.String()
}

// AwaitSync waits until these networks, or all, are synced up to their nodes' heads, and the labels are loaded.
func (r *Rig) AwaitSync(networks ...*Network) {
	r.t.Helper()
	if len(networks) == 0 {
		networks = r.Networks
	}
	for _, n := range networks {
		r.Await("/v1/sync?chain="+n.Config.Name, "synced", true, "indexed_block", n.head())
	}
	Eventually(r.t, "the labels to load", func() bool {
		labels := r.Running.Status().Labels
		return labels == nil || labels.Loaded
	})
}

// patience is only ever spent by a test that fails, so it allows for a crowded machine.
const patience = time.Minute

// Eventually waits until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollInterval / 2) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

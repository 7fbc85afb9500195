package watch_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var alice, bob, carol = devnet.Account("alice"), devnet.Account("bob"), devnet.Account("carol")

func hex(a chain.Address) string { return chain.EVM.Format(a) }

type object = map[string]any

func allowLoopback(cfg *config.Index) {
	cfg.Watchlists.AllowedCIDRs = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
}

// tenant calls the index as a front that has checked a key would.
type tenant struct {
	*testing.T
	ops.Caller
}

func try[T any](c tenant, op string, args map[string]string, body any) (answer T, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	raw, err := c.Call(c.Context(), ops.Call{Op: op, Args: args, Body: encoded, REST: true})
	if err == nil {
		err = json.Unmarshal(raw.Body, &answer)
	}
	return answer, err
}

func do[T any](c tenant, op string, args map[string]string, body any) T {
	c.Helper()
	answer, err := try[T](c, op, args, body)
	if err != nil {
		c.Fatalf("%s: %v", op, err)
	}
	return answer
}

func (c tenant) add(rule object) ops.Rule {
	c.Helper()
	return do[ops.Rule](c, "add-rule", nil, rule)
}

// alerts pages through all of them, oldest first.
func (c tenant) alerts() (all []watch.Alert) {
	c.Helper()
	for args := (map[string]string{"dir": "newer", "limit": "150"}); ; {
		page := do[ops.AlertPage](c, "list-alerts", args, nil)
		slices.Reverse(page.Items)
		if all = append(all, page.Items...); page.NextCursor == nil {
			return all
		}
		args["cursor"] = *page.NextCursor
	}
}

func (c tenant) rules() (all []ops.Rule) {
	c.Helper()
	for args := (map[string]string{"limit": "150"}); ; {
		page := do[ops.RulePage](c, "list-rules", args, nil)
		if all = append(all, page.Items...); page.NextCursor == nil {
			return all
		}
		args["cursor"] = *page.NextCursor
	}
}

// expect waits until there are as many alerts, and compares their events and statuses.
func (c tenant) expect(want ...string) []watch.Alert {
	c.Helper()
	var alerts []watch.Alert
	rig.Eventually(c, "the alerts", func() bool { alerts = c.alerts(); return len(alerts) >= len(want) })
	var got []string
	for _, a := range alerts {
		got = append(got, a.Event+" "+a.Status)
	}
	if !slices.Equal(got, want) {
		c.Fatalf("alerts are %q, not %q", got, want)
	}
	return alerts
}

type request struct {
	header http.Header
	body   []byte
}

// receiver is a webhook on loopback. It keeps the requests that it accepts.
type receiver struct {
	url string

	mu       sync.Mutex
	refusing bool
	refused  int
	accepted []request
}

func newReceiver(t *testing.T, refusing bool) *receiver {
	t.Helper()
	r := &receiver{refusing: refusing}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		body, err := io.ReadAll(incoming.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.refusing || err != nil {
			r.refused++
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.accepted = append(r.accepted, request{incoming.Header, body})
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) accept() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusing = false
}

func (r *receiver) seen() (accepted []request, refused int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted), r.refused
}

func (r *receiver) ids() map[string]bool {
	ids := map[string]bool{}
	accepted, _ := r.seen()
	for _, request := range accepted {
		ids[request.header.Get("Webhook-Id")] = true
	}
	return ids
}

package meter_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/front/meter"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// index ends every call with err.
type index struct {
	err       error
	requestID string
}

func (x *index) Call(_ context.Context, call ops.Call) (ops.Answer, error) {
	x.requestID = call.RequestID
	return ops.Answer{Body: []byte("{}")}, x.err
}

func (*index) Ready(context.Context) error { return nil }

func newFront(t *testing.T, x *index, burst int, log logr.Logger) *front.Front {
	t.Helper()
	f, err := front.New(config.Front{
		PublicURL: "http://scanner.example", SessionKey: "session-key-session-key-session", Networks: []chain.Spec{{Name: "base"}},
		A2A: config.A2A{Versions: []string{"1.0"}}, MCP: config.MCP{Enabled: true, ServerName: "stablescan"},
		RateLimits: config.RateLimits{PublicPerMinute: 1, Burst: burst},
	}, x, log)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func send(t *testing.T, f *front.Front, method, path, body string, header ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	f.ServeHTTP(w, r)
	return w
}

// counts gives each series's count by its labels' values, in the order of their names.
func counts(t *testing.T, f *front.Front, name string) map[string]int {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.Meter)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]int{}
	for _, family := range families {
		if family.GetName() != name {
			continue
		}
		for _, series := range family.GetMetric() {
			var values []string
			for _, label := range series.GetLabel() {
				values = append(values, label.GetValue())
			}
			found[strings.Join(values, " ")] = int(series.GetCounter().GetValue()) + int(series.GetHistogram().GetSampleCount())
		}
	}
	return found
}

func TestEachProtocolIsCountedByItsOperationsOutcome(t *testing.T) {
	x := &index{}
	f := newFront(t, x, 1000, logr.Discard())
	session := send(t, f, http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
		{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`).Header().Get("Mcp-Session-Id")
	requests, durations := map[string]int{"none ok mcp": 1}, map[string]int{"none mcp": 1}
	for outcome, err := range map[string]error{
		"ok": nil, "invalid": ops.Refuse(ops.InvalidChain, "no"), "unauthorized": ops.Refuse(ops.Unauthorized, "no"),
		"rate_limited": ops.Refuse(ops.RateLimited, "no"), "disabled": ops.Refuse(ops.Disabled, "no"),
		"cancelled": context.Canceled, "unavailable": context.DeadlineExceeded, "error": errors.New("broken"),
	} {
		x.err = err
		send(t, f, http.MethodGet, "/v1/sync", "")
		send(t, f, http.MethodPost, "/a2a", `{"jsonrpc": "2.0", "id": 1, "method": "get-sync-status", "params": {}}`)
		send(t, f, http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "get_sync_status"}}`,
			"Mcp-Session-Id", session, "Mcp-Protocol-Version", "2025-06-18")
		for _, protocol := range []string{"rest", "a2a", "mcp"} {
			requests["get-sync-status "+outcome+" "+protocol]++
			durations["get-sync-status "+protocol]++
		}
	}
	if diff := cmp.Diff(requests, counts(t, f, "scanner_requests_total")); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(durations, counts(t, f, "scanner_request_duration_seconds")); diff != "" {
		t.Errorf("durations (-want +got):\n%s", diff)
	}
}

func TestAClientCanNeitherAddSeriesNorReadThem(t *testing.T) {
	f := newFront(t, &index{}, 11, logr.Discard())
	if w := send(t, f, http.MethodGet, "/metrics", ""); w.Code != http.StatusNotFound {
		t.Errorf("/metrics answered %d", w.Code)
	}
	for i := range 50 {
		send(t, f, fmt.Sprint("METHOD", i), fmt.Sprint("/v1/unknown-", i), "")
		send(t, f, http.MethodGet, "/health", "")
		send(t, f, http.MethodGet, "/ready", "")
	}
	want := map[string]int{"none invalid other": 1, "none invalid rest": 10, "none rate_limited rest": 40}
	if diff := cmp.Diff(want, counts(t, f, "scanner_requests_total")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAFailureIsLoggedUnderTheClientsRequestID(t *testing.T) {
	var log strings.Builder
	x := &index{}
	f := newFront(t, x, 10, funcr.NewJSON(func(line string) { log.WriteString(line) }, funcr.Options{}))
	if send(t, f, http.MethodGet, "/v1/sync", ""); log.Len() > 0 {
		t.Errorf("a success was logged: %s", &log)
	}
	x.err = context.DeadlineExceeded
	id := send(t, f, http.MethodGet, "/v1/sync", "").Header().Get("X-Request-Id")
	if id == "" || x.requestID != id || !strings.Contains(log.String(), `"requestID":"`+id+`"`) {
		t.Errorf("the client got %q and the index %q; the log has %s", id, x.requestID, &log)
	}
}

func BenchmarkWrap(b *testing.B) {
	handler := meter.New(logr.Discard()).Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		meter.Ran(r.Context(), "get-sync-status", nil)
	}))
	r, w := httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/v1/sync", nil), httptest.NewRecorder()
	b.ReportAllocs()
	for b.Loop() {
		handler.ServeHTTP(w, r)
	}
}

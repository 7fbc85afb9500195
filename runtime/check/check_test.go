package check_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/check"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

const (
	publicURL = "https://scan.invalid/acme"
	agentCard = "/.well-known/agent-card.json"
)

func start(t *testing.T, edit func(*config.Front)) *rig.Rig {
	return rig.Synced(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDT")}, Front: func(cfg *config.Front) {
		if cfg.PublicURL = publicURL; edit != nil {
			edit(cfg)
		}
	}})
}

// tamper may change an answer on its way to the checker.
type tamper func(*http.Request, *httptest.ResponseRecorder)

// between fails the test for a request to any host but the instance's, and does not send it.
type between struct {
	t        *testing.T
	url      string
	tamper   tamper
	requests atomic.Int32
}

func (b *between) RoundTrip(r *http.Request) (*http.Response, error) {
	b.requests.Add(1)
	if "http://"+r.URL.Host != b.url {
		b.t.Errorf("the checker asked for %s", r.URL)
		return nil, http.ErrNotSupported
	}
	// The tests play the keys themselves, so the instance is shown none.
	keyless := r.Clone(r.Context())
	keyless.Header.Del("Authorization")
	response, err := http.DefaultTransport.RoundTrip(keyless)
	if err != nil || b.tamper == nil {
		return response, err
	}
	defer response.Body.Close()
	w := httptest.NewRecorder()
	maps.Copy(w.Header(), response.Header)
	w.Code = response.StatusCode
	_, err = io.Copy(w.Body, response.Body)
	b.tamper(r, w)
	return &http.Response{StatusCode: w.Code, Header: w.Header(), Body: io.NopCloser(w.Body)}, err
}

func run(t *testing.T, r *rig.Rig, options check.Options, change tamper) (check.Report, int) {
	t.Helper()
	transport := &between{t: t, url: r.URL, tamper: change}
	options.Transport = transport
	report, err := check.Run(t.Context(), r.URL+"/", options)
	if err != nil {
		t.Fatal(err)
	}
	return report, int(transport.requests.Load())
}

func replace(path, old, replacement string) tamper {
	return func(r *http.Request, w *httptest.ResponseRecorder) {
		if r.URL.Path == path {
			w.Body = bytes.NewBufferString(strings.ReplaceAll(w.Body.String(), old, replacement))
		}
	}
}

func answer(path string, status int, body string) tamper {
	return func(r *http.Request, w *httptest.ResponseRecorder) {
		if r.URL.Path == path {
			w.Code, w.Body = status, bytes.NewBufferString(body)
			w.Header().Set("Location", "https://elsewhere.invalid/")
		}
	}
}

func TestEverySkillIsCalledThroughEveryInterface(t *testing.T) {
	for name, c := range map[string]struct {
		edit                      func(*config.Front)
		interfaces, cheapRequests int
	}{
		"all":       {nil, 1 + 3 + 5, 8},
		"no MCP":    {func(cfg *config.Front) { cfg.MCP.Enabled, cfg.A2A.Versions = false, []string{"1.0"} }, 1 + 2, 4},
		"no A2A":    {func(cfg *config.Front) { cfg.A2A.Versions = nil }, 1 + 5, 4},
		"only REST": {func(cfg *config.Front) { cfg.MCP.Enabled, cfg.A2A.Versions = false, nil }, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, c.edit)
			report, _ := run(t, r, check.Options{}, nil)
			calls := 0
			for _, result := range report.With(check.Passed) {
				if strings.HasPrefix(result.Subject, "get-") {
					calls++
				}
			}
			if report.Err() != nil || calls != 8*c.interfaces || report.PublicURL != publicURL || (report.CardDigest == "") != (name == "only REST") {
				t.Errorf("%d calls, want %d: %+v", calls, 8*c.interfaces, report)
			}
			cheap, requests := run(t, r, check.Options{Cheap: true, PublicURL: publicURL}, nil)
			if cheap.Err() != nil || requests != c.cheapRequests || cheap.CardDigest != report.CardDigest {
				t.Errorf("%d requests, want %d: %+v", requests, c.cheapRequests, cheap)
			}
		})
	}
}

func TestABrokenPromiseFails(t *testing.T) {
	r := start(t, nil)
	const endpoint = `"url":"` + publicURL + `/a2a"`
	for _, c := range []struct {
		change tamper
		want   string
		cheap  bool
	}{
		{answer(agentCard, 302, ""), "A2A agent card: HTTP 302", true},
		{answer(agentCard, 200, "<html>"), "A2A agent card: it is malformed", true},
		{answer("/a2a", 307, ""), "A2A 1.0: HTTP 307", true},
		{answer("/a2a", 200, strings.Repeat(" ", 17<<20)), "A2A 1.0: the answer is over", true},
		{answer("/a2a", 200, `{"jsonrpc":"2.0","id":1,"error":{"code":-32009}}`), "A2A 1.0: JSON-RPC error -32009", true},
		{answer("/mcp", 401, ""), "MCP 2026-07-28: a key is required, though the card says that none is", true},
		{replace(agentCard, endpoint, `"url":"https://elsewhere.invalid/a2a"`), "A2A 1.0: it names a URL that is not under", true},
		{replace(agentCard, endpoint, `"url":"`+publicURL+`@elsewhere.invalid/a2a"`), "A2A 1.0: it names a URL that is not under", true},
		{replace(agentCard, endpoint, `"url":"`+publicURL+`//elsewhere.invalid/a2a"`), "A2A 1.0: HTTP 30", true},
		{replace(agentCard, `"defaultInputModes"`, `"modes"`), "A2A agent card: it lacks defaultInputModes", true},
		{replace(agentCard, `"preferredTransport"`, `"transport"`), "A2A agent card: it declares A2A 0.3 without", true},
		{replace(agentCard, `"protocolVersion":"1.0"`, `"protocolVersion":"2.0"`), "A2A: the checker does not speak it", true},
		{replace(agentCard, `"methods":[`, `"methods":["get-rich",`), "A2A agent card: its methods are not", true},
		{replace(agentCard, "get-address-risk", "get-rich"), "the skills are not those declared", true},
		{replace("/.well-known/ai-catalog.json", "scan.invalid/acme/mcp", "elsewhere.invalid/mcp"), "AI catalog: it does not list /mcp/server-card", true},
		{replace("/mcp/server-card", "1.4.0", "9.9.9"), "MCP server card: its URL or version", true},
		{replace("/mcp/server-card", "2026-07-28", "2099-01-01"), "MCP 2099-01-01: HTTP 400", true},
		{replace("/mcp", `"structuredContent"`, `"isError":true,"other"`), "MCP 2026-07-28: the tool gave an error", true},
		{replace("/a2a", `"completed"`, `"working"`), "A2A 0.3: the result is not a completed task", true},

		{replace(agentCard, `\"chain\":\"ethereum\"`, `\"chain\":\"base\"`), "A2A agent card: the example of get-recent-transactions breaks", false},
		{replace("/a2a", `"tier":`, `"rank":`), "A2A 1.0: the answer breaks its declared schema", false},
		{replace("/mcp", `"protocolVersion":"2024-11-05"`, `"protocolVersion":"2025-11-25"`), "MCP 2024-11-05: the server chose another", false},
		{answer("/v1/sync", 503, "{}"), "REST: HTTP 503", false},
	} {
		for _, cheap := range []bool{false, true} {
			report, _ := run(t, r, check.Options{Cheap: cheap}, c.change)
			var first string
			if failed := report.With(check.Failed); len(failed) > 0 {
				first = failed[0].Interface + ": " + failed[0].Problem
			}
			if caught := !cheap || c.cheap; strings.Contains(first, c.want) != caught || (report.Err() != nil) != caught {
				t.Errorf("cheap %v: the first failure is %q; want %q to be caught: %v", cheap, first, c.want, caught)
			}
		}
	}
	if report, _ := run(t, r, check.Options{PublicURL: "https://other.invalid"}, nil); report.Err() == nil {
		t.Error("cards that name another public URL passed")
	}
}

func TestKeys(t *testing.T) {
	r := start(t, nil)
	keyRequired := func(request *http.Request, w *httptest.ResponseRecorder) {
		replace(agentCard, `"schemes":["none"]`, `"schemes":["bearer"]`)(request, w)
		path := request.URL.Path
		if (path == "/a2a" || path == "/mcp" || strings.HasPrefix(path, "/v1/")) && request.Header.Get("Authorization") != "Bearer right" {
			w.Code = http.StatusUnauthorized
		}
	}
	for _, c := range []struct {
		options check.Options
		status  check.Status
		problem string
	}{
		{check.Options{}, check.Failed, "a key is required; give one"},
		{check.Options{Key: "wrong"}, check.Failed, "the key was refused"},
		{check.Options{Key: "right"}, check.Passed, ""},
		{check.Options{Cheap: true}, check.Skipped, "a key is required"},
	} {
		report, _ := run(t, r, c.options, keyRequired)
		if last := report.Results[len(report.Results)-1]; last.Status != c.status || last.Problem != c.problem || (report.Err() != nil) != (c.status == check.Failed) {
			t.Errorf("%+v ends with %+v", c.options, last)
		}
	}
}

func TestRateLimit(t *testing.T) {
	r, calls := start(t, nil), 0
	limited := func(request *http.Request, w *httptest.ResponseRecorder) {
		if request.Method == http.MethodPost {
			if calls++; calls == 1 {
				w.Code = http.StatusTooManyRequests
				w.Header().Set("Retry-After", "1")
			}
		}
	}
	if report, _ := run(t, r, check.Options{}, limited); len(report.With(check.Passed)) != len(report.Results) {
		t.Errorf("the full form did not wait: %+v", report)
	}
	calls = 0
	if report, _ := run(t, r, check.Options{Cheap: true}, limited); report.Err() != nil || len(report.With(check.Skipped)) != 1 {
		t.Errorf("the cheap form did not skip one step: %+v", report)
	}
}

func TestBaseURL(t *testing.T) {
	for _, url := range []string{"", "scan.invalid", "ftp://scan.invalid", "https://user:secret@scan.invalid", "https://scan.invalid/?a"} {
		if _, err := check.Run(t.Context(), url, check.Options{Transport: &between{t: t}}); err == nil {
			t.Errorf("%q was taken", url)
		}
	}
}

func ExampleReport_Print() {
	var out strings.Builder
	_ = check.Report{URL: "http://localhost:8080", PublicURL: "https://scan.example", Results: []check.Result{
		{Interface: "REST", Subject: "get-a", Status: check.Passed},
		{Interface: "A2A 1.0", Subject: "get-a", Status: check.Passed},
		{Interface: "A2A 1.0", Subject: "get-b", Status: check.Failed, Problem: "HTTP 502", Detail: "\x1b[2J"},
	}}.Print(&out)
	fmt.Print(out.String())
	// Output:
	// Checked http://localhost:8080
	// The cards send clients to "https://scan.example", which was not contacted.
	//
	// ok    REST     1 of 1 passed
	// FAIL  A2A 1.0  1 of 2 passed
	//         get-b  HTTP 502: "\x1b[2J"
}

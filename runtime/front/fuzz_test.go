package front

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// fuzzed returns a function that serves one request without a listener.
func fuzzed() func(t *testing.T, method, path, query string, body []byte, header http.Header) *httptest.ResponseRecorder {
	cfg := settings("https://scan.example")
	withLegacy(&cfg)
	cfg.RateLimits = config.RateLimits{PublicPerMinute: 1 << 30, Burst: 1 << 30}
	handler := must(newHandler(cfg, shapes(), &fake{}, logr.Discard()))
	return func(t *testing.T, method, path, query string, body []byte, header http.Header) *httptest.ResponseRecorder {
		r := httptest.NewRequestWithContext(t.Context(), method, "/", bytes.NewReader(body))
		r.URL.Path, r.URL.RawQuery, r.Header = path, query, header
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		if w.Code >= http.StatusInternalServerError {
			t.Fatalf("status %d: %s", w.Code, w.Body)
		}
		return w
	}
}

func checkResponse(t *testing.T, body []byte) {
	t.Helper()
	var members map[string]json.RawMessage
	err := json.Unmarshal(body, &members)
	if err != nil || !utf8.Valid(body) || members["id"] == nil || (members["result"] == nil) == (members["error"] == nil) {
		t.Fatalf("not a JSON-RPC response: %q", body)
	}
}

func FuzzREST(f *testing.F) {
	f.Add("feed", "limit=5&limit=6&chain=%zz&&=")
	f.Add("addresses/0xabc/walk", "stop=true")
	f.Add("adresses/\xff/walk/", "")
	serve := fuzzed()
	f.Fuzz(func(t *testing.T, path, query string) {
		w := serve(t, http.MethodGet, "/v1/"+path, query, nil, http.Header{})
		if body := w.Body.Bytes(); w.Code/100 != 3 && (!json.Valid(body) || !utf8.Valid(body)) {
			t.Fatalf("status %d, not JSON: %q", w.Code, body)
		}
	})
}

func FuzzA2A(f *testing.F) {
	f.Add([]byte(sendMessage(`{"text":"hi"},`+feedPart)), "1.0.1")
	f.Add([]byte(request("message/send", `{"message":{"role":"user","contextId":"c","parts":[`+feedPart+`]}}`)), "")
	f.Add([]byte(request("get-walk", `{"address":"a","chain":1e0,"stop":null}`)), "1.0, 0.3")
	serve := fuzzed()
	f.Fuzz(func(t *testing.T, body []byte, version string) {
		w := serve(t, http.MethodPost, "/a2a", "", body, http.Header{"A2a-Version": {version}})
		if w.Code != http.StatusNoContent {
			checkResponse(t, w.Body.Bytes())
		}
	})
}

func FuzzMCP(f *testing.F) {
	f.Add([]byte(initialize("2025-06-18")), "", "")
	f.Add([]byte(toolCall("get_feed", `{"limit":"5"}`)), "2025-11-25", "1.a.b")
	f.Add([]byte(sessionless(newest, "tools/call", `"name":"get_feed","arguments":{"limit":5},`)), newest, "")
	serve := fuzzed()
	f.Fuzz(func(t *testing.T, body []byte, revision, session string) {
		w := serve(t, http.MethodPost, "/mcp", "", body, http.Header{
			"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"get_feed"},
			"Mcp-Protocol-Version": {revision}, "Mcp-Session-Id": {session},
		})
		if w.Code == http.StatusOK {
			checkResponse(t, []byte(strings.TrimPrefix(w.Body.String(), "event: message\ndata: ")))
		}
	})
}

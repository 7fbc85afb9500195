package front

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	acceptBoth = "Accept: application/json, text/event-stream"
	newest     = "2026-07-28"
)

func (in *instance) mcp(t *testing.T, body string, headers ...string) response {
	t.Helper()
	return in.send(t, "POST", "/mcp", body, append([]string{acceptBoth}, headers...)...)
}

func initialize(revision string) string {
	return request("initialize", `{"protocolVersion":"`+revision+`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
}

// session returns the header of a new session.
func (in *instance) session(t *testing.T) string {
	t.Helper()
	return "Mcp-Session-Id: " + in.mcp(t, initialize("2025-11-25")).header.Get("Mcp-Session-Id")
}

func toolCall(name, arguments string) string {
	return request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
}

func (in *instance) tool(t *testing.T, name, arguments string) response {
	t.Helper()
	return in.mcp(t, toolCall(name, arguments), in.session(t))
}

// sessionless is a request in the style of the newest revision. members end with a comma.
func sessionless(revision, method, members string) string {
	return request(method, `{`+members+`"_meta":{"io.modelcontextprotocol/protocolVersion":"`+revision+`","io.modelcontextprotocol/clientCapabilities":{}}}`)
}

func (in *instance) modern(t *testing.T, method, members string, headers ...string) response {
	t.Helper()
	return in.mcp(t, sessionless(newest, method, members), append(headers, "Mcp-Protocol-Version: "+newest, "Mcp-Method: "+method)...)
}

func TestMCPSessionsWorkOnEveryReplica(t *testing.T) {
	a, b := start(t), start(t)
	stranger := start(t, func(cfg *config.Front) { cfg.SessionKey = "another key" })
	a.mcp(t, initialize("2024-11-05")).is(200, "Content-Type: text/event-stream").has("result.protocolVersion", "2024-11-05").
		has("result.serverInfo.name", "stablescan").has("result.serverInfo.version", "1.4.0").has("result.capabilities", "map[tools:map[]]")
	a.mcp(t, request("initialize", "5")).is(200, "Mcp-Session-Id: ").says(`"error"`)

	session := a.session(t)
	b.mcp(t, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, session).is(202)
	want := a.get(t, "/v1/feed?chain=1&limit=5")
	b.mcp(t, toolCall("get_feed", `{"chain":1,"limit":"5"}`), session, "Host: scan.example").is(200).
		has("result.structuredContent", want.at("")).has("result.content.0.text", want.body)
	stranger.mcp(t, request("tools/list", "{}"), session).is(404).says("session not found")
	b.get(t, "/mcp", acceptBoth, session).is(405)

	b.send(t, "DELETE", "/mcp", "", session).is(204)
	b.mcp(t, request("tools/list", "{}"), session).is(404).says("session not found")
	b.send(t, "DELETE", "/mcp", "", session).is(404)
}

func TestMCPWithoutSessions(t *testing.T) {
	in := start(t)
	in.modern(t, "server/discover", "").is(200, "Mcp-Session-Id: ").has("result.supportedVersions.0", newest)
	in.modern(t, "tools/call", `"name":"get_status",`, "Mcp-Name: get_status").is(200).has("result.structuredContent.op", "get-status")
	in.modern(t, "prompts/list", "").is(404).has("error.code", -32601)
	in.mcp(t, sessionless("2099-01-01", "tools/list", ""), "Mcp-Protocol-Version: 2099-01-01", "Mcp-Method: tools/list").is(400).has("error.code", -32022)
}

func TestMCPTransportRefusals(t *testing.T) {
	in := start(t)
	list := request("tools/list", "{}")
	for _, c := range []struct {
		method, body, header string
		status               int
		says                 string
	}{
		{"POST", list, "Mcp-Session-Id: made.up.id", 404, "session not found"},
		{"POST", list, "Content-Type: text/plain", 415, "application/json"},
		{"POST", list, "Mcp-Protocol-Version: 1999-01-01", 400, "Unsupported protocol version"},
		{"POST", list, "Mcp-Protocol-Version: 2099-01-01", 400, "Unsupported protocol version"},
		{"POST", list, "Accept: application/json", 400, "Accept must contain both"},
		{"POST", "", acceptBoth, 400, "non-empty body"},
		{"POST", "{", acceptBoth, 400, "malformed payload"},
		{"POST", "[" + list + "]", acceptBoth, 400, "batch"},
		{"POST", list, "Origin: https://other.example", 403, "Origin"},
		{"GET", "", acceptBoth, 400, "GET requires an Mcp-Session-Id"},
		{"GET", "", "Accept: application/json", 400, "text/event-stream"},
		{"DELETE", "", acceptBoth, 400, "DELETE requires an Mcp-Session-Id"},
		{"PUT", list, acceptBoth, 405, "Not Allowed"},
	} {
		in.send(t, c.method, "/mcp", c.body, acceptBoth, c.header).is(c.status, "Content-Type: text/plain; charset=utf-8").says(c.says)
	}
	in.send(t, "PUT", "/mcp", "").is(405, "Allow: GET, POST, DELETE")

	in.mcp(t, list).is(200).has("error.code", 0).has("error.message", `method "tools/list" is invalid during session initialization`)
	in.tool(t, "x", "{}").is(200).has("error.code", -32602).has("error.message", `unknown tool "x"`)
	in.mcp(t, request("nope", "{}"), in.session(t)).is(200).has("error.code", -32601).has("id", 7)
}

func TestMCPOrigins(t *testing.T) {
	in := start(t, func(cfg *config.Front) {
		cfg.PublicURL, cfg.MCP.AllowedOrigins = "https://Scan.example:443/base", []string{"https://app.example"}
	})
	ping := request("ping", "{}")
	for _, origin := range []string{"https://scan.example", "https://app.example", in.url} {
		in.mcp(t, ping, "Origin: "+origin).is(200, "Access-Control-Allow-Origin: "+origin)
	}
	for _, origin := range []string{"http://scan.example", "https://app.example:8443", "null", "http://localhost:1"} {
		in.mcp(t, ping, "Origin: "+origin).is(403, "Access-Control-Allow-Origin: ")
	}
	in.mcp(t, ping, "Origin: http://rebound.example", "Host: rebound.example").is(403)
	in.send(t, "OPTIONS", "/mcp", "", "Origin: https://app.example", "Access-Control-Request-Method: POST").is(204)
}

func TestMCPToolErrors(t *testing.T) {
	in := start(t)
	const invalid = `validating "arguments": `
	badLimit := ops.Refuse(ops.InvalidLimit, "limit must be 1..200")
	for _, c := range []struct {
		arguments string
		err       error
		begins    string
	}{
		{`{"limit":[]}`, nil, invalid + "limit must be"},
		{`{"limt":5}`, nil, invalid + `unknown parameter "limt"`},
		{`{"limit":"many"}`, badLimit, invalid + "limit must be 1..200"},
		{`{"limit":0}`, badLimit, "limit must be 1..200"},
		{`{}`, &ops.Error{Code: ops.Timeout, Busy: true}, "busy:"},
		{`{}`, context.DeadlineExceeded, "timeout:"},
		{`{}`, context.Canceled, "cancelled:"},
		{`{}`, errors.New("secret-host"), "internal error"},
	} {
		in.gives(ops.Answer{}, c.err)
		in.tool(t, "get_feed", c.arguments).is(200).has("result.isError", true).omits("secret-host").text("result.content.0.text").begins(c.begins)
	}
	in.gives(ops.Answer{}, ops.Refuse(ops.RateLimited, "over quota"))
	in.tool(t, "get_feed", "{}").is(429, "Retry-After: 1").begins("over quota")
}

func TestMCPAnswerStaysOneEvent(t *testing.T) {
	in := start(t)
	in.gives(ops.Answer{Body: []byte("{\n \"a\": 1\n}\n")}, nil)
	if r := in.tool(t, "get_feed", "{}").has("result.structuredContent.a", 1); strings.Count(r.body, "\n") != 3 {
		t.Errorf("not one event: %q", r.body)
	}
}

func TestMCPCallEndsWithItsClient(t *testing.T) {
	in := start(t)
	_, session, _ := strings.Cut(in.session(t), ": ")
	ctx, leave := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	in.will(func(ctx context.Context, _ ops.Call) (ops.Answer, error) {
		leave()
		<-ctx.Done()
		ended <- ctx.Err()
		return ops.Answer{}, ctx.Err()
	})
	req := must(http.NewRequestWithContext(ctx, http.MethodPost, in.url+"/mcp", strings.NewReader(toolCall("get_feed", "{}"))))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {session}}
	if resp, err := in.server.Client().Do(req); err == nil {
		resp.Body.Close()
	}
	select {
	case err := <-ended:
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the call ended with %v", err)
		}
	case <-time.After(2 * ops.ReadDeadline):
		t.Error("the call never ended")
	}
}

func TestMCPLetsAStoppingServerCloseTheConnection(t *testing.T) {
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", strings.NewReader(initialize("2025-11-25")))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	w := httptest.NewRecorder()
	w.Header().Set("Connection", "close")
	start(t).server.Config.Handler.ServeHTTP(w, req)
	if got := w.Header().Get("Connection"); w.Code != http.StatusOK || got != "close" {
		t.Errorf("got %d with Connection: %s, want 200 with close", w.Code, got)
	}
}

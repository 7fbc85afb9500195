package front

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

func TestRESTBuildsCalls(t *testing.T) {
	in := start(t)
	in.get(t, "/v1/feed?limit=5&limit=5&chain=eip155%3A1&cursor=&token=a;b").is(200, "Content-Type: application/json").
		has("op", "get-feed").has("args", "map[chain:eip155:1 cursor: limit:5 token:a;b]")
	in.get(t, "/v1/addresses/%200xAb/walk?address=other&extra=1").is(200).has("args", "map[address: 0xAb]")
	in.send(t, "POST", "/v1/rules", `{"a":1}`).is(200, "Cache-Control: no-store").has("op", "add-rule").has("body", `{"a":1}`)
	in.send(t, "DELETE", "/v1/rules/r1", "").is(200).has("args.id", "r1")
	in.send(t, "HEAD", "/v1/rules", "").is(200)

	in.will(func(ctx context.Context, call ops.Call) (ops.Answer, error) {
		if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > ops.ReadDeadline || !call.REST {
			t.Errorf("deadline %v, call %+v", deadline, call)
		}
		return ops.Answer{Body: []byte("{}")}, nil
	})
	in.get(t, "/v1/feed").is(200)
}

func TestRESTRefusesRequests(t *testing.T) {
	in := start(t)
	for _, c := range []struct {
		method, path   string
		code           ops.Code
		message, allow string
	}{
		{"GET", "/v1/feed?limit=1&limit=2", ops.InvalidLimit, "limit", ""},
		{"GET", "/v1/feed?cursor=%zz", ops.InvalidCursor, "percent-encoded", ""},
		{"GET", "/v1/feed?limit=1&limit=2&Limit=3", ops.UnknownParam, "chain, limit, cursor, token", ""},
		{"GET", "/v1/feed?%ff=1", ops.UnknownParam, "accepted", ""},
		{"GET", "/v1/feed/", ops.NotFound, "mean /v1/feed?", ""},
		{"GET", "/v1/address/0xAbC/walk", ops.NotFound, "mean /v1/addresses/{address}/walk?", ""},
		{"GET", "/status", ops.NotFound, "mean /v1/status?", ""},
		{"GET", "/", ops.NotFound, "route. All routes are listed in " + in.url + "/agents.md", ""},
		{"POST", "/v1/feed", ops.MethodNotAllowed, "POST", "GET, HEAD"},
		{"PUT", "/v1/rules", ops.MethodNotAllowed, "PUT", "GET, HEAD, POST"},
		{"GET", "/v1/rules/r1", ops.MethodNotAllowed, "GET", "DELETE"},
		{"POST", "/openapi.json", ops.MethodNotAllowed, "POST", "GET, HEAD"},
	} {
		t.Run(c.method+c.path, func(t *testing.T) {
			r := in.send(t, c.method, c.path, "").is(c.code.Status(), "Cache-Control: no-store", "Allow: "+c.allow)
			r.has("error.code", c.code).has("error.request_id", r.header.Get("X-Request-Id")).text("error.message").says(c.message)
		})
	}
	if n := in.calls.Load(); n != 0 {
		t.Errorf("%d refused requests reached the caller", n)
	}
}

func TestRESTShapesEveryRefusal(t *testing.T) {
	in := start(t)
	waits := map[ops.Code]string{ops.Timeout: "5", ops.SnapshotPending: "60", ops.RateLimited: "1"}
	for _, code := range ops.Codes() {
		in.gives(ops.Answer{}, ops.Refuse(code, "change it"))
		in.get(t, "/v1/feed").is(code.Status(), "Retry-After: "+waits[code]).has("error.code", code).has("error.message", "change it")
	}
	in.gives(ops.Answer{}, context.DeadlineExceeded)
	in.get(t, "/v1/feed").is(503, "Retry-After: 5").has("error.code", "timeout")
	in.send(t, "POST", "/v1/rules", "{}").is(503, "Retry-After: ").says("may have been applied")
	in.gives(ops.Answer{}, errors.New("secret-host"))
	in.get(t, "/v1/feed").is(500).has("error.code", "internal").omits("secret-host")
}

func TestRESTCaching(t *testing.T) {
	in := start(t)
	etag := in.get(t, "/v1/status?any=1").is(200, "Cache-Control: public, max-age=300").header.Get("ETag")
	in.get(t, "/v1/status", `If-None-Match: "x", W/`+etag).is(304, "ETag: "+etag)
	in.gives(ops.Answer{Body: []byte(`{"n":2}`), Status: 200}, nil)
	in.get(t, "/v1/status", "If-None-Match: "+etag).is(200)
	in.gives(ops.Answer{Body: []byte(`{}`), Status: 200, NoStore: true}, nil)
	in.get(t, "/v1/status").is(200, "Cache-Control: no-store", "ETag: ")

	in.gives(ops.Answer{Body: []byte(`{"id":"r"}`), Status: 201}, nil)
	in.send(t, "POST", "/v1/rules", "{}").is(201).has("id", "r")
	in.gives(ops.Answer{Body: []byte("{\"status\":\"building\"}\n"), Status: 202, RetryAfter: 5}, nil)
	r := in.get(t, "/v1/status").is(202, "Retry-After: 5", "Cache-Control: no-store")
	r.has("status", "building").has("request_id", r.header.Get("X-Request-Id"))
}

func TestProbes(t *testing.T) {
	in := start(t)
	in.get(t, "/ready").is(200)
	in.unready.Store(true)
	in.get(t, "/ready").is(503).has("error.code", "not_ready").omits("secret-host")
	in.get(t, "/health").is(200)
}

func TestRateLimits(t *testing.T) {
	in := start(t, func(cfg *config.Front) { cfg.RateLimits = config.RateLimits{PublicPerMinute: 1, Burst: 2} })
	in.get(t, "/v1/status").is(200)
	in.a2a(t, request("get-status", "{}")).is(200)
	limited := []response{
		in.get(t, "/v1/status", "X-Forwarded-For: 192.0.2.1").has("error.code", "rate_limited"),
		in.a2a(t, request("get-status", "{}")).has("error.code", "rate_limited"),
	}
	in.mcp(t, request("ping", "{}")).is(200)
	in.mcp(t, request("ping", "{}")).is(200)
	limited = append(limited, in.mcp(t, request("ping", "{}")).is(429, "Content-Type: text/plain; charset=utf-8"))
	for _, r := range limited {
		if r.is(429).header.Get("Retry-After") == "" {
			t.Errorf("no Retry-After with %s", r.body)
		}
	}
	for _, path := range append([]string{"/health", "/ready"}, documents...) {
		in.get(t, path).is(200)
	}
}

func TestHugeAndDeepRequests(t *testing.T) {
	in := start(t)
	huge := request("get-feed", `{"cursor":"`+strings.Repeat("a", ops.MaxBody)+`"}`)
	for _, framing := range []string{"X-Framing: length", "Transfer-Encoding: chunked"} {
		in.send(t, "POST", "/v1/rules", huge, framing).is(400).has("error.code", "invalid_body")
		in.a2a(t, huge, framing).is(200).has("error.code", -32600).has("id", nil)
		in.mcp(t, huge, framing).is(http.StatusRequestEntityTooLarge)
	}
	nest := func(depth int) string {
		return `{"cursor":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
	}
	in.a2a(t, request("get-feed", nest(15_000))).has("error.code", -32700)
	in.a2a(t, request("get-feed", nest(400_000))).has("error.code", -32600)
	in.a2a(t, request("get-feed", nest(9_000))).has("error.code", -32602)
	in.mcp(t, request("ping", nest(400_000))).is(400)
	in.mcp(t, request("ping", nest(9_000))).is(400)
	if n := in.calls.Load(); n != 0 {
		t.Errorf("%d refused requests reached the caller", n)
	}
	in.a2a(t, request("get-status", `{"note":"\"`+strings.Repeat("[,", 30_000)+`"}`)).has("result.op", "get-status")
}

func TestPanicIsAnInternalError(t *testing.T) {
	in := start(t)
	in.will(func(context.Context, ops.Call) (ops.Answer, error) { panic("secret-host") })
	in.get(t, "/v1/feed").is(500).omits("secret-host")
	in.a2a(t, request("get-feed", "{}")).has("error.code", -32000).omits("secret-host")
	in.tool(t, "get_feed", "{}").has("result.content.0.text", "internal error")
}

func TestBadSettingsAreNamed(t *testing.T) {
	for field, edit := range map[string]func(*config.Front){
		"publicURL":          func(cfg *config.Front) { cfg.PublicURL = "scan.example" },
		"sessionKey":         func(cfg *config.Front) { cfg.SessionKey = "" },
		"rateLimits":         func(cfg *config.Front) { cfg.RateLimits.Burst = 0 },
		"a2a.versions":       func(cfg *config.Front) { cfg.A2A.Versions = []string{"2.0"} },
		"mcp.allowedOrigins": func(cfg *config.Front) { cfg.MCP.AllowedOrigins = []string{"app.example"} },
		"networks[0]":        func(cfg *config.Front) { cfg.Networks[0].Name = "nowhere" },
	} {
		cfg := settings("https://scan.example")
		edit(&cfg)
		if _, err := New(cfg, &fake{}, logr.Discard()); err == nil || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

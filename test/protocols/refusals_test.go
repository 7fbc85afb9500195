package protocols

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

const (
	someone = "0x00000000000000000000000000000000000000aa"
	feed    = "get-recent-transactions"
	walk    = "get-wallet-graph-walk"
)

// pathOf is the REST request for a call.
func pathOf(operation string, params object) string {
	path, query := ops.Find(operation).Path, url.Values{}
	for name, value := range params {
		if wildcard := "{" + name + "}"; strings.Contains(path, wildcard) {
			path = strings.Replace(path, wildcard, url.PathEscape(fmt.Sprint(value)), 1)
		} else {
			query.Set(name, fmt.Sprint(value))
		}
	}
	return path + "?" + query.Encode()
}

// refusal is what one request gives on each protocol. The A2A codes are those of a skill method and of a message.
type refusal struct {
	status              int
	code                ops.Code
	says                string
	asMethod, inMessage int
	toolSays            string
}

func mistake(code ops.Code, says string) refusal {
	return refusal{http.StatusBadRequest, code, says, -32602, -32602, says}
}

// referee checks refusals, and notes which codes it has seen.
type referee struct {
	t      *testing.T
	schema any
	rest   map[ops.Code]bool
	a2a    map[int]bool
}

func (r *referee) wantREST(reply *rig.Reply, want refusal) {
	r.t.Helper()
	r.rest[want.code] = true
	reply.Want("error.code", want.code, "error.request_id", reply.Header.Get("X-Request-Id"))
	if err := compile(r.schema).Validate(at(reply)); err != nil || reply.Status != want.status || reply.Header.Get("Cache-Control") != "no-store" ||
		!strings.Contains(reply.Field("error.message"), want.says) {
		r.t.Errorf("want %+v: %v (%v)", want, reply, err)
	}
}

func (r *referee) wantA2A(reply *rig.Reply, code int, says string) {
	r.t.Helper()
	r.a2a[code] = true
	if reply.Want("error.code", code); reply.Status != http.StatusOK || !strings.Contains(reply.Field("error.message"), says) {
		r.t.Errorf("want %q: %v", says, reply)
	}
}

// wantEverywhere makes one call on every protocol that serves it.
func (r *referee) wantEverywhere(in *instance, operation string, params object, want refusal) {
	r.t.Helper()
	r.wantREST(in.send(http.MethodGet, pathOf(operation, params), nil), want)
	if !ops.Find(operation).Skill {
		return
	}
	if want.code == ops.Timeout {
		want.says = "deadline exceeded"
	}
	for name, form := range forms {
		switch reply := form.call(in, operation, params); {
		case name == "A2A method":
			r.wantA2A(reply.Want("error.data.reason", want.code), want.asMethod, want.says)
		case strings.HasPrefix(name, "A2A"):
			r.wantA2A(reply, want.inMessage, want.says)
		case at(reply, "result", "isError") != true || !strings.Contains(text(at(reply, "result", "content", 0, "text")), want.toolSays):
			r.t.Errorf("%s: want a tool's error with %q: %v", name, want.toolSays, reply)
		}
	}
}

func TestEveryRefusal(t *testing.T) {
	in := start(t, rig.Options{})
	r := &referee{t, at(in.Get("/openapi.json"), "components", "schemas", "Error"), map[ops.Code]bool{}, map[int]bool{}}
	r.mistakes(in)
	r.failures(in)
	r.envelopes(in)
	r.keys(in)

	for _, code := range ops.Codes() {
		if !r.rest[code] {
			t.Errorf("no case gives %s", code)
		}
	}
	if len(ops.Codes()) != 35 || len(r.a2a) != 12 {
		t.Errorf("%d REST codes and the A2A codes %v, want 35 and 12", len(ops.Codes()), slices.Sorted(maps.Keys(r.a2a)))
	}
}

func (r *referee) mistakes(in *instance) {
	walking := func(name string, value any) object { return object{"address": someone, "token": "USDT", name: value} }
	for _, c := range []struct {
		operation string
		params    object
		want      refusal
	}{
		{"get-sync-status", object{"chain": "0x1"}, mistake(ops.InvalidChain, "unknown chain id")},
		{"get-sync-status", object{"chain": 8453}, mistake(ops.InvalidChain, "ethereum (1, eip155:1)")},
		{"get-address-risk", object{"address": "0x12"}, mistake(ops.InvalidAddress, "invalid address")},
		{"get-address-approvals", object{"address": " "}, mistake(ops.InvalidAddress, "address required")},
		{"get-address-exposure", object{"address": "TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t"}, mistake(ops.InvalidAddress, "it fits Tron")},
		{feed, object{"payer": ""}, mistake(ops.InvalidAddress, "payer is empty")},
		{feed, object{"limit": 201}, mistake(ops.InvalidLimit, "limit must be 1..200")},
		{feed, object{"limit": "many"}, refusal{400, ops.InvalidLimit, "limit must be 1..200", -32602, -32602, `validating "arguments": limit`}},
		{feed, object{"cursor": "abc"}, mistake(ops.InvalidCursor, "invalid cursor")},
		{feed, object{"limt": 5}, mistake(ops.UnknownParam, "accepted: chain, payer, recipient, cursor, limit")},
		{walk, object{"address": someone}, mistake(ops.InvalidToken, "token is required; those enabled on ethereum are USDT")},
		{walk, walking("token", "DAI"), mistake(ops.BadRequest, "use one of USDT")},
		{walk, walking("hops", -1), mistake(ops.InvalidHops, "hops must be")},
		{walk, walking("frontier_cap", -1), mistake(ops.InvalidFrontierCap, "frontier_cap must be")},
		{walk, walking("window", "2d"), mistake(ops.InvalidWindow, "1h, 24h")},
		{walk, walking("stop_at_attributed", "perhaps"), mistake(ops.InvalidStopAtAttributed, "true or false")},
		{walk, walking("stop_on_sanctioned", "perhaps"), mistake(ops.InvalidStopOnSanctioned, "true or false")},
		{"verify-transaction", object{"tx": "0x12"}, mistake(ops.InvalidTx, "invalid tx")},
		{"list-freeze-acts", object{"token": "DAI"}, mistake(ops.UnknownToken, "USDT")},
		{"list-freeze-acts", object{"kind": "melt"}, mistake(ops.InvalidKind, "freeze, unfreeze, seize")},
		{"list-freeze-acts", object{"dir": "up"}, mistake(ops.InvalidDir, "older, newer")},
		{"list-freeze-proposals", object{"status": "done"}, mistake(ops.InvalidStatus, "pending")},
		{"get-stats-daily", object{"days": 0}, mistake(ops.InvalidDays, "1..3650")},
		{"search", object{"q": "a"}, mistake(ops.InvalidQuery, "2")},
		{"list-top-routes", object{"token": "USDT", "per_chain": 51}, mistake(ops.InvalidPerChain, "1..50")},
	} {
		r.wantEverywhere(in, c.operation, c.params, c.want)
	}
	for request, want := range map[string]refusal{
		"GET /v1/transfers?finality=soon": mistake(ops.InvalidFinality, "final, pending"),
		"GET /v1/transfers?block=0":       mistake(ops.InvalidBlock, "above 0"),
		"POST /v1/screen":                 mistake(ops.InvalidBody, "addresses"),
		"GET /v1/transfer":                {status: 404, code: ops.NotFound, says: "/v1/transfers?"},
		"POST /v1/sanctions":              {status: 405, code: ops.MethodNotAllowed, says: "GET, HEAD"},
	} {
		method, path, _ := strings.Cut(request, " ")
		r.wantREST(in.send(method, path, nil), want)
	}
}

func (r *referee) keys(in *instance) {
	keyed := in.with(rig.WithKeys(rig.Key))
	r.wantREST(in.send(http.MethodGet, "/v1/alerts", nil, bearer...), refusal{status: 503, code: ops.Disabled, says: "spec.serviceKeys"})
	r.wantREST(keyed.send(http.MethodGet, "/v1/alerts", nil), refusal{status: 401, code: ops.Unauthorized, says: "Bearer"})
	r.wantREST(keyed.send(http.MethodPost, "/v1/watchlists", object{"address": someone, "events": []string{"melt"}}, bearer...),
		mistake(ops.InvalidRule, "transfer"))

	claim := object{"body": object{}, "attestation": object{"alg": "EdDSA"}}
	r.wantREST(in.send(http.MethodGet, "/v1/addresses/"+someone+"/risk?attest=true", nil), mistake(ops.NoKey, "spec.signingKeyRef"))
	r.wantREST(in.send(http.MethodGet, "/v1/addresses/"+someone+"/risk?attest=", nil), mistake(ops.BadRequest, "true or false"))
	r.wantREST(in.send(http.MethodPost, "/v1/verify-attestation", object{"body": object{}}), mistake(ops.InvalidBody, "both required"))
	r.wantREST(in.send(http.MethodPost, "/v1/verify-attestation", claim), mistake(ops.NoKey, "public_key"))
	claim["public_key"] = "AAAA"
	r.wantREST(in.send(http.MethodPost, "/v1/verify-attestation", claim), mistake(ops.InvalidPublicKey, "base64url"))
}

// failing is an index in trouble. The tests of runtime/ops bring a real one to these errors.
type failing struct{ error }

func (f failing) Call(context.Context, ops.Call) (ops.Answer, error) { return ops.Answer{}, f.error }
func (f failing) Ready(context.Context) error                        { return f.error }

func (r *referee) failures(in *instance) {
	for caller, want := range map[ops.Caller]refusal{
		failing{context.DeadlineExceeded}:       {503, ops.Timeout, "try again", -32050, -32050, "timeout:"},
		failing{screen.ErrBusy}:                 {503, ops.Timeout, "try again", -32050, -32050, "busy:"},
		failing{screen.ErrBuilding}:             {503, ops.SnapshotPending, "being built", -32000, -32603, "busy:"},
		failing{errors.New("a broken disk")}:    {500, ops.Internal, "internal error", -32000, -32603, "internal error"},
		call.NewClient(in.IndexURL, "no grant"): {503, ops.Disabled, "does not admit", -32000, -32603, "does not admit"},
	} {
		other, _ := in.another(caller)
		r.wantEverywhere(other, "get-sync-status", nil, want)
		r.wantREST(other.send(http.MethodGet, "/ready", nil), refusal{status: 503, code: ops.NotReady})
	}

	strict := *in
	strict.settings.RateLimits.PublicPerMinute, strict.settings.RateLimits.Burst = 1, 1
	limited, _ := strict.another(in.Caller)
	limited.send(http.MethodGet, "/v1/networks", nil)
	limited.mcp(request("ping", nil))
	r.wantREST(limited.send(http.MethodGet, "/v1/networks", nil), refusal{status: 429, code: ops.RateLimited})
	r.wantREST(limited.a2a(request("ListTasks", nil)), refusal{status: 429, code: ops.RateLimited})
	if reply := limited.mcp(request("ping", nil)); reply.Status != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" {
		r.t.Errorf("want 429 with Retry-After: %v", reply)
	}
}

// envelopes has one case of each code that no operation causes. The tests of runtime/front have their variants.
func (r *referee) envelopes(in *instance) {
	r.wantA2A(in.send(http.MethodPost, "/a2a", request("ListTasks", nil)), -32009, "VersionNotSupportedError:")
	for _, c := range []struct {
		body any
		code int
		says string
	}{
		{"{", -32700, "Parse error"},
		{object{"method": feed}, -32600, "Invalid Request: jsonrpc must be 2.0"},
		{request("list-networks", nil), -32601, "get-address-risk"},
		{message(object{"data": object{"skill": "search"}}), -32602, "get-address-risk"},
		{request("GetTask", object{"id": "t"}), -32001, "TaskNotFoundError:"},
		{request("CreateTaskPushNotificationConfig", nil), -32003, "PushNotificationNotSupportedError:"},
		{request("SendStreamingMessage", nil), -32004, "UnsupportedOperationError:"},
		{message(object{"raw": "aGk="}), -32005, "ContentTypeNotSupportedError:"},
	} {
		r.wantA2A(in.a2a(c.body), c.code, c.says)
	}
}

func TestMCPRefusals(t *testing.T) {
	in := start(t, rig.Options{})
	session, list := in.session(), request("tools/list", nil)
	for _, c := range []struct {
		method       string
		body         any
		name, header string
		status       int
		says         string
	}{
		{"POST", list, "Mcp-Session-Id", "unknown", 404, "session not found"},
		{"POST", list, "Content-Type", "text/plain", 415, "application/json"},
		{"POST", list, "Mcp-Protocol-Version", "1999-01-01", 400, "Unsupported protocol version"},
		{"POST", list, "Accept", "application/json", 400, "Accept must contain both"},
		{"POST", list, "Origin", "https://other.example", 403, "Origin"},
		{"POST", "", "", "", 400, "non-empty body"},
		{"POST", "{", "", "", 400, "malformed payload"},
		{"POST", []any{list}, "", "", 400, "batch"},
		{"GET", nil, "Mcp-Session-Id", "", 400, "GET requires"},
		{"DELETE", nil, "Mcp-Session-Id", "", 400, "DELETE requires"},
		{"PUT", list, "", "", 405, "Method Not Allowed"},
		{"GET", nil, "Accept", "text/html", 200, "get_address_risk"},
		{"POST", list, "Mcp-Session-Id", "", 200, `"code":0,"message":"method \"tools/list\" is invalid during session initialization"`},
		{"POST", request("tools/call", object{"name": "search"}), "", "", 200, `"code":-32602,"message":"unknown tool \"search\""`},
		{"POST", request("prompts/list", nil), "", "", 200, `"code":-32601`},
	} {
		header := []string{"Accept", "*/*", "Mcp-Session-Id", session}
		if c.name != "" {
			header = append(header, c.name, c.header)
		}
		if reply := in.send(c.method, "/mcp", c.body, header...); reply.Status != c.status || !strings.Contains(string(reply.Body), c.says) {
			t.Errorf("want %d with %s: %v", c.status, c.says, reply)
		}
	}
}

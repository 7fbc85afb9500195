package protocols

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

type object = map[string]any

const newestMCP = "2026-07-28"

// instance is a rig, seen through each protocol.
type instance struct {
	*rig.Rig
	t        *testing.T
	settings config.Front
	// url is the front that is asked.
	url string
}

// start serves these networks, or a quiet Ethereum, with the front and the index apart as in a cluster.
func start(t *testing.T, options rig.Options) *instance {
	t.Helper()
	in := &instance{t: t}
	if options.Networks == nil {
		options.Networks = []*rig.Network{rig.NewNetwork("ethereum", "USDT")}
	}
	options.Link, options.Front = true, func(cfg *config.Front) { in.settings = *cfg }
	in.Rig = rig.Start(t, options)
	in.url = in.URL
	return in
}

// another starts a second front with the same settings.
func (in *instance) another(caller ops.Caller) (*instance, *front.Front) {
	in.t.Helper()
	f := must(front.New(in.settings, caller, logr.Discard()))
	server := httptest.NewServer(f)
	in.t.Cleanup(server.Close)
	other := *in
	other.url = server.URL
	return &other, f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (in *instance) send(method, path string, body any, header ...string) *rig.Reply {
	in.t.Helper()
	return in.Do(method, in.url+path, body, header...)
}

func request(method string, params any) object {
	return object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
}

func (in *instance) a2a(body any) *rig.Reply {
	in.t.Helper()
	return in.send(http.MethodPost, "/a2a", body, "A2A-Version", "1.0")
}

func message(parts ...any) object {
	return request("SendMessage", object{"message": object{"messageId": "m", "role": "ROLE_USER", "parts": parts}})
}

func (in *instance) mcp(body any, header ...string) *rig.Reply {
	in.t.Helper()
	return in.send(http.MethodPost, "/mcp", body, append([]string{"Accept", "application/json, text/event-stream"}, header...)...)
}

func (in *instance) session() string {
	in.t.Helper()
	return in.mcp(request("initialize", object{"protocolVersion": "2025-11-25"})).Header.Get("Mcp-Session-Id")
}

func toolOf(skill string) string { return strings.ReplaceAll(skill, "-", "_") }

// forms are the ways of calling a skill beside REST, with the place of the answer in each response.
var forms = map[string]struct {
	call   func(in *instance, skill string, params object) *rig.Reply
	answer []any
}{
	"A2A method": {func(in *instance, skill string, params object) *rig.Reply {
		return in.send(http.MethodPost, "/a2a", request(skill, params))
	}, []any{"result"}},
	"A2A 1.0": {func(in *instance, skill string, params object) *rig.Reply {
		return in.a2a(message(object{"data": object{"skill": skill, "params": params}}))
	}, []any{"result", "message", "parts", 0, "data"}},
	"A2A 0.3": {func(in *instance, skill string, params object) *rig.Reply {
		part := object{"kind": "data", "data": object{"skill": skill, "params": params}}
		return in.send(http.MethodPost, "/a2a", request("message/send", object{"message": object{"role": "user", "parts": []any{part}}}))
	}, []any{"result", "artifacts", 0, "parts", 1, "data"}},
	"MCP in a session": {func(in *instance, skill string, params object) *rig.Reply {
		return in.mcp(request("tools/call", object{"name": toolOf(skill), "arguments": params}), "Mcp-Session-Id", in.session())
	}, []any{"result", "structuredContent"}},
	"MCP " + newestMCP: {func(in *instance, skill string, params object) *rig.Reply {
		meta := object{"io.modelcontextprotocol/protocolVersion": newestMCP, "io.modelcontextprotocol/clientCapabilities": object{}}
		return in.mcp(request("tools/call", object{"name": toolOf(skill), "arguments": params, "_meta": meta}),
			"Mcp-Protocol-Version", newestMCP, "Mcp-Method", "tools/call", "Mcp-Name", toolOf(skill))
	}, []any{"result", "structuredContent"}},
}

// at finds a value by names and places in a JSON body, or in its one event. It is nil if there is none.
func at(reply *rig.Reply, path ...any) any {
	value, _ := validator.UnmarshalJSON(bytes.NewReader(bytes.TrimPrefix(reply.Body, []byte("event: message\ndata: "))))
	return within(value, path...)
}

func within(value any, path ...any) any {
	for _, step := range path {
		members, _ := value.(object)
		items, _ := value.([]any)
		if name, isName := step.(string); isName {
			value = members[name]
		} else if value = nil; step.(int) < len(items) {
			value = items[step.(int)]
		}
	}
	return value
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return string(must(json.Marshal(value)))
}

func compile(schema any) *validator.Schema {
	compiler := validator.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("schema.json", schema); err != nil {
		panic(err)
	}
	return must(compiler.Compile("schema.json"))
}

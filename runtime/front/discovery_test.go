package front

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	agentCard = "/.well-known/agent-card.json"
	catalog   = "/.well-known/ai-catalog.json"
)

var (
	serverCards = []string{"/mcp/server-card", "/.well-known/mcp/server-card.json", "/.well-known/mcp.json"}
	documents   = append([]string{agentCard, catalog, "/openapi.json", "/agents.md", "/llms.txt"}, serverCards...)
)

func TestDocumentsAreCacheableAndIgnoreTheHost(t *testing.T) {
	in := start(t)
	for _, path := range documents {
		r := in.get(t, path).is(200, "Access-Control-Allow-Origin: *").says(in.url)
		in.get(t, path, "If-None-Match: "+r.header.Get("ETag")).is(304)
		must(http.ParseTime(r.header.Get("Last-Modified")))
		in.send(t, "OPTIONS", path, "").is(204, "Access-Control-Allow-Methods: GET")
		if in.get(t, path, "Host: other.example", "X-Forwarded-Host: other.example").body != r.body {
			t.Errorf("%s depends on the Host", path)
		}
	}
	in.get(t, "/.well-known/agent.json", "Host: other.example").is(301, "Location: "+agentCard)
}

func TestAgentCard(t *testing.T) {
	in := start(t, func(cfg *config.Front) {
		cfg.Card.Extensions = []config.Extension{{URI: "urn:example:terms", Params: map[string]any{"plan": "free"}}}
	})
	in.get(t, agentCard).is(200, "Content-Type: application/a2a-agent-card+json").
		has("protocolVersion", "1.0.0").has("endpoint", in.url+"/a2a").has("url", nil).
		has("methods", "[get-status get-feed get-walk]").has("networks.1.slug", "tron").
		has("rateLimits.publicPerMinute", 600000).has("authentication.schemes", "[none]").
		has("capabilities.streaming", false).has("capabilities.extensions.1.params.plan", "free").
		has("x-mcp.url", in.url+"/mcp").has("documentationUrl", in.url+"/agents.md").
		has("skills.1.inputSchema.properties.token", nil).has("skills.2.inputSchema.required", "[address]")

	in = start(t, withLegacy)
	in.get(t, agentCard).has("url", in.url+"/a2a").has("preferredTransport", "JSONRPC").has("supportedInterfaces.1.protocolVersion", "0.3")
}

func TestDocumentsFollowTheSwitches(t *testing.T) {
	in := start(t, func(cfg *config.Front) { cfg.MCP.Enabled = false })
	for _, path := range append([]string{"/mcp"}, serverCards...) {
		in.get(t, path).is(404).has("error.code", "not_found")
	}
	for _, path := range []string{agentCard, catalog, "/agents.md", "/llms.txt"} {
		in.get(t, path).is(200).omits("mcp", "MCP")
	}

	in = start(t, func(cfg *config.Front) { cfg.A2A.Versions = nil })
	for _, path := range []string{"/a2a", agentCard, "/.well-known/agent.json"} {
		in.get(t, path).is(404)
	}
	for _, path := range []string{catalog, "/agents.md", "/llms.txt"} {
		in.get(t, path).is(200).omits("a2a", "A2A")
	}
}

func TestOpenAPI(t *testing.T) {
	r := start(t).get(t, "/openapi.json").has("openapi", "3.1.0").
		has("components.schemas.Error.properties.error.properties.code.enum", ops.Codes()).
		has("paths./v1/addresses/{address}/walk.get.parameters.0.in", "path").
		has("paths./v1/feed.get.parameters.3.name", "token").
		has("paths./v1/rules.post.requestBody.required", true).
		has("paths./v1/rules/{id}.delete.parameters.0.required", true)
	r.has("paths./v1/status.get.responses.200.content.application/json.schema.properties.op.description", "The operation that ran.")
}

func TestExamplesOfTheManualWork(t *testing.T) {
	for _, table := range [][]*ops.Operation{shapes(), ops.Table()} {
		in := startWith(t, table, withLegacy, withKeys)
		manual := in.get(t, "/agents.md").body
		routes := regexp.MustCompile("REST: `(\\w+) "+in.url+"([^`]*)`").FindAllStringSubmatch(manual, -1)
		if len(routes) != len(table) {
			t.Fatalf("%d examples for %d operations", len(routes), len(table))
		}
		for i, route := range routes {
			if table[i].Name != "verify-attestation" { // which never reaches the index
				in.send(t, route[1], route[2], "", opsKey).is(200).has("op", table[i].Name)
			}
		}
		for _, call := range regexp.MustCompile(`(?m)^{"jsonrpc".*`).FindAllString(manual, -1) {
			if strings.Contains(call, "tools/call") {
				continue
			}
			version := v1
			if strings.Contains(call, "message/send") {
				version = "A2A-Version: 0.3"
			}
			in.a2a(t, call, version).has("error", nil).says(`"op":`)
		}
	}
}

func TestTextOfTheSpecStaysText(t *testing.T) {
	in := start(t, func(cfg *config.Front) {
		cfg.Card.Name, cfg.Card.Description = "<script>x</script>", "one\n# two [link](https://other.example)"
	})
	in.get(t, "/mcp", "Accept: text/html,*/*;q=0.8").is(200, "Content-Type: text/html; charset=utf-8").
		says("&lt;script&gt;", in.url+"/mcp", "get_feed").omits("<script>")
	for _, path := range []string{"/agents.md", "/llms.txt"} {
		in.get(t, path).omits("<script>", "\n# two", "[link]")
	}
}

package protocols

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestEveryDiscoveryPath(t *testing.T) {
	in := start(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("tron", "USDT")}})
	const agentCard, serverCard = "application/a2a-agent-card+json", "application/mcp-server-card+json"
	for path, want := range map[string][2]string{
		"/.well-known/agent-card.json":      {agentCard, `"enum":["tron","728126428"`},
		"/.well-known/agent.json":           {agentCard, `"protocolVersion":"1.0.0"`},
		"/mcp/server-card":                  {serverCard, in.url + "/mcp"},
		"/.well-known/mcp/server-card.json": {serverCard, in.url + "/mcp"},
		"/.well-known/mcp.json":             {serverCard, in.url + "/mcp"},
		"/.well-known/ai-catalog.json":      {"application/ai-catalog+json", in.url + "/mcp/server-card"},
		"/openapi.json":                     {"application/json", `"openapi":"3.1.0"`},
		"/agents.md":                        {"text/markdown; charset=utf-8", "chain=tron&token=USDT"},
		"/llms.txt":                         {"text/plain; charset=utf-8", "`tron`: USDT"},
	} {
		reply := in.Get(path)
		if reply.Header.Get("Content-Type") != want[0] || reply.Header.Get("Access-Control-Allow-Origin") != "*" || !strings.Contains(string(reply.Body), want[1]) {
			t.Errorf("want %q: %v", want, reply)
		}
		if again := in.send(http.MethodGet, path, nil, "If-None-Match", reply.Header.Get("ETag")); again.Status != http.StatusNotModified {
			t.Errorf("with its ETag: %v", again)
		}
	}
	manual := string(in.Get("/agents.md").Body)
	for _, link := range find(`\]\(([^)#]+)#?([^)]*)\)`, string(in.Get("/llms.txt").Body)) {
		if in.Do(http.MethodGet, link[1], nil).Status != http.StatusOK || (link[2] != "" && !strings.Contains(manual, "\n### "+link[2]+"\n")) {
			t.Errorf("llms.txt has a dead link: %s", link[0])
		}
	}
}

func find(pattern, text string) [][]string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		panic("nothing matches " + pattern)
	}
	return matches
}

// TestExamplesWork leaves the cards' examples to the checker's tests, and those that need a key to the keys'.
func TestExamplesWork(t *testing.T) {
	for network, token := range map[string]string{"base": "USDC", "tron": "USDT", "solana": "USDC"} {
		t.Run(network, func(t *testing.T) {
			in := start(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork(network, token)}})
			in.AwaitSync()
			in.tryManual()
			in.tryOpenAPI()
		})
	}
}

func (in *instance) wantAnswer(reply *rig.Reply, path ...any) {
	in.t.Helper()
	if answer, _ := at(reply, path...).(object); reply.Status != http.StatusOK || len(answer) == 0 || at(reply, "result", "isError") == true {
		in.t.Errorf("an example fails: %v", reply)
	}
}

func (in *instance) tryManual() {
	intro, operations, _ := strings.Cut(string(in.Get("/agents.md").Body), "\n## Operations\n")
	// Each request in the introduction needs only the headers that the paragraph before it names.
	for _, example := range find("(.*)\n\n```json\n({\"jsonrpc\".*)", intro) {
		path, header := "/a2a", []string{}
		if strings.Contains(example[2], "tools/call") {
			path = "/mcp"
		}
		for _, named := range regexp.MustCompile("`([A-Z][\\w-]+): ([^`]+)`").FindAllStringSubmatch(example[1], -1) {
			header = append(header, named[1], named[2])
		}
		in.wantAnswer(in.send(http.MethodPost, path, example[2], header...), "result")
	}
	sections := strings.Split(operations, "\n### ")[1:]
	if len(sections) != len(ops.Table()) {
		in.t.Fatalf("the manual has %d operations of %d", len(sections), len(ops.Table()))
	}
	for i, op := range ops.Table() {
		if op.Keyed {
			continue
		}
		rest := find("- REST: `(\\w+) ([^`]+)`(?: with the body `(.*)`)?", sections[i])[0]
		if in.wantAnswer(in.Do(rest[1], rest[2], rest[3])); op.Skill {
			in.wantAnswer(in.a2a(message(object{"data": json.RawMessage(find("- A2A: `(.*)`", sections[i])[0][1])})), "result")
			tool := find("- MCP: `(\\w+)` with `(.*)`", sections[i])[0]
			in.wantAnswer(in.mcp(request("tools/call", object{"name": tool[1], "arguments": json.RawMessage(tool[2])}), "Mcp-Session-Id", in.session()), "result")
		}
	}
}

func (in *instance) tryOpenAPI() {
	paths := at(in.Get("/openapi.json"), "paths")
	for _, op := range ops.Table() {
		if op.Keyed {
			continue
		}
		described, params := within(paths, op.Path, strings.ToLower(op.Method)), object{}
		for _, p := range within(described, "parameters").([]any) {
			if example := within(p, "schema", "examples", 0); example != nil {
				params[text(within(p, "name"))] = example
			}
		}
		in.wantAnswer(in.send(op.Method, pathOf(op.Name, params), within(described, "requestBody", "content", "application/json", "example")))
	}
}

func TestTheCommandsInTheDocsWork(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	in := start(t, rig.Options{})
	in.AwaitSync()
	for _, example := range find("(?s)```sh\n(curl .*?)```", string(must(os.ReadFile("../../docs/protocols.md")))) {
		command := exec.CommandContext(t.Context(), "sh", "-c", example[1])
		command.Env = []string{"URL=" + in.url, "PATH=" + os.Getenv("PATH")}
		if out, err := command.Output(); err != nil || !strings.Contains(string(out), `"chain_id":1`) {
			t.Errorf("%s gives %s (%v)", example[1], out, err)
		}
	}
}

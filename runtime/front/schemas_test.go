package front

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front/mcp"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

var (
	// The schema of A2A 1.0 refers to its own definitions as files, and names them with spaces.
	fileReference  = regexp.MustCompile(`"\$ref": "(?:[a-z0-9]+\.)+(\w+)\.jsonschema\.json"`)
	definitionName = regexp.MustCompile(`"[A-Z]\w*( \w+)+": \{`)
)

// conforms checks a value against a definition in a protocol's published schema, or against its root.
func conforms(t *testing.T, value any, file, definition string) {
	t.Helper()
	text := must(os.ReadFile(filepath.Join(recorded.Dir(t), "schemas", file+".schema.json")))
	text = fileReference.ReplaceAll(text, []byte(`"$$ref": "#/definitions/$1"`))
	text = definitionName.ReplaceAllFunc(text, func(name []byte) []byte { return bytes.ReplaceAll(name, []byte(" "), nil) })
	switch {
	case definition == "":
	case bytes.Contains(text, []byte(`"$defs"`)):
		definition = "#/$defs/" + definition
	default:
		definition = "#/definitions/" + definition
	}
	validate(t, value, must(validator.UnmarshalJSON(bytes.NewReader(text))), definition)
}

func validate(t *testing.T, value, schema any, fragment string) {
	t.Helper()
	compiler := validator.NewCompiler()
	if err := compiler.AddResource("schema.json", schema); err != nil {
		t.Fatal(err)
	}
	if err := must(compiler.Compile("schema.json" + fragment)).Validate(value); err != nil {
		t.Errorf("%s: %v", fragment, err)
	}
}

func fullCard(cfg *config.Front) {
	cfg.Card.Description = strings.Repeat("A long description. ", 20)
	cfg.Card.IconURL = "https://scan.example/icon.png"
	cfg.Card.Provider = &config.Provider{Organization: "Example", URL: "https://example.com"}
	cfg.Card.Extensions = []config.Extension{{URI: "urn:example:terms", Params: map[string]any{"plan": "free"}}}
}

func TestCardsConform(t *testing.T) {
	for _, table := range [][]*ops.Operation{shapes(), ops.Table()} {
		in := startWith(t, table, fullCard, withLegacy)
		conforms(t, in.get(t, "/mcp/server-card").at(""), "mcp-server-card", "ServerCard")
		conforms(t, in.get(t, catalog).at(""), "ard-ai-catalog", "")

		card := in.get(t, agentCard).at("").(map[string]any)
		conforms(t, card, "a2a-0.3.0", "AgentCard")
		// The schema of 1.0 forbids the unknown members that its specification tells readers to ignore.
		for name := range strings.FieldsSeq("protocolVersion endpoint methods networks rateLimits authentication x-mcp url preferredTransport") {
			delete(card, name)
		}
		for _, skill := range card["skills"].([]any) {
			delete(skill.(map[string]any), "inputSchema")
		}
		conforms(t, card, "a2a-1.0.1", "AgentCard")
	}
}

func TestA2AMessagesConform(t *testing.T) {
	in := start(t, withLegacy)
	for _, part := range []string{feedPart, `{"kind":"text","text":"hi"}`} {
		conforms(t, in.a2a(t, sendMessage(part), v1).at("result"), "a2a-1.0.1", "SendMessageResponse")
		legacy := request("message/send", `{"message":{"role":"user","parts":[`+part+`]}}`)
		conforms(t, in.a2a(t, legacy).at(""), "a2a-0.3.0", "SendMessageSuccessResponse")
	}
	conforms(t, in.a2a(t, request("ListTasks", "{}"), v1).at("result"), "a2a-1.0.1", "ListTasksResponse")
}

func TestMCPMessagesConform(t *testing.T) {
	in, whole := start(t), startWith(t, ops.Table())
	for _, revision := range mcp.Revisions() {
		call := func(in *instance, method, members string) any {
			if revision == newest {
				return in.modern(t, method, members, "Mcp-Name: get_feed").at("result")
			}
			return in.mcp(t, request(method, `{`+members+`"_meta":{}}`), in.session(t), "Mcp-Protocol-Version: "+revision).at("result")
		}
		file := "mcp-" + revision
		if revision == newest {
			conforms(t, call(in, "server/discover", ""), file, "DiscoverResult")
		} else {
			conforms(t, in.mcp(t, initialize(revision)).at("result"), file, "InitializeResult")
		}
		conforms(t, call(in, "tools/list", ""), file, "ListToolsResult")
		conforms(t, call(whole, "tools/list", ""), file, "ListToolsResult")
		conforms(t, call(in, "tools/call", `"name":"get_feed",`), file, "CallToolResult")
		conforms(t, call(in, "tools/call", `"name":"get_feed","arguments":{"limit":[]},`), file, "CallToolResult")
	}
}

func TestAnswersFitTheServedSchemas(t *testing.T) {
	in := start(t)
	tools := in.modern(t, "tools/list", "").has("result.tools.0.name", "get_feed")
	validate(t, in.tool(t, "get_feed", "{}").at("result.structuredContent"), tools.at("result.tools.0.outputSchema"), "")
	openAPI := in.get(t, "/openapi.json")
	validate(t, in.get(t, "/v1/feed").at(""), openAPI.at("paths./v1/feed.get.responses.200.content.application/json.schema"), "")
	validate(t, in.get(t, "/v1/feed?x").at(""), openAPI.at("components.schemas.Error"), "")

	tools.omits(`"type":[`)
	startWith(t, ops.Table()).modern(t, "tools/list", "").is(200).omits(`"type":[`)
}

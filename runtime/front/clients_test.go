package front

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	cards "github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/runtime/front/mcp"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// sameObject compares as floats, which is how the official clients decode numbers.
func sameObject(t *testing.T, got any, want string) {
	t.Helper()
	var a, b any
	if err := errors.Join(json.Unmarshal(must(json.Marshal(got)), &a), json.Unmarshal([]byte(want), &b)); err != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got %v, want %s (%v)", got, want, err)
	}
}

func TestOfficialA2AClient(t *testing.T) {
	for _, table := range [][]*ops.Operation{shapes(), ops.Table()} {
		in := startWith(t, table, withLegacy)
		card := must(cards.DefaultResolver.Resolve(t.Context(), in.url))
		client := must(a2aclient.NewFromCard(t.Context(), card))
		for _, skill := range card.Skills {
			var example map[string]any
			if err := json.Unmarshal([]byte(skill.Examples[0]), &example); err != nil {
				t.Fatal(err)
			}
			result, err := client.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewDataPart(example))})
			message, ok := result.(*a2a.Message)
			if !ok {
				t.Fatalf("%s: %v, %v", skill.ID, result, err)
			}
			direct := in.a2a(t, request(skill.ID, string(must(json.Marshal(example["params"]))))).has("result.op", skill.ID)
			sameObject(t, message.Parts[0].Data(), string(must(json.Marshal(direct.at("result")))))
		}
		if _, err := client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: "t"}); !errors.Is(err, a2a.ErrTaskNotFound) {
			t.Errorf("GetTask: %v", err)
		}
		if page, err := client.ListTasks(t.Context(), &a2a.ListTasksRequest{}); err != nil || len(page.Tasks) != 0 {
			t.Errorf("ListTasks: %v, %v", page, err)
		}
	}
}

func TestOfficialMCPClient(t *testing.T) {
	in := start(t)
	endpoint := in.get(t, "/mcp/server-card").text("remotes.0.url").body
	for _, revision := range mcp.Revisions() {
		t.Run(revision, func(t *testing.T) {
			client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)
			session := must(client.Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: endpoint}, &sdk.ClientSessionOptions{ProtocolVersion: revision}))
			if got := session.InitializeResult().ProtocolVersion; got != revision || (session.ID() == "") != (revision == newest) {
				t.Errorf("revision %s, session %q", got, session.ID())
			}
			tools := must(session.ListTools(t.Context(), nil)).Tools
			if len(tools) != 3 || !tools[0].Annotations.ReadOnlyHint || tools[0].OutputSchema == nil {
				t.Errorf("tools: %s", must(json.Marshal(tools)))
			}
			result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: "get_feed", Arguments: map[string]any{"limit": 3}}))
			sameObject(t, result.StructuredContent, in.get(t, "/v1/feed?limit=3").body)
			if err := session.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

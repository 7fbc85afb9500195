package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Callers returns a client of every protocol, by name. Each knows only a URL from the instance's status.
func Callers(t *testing.T, instance *v1alpha1.ScannerInstance) map[string]Caller {
	t.Helper()
	endpoints := instance.Status.Endpoints
	return map[string]Caller{
		"REST":             REST(NewHTTPClient(), endpoints.REST),
		"A2A message":      A2AMessage(t, AgentCard(t, endpoints.AgentCard)),
		"A2A skill method": A2ASkillMethod(NewHTTPClient(), endpoints.A2A),
		"MCP":              MCPTool(MCPSession(t, NewHTTPClient(), endpoints.MCP)),
	}
}

// AgentCard resolves the card with the official A2A client.
func AgentCard(t *testing.T, url string) *a2a.AgentCard {
	t.Helper()
	card, err := agentcard.NewResolver(NewHTTPClient()).Resolve(t.Context(), url)
	check(t, err)
	return card
}

// A2AMessage sends messages with the official A2A client, which finds the endpoint in the card.
func A2AMessage(t *testing.T, card *a2a.AgentCard) Caller {
	t.Helper()
	client, err := a2aclient.NewFromCard(t.Context(), card, a2aclient.WithJSONRPCTransport(NewHTTPClient()))
	check(t, err)
	return func(ctx context.Context, skill string, params Object) (Object, error) {
		result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{
			Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewDataPart(Object{"skill": skill, "params": params})),
		})
		if err != nil {
			return nil, err
		}
		message, ok := result.(*a2a.Message)
		if !ok || len(message.Parts) == 0 {
			return nil, fmt.Errorf("%s: got %+v, want a message with a data part", skill, result)
		}
		return As[Object](message.Parts[0].Data())
	}
}

// A2ASkillMethod calls a skill's id as a JSON-RPC method, an extension that the official client does not speak.
func A2ASkillMethod(client *http.Client, url string) Caller {
	return func(ctx context.Context, skill string, params Object) (Object, error) {
		body, err := json.Marshal(Object{"jsonrpc": "2.0", "id": 1, "method": skill, "params": params})
		if err != nil {
			return nil, err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := send(client, request)
		if err != nil {
			return nil, err
		}
		result, ok := response["result"].(Object)
		if !ok {
			return nil, fmt.Errorf("%s: %v", skill, response)
		}
		return result, nil
	}
}

// MCPSession connects the official MCP client until the test ends.
func MCPSession(t *testing.T, client *http.Client, url string) *mcp.ClientSession {
	t.Helper()
	// The client's own retries would hide a dropped request.
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// MCPTool calls skills as the session's tools.
func MCPTool(session *mcp.ClientSession) Caller {
	return func(ctx context.Context, skill string, params Object) (Object, error) {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: ToolName(skill), Arguments: params})
		if err != nil {
			return nil, err
		}
		if result.IsError {
			content, _ := json.Marshal(result.Content)
			return nil, fmt.Errorf("%s: %s", skill, content)
		}
		return As[Object](result.StructuredContent)
	}
}

// ToolName is the skill's name in MCP.
func ToolName(skill string) string { return strings.ReplaceAll(skill, "-", "_") }

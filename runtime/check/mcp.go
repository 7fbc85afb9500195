package check

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/internal/version"
)

// firstSessionless is the first revision without initialize. Revisions are dates, so they sort as text.
const firstSessionless = "2026-07-28"

// mcpClient speaks one revision. The official one would hide what is to be checked: it falls back to other
// revisions, and retries.
type mcpClient struct {
	*checker
	path, revision, session string
}

type tool struct {
	Name         string
	InputSchema  struct{ Properties map[string]valueSchema }
	OutputSchema json.RawMessage
}

type valueSchema struct{ Examples []any }

func (c *checker) checkMCP(ctx context.Context, card *serverCard) {
	for _, r := range card.Remotes {
		path, f := c.pathOf(r.URL)
		if f != nil {
			c.record("MCP", "interface", f)
			continue
		}
		revisions := r.SupportedProtocolVersions
		if c.Cheap {
			revisions = []string{slices.Max(revisions)}
		}
		for _, revision := range revisions {
			(&mcpClient{checker: c, path: path, revision: revision}).check(ctx, card)
		}
	}
}

func (m *mcpClient) check(ctx context.Context, card *serverCard) {
	via := "MCP " + m.revision
	if m.revision < firstSessionless {
		if !m.record(via, "initialize", m.initialize(ctx, card)) {
			return
		}
		defer func() {
			_, f := m.call(ctx, http.MethodDelete, m.path, nil, m.headers()...)
			m.record(via, "DELETE", f)
		}()
	}
	offered, tools, f := m.listTools(ctx)
	if !m.record(via, "tools/list", f) {
		return
	}
	for _, s := range m.toCall(offered) {
		m.record(via, s.id, m.callTool(ctx, tools[s.id], s.params))
	}
}

func (m *mcpClient) headers() []string {
	return []string{"Accept", jsonType + ", " + eventStream, "Mcp-Protocol-Version", m.revision, "Mcp-Session-Id", m.session}
}

func (m *mcpClient) request(ctx context.Context, method string, params object, result any) (http.Header, *fault) {
	headers := m.headers()
	if m.revision >= firstSessionless {
		name, _ := params["name"].(string)
		headers = append(headers, "Mcp-Method", method, "Mcp-Name", name)
		params["_meta"] = object{"io.modelcontextprotocol/protocolVersion": m.revision, "io.modelcontextprotocol/clientCapabilities": object{}}
	}
	return m.rpc(ctx, m.path, method, params, result, headers...)
}

func (m *mcpClient) initialize(ctx context.Context, card *serverCard) *fault {
	var result struct {
		ProtocolVersion string
		ServerInfo      struct{ Version string }
	}
	header, f := m.request(ctx, "initialize", object{
		"protocolVersion": m.revision, "capabilities": object{}, "clientInfo": object{"name": "scanner-check", "version": version.Version},
	}, &result)
	if f != nil {
		return f
	}
	m.session = header.Get("Mcp-Session-Id")
	if f := firstBroken(
		rule{result.ProtocolVersion == m.revision, "the server chose another revision"},
		rule{result.ServerInfo.Version == card.Version, "the server's version is not the card's"},
		rule{m.session != "", "the server gave no session"},
	); f != nil {
		return f
	}
	_, f = m.call(ctx, http.MethodPost, m.path, object{"jsonrpc": "2.0", "method": "notifications/initialized"}, m.headers()...)
	return f
}

// listTools returns each tool as a skill with the examples of its input schema, and the tools by skill id.
func (m *mcpClient) listTools(ctx context.Context) ([]skill, map[string]tool, *fault) {
	var list struct{ Tools []tool }
	if _, f := m.request(ctx, "tools/list", object{}, &list); f != nil {
		return nil, nil, f
	}
	if len(list.Tools) == 0 || len(list.Tools) > maxSkills {
		return nil, nil, failf("there are no tools, or too many")
	}
	var offered []skill
	tools := map[string]tool{}
	for _, t := range list.Tools {
		if !skillName.MatchString(t.Name) || t.OutputSchema == nil {
			return nil, nil, failf("a tool has no usable name, or no outputSchema").quoting(t.Name)
		}
		s := skill{strings.ReplaceAll(t.Name, "_", "-"), object{}}
		for name, property := range t.InputSchema.Properties {
			if len(property.Examples) > 0 {
				s.params[name] = property.Examples[0]
			}
		}
		offered, tools[s.id] = append(offered, s), t
	}
	return offered, tools, m.sameSkills(offered)
}

func (m *mcpClient) callTool(ctx context.Context, t tool, arguments object) *fault {
	var result struct {
		IsError           bool
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
	}
	_, f := m.request(ctx, "tools/call", object{"name": t.Name, "arguments": arguments}, &result)
	switch {
	case f != nil:
		return f
	case len(result.Content) == 0:
		return failf("the result has no text")
	case result.IsError:
		return failf("the tool gave an error").quoting(result.Content[0].Text)
	default:
		return m.checkAnswer(result.StructuredContent, t.OutputSchema)
	}
}

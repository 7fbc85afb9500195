package mcp

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"html/template"

	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

//go:embed page.html
var pageTemplate string

// ClientConfig is the entry that most MCP clients take in their settings file.
func ClientConfig(s *site.Site) map[string]any {
	server := map[string]any{"type": "http", "url": s.URL(site.MCPPath)}
	if s.Config.Keys.Required {
		server["headers"] = map[string]string{"Authorization": "Bearer KEY"}
	}
	return map[string]any{"mcpServers": map[string]any{s.Config.MCP.ServerName: server}}
}

// helpPage is for a person who opens the endpoint in a browser.
func helpPage(s *site.Site) ([]byte, error) {
	settings, err := json.MarshalIndent(ClientConfig(s), "", "  ")
	if err != nil {
		return nil, err
	}
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, map[string]any{
		"Card": s.Config.Card, "Skills": s.Skills, "Settings": string(settings),
		"Endpoint": s.URL(site.MCPPath), "Manual": s.URL(site.ManualPath), "ServerCard": s.URL(site.ServerCardPath),
	})
	return out.Bytes(), err
}

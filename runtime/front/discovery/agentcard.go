package discovery

import (
	"cmp"
	"encoding/json"

	"github.com/scanner-operator/scanner-operator/runtime/front/mcp"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

const jsonRPCBinding = "JSONRPC"

func agentCard(s *site.Site) object {
	cfg, endpoint := s.Config, s.URL(site.A2APath)
	var interfaces []object
	for _, version := range s.A2AVersions() {
		interfaces = append(interfaces, object{"url": endpoint, "protocolBinding": jsonRPCBinding, "protocolVersion": version})
	}
	card := object{
		"name":                cfg.Card.Name,
		"description":         cfg.Card.Description,
		"version":             cfg.Card.Version,
		"documentationUrl":    documentationURL(s),
		"supportedInterfaces": interfaces,
		"capabilities":        object{"streaming": false, "pushNotifications": false, "extensions": extensions(s)},
		"defaultInputModes":   []string{reply.JSONType, "text/plain"},
		"defaultOutputModes":  []string{reply.JSONType},
		"securitySchemes":     object{},
		"skills":              skills(s),

		// The contract's own members, which A2A's readers ignore.
		"protocolVersion": "1.0.0",
		"endpoint":        endpoint,
		"methods":         s.SkillIDs(),
		"networks":        networks(s),
		"rateLimits":      rateLimits(s),
		"authentication":  object{"schemes": []string{"none"}},
	}
	secureAgentCard(s, card)
	if cfg.Card.IconURL != "" {
		card["iconUrl"] = cfg.Card.IconURL
	}
	if cfg.Card.Provider != nil {
		card["provider"] = cfg.Card.Provider
	}
	if s.Speaks(site.A2ALegacy) {
		card["url"], card["preferredTransport"] = endpoint, jsonRPCBinding
	}
	if cfg.MCP.Enabled {
		card["x-mcp"] = howToConnect(s)
	}
	return card
}

func documentationURL(s *site.Site) string {
	return cmp.Or(s.Config.Card.DocumentationURL, s.URL(site.ManualPath))
}

func extensions(s *site.Site) []any {
	list := []any{object{
		"uri":         site.SkillMethodsURI,
		"description": "Each skill id is also a JSON-RPC method. It takes the skill's parameters as params, and its result is the answer itself.",
	}}
	for _, extension := range s.Config.Card.Extensions {
		list = append(list, extension)
	}
	return list
}

func skills(s *site.Site) []object {
	list := make([]object, len(s.Skills))
	for i, skill := range s.Skills {
		list[i] = object{
			"id":          skill.Name,
			"name":        skill.Title,
			"description": skill.Description,
			"tags":        skill.Tags,
			"examples":    []jsonText{{s.ExampleCall(skill)}},
			"inputSchema": skill.Arguments,
		}
	}
	return list
}

// jsonText is a value that is written as a string of JSON, since A2A's examples are strings.
type jsonText struct{ value any }

func (j jsonText) MarshalText() ([]byte, error) { return json.Marshal(j.value) }

func networks(s *site.Site) []object {
	list := make([]object, len(s.Networks))
	for i, n := range s.Networks {
		list[i] = object{"name": n.Name, "slug": n.Slug, "caip2": n.CAIP2, "chainId": n.ID, "tokens": n.Symbols()}
	}
	return list
}

func howToConnect(s *site.Site) object {
	tools := make([]string, len(s.Skills))
	for i, skill := range s.Skills {
		tools[i] = skill.ToolName()
	}
	return object{
		"url":              s.URL(site.MCPPath),
		"transport":        streamableHTTP,
		"protocolVersions": mcp.Revisions(),
		"serverCard":       s.URL(site.ServerCardPath),
		"tools":            tools,
		"clientConfig":     mcp.ClientConfig(s),
	}
}

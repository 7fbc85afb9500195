package discovery

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

const (
	streamableHTTP   = "streamable-http"
	serverCardSchema = "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json"
	// maxCardText is the server card's limit on a title and on a description.
	maxCardText = 100
	// catalogVersion is the one that MCP's discovery examples and the ARD profile use.
	catalogVersion = "1.0"
)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9.-]`)

func serverCard(s *site.Site) object {
	card := s.Config.Card
	out := object{
		"$schema":     serverCardSchema,
		"name":        asName(reverseDNS(s.Base.Hostname())) + "/" + asName(s.Config.MCP.ServerName),
		"title":       clip(card.Name),
		"description": clip(card.Description),
		"version":     card.Version,
		"websiteUrl":  documentationURL(s),
		"remotes":     []object{remote(s)},
	}
	if card.IconURL != "" {
		out["icons"] = []object{{"src": card.IconURL}}
	}
	return out
}

func catalog(s *site.Site) object {
	card := s.Config.Card
	entry := func(kind, mediaType, path string) object {
		return object{
			"identifier":  "urn:air:" + asName(s.Base.Hostname()) + ":scanner-" + kind,
			"displayName": card.Name,
			"description": card.Description,
			"version":     card.Version,
			"type":        mediaType,
			"url":         s.URL(path),
		}
	}
	entries := []object{}
	if s.ServesA2A() {
		entries = append(entries, entry("a2a", agentCardType, site.AgentCardPath))
	}
	if s.Config.MCP.Enabled {
		entries = append(entries, entry("mcp", serverCardType, site.ServerCardPath))
	}
	return object{
		"specVersion": catalogVersion,
		"host":        object{"displayName": card.Name, "documentationUrl": documentationURL(s)},
		"entries":     entries,
	}
}

func asName(text string) string { return notInName.ReplaceAllString(text, "-") }

func reverseDNS(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	labels := strings.Split(host, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

// clip shortens text to the server card's limit, at a space if there is one.
func clip(text string) string {
	runes := []rune(text)
	if len(runes) <= maxCardText {
		return text
	}
	kept := string(runes[:maxCardText-1])
	if space := strings.LastIndexByte(kept, ' '); space > 0 {
		kept = kept[:space]
	}
	return kept + "…"
}

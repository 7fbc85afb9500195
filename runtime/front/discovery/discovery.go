// Package discovery serves the documents that describe an instance. Each is a pure
// function of the configuration and the operation table, rendered once.
package discovery

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

const (
	agentCardType  = "application/a2a-agent-card+json"
	serverCardType = "application/mcp-server-card+json"
	// maxAge is short, so that an edit of the spec soon reaches clients. Asking again costs a 304.
	maxAge = 300
)

// object is a JSON object. Its members are encoded in sorted order, so ETags are stable.
type object = map[string]any

type document struct {
	served      bool
	paths       []string
	contentType string
	render      func(*site.Site) ([]byte, error)
}

// Routes returns a handler for each document that the instance has, by path.
func Routes(s *site.Site) (map[string]http.Handler, error) {
	routes, rendered := map[string]http.Handler{}, time.Now()
	for _, doc := range []document{
		{s.ServesA2A(), []string{site.AgentCardPath}, agentCardType, signedAgentCard},
		{s.Signs(), []string{site.KeySetPath}, "application/jwk-set+json", asJSON(keySet)},
		{
			s.Config.MCP.Enabled, []string{site.ServerCardPath, "/.well-known/mcp/server-card.json", "/.well-known/mcp.json"},
			serverCardType, asJSON(serverCard),
		},
		{true, []string{site.CatalogPath}, "application/ai-catalog+json", asJSON(catalog)},
		{true, []string{site.OpenAPIPath}, reply.JSONType, asJSON(openAPI)},
		{true, []string{site.ManualPath}, "text/markdown; charset=utf-8", fromTemplate("agents.md.tmpl")},
		{true, []string{site.IndexPath}, "text/plain; charset=utf-8", fromTemplate("llms.txt.tmpl")},
	} {
		if !doc.served {
			continue
		}
		body, err := doc.render(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", doc.paths[0], err)
		}
		for _, path := range doc.paths {
			routes[path] = public(reply.NewCacheable(doc.contentType, body, maxAge).ModifiedAt(rendered))
		}
	}
	if s.ServesA2A() {
		// With no host in it, the redirect also works through a port-forward.
		routes["/.well-known/agent.json"] = public(http.RedirectHandler(s.Base.EscapedPath()+site.AgentCardPath, http.StatusMovedPermanently))
	}
	return routes, nil
}

func asJSON(build func(*site.Site) object) func(*site.Site) ([]byte, error) {
	return func(s *site.Site) ([]byte, error) { return encode(build(s)) }
}

// encode leaves & and < as they are, for the people who read these documents.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// public lets a page of any origin read a document.
func public(document http.Handler) http.Handler {
	methods := reply.Methods{http.MethodGet: document.ServeHTTP}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Access-Control-Allow-Methods", "GET")
		header.Set("Access-Control-Allow-Headers", "Content-Type, If-None-Match, A2A-Version")
		header.Set("Access-Control-Expose-Headers", "ETag, X-Request-Id")
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		methods.ServeHTTP(w, r)
	})
}

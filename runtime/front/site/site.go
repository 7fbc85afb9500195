// Package site is an instance as its clients see it: its URLs, networks, operations and their schemas.
// The endpoints and the documents that describe them read the same Site, so they cannot disagree.
package site

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// The paths that are not rows of the operation table.
const (
	A2APath        = "/a2a"
	MCPPath        = "/mcp"
	AgentCardPath  = "/.well-known/agent-card.json"
	ServerCardPath = "/mcp/server-card"
	CatalogPath    = "/.well-known/ai-catalog.json"
	KeySetPath     = "/.well-known/jwks.json"
	OpenAPIPath    = "/openapi.json"
	ManualPath     = "/agents.md"
	IndexPath      = "/llms.txt"
	HealthPath     = "/health"
	ReadyPath      = "/ready"
)

// The versions of A2A.
const (
	A2ACurrent = "1.0"
	A2ALegacy  = "0.3"
)

// SkillMethodsURI identifies the A2A extension that makes each skill id a method. It is never fetched.
const SkillMethodsURI = "https://stablescan.achivx.com/a2a-ext/skill-methods/v1"

// Site is read-only once requests are served.
type Site struct {
	Config config.Front
	// Base is Config.PublicURL, parsed.
	Base       *url.URL
	Networks   []*chain.Network
	Operations []*Operation
	Skills     []*Operation
}

// Operation is a row of the table, described for this instance's networks.
type Operation struct {
	*ops.Operation
	// Schemas holds each parameter's schema, by name.
	Schemas map[string]*jsonschema.Schema
	// SkillParams are the parameters that A2A and MCP take, and Arguments is the schema of an object of them.
	SkillParams []ops.Param
	Arguments   *jsonschema.Schema
	// Body and Answer are nil where the operation has none.
	Body, Answer *jsonschema.Schema
	// Building is the body of a 202, where the operation may give one.
	Building *jsonschema.Schema
}

// New describes the table on the instance that cfg configures.
func New(cfg config.Front, table []*ops.Operation) (*Site, error) {
	base, err := url.Parse(cfg.PublicURL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, fmt.Errorf("publicURL: %q is not an absolute http or https URL", cfg.PublicURL)
	}
	for _, version := range cfg.A2A.Versions {
		if version != A2ACurrent && version != A2ALegacy {
			return nil, fmt.Errorf("a2a.versions: %q is neither %s nor %s", version, A2ACurrent, A2ALegacy)
		}
	}
	networks, err := chain.ResolveAll(cfg.Networks)
	if err != nil {
		return nil, err
	}
	s := &Site{Config: cfg, Base: base, Networks: networks}
	for _, row := range table {
		op, err := describe(row, networks)
		if err != nil {
			return nil, fmt.Errorf("describing %s: %w", row.Name, err)
		}
		s.Operations = append(s.Operations, op)
		if op.Skill {
			s.Skills = append(s.Skills, op)
		}
	}
	return s, nil
}

// DropAnswerSchemas frees what only the documents needed, which is most of an idle front's heap.
func (s *Site) DropAnswerSchemas() {
	for _, op := range s.Operations {
		op.Answer, op.Building = nil, nil
	}
}

// URL is the public address of a path. No part of it comes from a request.
func (s *Site) URL(path string) string { return s.Config.PublicURL + path }

// ServesA2A reports whether any version of A2A is on.
func (s *Site) ServesA2A() bool { return len(s.Config.A2A.Versions) > 0 }

// Signs reports whether the instance has a signing key.
func (s *Site) Signs() bool { return len(s.Config.Keys.Signing) > 0 }

// Speaks reports whether that version of A2A is on.
func (s *Site) Speaks(version string) bool { return slices.Contains(s.Config.A2A.Versions, version) }

// A2AVersions lists the versions that are on, the preferred one first.
func (s *Site) A2AVersions() []string {
	return slices.DeleteFunc([]string{A2ACurrent, A2ALegacy}, func(version string) bool { return !s.Speaks(version) })
}

// SkillIDs lists the skills in the table's order.
func (s *Site) SkillIDs() []string {
	ids := make([]string, len(s.Skills))
	for i, skill := range s.Skills {
		ids[i] = skill.Name
	}
	return ids
}

// SkillCall is the data part of an A2A message.
type SkillCall struct {
	Skill  string         `json:"skill"`
	Params map[string]any `json:"params"`
}

// ExampleBody is a body that succeeds on this instance, or nil if the operation takes none.
func (s *Site) ExampleBody(op *Operation) any {
	if op.InputExample == nil {
		return nil
	}
	return op.InputExample(s.Networks)
}

// ExampleCall is a call of the skill that succeeds on this instance.
func (s *Site) ExampleCall(skill *Operation) SkillCall {
	return SkillCall{Skill: skill.Name, Params: skill.Example(s.Networks)}
}

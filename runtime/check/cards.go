package check

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	catalogPath    = "/.well-known/ai-catalog.json"
	catalogType    = "application/ai-catalog+json"
	agentCardType  = "application/a2a-agent-card+json"
	serverCardType = "application/mcp-server-card+json"
	// maxInterfaces and maxSkills bound the requests that a card can ask for.
	maxInterfaces = 8
	maxSkills     = 128
)

var (
	cardPaths = map[string]string{agentCardType: "/.well-known/agent-card.json", serverCardType: "/mcp/server-card"}

	// Names that match may go into a report as they are.
	skillName  = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
	revision   = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	serverName = regexp.MustCompile(`^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$`)
)

// rule is something that must hold of a document.
type rule struct {
	holds   bool
	problem string
}

func firstBroken(rules ...rule) *fault {
	for _, r := range rules {
		if !r.holds {
			return failf("%s", r.problem)
		}
	}
	return nil
}

// readCatalog returns the path of each card that the instance has, by media type.
func (c *checker) readCatalog(ctx context.Context) (map[string]string, *fault) {
	var catalog struct{ Entries []struct{ Type, URL string } }
	if _, f := c.document(ctx, catalogPath, catalogType, &catalog); f != nil {
		return nil, f
	}
	listed := map[string]string{}
	for _, entry := range catalog.Entries {
		path, isCard := cardPaths[entry.Type]
		if !isCard {
			continue
		}
		if c.report.PublicURL == "" {
			c.report.PublicURL = strings.TrimSuffix(entry.URL, path)
		}
		if u, err := url.Parse(entry.URL); err != nil || u.Host == "" || entry.URL != c.report.PublicURL+path {
			return nil, failf("it does not list %s under the instance's public URL", path).quoting(entry.URL)
		}
		listed[entry.Type] = path
	}
	return listed, nil
}

func (c *checker) readCard(ctx context.Context, path, mediaType string, into any) *fault {
	body, f := c.document(ctx, path, mediaType, into)
	if f == nil && c.report.CardDigest == "" {
		c.report.CardDigest = fmt.Sprintf("sha256:%x", sha256.Sum256(body))
	}
	return f
}

type agentCard struct {
	Name, Description, Version            string
	SupportedInterfaces                   []agentInterface
	Capabilities                          *struct{ Extensions []struct{ URI string } }
	DefaultInputModes, DefaultOutputModes []string
	Skills                                []agentSkill
	// URL is where clients of 0.3 look, and Endpoint where those of the skill methods do.
	URL, PreferredTransport, Endpoint string
	Methods                           []string
	Authentication                    struct{ Schemes []string }
	MCP                               *struct{ URL string } `json:"x-mcp"`
}

type agentInterface struct{ URL, ProtocolBinding, ProtocolVersion string }

type agentSkill struct {
	ID, Name, Description string
	Tags, Examples        []string
	InputSchema           json.RawMessage
}

func (c *checker) readAgentCard(ctx context.Context, path string) (*agentCard, *fault) {
	card := &agentCard{}
	if f := c.readCard(ctx, path, agentCardType, card); f != nil {
		return nil, f
	}
	legacy := slices.IndexFunc(card.SupportedInterfaces, func(i agentInterface) bool { return i.ProtocolVersion == a2aLegacy })
	if f := firstBroken(
		rule{card.Name != "" && card.Description != "" && card.Version != "", "it lacks name, description or version"},
		rule{card.Capabilities != nil, "it lacks capabilities"},
		rule{len(card.DefaultInputModes) > 0 && len(card.DefaultOutputModes) > 0, "it lacks defaultInputModes or defaultOutputModes"},
		rule{len(card.SupportedInterfaces) > 0 && len(card.SupportedInterfaces) <= maxInterfaces, "it has no supportedInterfaces, or too many"},
		rule{len(card.Skills) > 0 && len(card.Skills) <= maxSkills, "it has no skills, or too many"},
		rule{
			legacy < 0 || (card.URL == card.SupportedInterfaces[legacy].URL && card.PreferredTransport == jsonRPCBinding),
			"it declares A2A 0.3 without the url and preferredTransport that its clients read",
		},
	); f != nil {
		return nil, f
	}
	skills := make([]skill, len(card.Skills))
	for i, declared := range card.Skills {
		var f *fault
		if skills[i], f = c.readSkill(declared); f != nil {
			return nil, f
		}
	}
	if ids := idsOf(skills); !slices.Equal(slices.Sorted(slices.Values(card.Methods)), slices.Compact(ids)) || len(card.Methods) != len(skills) {
		return nil, failf("its methods are not its skill ids, once each")
	}
	c.skills, c.public = skills, slices.Contains(card.Authentication.Schemes, "none")
	return card, nil
}

func (c *checker) readSkill(declared agentSkill) (skill, *fault) {
	if !skillName.MatchString(declared.ID) {
		return skill{}, failf("a skill has no usable id").quoting(declared.ID)
	}
	if declared.Name == "" || declared.Description == "" || len(declared.Tags) == 0 || len(declared.Examples) == 0 || declared.InputSchema == nil {
		return skill{}, failf("the skill %s lacks name, description, tags, examples or inputSchema", declared.ID)
	}
	var example struct {
		Skill  string
		Params object
	}
	if json.Unmarshal([]byte(declared.Examples[0]), &example) != nil || example.Skill != declared.ID || example.Params == nil {
		return skill{}, failf("the example of %s is not a call of it", declared.ID).quoting(declared.Examples[0])
	}
	if err := c.fits(example.Params, declared.InputSchema); err != nil {
		return skill{}, failf("the example of %s breaks its inputSchema", declared.ID).quoting(err)
	}
	return skill{declared.ID, example.Params}, nil
}

type serverCard struct {
	Schema                     string `json:"$schema"`
	Name, Description, Version string
	Remotes                    []remote
}

type remote struct {
	Type, URL                 string
	SupportedProtocolVersions []string
}

func (c *checker) readServerCard(ctx context.Context, path string, agent *agentCard) (*serverCard, *fault) {
	card := &serverCard{}
	if f := c.readCard(ctx, path, serverCardType, card); f != nil {
		return nil, f
	}
	unusable := func(r remote) bool {
		return r.Type != "streamable-http" || len(r.SupportedProtocolVersions) == 0 || len(r.SupportedProtocolVersions) > 2*maxInterfaces ||
			slices.ContainsFunc(r.SupportedProtocolVersions, func(version string) bool { return !revision.MatchString(version) })
	}
	agreed := func(r remote) bool {
		return agent.MCP != nil && agent.MCP.URL == r.URL && agent.Version == card.Version
	}
	if f := firstBroken(
		rule{strings.HasSuffix(card.Schema, "/server-card.schema.json"), "it lacks the server card's $schema"},
		rule{serverName.MatchString(card.Name), "its name is not of the form reverse.dns/name"},
		rule{card.Version != "", "it lacks a version"},
		rule{card.Description != "" && utf8.RuneCountInString(card.Description) <= 100, "its description is not of 1 to 100 characters"},
		rule{len(card.Remotes) > 0 && len(card.Remotes) <= maxInterfaces, "it has no remotes, or too many"},
		rule{!slices.ContainsFunc(card.Remotes, unusable), "a remote is not streamable-http with a list of revisions"},
		rule{agent == nil || slices.ContainsFunc(card.Remotes, agreed), "its URL or version is not the one in the agent card"},
	); f != nil {
		return nil, f
	}
	return card, nil
}

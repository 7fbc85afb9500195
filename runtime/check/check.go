// Package check proves an instance's cards against its endpoint: it validates them, and calls each skill that they
// declare through each interface that they declare. It knows only what the instance serves, so it can check any release.
//
// Every request goes to the base URL that it was given. A URL in a card is mapped onto that base, and no redirect is
// followed, so an instance can neither steer the checker nor have its key sent elsewhere.
package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Options shape a check.
type Options struct {
	// Key is sent as a bearer token with every call.
	Key string
	// PublicURL is what the URLs in the cards must begin with. If empty, they need only agree with each other.
	PublicURL string
	// Cheap calls one skill through each A2A interface and the newest MCP revision, and leaves out REST.
	// It opens no session, waits for nothing, reads little and runs no schema, so it suits an instance that is not trusted.
	Cheap bool
	// Transport carries the requests. Nil means http.DefaultTransport.
	Transport http.RoundTripper
}

// skill is what the cards declare of one.
type skill struct {
	id     string
	params map[string]any
}

type checker struct {
	Options
	http   *http.Client
	report Report
	// public is set where the agent card says that no key is needed.
	public bool
	skills []skill
	// answers holds OpenAPI's schema of each skill's answer.
	answers map[string]json.RawMessage
}

// Run checks the instance at a base URL. It returns an error only for a URL that it cannot use.
func Run(ctx context.Context, baseURL string, options Options) (Report, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || base.User != nil || strings.ContainsAny(baseURL, "?#") || (base.Scheme != "http" && base.Scheme != "https") {
		return Report{}, errors.New("the base URL must be of the form http[s]://host[:port][/path]")
	}
	c := &checker{
		Options: options, answers: map[string]json.RawMessage{},
		report: Report{URL: strings.TrimRight(baseURL, "/"), PublicURL: options.PublicURL},
		http: &http.Client{
			Transport: options.Transport, Timeout: requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.run(ctx)
	return c.report, nil
}

func (c *checker) run(ctx context.Context) {
	listed, f := c.readCatalog(ctx)
	if !c.record("AI catalog", "document", f) {
		return
	}
	var agent *agentCard
	var server *serverCard
	if path := listed[agentCardType]; path != "" {
		agent, f = c.readAgentCard(ctx, path)
		c.record("A2A agent card", "document", f)
	}
	if path := listed[serverCardType]; path != "" {
		server, f = c.readServerCard(ctx, path, agent)
		c.record("MCP server card", "document", f)
	}
	if !c.Cheap {
		c.checkREST(ctx)
	}
	if agent != nil {
		c.checkA2A(ctx, agent)
	}
	if server != nil {
		c.checkMCP(ctx, server)
	}
}

// record adds a step to the report, and reports whether it passed.
func (c *checker) record(via, subject string, f *fault) bool {
	result := Result{Interface: via, Subject: subject, Status: Passed}
	if f != nil {
		result.Status, result.Problem, result.Detail = f.status, f.problem, f.detail
	}
	c.report.Results = append(c.report.Results, result)
	return f == nil
}

// toCall is every skill or, in the cheap form, the one with the fewest parameters, which is taken to read least.
func (c *checker) toCall(skills []skill) []skill {
	if !c.Cheap || len(skills) == 0 {
		return skills
	}
	return []skill{slices.MinFunc(skills, func(a, b skill) int { return len(a.params) - len(b.params) })}
}

// sameSkills compares what an interface offers with what the cards declare. The first to name any stands for the cards.
func (c *checker) sameSkills(offered []skill) *fault {
	if c.skills == nil {
		c.skills = offered
	}
	if got, want := idsOf(offered), idsOf(c.skills); !slices.Equal(got, want) {
		return failf("the skills are not those declared").quoting(fmt.Sprintf("got %v, want %v", got, want))
	}
	return nil
}

func idsOf(skills []skill) []string {
	ids := make([]string, len(skills))
	for i, s := range skills {
		ids[i] = s.id
	}
	slices.Sort(ids)
	return ids
}

// checkAnswer wants an object that fits the schema, if there is one.
func (c *checker) checkAnswer(answer, schema json.RawMessage) *fault {
	var object map[string]any
	if json.Unmarshal(answer, &object) != nil || len(object) == 0 {
		return failf("the answer is not an object with members").quoting(answer)
	}
	if err := c.fits(object, schema); err != nil {
		return failf("the answer breaks its declared schema").quoting(err)
	}
	return nil
}

// fits loads no remote reference.
func (c *checker) fits(value any, schema json.RawMessage) error {
	if c.Cheap || schema == nil {
		return nil
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(schema, &parsed); err != nil {
		return err
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}

package check

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

type openAPI struct {
	Servers []struct{ URL string }
	Paths   map[string]struct{ Get route }
}

type route struct {
	OperationID string
	Skill       bool `json:"x-skill"`
	Parameters  []struct {
		Name, In string
		Schema   valueSchema
	}
	Responses map[string]struct {
		Content map[string]struct{ Schema json.RawMessage }
	}
}

func (c *checker) checkREST(ctx context.Context) {
	requests, f := c.readOpenAPI(ctx)
	if !c.record("OpenAPI", "document", f) {
		return
	}
	for _, s := range c.skills {
		r, f := c.call(ctx, http.MethodGet, requests[s.id], nil)
		if f == nil {
			f = c.checkAnswer(r.body, c.answers[s.id])
		}
		c.record("REST", s.id, f)
	}
}

// readOpenAPI returns each skill's example as a path and a query.
func (c *checker) readOpenAPI(ctx context.Context) (map[string]string, *fault) {
	var document openAPI
	if _, f := c.document(ctx, "/openapi.json", jsonType, &document); f != nil {
		return nil, f
	}
	if len(document.Servers) == 0 || (c.report.PublicURL != "" && document.Servers[0].URL != c.report.PublicURL) {
		return nil, failf("its server is not the instance's public URL")
	}
	c.report.PublicURL = document.Servers[0].URL
	var offered []skill
	requests := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		r := document.Paths[path].Get
		if !r.Skill {
			continue
		}
		schema := r.Responses["200"].Content[jsonType].Schema
		if !skillName.MatchString(r.OperationID) || !strings.HasPrefix(path, "/") || schema == nil {
			return nil, failf("a skill's route lacks a usable id, path or schema").quoting(path)
		}
		offered, requests[r.OperationID], c.answers[r.OperationID] = append(offered, skill{id: r.OperationID}), r.example(path), schema
	}
	if len(offered) == 0 || len(offered) > maxSkills {
		return nil, failf("it marks no route as a skill, or too many")
	}
	return requests, c.sameSkills(offered)
}

func (r route) example(path string) string {
	query := url.Values{}
	for _, p := range r.Parameters {
		switch {
		case len(p.Schema.Examples) == 0:
		case p.In == "path":
			path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(fmt.Sprint(p.Schema.Examples[0])), 1)
		default:
			query.Set(p.Name, fmt.Sprint(p.Schema.Examples[0]))
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

package rest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	// maxSlip is how many letters of a path may be wrong for a route to be suggested.
	maxSlip = 3
	// maxComparedPath bounds the work of comparing. It leaves room for any address in any route.
	maxComparedPath = 160
)

// NotFound answers a path that matches none of the patterns.
func NotFound(s *site.Site, patterns []string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var hint string
		if near := nearest(r.URL.Path, patterns); near != "" {
			hint = fmt.Sprintf(" Did you mean %s?", near)
		}
		reply.Error(w, ops.Refuse(ops.NotFound, "no such route.%s All routes are listed in %s", hint, s.URL(site.ManualPath)))
	})
}

// nearest returns the pattern that the path misses by a trailing slash or a slip, if there is one.
func nearest(path string, patterns []string) string {
	if len(path) > maxComparedPath {
		return ""
	}
	path = strings.ToLower(strings.TrimRight(path, "/"))
	best, least := "", maxSlip+1
	for _, pattern := range patterns {
		distance := levenshtein.ComputeDistance(path, fill(pattern, path))
		// Any short path is a few letters from any other.
		if distance < least && distance <= (len(pattern)+1)/3 {
			best, least = pattern, distance
		}
	}
	return best
}

// fill gives the pattern's wildcards the values that the path has in their places.
func fill(pattern, path string) string {
	segments, given := strings.Split(pattern, "/"), strings.Split(path, "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, "{") && i < len(given) {
			segments[i] = given[i]
		}
	}
	return strings.Join(segments, "/")
}

package a2a

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

const versionName = "A2A-Version"

var withPatch = regexp.MustCompile(`^(\d+\.\d+)\.\d+$`)

// requestedVersion reads the header and the query parameter, and drops any patch number.
// Versions that differ come back as a list, which equals no version that is served.
func requestedVersion(r *http.Request) string {
	var first string
	for _, value := range slices.Concat(r.Header.Values(versionName), r.URL.Query()[versionName]) {
		for version := range strings.SplitSeq(value, ",") {
			version = withPatch.ReplaceAllString(strings.TrimSpace(version), "$1")
			if first == "" {
				first = version
			} else if version != "" && version != first {
				return first + ", " + version
			}
		}
	}
	if first == "" {
		return site.A2ALegacy
	}
	return first
}

func wrongVersion(method, needed, requested string, supported []string) *failure {
	return refuse(versionNotSupported, "%s needs the header %s: %s, and this request asks for %.32q (none means %s); supportedVersions: %s",
		method, versionName, needed, requested, site.A2ALegacy, strings.Join(supported, ", "),
	).withObject(func(e *jx.Encoder) {
		reply.String(e, "reason", kinds[versionNotSupported].reason)
		e.FieldStart("supportedVersions")
		e.Arr(func(e *jx.Encoder) {
			for _, version := range supported {
				e.Str(version)
			}
		})
	})
}

package rpc

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Kind is what a failure asks of the caller.
type Kind int

// The kinds.
const (
	// Refused is an error answer that fits no other kind.
	Refused Kind = iota
	// Unreachable is no answer, or one that is not the node's.
	Unreachable
	// TooLarge asks for a smaller range.
	TooLarge
	// Throttled asks for a wait.
	Throttled
	// Behind comes from a node that lacks the block. It asks for a wait, and not for a smaller range.
	Behind
	// WrongChain comes from a node of another network.
	WrongChain
)

// Error is a failed call. Its text holds no part of the endpoint's URL or headers.
type Error struct {
	Kind Kind
	// Code is the JSON-RPC code, or 0.
	Code    int
	Message string

	retryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Is reports whether err holds a failed call of that kind.
func Is(err error, kind Kind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == kind
}

// Providers use the same codes for all of these, so only the words tell them apart. The first match wins.
var wordings = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{Behind, regexp.MustCompile(`(?i)beyond (the )?current head|unknown block|(header|block)( with \w+ \w+)? not found|invalid block ?hash|node is behind`)},
	{TooLarge, regexp.MustCompile(`(?i)range|response size|response (is )?too (large|big)|more than \d+ results|max results|too many logs|logs matched`)},
	{Throttled, regexp.MustCompile(`(?i)rate.?limit|too many requests|request (count|rate|limit)|compute units|lack of computing resources|frequency limit|quota`)},
	{TooLarge, regexp.MustCompile(`(?i)limit exceeded|no backend is currently healthy`)},
}

// classify names the kind of an error answer.
func classify(status int, message string) Kind {
	if status == http.StatusTooManyRequests {
		return Throttled
	}
	for _, w := range wordings {
		if w.pattern.MatchString(message) {
			return w.kind
		}
	}
	switch {
	case status == http.StatusRequestEntityTooLarge:
		return TooLarge
	case status >= 500, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Unreachable
	}
	return Refused
}

const maxMessage = 300

// Fail makes an error that names the endpoint by its place in the spec.
func (e *Endpoint) Fail(kind Kind, format string, args ...any) *Error {
	message := e.redactor.Replace(fmt.Sprintf(format, args...))
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return &Error{Kind: kind, Message: e.name + ": " + message}
}

// newRedactor hides every part of a URL and its headers that could be a key, since nodes and resolvers echo them.
func newRedactor(u *url.URL, headers map[string]string) *strings.Replacer {
	whole := []string{u.String(), u.Host, u.Hostname()}
	password, _ := u.User.Password()
	parts := []string{u.User.Username(), password}
	for _, values := range u.Query() {
		parts = append(parts, values...)
	}
	for _, value := range headers {
		parts = append(parts, strings.Fields(value)...)
	}
	parts = append(parts, strings.FieldsFunc(strings.Join([]string{u.Hostname(), u.Path, u.EscapedPath(), u.RawQuery}, "/"),
		func(r rune) bool { return strings.ContainsRune("/.&=", r) })...)
	const shortestKey = 5
	secrets := append(whole, slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestKey })...)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[hidden]")
	}
	return strings.NewReplacer(pairs...)
}

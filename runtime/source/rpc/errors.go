package rpc

import (
	"encoding/base64"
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

	// rest is how long the endpoint is left alone after this failure.
	rest time.Duration
	// cause is the guard's refusal, if that is what happened.
	cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Is reports whether err holds a failed call of that kind.
func Is(err error, kind Kind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == kind
}

// briefRest is enough for a limit by the second to clear.
const briefRest = 2 * time.Second

// Brief reports whether err asks for a wait so short that the call is better made again than its work given up.
// The next call to the endpoint does the waiting.
func Brief(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == Throttled && failure.rest <= briefRest
}

// Providers use the same codes for all kinds, so only the words tell them apart.
var (
	behindWords    = regexp.MustCompile(`(?i)beyond (the )?current head|unknown block|(header|block)( with \w+ \w+)? not found|invalid block ?hash|node is behind`)
	tooLargeWords  = regexp.MustCompile(`(?i)(\b|_|block)ranges?\b|batch|response size|response (is )?too (large|big)|more than \d+ results|max results|too many logs|logs matched`)
	throttledWords = regexp.MustCompile(`(?i)rate.?limit|too many requests|request (count|rate|limit)|compute units|lack of computing resources|frequency limit|quota`)
	// vagueWords mean a size only where nothing speaks of a rate.
	vagueWords = regexp.MustCompile(`(?i)limit exceeded|no backend is currently healthy`)
)

// classify names the kind of an error answer.
func classify(status int, message string) Kind {
	if strings.HasPrefix(strings.TrimSpace(message), "<") {
		message = "" // a proxy's page, whose words are not about the call
	}
	switch {
	case behindWords.MatchString(message):
		return Behind
	case tooLargeWords.MatchString(message):
		return TooLarge
	case status == http.StatusTooManyRequests, throttledWords.MatchString(message):
		return Throttled
	case status == http.StatusRequestEntityTooLarge, vagueWords.MatchString(message):
		return TooLarge
	case status >= 500, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Unreachable
	}
	return Refused
}

const maxMessage = 300

// Fail makes an error that names the endpoint by its place in the spec.
func (e *Endpoint) Fail(kind Kind, format string, args ...any) *Error {
	message := e.redactor.ReplaceAllLiteralString(fmt.Sprintf(format, args...), "[hidden]")
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return &Error{Kind: kind, Message: e.name + ": " + message}
}

// keyPiece is a run that no encoding changes, and that is long enough to tell something of a key.
var keyPiece = regexp.MustCompile(`[0-9A-Za-z]{5,}`)

// newRedactor matches every part of a URL and its headers that could be a key, since nodes and resolvers
// echo them: whole or in pieces, escaped, and in either case.
func newRedactor(u *url.URL, headers map[string]string) *regexp.Regexp {
	password, _ := u.User.Password()
	values := append(strings.Split(u.Path, "/"), strings.Split(u.EscapedPath(), "/")...)
	values = append(values, u.Hostname(), u.User.Username(), password, u.RawQuery)
	if u.User != nil {
		values = append(values, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	for _, parameter := range u.Query() {
		values = append(values, parameter...)
	}
	for _, header := range headers {
		values = append(values, strings.Fields(header)...)
	}
	secrets := []string{u.String(), u.Host, u.Hostname()}
	for _, value := range values {
		// Anything shorter, such as v3, would blot out ordinary words.
		if len(value) >= 5 {
			secrets = append(append(secrets, value), keyPiece.FindAllString(value, -1)...)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for i, secret := range secrets {
		secrets[i] = regexp.QuoteMeta(strings.ToValidUTF8(secret, "\uFFFD"))
	}
	return regexp.MustCompile("(?i)" + strings.Join(secrets, "|"))
}

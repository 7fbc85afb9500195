// Package reply writes the HTTP answers that the protocols have in common.
package reply

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// JSONType is the media type of nearly every answer.
const JSONType = "application/json"

const requestIDHeader = "X-Request-Id"

// Identify gives every answer a fresh request id. A client's own is not trusted, since the id goes into logs.
func Identify(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(requestIDHeader, rand.Text())
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

// RequestID is the id that Identify gave to this answer.
func RequestID(w http.ResponseWriter) string { return w.Header().Get(requestIDHeader) }

// Bytes writes a whole answer.
func Bytes(w http.ResponseWriter, status int, contentType string, body []byte) {
	if len(body) > 0 {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a failure means that the client has gone
}

// Object writes a JSON object, which no cache may keep.
func Object(w http.ResponseWriter, status int, fields func(e *jx.Encoder)) {
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	e.Obj(fields)
	NoStore(w)
	Bytes(w, status, JSONType, e.Bytes())
}

// String adds a field to the object that e is writing.
func String(e *jx.Encoder, name, value string) {
	e.FieldStart(name)
	e.Str(strings.ToValidUTF8(value, "\uFFFD"))
}

// NoStore forbids caching.
func NoStore(w http.ResponseWriter) { w.Header().Set("Cache-Control", "no-store") }

// RetryAfter advises a wait, if seconds is above 0.
func RetryAfter(w http.ResponseWriter, seconds int) {
	if seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
}

// Error writes a refusal in REST's shape.
func Error(w http.ResponseWriter, refusal *ops.Error) {
	refusalHeaders(w, refusal)
	Object(w, refusal.Code.Status(), func(e *jx.Encoder) {
		e.FieldStart("error")
		e.Obj(func(e *jx.Encoder) {
			String(e, "code", string(refusal.Code))
			String(e, "message", refusal.Message)
			String(e, "request_id", RequestID(w))
		})
	})
}

// PlainError writes a refusal as text, as MCP's transport does.
func PlainError(w http.ResponseWriter, refusal *ops.Error) {
	refusalHeaders(w, refusal)
	Plain(w, refusal.Code.Status(), refusal.Message)
}

// Plain writes an error as text.
func Plain(w http.ResponseWriter, status int, message string) {
	NoStore(w)
	http.Error(w, message, status)
}

func refusalHeaders(w http.ResponseWriter, refusal *ops.Error) {
	RetryAfter(w, refusal.RetryAfter)
	if refusal.Code == ops.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
}

// Methods serves one path by method. GET's handler also answers HEAD, and any other method is refused.
type Methods map[string]http.HandlerFunc

func (m Methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	if handler, ok := m[method]; ok {
		handler(w, r)
		return
	}
	var allowed []string
	for method := range m {
		allowed = append(allowed, method)
		if method == http.MethodGet {
			allowed = append(allowed, http.MethodHead)
		}
	}
	slices.Sort(allowed)
	allow := strings.Join(allowed, ", ")
	w.Header().Set("Allow", allow)
	Error(w, ops.Refuse(ops.MethodNotAllowed, "this route does not take %.16s; use one of %s", r.Method, allow))
}

// Cacheable is an answer that any cache may keep for a while.
type Cacheable struct {
	contentType, etag, cacheControl, modified string
	body                                      []byte
}

// NewCacheable derives the ETag from the body, so that replicas agree on it.
func NewCacheable(contentType string, body []byte, maxAge int) Cacheable {
	sum := sha256.Sum256(body)
	return Cacheable{
		contentType:  contentType,
		etag:         `"` + hex.EncodeToString(sum[:16]) + `"`,
		cacheControl: "public, max-age=" + strconv.Itoa(maxAge),
		body:         body,
	}
}

// PrivateIf keeps the answer out of shared caches.
func (c Cacheable) PrivateIf(private bool) Cacheable {
	if private {
		c.cacheControl = strings.Replace(c.cacheControl, "public", "private", 1)
	}
	return c
}

// ModifiedAt adds Last-Modified. Replicas differ in it, so only the ETag ever decides on a 304.
func (c Cacheable) ModifiedAt(t time.Time) Cacheable {
	c.modified = t.UTC().Format(http.TimeFormat)
	return c
}

// ServeHTTP answers 304 to a client that has the body. http.ServeContent would also
// bring ranges and preconditions, whose refusals are not in the contract's shape.
func (c Cacheable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", c.etag)
	w.Header().Set("Cache-Control", c.cacheControl)
	if c.modified != "" {
		w.Header().Set("Last-Modified", c.modified)
	}
	for _, held := range r.Header.Values("If-None-Match") {
		if held == "*" || strings.Contains(held, c.etag) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	Bytes(w, http.StatusOK, c.contentType, c.body)
}

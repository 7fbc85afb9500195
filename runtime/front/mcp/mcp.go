// Package mcp serves the skills as MCP tools over streamable HTTP.
//
// The official SDK runs stateless, so that any replica can answer any request. Around it, this
// package gives the revisions that expect sessions signed ones, which take no memory.
package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
	// firstSessionless is the first revision without initialize. Revisions are dates, so they sort as text.
	firstSessionless = "2026-07-28"
)

// Revisions lists the revisions of MCP that are served, newest first.
func Revisions() []string { return sdk.SupportedProtocolVersions() }

type handler struct {
	sdk       http.Handler
	revisions []string
	sessions  *sessions
	page      []byte
}

// New returns the handler of the MCP endpoint.
func New(s *site.Site, invoker *invoke.Invoker, closed ClosedSessions) (http.Handler, error) {
	if s.Config.SessionKey == "" {
		return nil, errors.New("sessionKey: MCP needs a key to sign its session ids")
	}
	server, err := newServer(s, invoker)
	if err != nil {
		return nil, err
	}
	page, err := helpPage(s)
	if err != nil {
		return nil, err
	}
	return &handler{
		sdk: sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
			Stateless: true,
			// That guard refuses a sidecar, which connects over loopback under the public name.
			// The check of Origin is what stops DNS rebinding.
			DisableLocalhostProtection: true,
			// No call lasts long enough to need one.
			StreamKeepAlive: -1,
		}),
		revisions: Revisions(),
		sessions:  &sessions{key: []byte(s.Config.SessionKey), closed: closed, now: time.Now},
		page:      page,
	}, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodPost:
		h.post(w, r)
	case http.MethodGet:
		h.get(w, r)
	case http.MethodDelete:
		if h.inSession(w, r) {
			h.sessions.closed.Add(r.Header.Get(sessionHeader))
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		notAllowed(w, "Method Not Allowed")
	}
}

func (h *handler) get(w http.ResponseWriter, r *http.Request) {
	accept := accepted(r)
	switch {
	case slices.Contains(accept, "text/html") && !slices.Contains(accept, eventStream):
		reply.NoStore(w)
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
		reply.Bytes(w, http.StatusOK, "text/html; charset=utf-8", h.page)
	case !accepts(accept, eventStream):
		reply.Plain(w, http.StatusBadRequest, "Accept must contain 'text/event-stream' for GET requests")
	case h.inSession(w, r):
		// This is how the transport says that the server never speaks first.
		notAllowed(w, "Method Not Allowed: this server sends no messages of its own, so there is no stream to open")
	}
}

func (h *handler) post(w http.ResponseWriter, r *http.Request) {
	req, body, ok := readMessage(w, r)
	if !ok {
		return
	}
	if !h.sessionless(r, req) && !h.admitToSession(w, r, req) {
		return
	}
	x := &exchange{ctx: r.Context(), ResponseWriter: w}
	forward := r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	forward.Body = io.NopCloser(bytes.NewReader(body))
	// The SDK writes Connection: keep-alive, which would overrule a stopping server's Connection: close.
	connection := w.Header()["Connection"]
	h.sdk.ServeHTTP(x, forward)
	w.Header()["Connection"] = connection
	if x.initialized {
		w.Header().Set(sessionHeader, h.sessions.open())
	}
	x.finish()
}

// readMessage refuses whatever is not one JSON-RPC request, sent with the headers of the transport.
func readMessage(w http.ResponseWriter, r *http.Request) (req rpc.Request, body []byte, ok bool) {
	refuse := func(status int, message string) (rpc.Request, []byte, bool) {
		reply.Plain(w, status, message)
		return rpc.Request{}, nil, false
	}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != reply.JSONType {
		return refuse(http.StatusUnsupportedMediaType, "Content-Type must be 'application/json'")
	}
	if accept := accepted(r); !accepts(accept, reply.JSONType) || !accepts(accept, eventStream) {
		return refuse(http.StatusBadRequest, "Accept must contain both 'application/json' and 'text/event-stream'")
	}
	body, err := invoke.ReadBody(w, r)
	switch {
	case errors.Is(err, invoke.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		return refuse(http.StatusBadRequest, err.Error())
	case len(body) == 0:
		return refuse(http.StatusBadRequest, "POST requires a non-empty body")
	}
	req, fault := rpc.Parse(body)
	if fault != nil {
		return refuse(http.StatusBadRequest, "malformed payload: "+fault.Message)
	}
	return req, body, true
}

// sessionless reports whether the request is in the style of the newer revisions. The SDK
// then makes every check, also that of a version which the request names and we do not serve.
func (h *handler) sessionless(r *http.Request, req rpc.Request) bool {
	if version := r.Header.Get(versionHeader); slices.Contains(h.revisions, version) && version >= firstSessionless {
		return true
	}
	params, _ := rpc.ParseObject(req.Params)
	meta, _ := rpc.ParseObject(params["_meta"])
	version, _ := meta.String(sdk.MetaKeyProtocolVersion)
	return version != "" && (version >= firstSessionless || !slices.Contains(h.revisions, version))
}

// admitToSession makes the checks that a stateful server would, and answers if one fails.
func (h *handler) admitToSession(w http.ResponseWriter, r *http.Request, req rpc.Request) bool {
	hasSession := r.Header.Get(sessionHeader) != ""
	if !h.knownRevision(w, r) || (hasSession && !h.liveSession(w, r)) {
		return false
	}
	switch {
	case req.ID == nil:
		return true
	case !served[req.Method]:
		writeError(w, req, &rpc.Error{Code: rpc.MethodNotFound, Message: notServed(req.Method)})
	case !hasSession && req.Method != methodInitialize && req.Method != methodPing:
		writeError(w, req, &rpc.Error{Message: fmt.Sprintf("method %q is invalid during session initialization", req.Method)})
	default:
		return true
	}
	return false
}

// inSession checks a request that has no meaning without a session, and answers if it has none.
func (h *handler) inSession(w http.ResponseWriter, r *http.Request) bool {
	if r.Header.Get(sessionHeader) == "" {
		reply.Plain(w, http.StatusBadRequest, "Bad Request: "+r.Method+" requires an Mcp-Session-Id header")
		return false
	}
	return h.knownRevision(w, r) && h.liveSession(w, r)
}

func (h *handler) knownRevision(w http.ResponseWriter, r *http.Request) bool {
	version := r.Header.Get(versionHeader)
	known := version == "" || slices.Contains(h.revisions, version)
	if !known {
		reply.Plain(w, http.StatusBadRequest,
			"Bad Request: Unsupported protocol version (supported versions: "+strings.Join(h.revisions, ",")+")")
	}
	return known
}

func (h *handler) liveSession(w http.ResponseWriter, r *http.Request) bool {
	live := h.sessions.live(r.Header.Get(sessionHeader))
	if !live {
		reply.Plain(w, http.StatusNotFound, "session not found")
	}
	return live
}

func notAllowed(w http.ResponseWriter, message string) {
	w.Header().Set("Allow", "GET, POST, DELETE")
	reply.Plain(w, http.StatusMethodNotAllowed, message)
}

// writeError answers in an event, as the SDK answers every other call.
func writeError(w http.ResponseWriter, req rpc.Request, failure *rpc.Error) {
	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) { rpc.Failure(e, req.ID, failure) })
	reply.NoStore(w)
	reply.Bytes(w, http.StatusOK, eventStream, fmt.Appendf(nil, "event: message\ndata: %s\n\n", e.Bytes()))
}

// accepted lists the media ranges of the Accept header, without their parameters.
func accepted(r *http.Request) []string {
	var ranges []string
	for _, value := range r.Header.Values("Accept") {
		for item := range strings.SplitSeq(value, ",") {
			mediaRange, _, _ := strings.Cut(item, ";")
			ranges = append(ranges, strings.ToLower(strings.TrimSpace(mediaRange)))
		}
	}
	return ranges
}

func accepts(ranges []string, mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	return slices.ContainsFunc(ranges, func(r string) bool { return r == mediaType || r == "*/*" || r == family+"/*" })
}

// Package a2a serves the skills over A2A's JSON-RPC binding: as methods of their own, and in messages.
// The official server has fixed tables of methods and codes, which cannot express the contract.
package a2a

import (
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"strings"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// result writes the value of a response's result.
type result = func(e *jx.Encoder)

// call is a request whose envelope is in order.
type call struct {
	requestID string
	params    json.RawMessage
	// answer is where a skill's answer stays until it is written.
	answer *ops.Answer
}

type handler struct {
	site    *site.Site
	invoker *invoke.Invoker
	skills  map[string]*site.Operation
	core    map[string]coreMethod
}

// New returns the handler of the A2A endpoint.
func New(s *site.Site, invoker *invoke.Invoker) http.Handler {
	h := &handler{site: s, invoker: invoker, skills: map[string]*site.Operation{}}
	for _, skill := range s.Skills {
		h.skills[skill.Name] = skill
	}
	h.core = h.coreMethods()
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		reply.Object(w, http.StatusMethodNotAllowed, func(e *jx.Encoder) {
			reply.String(e, "error", "method_not_allowed")
			reply.String(e, "use", http.MethodPost)
			reply.String(e, "see", h.site.URL(site.AgentCardPath))
		})
		return
	}
	req, fail := read(w, r)
	if fail == nil && req.ID == nil {
		// Every method is a read, so running one whose answer nobody wants would change nothing.
		w.WriteHeader(http.StatusNoContent)
		return
	}
	var value result
	var answer ops.Answer
	defer answer.Release()
	if fail == nil {
		value, fail = h.dispatch(w, r, req, &answer)
	}
	switch {
	case fail == nil:
		reply.Object(w, http.StatusOK, func(e *jx.Encoder) { rpc.Result(e, req.ID, value) })
	case fail.overHTTP != nil:
		reply.Error(w, fail.overHTTP)
	default:
		reply.Object(w, http.StatusOK, func(e *jx.Encoder) { rpc.Failure(e, req.ID, &fail.Error) })
	}
}

func read(w http.ResponseWriter, r *http.Request) (rpc.Request, *failure) {
	body, err := invoke.ReadBody(w, r)
	if err != nil {
		return rpc.Request{}, refuse(rpc.InvalidRequest, "%v", err)
	}
	req, fault := rpc.Parse(body)
	switch {
	case !isJSON(r.Header.Get("Content-Type")):
		return req, refuse(contentTypeNotSupported, "Content-Type must be %s", reply.JSONType)
	case fault != nil:
		return req, refuse(fault.Code, "%s", fault.Message)
	default:
		return req, nil
	}
}

// isJSON gives a body with no declared type the benefit of the doubt.
func isJSON(contentType string) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return contentType == "" || mediaType == reply.JSONType || strings.HasSuffix(mediaType, "+json")
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request, req rpc.Request, answer *ops.Answer) (result, *failure) {
	c := call{requestID: reply.RequestID(w), params: req.Params, answer: answer}
	if skill, ok := h.skills[req.Method]; ok {
		w.Header().Set("A2A-Extensions", site.SkillMethodsURI)
		body, fail := h.run(r.Context(), c, skill, asMethod)
		return func(e *jx.Encoder) { e.Raw(body) }, fail
	}
	method, known := h.core[req.Method]
	version := requestedVersion(r)
	// To a client of 1.0, the names of 0.3 do not exist.
	if !known || (method.version == site.A2ALegacy && version == site.A2ACurrent) {
		return nil, refuse(rpc.MethodNotFound, "%.64q; use SendMessage, or one of the skills as a method: %s", req.Method, h.skillList())
	}
	if version != method.version || !h.site.Speaks(version) {
		return nil, wrongVersion(req.Method, method.version, version, h.site.A2AVersions())
	}
	return method.run(r.Context(), c)
}

// run calls a skill and returns its answer, still encoded.
func (h *handler) run(ctx context.Context, c call, skill *site.Operation, via form) ([]byte, *failure) {
	skillCall, refusal := invoke.SkillCall(skill, c.params)
	if refusal != nil {
		return nil, via.translate(refusal, skill.Name)
	}
	if *c.answer, refusal = h.invoker.Call(ctx, c.requestID, skillCall); refusal != nil {
		return nil, via.translate(refusal, skill.Name)
	}
	return c.answer.Body, nil
}

func (h *handler) skillList() string { return strings.Join(h.site.SkillIDs(), ", ") }

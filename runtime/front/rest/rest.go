// Package rest serves the operation table as HTTP routes.
package rest

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/admit"
	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// Routes returns a handler for each path pattern of the table.
func Routes(s *site.Site, invoker *invoke.Invoker, gate *admit.Gate) map[string]reply.Methods {
	routes := map[string]reply.Methods{}
	for _, op := range s.Operations {
		if routes[op.Path] == nil {
			routes[op.Path] = reply.Methods{}
		}
		rt := newRoute(op.Operation, invoker)
		rt.locked = op.Keyed || s.Config.Keys.Required
		routes[op.Path][op.Method] = gate.Lock(op.Keyed, reply.Error, http.HandlerFunc(rt.serve)).ServeHTTP
	}
	return routes
}

// Probes returns the handlers of the liveness and readiness paths.
func Probes(invoker *invoke.Invoker) map[string]http.Handler {
	pass := func(w http.ResponseWriter, status string) {
		reply.Object(w, http.StatusOK, func(e *jx.Encoder) { reply.String(e, "status", status) })
	}
	return map[string]http.Handler{
		site.HealthPath: reply.Methods{http.MethodGet: func(w http.ResponseWriter, _ *http.Request) { pass(w, "ok") }},
		site.ReadyPath: reply.Methods{http.MethodGet: func(w http.ResponseWriter, r *http.Request) {
			if !invoker.Ready(r.Context()) {
				reply.Error(w, ops.Refuse(ops.NotReady, "the store cannot be reached; try again shortly"))
				return
			}
			pass(w, "ready")
		}},
	}
}

type route struct {
	op              *ops.Operation
	inPath, inQuery []ops.Param
	invoker         *invoke.Invoker
	// locked is set where a key is needed, so that no shared cache may pass an answer on.
	locked bool
}

func newRoute(op *ops.Operation, invoker *invoke.Invoker) *route {
	rt := &route{op: op, invoker: invoker}
	for _, p := range op.Params {
		if op.InPath(p) {
			rt.inPath = append(rt.inPath, p)
		} else {
			rt.inQuery = append(rt.inQuery, p)
		}
	}
	return rt
}

func (rt *route) serve(w http.ResponseWriter, r *http.Request) {
	call, refusal := rt.read(w, r)
	if refusal != nil {
		reply.Error(w, refusal)
		return
	}
	if rt.op.Cost != nil {
		admit.ChargeMore(r.Context(), rt.op.Cost(call.Body)-1)
	}
	answer, refusal := rt.invoker.Call(r.Context(), reply.RequestID(w), call)
	switch {
	case refusal == nil:
		rt.write(w, r, answer)
		answer.Release()
	case refusal.Code == ops.Timeout && !refusal.Busy && rt.op.Writes:
		reply.Error(w, ops.Refuse(ops.Timeout, "the request did not finish in time, and may have been applied; check before you repeat it"))
	default:
		reply.Error(w, refusal)
	}
}

func (rt *route) read(w http.ResponseWriter, r *http.Request) (ops.Call, *ops.Error) {
	args, refusal := parseQuery(r.URL.RawQuery, rt.inQuery, rt.op.Strict)
	if refusal != nil {
		return ops.Call{}, refusal
	}
	for _, p := range rt.inPath {
		args[p.Name] = r.PathValue(p.Name)
	}
	call := ops.Call{Op: rt.op.Name, Args: args, REST: true}
	if rt.op.Method == http.MethodPost {
		var err error
		if call.Body, err = invoke.ReadBody(w, r); err != nil {
			return ops.Call{}, ops.Refuse(ops.InvalidBody, "%v", err)
		}
	}
	return call, nil
}

func (rt *route) write(w http.ResponseWriter, r *http.Request, answer ops.Answer) {
	status, body := cmp.Or(answer.Status, http.StatusOK), answer.Body
	switch {
	case status == http.StatusAccepted:
		reply.NoStore(w)
		reply.RetryAfter(w, answer.RetryAfter)
		body = withRequestID(body, reply.RequestID(w))
	case answer.NoStore || rt.op.Method != http.MethodGet:
		reply.NoStore(w)
	case rt.op.MaxAge > 0:
		reply.NewCacheable(reply.JSONType, body, rt.op.MaxAge).PrivateIf(rt.locked).ServeHTTP(w, r)
		return
	default:
		w.Header().Set("Cache-Control", "no-cache")
	}
	reply.Bytes(w, status, reply.JSONType, body)
}

// withRequestID adds to an object the one member that only the front knows.
func withRequestID(object []byte, id string) []byte {
	open := bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}")))
	member := `"request_id":"` + id + `"}`
	if len(open) <= 1 {
		return []byte("{" + member)
	}
	return append(bytes.Clone(open), ","+member...)
}

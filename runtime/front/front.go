// Package front serves an instance: REST, A2A, MCP and the documents that describe them.
// It keeps nothing that it cannot lose, and reaches all data through an ops.Caller.
package front

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front/a2a"
	"github.com/scanner-operator/scanner-operator/runtime/front/admit"
	"github.com/scanner-operator/scanner-operator/runtime/front/discovery"
	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/front/mcp"
	"github.com/scanner-operator/scanner-operator/runtime/front/meter"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/rest"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// Front is the handler of every path of an instance.
type Front struct {
	http.Handler
	// Meter has the request metrics. No path of the front serves them.
	Meter   *meter.Meter
	members []share.Member
	log     logr.Logger
}

// Share keeps the front in step with the tenant's other replicas until the context ends.
// A front that has no others works without it.
func (f *Front) Share(ctx context.Context, index share.Exchanger) {
	share.NewReplica(index, f.members...).Run(ctx, f.log)
}

// New returns a front. It starts no goroutine.
func New(cfg config.Front, caller ops.Caller, log logr.Logger) (*Front, error) {
	return newHandler(cfg, ops.Table(), caller, log)
}

func newHandler(cfg config.Front, table []*ops.Operation, caller ops.Caller, log logr.Logger) (*Front, error) {
	s, err := site.New(cfg, table)
	if err != nil {
		return nil, err
	}
	gate, err := admit.New(cfg)
	if err != nil {
		return nil, err
	}
	routes, err := discovery.Routes(s)
	if err != nil {
		return nil, fmt.Errorf("building the discovery documents: %w", err)
	}
	closed, err := share.NewClosedSessions()
	if err != nil {
		return nil, err
	}
	invoker, bodies := invoke.New(ops.Signing(caller, cfg.Keys.Signing), log), admit.NewBodies()

	maps.Copy(routes, rest.Probes(invoker))
	for path, handler := range rest.Routes(s, invoker, gate) {
		routes[path] = gate.Guard(admit.API, reply.Error, bodies.Guard(reply.Error, handler))
	}
	mux := http.NewServeMux()
	if s.ServesA2A() {
		routes[site.A2APath] = gate.Guard(admit.API, reply.Error, gate.Lock(false, reply.Error, bodies.Guard(reply.Error, a2a.New(s, invoker))))
		// Some clients add a slash, and would lose the body in a redirect.
		mux.Handle(site.A2APath+"/{$}", routes[site.A2APath])
	}
	if cfg.MCP.Enabled {
		if routes[site.MCPPath], err = mcpEndpoint(s, invoker, gate, bodies, closed); err != nil {
			return nil, err
		}
	}
	s.DropAnswerSchemas()
	for path, handler := range routes {
		mux.Handle(path, handler)
	}
	mux.Handle("/", gate.Guard(admit.API, reply.Error, rest.NotFound(s, slices.Sorted(maps.Keys(routes)))))
	metered := meter.New(log)
	return &Front{Handler: metered.Wrap(reply.Identify(mux)), Meter: metered, members: []share.Member{closed, gate}, log: log}, nil
}

func mcpEndpoint(s *site.Site, invoker *invoke.Invoker, gate *admit.Gate, bodies *admit.Bodies, closed mcp.ClosedSessions) (http.Handler, error) {
	origins, err := admit.NewOrigins(s.Config.PublicURL, s.Config.MCP.AllowedOrigins)
	if err != nil {
		return nil, err
	}
	handler, err := mcp.New(s, invoker, closed)
	if err != nil {
		return nil, err
	}
	// The origin goes first, so that a foreign page cannot spend its visitor's budget.
	return origins.Guard(gate.Guard(admit.MCP, reply.PlainError, gate.Lock(false, reply.PlainError, bodies.Guard(reply.PlainError, handler)))), nil
}

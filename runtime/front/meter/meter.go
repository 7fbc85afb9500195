// Package meter counts and times a front's requests, and logs those that the instance failed.
// Every label comes from a fixed list, so no client can add a series.
package meter

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// noOperation labels a request that ran none: a document, a handshake, or one refused at the door.
const noOperation = "none"

// Meter is a prometheus.Collector.
type Meter struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	log       logr.Logger
	// lines keeps an outage under load from flooding the log.
	lines *rate.Limiter
}

// New returns a Meter that has seen nothing.
func New(log logr.Logger) *Meter {
	return &Meter{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "scanner_requests_total", Help: "Requests answered, less the probes.",
		}, []string{"protocol", "operation", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "scanner_request_duration_seconds", Help: "Time from a request's header to the end of its answer.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, ops.ReadDeadline.Seconds()},
		}, []string{"protocol", "operation"}),
		log:   log,
		lines: rate.NewLimiter(10, 100),
	}
}

// Describe implements prometheus.Collector.
func (m *Meter) Describe(out chan<- *prometheus.Desc) {
	m.requests.Describe(out)
	m.durations.Describe(out)
}

// Collect implements prometheus.Collector.
func (m *Meter) Collect(out chan<- prometheus.Metric) {
	m.requests.Collect(out)
	m.durations.Collect(out)
}

// Wrap measures what next answers.
func (m *Meter) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == site.HealthPath || r.URL.Path == site.ReadyPath {
			next.ServeHTTP(w, r)
			return
		}
		began, protocol, seen := time.Now(), protocolOf(r.URL.Path), &witness{ResponseWriter: w}
		next.ServeHTTP(seen, r.WithContext(context.WithValue(r.Context(), witnessKey{}, seen)))
		seconds, ended := time.Since(began).Seconds(), seen.result()
		m.requests.WithLabelValues(protocol, ended.operation, string(ended.outcome)).Inc()
		m.durations.WithLabelValues(protocol, ended.operation).Observe(seconds)
		if (ended.outcome == unavailable || ended.outcome == failed) && m.lines.Allow() {
			m.log.Info("Request failed", "requestID", reply.RequestID(w),
				"protocol", protocol, "operation", ended.operation, "outcome", ended.outcome, "seconds", seconds)
		}
	})
}

func protocolOf(path string) string {
	switch {
	case strings.HasPrefix(path, "/v1/"):
		return "rest"
	case strings.TrimSuffix(path, "/") == site.A2APath:
		return "a2a"
	case path == site.MCPPath:
		return "mcp"
	default:
		return "other"
	}
}

// Ran tells the meter how the request's operation ended, which A2A and MCP do not show in their HTTP status.
// The operation is a name from the table.
func Ran(ctx context.Context, operation string, err error) {
	if seen, ok := ctx.Value(witnessKey{}).(*witness); ok {
		seen.ran.Store(&result{operation, outcomeOf(err)})
	}
}

type result struct {
	operation string
	outcome   outcome
}

type witnessKey struct{}

// witness learns how one request ended.
type witness struct {
	http.ResponseWriter
	status int
	// ran is atomic because the MCP SDK runs tools on goroutines of its own.
	ran atomic.Pointer[result]
}

func (w *witness) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (w *witness) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *witness) result() result {
	if ran := w.ran.Load(); ran != nil {
		return *ran
	}
	// With no operation run and no retry advised, a 503 is a feature that is switched off.
	if w.status == http.StatusServiceUnavailable && w.Header().Get("Retry-After") == "" {
		return result{noOperation, disabled}
	}
	return result{noOperation, outcomeOfStatus(w.status)}
}

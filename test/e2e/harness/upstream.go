package harness

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Upstream is a server in the test's process that Pods can reach: a chain's node, a list, a webhook's receiver.
type Upstream struct {
	URL  v1alpha1.URL
	down atomic.Bool
}

// Serve serves the handler on the node's address until the test ends.
func (s *Scenario) Serve(handler http.Handler) *Upstream {
	s.t.Helper()
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", net.JoinHostPort(setting(s.t, "NODE_IP"), "0"))
	check(s.t, err)
	upstream := new(Upstream)
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if upstream.down.Load() {
				http.Error(w, "the test took this server down", http.StatusServiceUnavailable)
				return
			}
			handler.ServeHTTP(w, r)
		}),
	}}
	server.Start()
	s.t.Cleanup(server.Close)
	upstream.URL = v1alpha1.URL(server.URL)
	return upstream
}

// SetDown makes the server answer 503 to everything, or stop doing so.
func (u *Upstream) SetDown(down bool) { u.down.Store(down) }

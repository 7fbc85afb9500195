package egress_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/backup"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// Nothing but these tests' own listeners is dialled.
func listen(t *testing.T, ip string, handler http.HandlerFunc) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", ip+":0")
	if err != nil {
		t.Skipf("no second loopback address: %v", err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func allowing(ips ...string) *egress.Guard {
	guard := &egress.Guard{}
	for _, ip := range ips {
		guard.Allowed = append(guard.Allowed, netip.MustParsePrefix(ip+"/32"))
	}
	return guard
}

func TestAProxyIsNoWayRound(t *testing.T) {
	target := listen(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	address := strings.TrimPrefix(target, "http://")
	var tunnels atomic.Int32
	proxy, _ := url.Parse(listen(t, "127.0.0.2", func(w http.ResponseWriter, r *http.Request) {
		tunnels.Add(1)
		if r.Method != http.MethodConnect || r.Host != address || r.Header.Get("Proxy-Authorization") != "Basic dTpw" {
			t.Errorf("the proxy got %s %s %v", r.Method, r.Host, r.Header)
			return
		}
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
		near, _, hijackErr := http.NewResponseController(w).Hijack()
		if err := errors.Join(err, hijackErr); err != nil {
			t.Error(err)
			return
		}
		defer near.Close()
		defer far.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	proxy.User = url.UserPassword("u", "p")
	get := func(guard *egress.Guard) (int, error) {
		transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}
		guard.Confine(transport)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(target, "127.0.0.1", "localhost", 1), nil)
		response, err := transport.RoundTrip(request)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
	for allowed, blamesProxy := range map[string]bool{"127.0.0.1": true, "127.0.0.2": false} {
		_, err := get(allowing(allowed))
		if refusal := egress.Refusal(err); refusal == nil || strings.Contains(refusal.Error(), "proxy") != blamesProxy || tunnels.Load() > 0 {
			t.Errorf("with %s alone allowed: %v, after %d tunnels", allowed, err, tunnels.Load())
		}
	}
	if status, err := get(allowing("127.0.0.1", "127.0.0.2")); status != http.StatusTeapot || tunnels.Load() != 1 {
		t.Errorf("with both allowed: %d, %v, after %d tunnels", status, err, tunnels.Load())
	}
}

func TestEachPartOfAnIndexObeysItsGuard(t *testing.T) {
	var reached atomic.Int32
	inner := listen(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}) + "/secret"
	redirector := listen(t, "127.0.0.2", http.RedirectHandler(inner, http.StatusFound).ServeHTTP)
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	// problem runs a part until it reports one.
	problem := func(run func(context.Context), read func() string) string {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go func() {
			for ctx.Err() == nil && read() == "" {
				time.Sleep(5 * time.Millisecond)
			}
			cancel()
		}()
		run(ctx)
		return read()
	}
	for name, try := range map[string]func(*egress.Guard) string{
		"rpc": func(guard *egress.Guard) string {
			pool, err := rpc.NewPool([]config.Endpoint{{URL: inner, Guard: guard}}, nil)
			must(err)
			return pool.Endpoints[0].Call(t.Context(), rpc.Call{Method: "eth_chainId"}).Error()
		},
		"a list's redirect": func(guard *egress.Guard) string {
			sources := config.Lists{URLs: []string{redirector}, Refresh: time.Hour, Guard: guard}
			keeper, err := sanctions.Open(config.Sanctions{Lists: sources, StaleAfter: time.Hour}, t.TempDir(), logr.Discard())
			must(err)
			return problem(keeper.Run, func() string { return keeper.Status().Problem })
		},
		"backup": func(guard *egress.Guard) string {
			objects, err := backup.Bucket(config.Bucket{URL: inner, Region: "here", AccessKey: "a", SecretKey: "b", Guard: guard})
			must(err)
			schedule, err := backup.Open(backup.Options{Objects: objects, Dir: t.TempDir(), Every: time.Hour, Keep: 1,
				Checkpoint: func(into string) error { return os.Mkdir(into, 0o700) }})
			must(err)
			schedule.Request("now")
			return problem(schedule.Run, func() string { return schedule.Status().Problem })
		},
	} {
		reached.Store(0)
		text := try(allowing("127.0.0.2"))
		if !strings.Contains(text, egress.ErrForbidden.Error()) || strings.Contains(text, "secret") || strings.Contains(text, "127.0.0.1") || reached.Load() > 0 {
			t.Errorf("%s: %q, after %d requests", name, text, reached.Load())
		}
		if text := try(allowing("127.0.0.1", "127.0.0.2")); reached.Load() == 0 {
			t.Errorf("%s did not reach an allowed address: %s", name, text)
		}
	}
}

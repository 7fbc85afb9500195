package admit

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
)

func newGate(t *testing.T, perMinute, burst int) *Gate {
	t.Helper()
	gate, err := New(config.Front{SessionKey: "shared", RateLimits: config.RateLimits{PublicPerMinute: perMinute, Burst: burst}})
	if err != nil {
		t.Fatal(err)
	}
	return gate
}

// ask sends one request, which counts as cost.
func (g *Gate) ask(peer string, cost int) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	g.Guard(API, reply.PlainError, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { ChargeMore(r.Context(), cost-1) })).
		ServeHTTP(w, &http.Request{RemoteAddr: peer})
	return w
}

const someone = "192.0.2.1:1"

func TestWhoTheClientIs(t *testing.T) {
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8")}
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:1", nil, "192.0.2.1"},
		{"[::ffff:192.0.2.1]:1", nil, "192.0.2.1"},
		{"[2001:db8:0:1:ffff::2]:1", nil, "2001:db8:0:1::"},
		{"192.0.2.1:1", []string{"192.0.2.9"}, "192.0.2.1"},
		{"10.0.0.1:1", nil, "10.0.0.1"},
		{"10.0.0.1:1", []string{"192.0.2.9"}, "192.0.2.9"},
		{"[fd00::1]:1", []string{"192.0.2.9:443"}, "192.0.2.9"},
		{"[::ffff:10.0.0.1]:1", []string{"[2001:db8::1]"}, "2001:db8::"},
		{"10.0.0.1:1", []string{"192.0.2.8, 192.0.2.9, 10.0.0.2"}, "192.0.2.9"},
		{"10.0.0.1:1", []string{"192.0.2.8", "192.0.2.9", "10.0.0.2"}, "192.0.2.9"},
		{"10.0.0.1:1", []string{"10.0.0.3, 10.0.0.2"}, "10.0.0.3"},
		{"10.0.0.1:1", []string{"192.0.2.8, unknown, 10.0.0.2"}, "10.0.0.2"},
		{"10.0.0.1:1", []string{"192.0.2.8,"}, "10.0.0.1"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		if got := clientOf(r, proxies).String(); got != c.want {
			t.Errorf("%s forwarding %q: got %s, want %s", c.peer, c.forwarded, got, c.want)
		}
	}
}

func TestWaitingForRetryAfterIsEnough(t *testing.T) {
	for cost, want := range map[int]int{1: 8, 10: 98} {
		synctest.Test(t, func(t *testing.T) {
			gate := newGate(t, 6, 1)
			if first := gate.ask(someone, cost); first.Code != http.StatusOK {
				t.Fatalf("the first request got %d", first.Code)
			}
			time.Sleep(2500 * time.Millisecond)
			if wait := gate.ask(someone, 1).Header().Get("Retry-After"); wait != strconv.Itoa(want) {
				t.Fatalf("after a cost of %d the wait is %q, want %d", cost, wait, want)
			}
			time.Sleep(time.Duration(want) * time.Second)
			if after := gate.ask(someone, 1); after.Code != http.StatusOK {
				t.Errorf("after the wait: %s", after.Body)
			}
		})
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAMillionClientsNeitherExhaustMemoryNorFreeABusyOne(t *testing.T) {
	before := heapInUse()
	gate, board := newGate(t, 1, 1), share.NewBoard()
	replica, other := share.NewReplica(board, gate), netip.MustParseAddr("10.0.0.0")
	w := httptest.NewRecorder()
	synctest.Test(t, func(t *testing.T) {
		for i := range 1_000_000 {
			if i%1000 == 0 {
				if admitted := gate.ask(someone, 1).Code == http.StatusOK; admitted != (i == 0) {
					t.Fatalf("after %d others, admitted is %v", i, admitted)
				}
			}
			// The second half comes with no exchange, as it does in `scanner serve`.
			if i%50_000 == 0 && i < 500_000 {
				if err := replica.Exchange(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			other = other.Next()
			p := gate.identify(w, &http.Request{RemoteAddr: other.String()}, API)
			if _, admitted := gate.take(p.account, p.limit); !admitted {
				t.Fatalf("%s was refused its first request", other)
			}
		}
	})
	grown := heapInUse() - before
	runtime.KeepAlive(replica)
	if t.Logf("the gate and the board hold %.1f MiB", float64(grown)/(1<<20)); grown > 20<<20 {
		t.Error("that is over 20 MiB")
	}
}

package admit

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

func newGate(t *testing.T, limits config.RateLimits) (*Gate, *time.Time) {
	t.Helper()
	gate, err := New(limits)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Unix(0, 0)
	gate.now = func() time.Time { return now }
	return gate, &now
}

func TestWhoSharesABudget(t *testing.T) {
	for _, c := range []struct {
		a, b   string
		shared bool
	}{
		{"192.0.2.1:1", "192.0.2.1:2", true},
		{"192.0.2.1:1", "[::ffff:192.0.2.1]:1", true},
		{"192.0.2.1:1", "192.0.2.2:1", false},
		{"[2001:db8:0:1::1]:1", "[2001:db8:0:1:ffff::2]:1", true},
		{"[2001:db8:0:1::1]:1", "[2001:db8:0:2::1]:1", false},
	} {
		if shared := clientOf(&http.Request{RemoteAddr: c.a}) == clientOf(&http.Request{RemoteAddr: c.b}); shared != c.shared {
			t.Errorf("%s and %s: shared is %v", c.a, c.b, shared)
		}
	}
}

func TestWaitingForRetryAfterIsEnough(t *testing.T) {
	gate, now := newGate(t, config.RateLimits{PublicPerMinute: 6, Burst: 1})
	if gate.charge(account{}) != nil {
		t.Fatal("the first request was refused")
	}
	*now = now.Add(2500 * time.Millisecond)
	if refusal := gate.charge(account{}); refusal == nil || refusal.RetryAfter != 8 {
		t.Fatalf("got %+v, want a wait of 8 s", refusal)
	}
	*now = now.Add(8 * time.Second)
	if refusal := gate.charge(account{}); refusal != nil {
		t.Errorf("after the wait: %v", refusal)
	}
}

func TestACrowdNeitherGrowsTheGateNorFreesABusyClient(t *testing.T) {
	gate, _ := newGate(t, config.RateLimits{PublicPerMinute: 1, Burst: 1})
	other := netip.MustParseAddr("10.0.0.0")
	for i := range 3 * maxAccounts {
		if i%1000 == 0 {
			if admitted := gate.charge(account{}) == nil; admitted != (i == 0) {
				t.Fatalf("after %d others, admitted is %v", i, admitted)
			}
		}
		other = other.Next()
		if refusal := gate.charge(account{client: other}); refusal != nil {
			t.Fatalf("a new client was refused: %v", refusal)
		}
	}
	if n := gate.accounts.Len(); n > maxAccounts {
		t.Errorf("%d accounts", n)
	}
}

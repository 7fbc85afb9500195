// Package admit decides whether a request may go on: who its client is, whether that client
// has budget left, and whether the page that sent it is welcome.
package admit

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// Budget names one of a client's allowances.
type Budget uint8

// REST and A2A draw on API. MCP has its own, of the same size.
const (
	API Budget = iota
	MCP
)

// maxAccounts bounds the gate's memory at about 15 MiB. The account that is dropped is
// the one that has been idle longest, and its client starts again with a full burst.
const maxAccounts = 1 << 16

// account is one budget of one client.
type account struct {
	client netip.Addr
	budget Budget
}

// Gate limits each client's rate of requests.
type Gate struct {
	limits   config.RateLimits
	accounts *lru.Cache[account, *rate.Limiter]
	now      func() time.Time
}

// New returns a gate that holds each client to limits.
func New(limits config.RateLimits) (*Gate, error) {
	if limits.PublicPerMinute < 1 || limits.Burst < 1 {
		return nil, errors.New("rateLimits: publicPerMinute and burst must be at least 1")
	}
	accounts, err := lru.New[account, *rate.Limiter](maxAccounts)
	if err != nil {
		return nil, err
	}
	return &Gate{limits: limits, accounts: accounts, now: time.Now}, nil
}

// Guard charges each request to a budget of its client. refuse gives a refusal its protocol's shape.
func (g *Gate) Guard(budget Budget, refuse func(http.ResponseWriter, *ops.Error), next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := account{clientOf(r), budget}
		if refusal := g.charge(a); refusal != nil {
			refuse(w, refusal)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), debtKey{}, func(n int) {
			for limiter, now := g.limiter(a), g.now(); n > 0; n-- {
				limiter.ReserveN(now, 1)
			}
		})))
	})
}

type debtKey struct{}

// ChargeMore counts a request that was admitted as n more. That may leave its client's budget in debt.
func ChargeMore(ctx context.Context, n int) {
	if charge, ok := ctx.Value(debtKey{}).(func(int)); ok {
		charge(n)
	}
}

func (g *Gate) charge(a account) *ops.Error {
	limiter, now := g.limiter(a), g.now()
	if limiter.AllowN(now, 1) {
		return nil
	}
	wait := max(1, int(math.Ceil((1-limiter.TokensAt(now))/float64(limiter.Limit()))))
	refusal := ops.Refuse(ops.RateLimited, "rate limit exceeded: a client may send %d requests a minute, %d at once; retry in %d s",
		g.limits.PublicPerMinute, g.limits.Burst, wait)
	refusal.RetryAfter = wait
	return refusal
}

func (g *Gate) limiter(a account) *rate.Limiter {
	if known, ok := g.accounts.Get(a); ok {
		return known
	}
	fresh := rate.NewLimiter(rate.Limit(g.limits.PublicPerMinute)/60, g.limits.Burst)
	if rival, ok, _ := g.accounts.PeekOrAdd(a, fresh); ok {
		return rival
	}
	return fresh
}

// clientOf is the peer's address. An IPv6 client is its /64, since a host can pick any address in that.
// Peers without an IP address share the zero value.
func clientOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}

// Package admit decides whether a request may go on: who its client is, whether that client
// has budget left and the key that it needs, and whether the page that sent it is welcome.
package admit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"strconv"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// Budget names one of a client's allowances.
type Budget uint8

// REST and A2A draw on API. MCP has its own, of the same size.
const (
	API Budget = iota
	MCP
)

// Refuser gives a refusal its protocol's shape.
type Refuser = func(http.ResponseWriter, *ops.Error)

// Gate limits each client's rate of requests, and asks for service keys.
type Gate struct {
	*budgets
	public  share.Limit
	keys    config.Keys
	proxies []netip.Prefix
	// salt is the same on every replica, and unknown to clients, who could otherwise seek another's fingerprint.
	salt string
}

// New returns an instance's gate. It is a share.Member, and also works with no exchange.
func New(cfg config.Front) (*Gate, error) {
	public := share.Limit{PerMinute: cfg.RateLimits.PublicPerMinute, Burst: cfg.RateLimits.Burst}
	if public.PerMinute < 1 || public.Burst < 1 {
		return nil, errors.New("rateLimits: publicPerMinute and burst must be at least 1")
	}
	for _, key := range cfg.Keys.Service {
		if key.PerMinute < 1 || key.Burst < 1 {
			return nil, fmt.Errorf("serviceKeys: perMinute and burst of %s must be at least 1", key.Name)
		}
	}
	budgets, err := newBudgets()
	return &Gate{budgets: budgets, public: public, keys: cfg.Keys, proxies: cfg.TrustedProxies, salt: cfg.SessionKey}, err
}

// pass is what the gate knows of one request.
type pass struct {
	gate   *Gate
	header http.Header
	keyed  bool
	// client is the same on every protocol, and account is one of its budgets.
	client, account uint64
	limit           share.Limit
}

type passKey struct{}

// identify charges a key's holders together, wherever they are. A wrong key counts as none, so each guess
// costs its sender's address, and a caller with a revoked key takes nothing from one with a good key.
func (g *Gate) identify(w http.ResponseWriter, r *http.Request, budget Budget) *pass {
	p := &pass{gate: g, header: w.Header(), limit: g.public}
	name := append(make([]byte, 0, 160), g.salt...)
	if key := keyOf(r, g.keys.Service); key != nil {
		p.keyed, p.limit = true, share.Limit{PerMinute: key.PerMinute, Burst: key.Burst}
		name = append(append(name, '/'), key.Name...)
	} else {
		name = clientOf(r, g.proxies).AppendTo(name)
	}
	sum := sha256.Sum256(name)
	p.client = binary.BigEndian.Uint64(sum[:])
	p.account = p.client + uint64(budget)
	return p
}

// Guard charges each request to a budget of its client.
func (g *Gate) Guard(budget Budget, refuse Refuser, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := g.identify(w, r, budget)
		left, admitted := g.take(p.account, p.limit)
		if wait := p.announce(left); !admitted {
			refusal := ops.Refuse(ops.RateLimited, "rate limit exceeded: this client may send %d requests a minute, %d at once; retry in %d s",
				p.limit.PerMinute, p.limit.Burst, wait)
			refusal.RetryAfter = wait
			refuse(w, refusal)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), passKey{}, p)))
	})
}

// announce writes the IETF draft's two headers, and the three of its earlier versions, which most clients still read.
// It returns the seconds that it gave as the wait.
func (p *pass) announce(left balance) int {
	policy, seconds := `"public"`, max(1, int(math.Ceil(left.wait.Seconds())))
	if p.keyed {
		policy = `"key"`
	}
	quota, remaining, wait := strconv.Itoa(p.limit.PerMinute), strconv.Itoa(left.remaining), strconv.Itoa(seconds)
	p.header.Set("Ratelimit-Policy", policy+";q="+quota+";w=60")
	p.header.Set("Ratelimit", policy+";r="+remaining+";t="+wait)
	p.header.Set("Ratelimit-Limit", quota)
	p.header.Set("Ratelimit-Remaining", remaining)
	p.header.Set("Ratelimit-Reset", wait)
	return seconds
}

// ChargeMore counts a request that was admitted as n more. That may leave its client's budget in debt.
func ChargeMore(ctx context.Context, n int) {
	if p, ok := ctx.Value(passKey{}).(*pass); ok && n > 0 {
		p.announce(p.gate.owe(p.account, p.limit, uint32(n)))
	}
}

// Lock lets only a caller with a service key reach next, if the instance asks for one everywhere or
// keyed asks for one here. It goes inside Guard.
func (g *Gate) Lock(keyed bool, refuse Refuser, next http.Handler) http.Handler {
	if !keyed && !g.keys.Required {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch p, _ := r.Context().Value(passKey{}).(*pass); {
		case p != nil && p.keyed:
			next.ServeHTTP(w, r)
		case keyed && !g.keys.Named:
			refuse(w, ops.Refuse(ops.Disabled, "this route needs a service key, and the instance has none; its owner can add one under spec.serviceKeys"))
		default:
			refuse(w, ops.Refuse(ops.Unauthorized, "a valid service key is required; send it as Authorization: Bearer KEY"))
		}
	})
}

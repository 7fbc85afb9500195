package screen

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Share is one tenant's part of what a Screener bounds.
type Share struct {
	// unbuilt bounds the graphs that are being built or wait for it, since those outlast their requests.
	reads, graphs, unbuilt turns

	mu sync.Mutex
	// live is what the tenant may take of each network's reserve of live reads.
	live map[*Network]*rate.Limiter
}

// busyTenants is how many tenants can use all their turns before the Screener's own run out, which bound its memory.
const busyTenants = 8

// NewShare makes a tenant's share.
func NewShare() *Share {
	return &Share{reads: make(turns, 2*runtime.GOMAXPROCS(0)), graphs: make(turns, 2), unbuilt: make(turns, 16), live: map[*Network]*rate.Limiter{}}
}

type shareKey struct{}

// WithShare has the work under a context count against a share. Without one, a caller is taken to be the only tenant.
func WithShare(ctx context.Context, share *Share) context.Context {
	return context.WithValue(ctx, shareKey{}, share)
}

func (s *Screener) shareOf(ctx context.Context) *Share {
	if share, ok := ctx.Value(shareKey{}).(*Share); ok {
		return share
	}
	return s.sole
}

// reserveParts is how many tenants it takes to drain the reserve of live reads.
const reserveParts = 8

// allowLive spends a live read. The budget's lower half is a reserve, of which each tenant gets only a small part.
func (n *Network) allowLive(share *Share) bool {
	all := n.liveBudget
	if share == n.screener.sole || all.Tokens() >= float64(all.Burst())/2+1 {
		return all.Allow()
	}
	share.mu.Lock()
	defer share.mu.Unlock()
	if share.live[n] == nil {
		share.live[n] = rate.NewLimiter(all.Limit()/reserveParts, max(all.Burst()/reserveParts, 1))
	}
	return share.live[n].Allow() && all.Allow()
}

// cover has addresses filled, and leaves the core to others meanwhile.
func (n *Network) cover(ctx context.Context, addresses []chain.Address, wait time.Duration) ([]store.Coverage, error) {
	defer fair.Idle(ctx)()
	coverage := n.Demand.Cover(ctx, addresses, wait)
	if len(coverage) != len(addresses) {
		return nil, ErrNoFills
	}
	return coverage, nil
}

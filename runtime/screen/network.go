// Package screen reaches verdicts on addresses from the ledgers and the lists. It knows no HTTP.
package screen

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/labels"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Sanctions gives the list in force, which is nil until it is loaded.
type Sanctions interface {
	List() *sanctions.List
	Status() link.ListStatus
}

// Labels gives the labels in force, which are nil until they are loaded.
type Labels interface{ Set() *labels.Set }

// Screener is what all networks share.
type Screener struct {
	Sanctions Sanctions
	Labels    Labels
	config    config.Screening

	// Work that outlasts a request has turns of its own, so that it cannot keep verdicts waiting.
	reads, graphs, snapshots turns
	sole                     *Share

	life context.Context //nolint:containedctx // the life of the background jobs
	end  context.CancelFunc
	jobs sync.WaitGroup
}

// New makes a Screener. Close it before the ledgers.
func New(cfg config.Screening, list Sanctions, attribution Labels) *Screener {
	sole := NewShare()
	s := &Screener{
		Sanctions: list, Labels: attribution, config: cfg, sole: sole,
		reads: make(turns, busyTenants*cap(sole.reads)), graphs: make(turns, busyTenants*cap(sole.graphs)), snapshots: make(turns, 1),
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends the background jobs, and waits for them.
func (s *Screener) Close() {
	s.end()
	s.jobs.Wait()
}

// Sources is where a network's evidence comes from.
type Sources struct {
	Ledger store.Ledger
	// Progress tells how far a state of the ledger is from complete.
	Progress func(*store.State) store.Progress
	// StaleAfter is the age of the newest indexed block past which no verdict is clean.
	StaleAfter time.Duration
	// Contracts is set on EVM networks and Tron, and Accounts on Solana.
	Contracts Contracts
	Accounts  Accounts
	// Demand is set where addresses are filled on demand.
	Demand Demand
}

// Demand fills addresses' histories.
type Demand interface {
	// Cover queues the addresses that need a fill, waits for them a while, and tells how each stands.
	// It gives nil if nothing can be queued.
	Cover(ctx context.Context, addresses []chain.Address, wait time.Duration) []store.Coverage
}

// Network screens addresses on one network.
type Network struct {
	*chain.Network
	Sources
	screener *Screener

	rootsMu  sync.Mutex
	roots    *roots
	standing atomic.Pointer[standing]

	journaling turns
	journal    atomic.Pointer[Journal]

	contacts    atomic.Pointer[contacts]
	contactJobs *memo[struct{}, struct{}]
	services    *lru.Cache[chain.Address, *service]

	liveBudget *rate.Limiter
	live       *memo[liveKey, any]

	graphs       *memo[graphKey, *Graph]
	snapshot     atomic.Pointer[Snapshot]
	snapshotJobs *memo[struct{}, *Snapshot]
}

// Network adds a network.
func (s *Screener) Network(network *chain.Network, sources Sources) *Network {
	perMinute := s.config.LiveReadsPerMinute
	services, _ := lru.New[chain.Address, *service](20_000) // only a size below 1 fails
	return &Network{
		Network: network, Sources: sources, screener: s, services: services, journaling: make(turns, 1),
		contactJobs:  newMemo[struct{}, struct{}](s, 1, time.Hour),
		liveBudget:   rate.NewLimiter(rate.Limit(perMinute)/60, perMinute/2+min(perMinute, 1)),
		live:         newMemo[liveKey, any](s, 10_000, 10*time.Second),
		graphs:       newMemo[graphKey, *Graph](s, 64, 30*time.Second),
		snapshotJobs: newMemo[struct{}, *Snapshot](s, 1, 6*time.Hour),
	}
}

// usd is a transfer's worth. Every coin counts at par.
func (n *Network) usd(t *chain.Transfer) float64 {
	return n.TokenAt(t.Token).Units(chain.Sum{Low: t.Amount})
}

// HasSeen reports whether the ledger has a transfer from or to the address.
func (n *Network) HasSeen(ctx context.Context, address chain.Address) (bool, error) {
	view, err := n.Ledger.View(ctx)
	if err != nil {
		return false, err
	}
	defer view.Close()
	q := store.TransferQuery{Page: store.Page{Blocks: chain.Since(0), Limit: 1}, Tokens: n.Tokens, Recipient: &address}
	rows, err := view.Transfers(ctx, q)
	if err == nil && len(rows) == 0 {
		q.Payer, q.Recipient = &address, nil
		rows, err = view.Transfers(ctx, q)
	}
	return len(rows) > 0, err
}

package index

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/clickhouse"
)

const (
	// followEvery is the wait between calls to the writer, and followGap the least, however many strangers ask for one.
	followEvery = 500 * time.Millisecond
	followGap   = 50 * time.Millisecond
	// followPatience ends a call to a writer that hangs.
	followPatience = 2 * time.Second
	// listPatience is how long a reader stays unready for a list. After that it says unknown, as the writer would.
	listPatience = 2 * time.Minute
)

// reader follows the writer for what is not in the ledger: the grants, the quotas and each network's progress.
type reader struct {
	index   *Index
	writer  *call.Client
	id      string
	started time.Time

	// lead is the writer's last answer, and away is set unless that was to the last call.
	lead atomic.Pointer[link.Lead]
	away atomic.Bool

	hurry chan struct{}
	mu    sync.Mutex
	// next is closed at the end of the call that has yet to begin.
	next chan struct{}
}

func (x *Index) openReader(ctx context.Context, cfg config.Index, networks []*chain.Network) error {
	if cfg.ClickHouse == nil {
		return errors.New("a reader needs a ledger in ClickHouse")
	}
	x.clickHouse = clickhouse.New(clickhouse.Options{Config: *cfg.ClickHouse, Log: x.log.WithName("clickhouse")})
	x.reader = &reader{
		index: x, writer: call.NewClient(cfg.WriterURL, cfg.AdminToken), id: rand.Text(), started: time.Now(),
		hurry: make(chan struct{}, 1), next: make(chan struct{}),
	}
	x.reader.away.Store(true)
	x.grants.Store(&grantTable{})
	return x.open(ctx, cfg, networks)
}

func (r *reader) run(ctx context.Context) {
	for first := true; ; first = false {
		r.mu.Lock()
		done := r.next
		r.next = make(chan struct{})
		r.mu.Unlock()
		err := r.follow(ctx)
		if wasAway := r.away.Swap(err != nil); err == nil && wasAway {
			r.index.log.Info("following the writer")
		} else if err != nil && (first || !wasAway) && ctx.Err() == nil {
			r.index.log.Error(err, "the writer is away; answering from the ledger meanwhile")
		}
		close(done)
		if !delay.Sleep(ctx, followGap, nil) || !delay.Sleep(ctx, followEvery-followGap, r.hurry) {
			return
		}
	}
}

func (r *reader) follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, followPatience)
	defer cancel()
	x := r.index
	f := link.Follow{Reader: r.id, GrantsDigest: x.grants.Load().digest, Spent: map[string]int{}}
	for name, a := range x.accounts.list(time.Now()) {
		if spent := a.quota.tell(); spent > 0 {
			f.Spent[name] = spent
		}
	}
	lead := new(link.Lead)
	if err := r.writer.Ask(ctx, link.FollowPath, f, lead); err != nil {
		return err
	}
	now := time.Now()
	changed := lead.GrantsDigest != f.GrantsDigest
	if changed {
		// A new tenant's account knows its level before its first call.
		x.accounts.update(lead.Grants, x.cores, now)
	}
	for name, a := range x.accounts.list(now) {
		a.quota.hear(lead.Levels[name], lead.Readers, now)
	}
	if changed {
		table := x.newGrantTable(lead.Grants)
		table.digest = lead.GrantsDigest // a newer writer's grants have fields that this process drops
		x.grants.Store(table)
	}
	// A reader always trails by a moment. It is synced from the revision at which the writer first was.
	if last := r.lead.Load(); last != nil {
		for slug, standing := range lead.Networks {
			if before := last.Networks[slug]; before.Progress.Synced {
				standing.Revision = min(standing.Revision, before.Revision)
				lead.Networks[slug] = standing
			}
		}
	}
	r.lead.Store(lead)
	return nil
}

// catchUp waits for a call to the writer that begins from now on, and reports whether that was answered.
func (r *reader) catchUp(ctx context.Context) bool {
	r.mu.Lock()
	done := r.next
	r.mu.Unlock()
	select {
	case r.hurry <- struct{}{}:
	default:
	}
	return delay.Sleep(ctx, followPatience, done) && isClosed(done) && !r.away.Load()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *reader) ready() bool {
	x := r.index
	hasLists := x.sanctions.List() != nil && x.labels.Set() != nil
	return r.lead.Load() != nil && (hasLists || time.Since(r.started) > listPatience)
}

// progressOf gives the writer's word on a network, as far as it holds for a state that this reader has.
func (r *reader) progressOf(n *network) func(*store.State) store.Progress {
	return func(s *store.State) store.Progress {
		var told link.Standing
		known := false
		if lead := r.lead.Load(); lead != nil {
			told, known = lead.Networks[n.Slug]
		}
		p := told.Progress
		if s.Tip.Number > p.Head.Number {
			p.Head = s.Tip
		}
		behind := s.Revision < told.Revision || p.Head.Time-s.Tip.Time > int64(n.StaleAfter.Seconds())
		switch {
		case !known || r.away.Load():
			p.Synced, p.Reason = false, "WriterAway"
		case p.Synced && behind:
			p.Synced, p.Reason = false, "Behind"
		}
		return p
	}
}

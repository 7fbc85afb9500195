// Package clickhouse keeps each network's ledger in tables of a ClickHouse server or cluster.
package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Options configure a Store.
type Options struct {
	Config config.ClickHouse
	// Writer is the same for each start on one volume. Without it the store only reads.
	Writer string
	Log    logr.Logger
}

type timing struct {
	// The watermark is read every poll, and a server has answer to give it. Views are given for fresh after that.
	poll, answer, fresh time.Duration
	// The writer publishes at least every heartbeat, and another may take over after a lease without.
	heartbeat, lease time.Duration
	// Void rows are deleted after grace, which is longer than viewLife and longestQuery together.
	viewLife, grace, sweep time.Duration
}

// Store is a store.Store on ClickHouse.
type Store struct {
	options Options
	client  *client
	timing  timing

	// life ends the ledgers' background work.
	life       context.Context //nolint:containedctx // it lasts as long as the store
	end        context.CancelFunc
	background sync.WaitGroup
}

// New makes a store. No request is made until a ledger is used.
func New(options Options) *Store {
	s := &Store{options: options, client: newClient(options.Config), timing: timing{
		poll: 500 * time.Millisecond, answer: 3 * time.Second, fresh: 5 * time.Second, heartbeat: 5 * time.Second, lease: 30 * time.Second,
		viewLife: 40 * time.Minute, grace: time.Hour, sweep: 5 * time.Minute,
	}}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.end()
	s.background.Wait()
	s.client.http.CloseIdleConnections()
	return nil
}

type ledger struct {
	*Store
	*schema
	network *chain.Network
	seed    maphash.Seed
	started sync.Once

	current atomic.Pointer[watermark]
	// confirmed is when the last request began that found current to be the newest.
	confirmed atomic.Pointer[time.Time]
	// polling guards polled and pollError, the end and the outcome of the last poll.
	polling   lock
	polled    time.Time
	pollError error

	writer
}

// lock is a mutex that a context can stop waiting for.
type lock chan struct{}

func (l lock) hold(ctx context.Context, do func() error) error {
	defer fair.Idle(ctx)()
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ledger implements store.Store.
func (s *Store) Ledger(network *chain.Network) (store.Ledger, error) {
	if len(s.options.Config.URLs) == 0 {
		return nil, errors.New("ClickHouse has no URL")
	}
	names, err := newSchema(s.options.Config, network)
	if err != nil {
		return nil, err
	}
	l := &ledger{Store: s, schema: names, network: network, seed: maphash.MakeSeed(), polling: make(lock, 1)}
	l.writing, l.publishing = make(lock, 1), make(lock, 1)
	return l, nil
}

// View implements store.Ledger. It makes no request while the polls succeed.
func (l *ledger) View(ctx context.Context) (store.View, error) {
	if err := l.ready(ctx); err != nil {
		return nil, err
	}
	return l.view(), nil
}

func (l *ledger) view() *view {
	return &view{ledger: l, at: l.current.Load(), opened: time.Now()}
}

// ready fails unless the watermark was lately found to be the newest.
func (l *ledger) ready(ctx context.Context) error {
	if l.fenced.Load() {
		return errFenced
	}
	if l.isFresh() {
		return nil
	}
	return l.poll(ctx)
}

func (l *ledger) isFresh() bool {
	at := l.confirmed.Load()
	return at != nil && time.Since(*at) < l.timing.fresh
}

// vouch lets views be given. A lone server that was away may have lost power, and with it inserts that it had not synced.
func (l *ledger) vouch(ctx context.Context, began time.Time) error {
	if w := l.current.Load(); l.cluster == "" && !l.isFresh() {
		for t, receipts := range w.Receipts {
			if len(receipts) == 0 {
				continue
			}
			if _, err := l.client.query(ctx, "toUInt8(1)", 1, request{sql: "WHERE toUInt64(0) IN (" + l.proof(w, table(t)) + ")", limit: l.timing.answer}); err != nil {
				return err
			}
		}
	}
	l.confirmed.Store(&began)
	return nil
}

// poll reads the watermark. Those who wait for one poll share its outcome.
func (l *ledger) poll(ctx context.Context) error {
	asked := time.Now()
	return l.polling.hold(ctx, func() error {
		if l.polled.After(asked) {
			return l.pollError
		}
		var err error
		switch began := time.Now(); {
		case l.options.Writer == "":
			err = l.follow(ctx, began)
		case l.current.Load() == nil:
			err = l.claim(ctx)
		default:
			err = l.confirm(ctx)
		}
		if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			l.polled, l.pollError = time.Now(), err
		}
		if err == nil {
			l.started.Do(l.start)
		}
		return err
	})
}

var errBehind = fmt.Errorf("%w: ClickHouse has an older watermark than it had before", store.ErrUnavailable)

// follow moves a reader on to the newest watermark, and never back.
func (l *ledger) follow(ctx context.Context, began time.Time) error {
	known, from := l.current.Load(), uint64(0)
	if known != nil {
		from = known.Version
	}
	w, _, err := l.newest(ctx, from)
	switch {
	case isAbsent(err), err == nil && w == nil && known == nil:
		return fmt.Errorf("%w: the writer has yet to create it", store.ErrUnavailable)
	case err != nil:
		return err
	case w == nil:
		l.client.turn.Add(1)
		return errBehind
	case w.Version > from:
		if err := w.decodeState(known, true); err != nil {
			return err
		}
		l.current.Store(w)
	}
	return l.vouch(ctx, began)
}

func isAbsent(err error) bool {
	return hasCode(err, codeUnknownTable) || hasCode(err, codeUnknownDatabase)
}

func (l *ledger) start() {
	if l.options.Writer == "" {
		l.repeat("Reading the watermark", l.timing.poll, l.poll)
		return
	}
	l.repeat("Reading the watermark", 2*l.timing.poll, l.poll)
	l.repeat("Renewing the lease", l.timing.heartbeat, l.heartbeat)
	l.repeat("Deleting void rows", l.timing.sweep, (&sweeper{ledger: l}).step)
}

// repeat logs the first of each run of failures.
func (l *ledger) repeat(what string, every time.Duration, step func(context.Context) error) {
	l.background.Go(func() {
		for failing := false; delay.Sleep(l.life, every, nil) && !l.fenced.Load(); {
			err := step(l.life)
			if err != nil && !failing && l.life.Err() == nil {
				l.options.Log.Error(err, what+" failed", "network", l.network.Slug)
			}
			failing = err != nil
		}
	})
}

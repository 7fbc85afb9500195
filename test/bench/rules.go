package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// watched is what it took to follow a chain's blocks, until the last alert was stored.
type watched struct {
	synced, wall, cpu float64
	alerts            int
}

// measureRules follows the same blocks with no rules, with rules on idle addresses, and with rules on the chain's own.
func (b *bench) measureRules(ctx context.Context) ([]target.Row, error) {
	heading("Rules", "Alerts", "Seconds until synced", "Until the last alert", "CPU seconds", "Synced / none", "Last alert / none")
	var none float64
	for _, c := range []struct {
		name      string
		rules     int
		firstRank uint64
	}{{"none", 0, 0}, {fmt.Sprint(b.rules, " on idle addresses"), b.rules, sim.Population}, {fmt.Sprint(b.rules, " on active addresses"), b.rules, sim.Population / 2}} {
		s, err := newScanner(b.scanner, b.dir, b.workload.Sized(b.medium), "50ms", "")
		if err != nil {
			return nil, err
		}
		w, err := s.follow(ctx, c.rules, c.firstRank)
		if s.close(); err != nil {
			return nil, err
		}
		none = cmp.Or(none, w.wall)
		row(c.name, w.alerts, w.synced, w.wall, w.cpu, w.synced/none, w.wall/none)
	}
	return nil, nil
}

func (s *scanner) follow(ctx context.Context, rules int, firstRank uint64) (w watched, err error) {
	s.node.Hidden.Store(s.node.LastBlock() - sim.FirstBlock)
	if err := s.serve(ctx); err != nil {
		return w, err
	}
	var group errgroup.Group
	group.SetLimit(2)
	add := func(rank uint64) {
		group.Go(func() error {
			_, err := send(ctx, s.url+"/v1/watchlists", `{"address":"`+chain.EVM.Format(s.node.Address(rank))+`"}`, withKey)
			return err
		})
	}
	for i := range uint64(rules) {
		add(firstRank + i)
	}
	if rules > 0 {
		// This one fires in the last block, which shows that all have been matched.
		var quietest uint64
		s.node.Payments(s.node.LastBlock(), func(_ int, p *sim.Payment) { quietest = max(quietest, p.To) })
		add(quietest)
	}
	if err := group.Wait(); err != nil {
		return w, err
	}
	started, before := time.Now(), s.CPU()
	s.node.Hidden.Store(0)
	err = s.Await(ctx, func() bool {
		if w.synced == 0 {
			if status := s.status(ctx); !status.Synced || status.IndexedBlock < s.node.LastBlock() {
				return false
			}
			w.synced = time.Since(started).Seconds()
		}
		if rules == 0 {
			return true
		}
		var page struct{ Items []watch.Alert }
		body, err := send(ctx, s.url+"/v1/alerts?limit=1", "", withKey)
		if err != nil || json.Unmarshal(body, &page) != nil || len(page.Items) == 0 {
			return false
		}
		w.alerts = int(page.Items[0].Sequence)
		return page.Items[0].BlockNumber == s.node.LastBlock()
	})
	w.wall, w.cpu = time.Since(started).Seconds(), s.CPU()-before
	return w, err
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

const (
	serviceKey   = "bench-service-key-bench-service-key"
	withWatching = `  watchlists: {maxRules: 1000000}
  serviceKeys: [{name: bench, secretKeyRef: {name: keys, key: bench}, perMinute: 1000000000}]
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {bench: ` + serviceKey + `}}
`
)

// watched is what it took to follow a chain's blocks, until the last alert was stored.
type watched struct {
	name              string
	synced, wall, cpu float64
	alerts            int
}

// measureRules follows the same blocks with no rules, with rules on idle addresses, and with rules on the chain's own.
func measureRules(ctx context.Context, o options) (results []watched, err error) {
	for _, c := range []struct {
		name      string
		rules     int
		firstRank uint64
	}{{"none", 0, 0}, {fmt.Sprint(o.rules, " on idle addresses"), o.rules, sim.Population}, {fmt.Sprint(o.rules, " on active addresses"), o.rules, sim.Population / 2}} {
		s, err := newScanner(o.scanner, o.dir, o.workload.Sized(o.sizes[len(o.sizes)-1]), "50ms", withWatching)
		if err != nil {
			return nil, err
		}
		result, err := s.follow(ctx, c.rules, c.firstRank)
		if s.close(); err != nil {
			return nil, err
		}
		result.name = c.name
		results = append(results, result)
	}
	return results, nil
}

func (s *scanner) follow(ctx context.Context, rules int, firstRank uint64) (w watched, err error) {
	s.node.Hidden.Store(s.node.LastBlock() - sim.FirstBlock)
	if err := s.serve(ctx); err != nil {
		return w, err
	}
	key := http.Header{"Authorization": {"Bearer " + serviceKey}}
	var group errgroup.Group
	group.SetLimit(2)
	add := func(rank uint64) {
		group.Go(func() error {
			_, err := send(ctx, s.url+"/v1/watchlists", `{"address":"`+chain.EVM.Format(s.node.Address(rank))+`"}`, key)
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
		var status struct {
			Synced       bool
			IndexedBlock uint64 `json:"indexed_block"`
		}
		if w.synced == 0 {
			if s.get(ctx, "/v1/sync", &status) != nil || !status.Synced || status.IndexedBlock < s.node.LastBlock() {
				return false
			}
			w.synced = time.Since(started).Seconds()
		}
		if rules == 0 {
			return true
		}
		var page struct{ Items []watch.Alert }
		body, err := send(ctx, s.url+"/v1/alerts?limit=1", "", key)
		if err != nil || json.Unmarshal(body, &page) != nil || len(page.Items) == 0 {
			return false
		}
		w.alerts = int(page.Items[0].Sequence)
		return page.Items[0].BlockNumber == s.node.LastBlock()
	})
	w.wall, w.cpu = time.Since(started).Seconds(), s.CPU()-before
	return w, err
}

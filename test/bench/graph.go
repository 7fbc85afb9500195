package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sqlpeer"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

const walkHops = 4

func (b *bench) measureGraph(ctx context.Context) ([]target.Row, error) {
	s, err := b.serving(ctx, b.medium)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	db, err := startPostgres(ctx, b.postgres)
	if err != nil {
		return nil, err
	}
	defer db.close()
	peer, err := sqlpeer.Load(ctx, db.conn, s.node.Workload)
	if err != nil {
		return nil, err
	}
	if _, err := db.checkRows(ctx, s.node.Workload, "PostgreSQL"); err != nil {
		return nil, err
	}
	peer.Forgets = b.sqlForgets
	heading("Milliseconds at "+size(b.medium), "Addresses", "p50", "p99", "Slowest", "Median hub")
	exposures, err := race(ctx, s, "3-hop exposure", "/v1/addresses/%s/exposure", 20, 5*b.samples, peer.Exposure)
	if err != nil {
		return nil, err
	}
	walks, err := race(ctx, s, "4-hop walk", "/v1/addresses/%s/walk?token=USDT&window=all&hops="+strconv.Itoa(walkHops), 22, b.samples,
		func(ctx context.Context, address string) (sqlpeer.Graph, error) {
			return peer.Walk(ctx, address, walkHops)
		})
	return append(exposures, walks...), err
}

// race times a search on both sides, after a warm-up on other addresses, and fails if any two answers differ.
func race[T interface{ Equal(T) bool }](ctx context.Context, s *scanner, name, path string, stream uint64, n int,
	inSQL func(context.Context, string) (T, error),
) (rows []target.Row, err error) {
	warmUp := n / 10
	addresses := append(s.node.Sample(stream, warmUp), s.node.Mix(stream+1, n)...)
	answers := make([]T, len(addresses))
	var ours, theirs timing
	for i, address := range addresses {
		started := time.Now()
		body, err := send(ctx, s.url+fmt.Sprintf(path, address), "", nil)
		if ours = append(ours, time.Since(started)); err == nil {
			err = json.Unmarshal(body, &answers[i])
		}
		if err != nil {
			return nil, err
		}
	}
	for i, address := range addresses {
		started := time.Now()
		answer, err := inSQL(ctx, address)
		if theirs = append(theirs, time.Since(started)); err != nil {
			return nil, err
		}
		if !answer.Equal(answers[i]) {
			return nil, fmt.Errorf("the %s of %s differs: the scanner has %.500s, and SQL %.500s", name, address, fmt.Sprintf("%+v", answers[i]), fmt.Sprintf("%+v", answer))
		}
	}
	ours, theirs = ours[warmUp:], theirs[warmUp:]
	for i, t := range []timing{ours, theirs} {
		var hubs timing
		for j := sim.HubEvery - 1; j < n; j += sim.HubEvery {
			hubs = append(hubs, t[j])
		}
		row(name+[]string{", scanner", ", SQL"}[i], n, t.millis(50), t.millis(99), t.millis(100), hubs.millis(50))
	}
	for _, percent := range []int{50, 99} {
		rows = append(rows, target.Row{
			What: fmt.Sprintf("%s at %s, p%d in ms", name, size(s.node.Transfers), percent), Beside: "SQL",
			Ours: ours.millis(percent), Theirs: theirs.millis(percent), AtMost: 0.1,
		})
	}
	return rows, nil
}

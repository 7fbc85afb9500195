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
	exposures, err := ask[sqlpeer.Exposure](ctx, s, "3-hop exposure", "/v1/addresses/%s/exposure", 20, 5*b.samples)
	if err != nil {
		return nil, err
	}
	walks, err := ask[sqlpeer.Graph](ctx, s, "4-hop walk", "/v1/addresses/%s/walk?token=USDT&window=all&hops="+strconv.Itoa(walkHops), 22, b.samples)
	if err != nil {
		return nil, err
	}
	walk := func(ctx context.Context, address string) (sqlpeer.Graph, error) {
		return peer.Walk(ctx, address, walkHops)
	}
	var rows []target.Row
	for i, beside := range []string{"SQL on Shovel's table", "SQL with covering indexes"} {
		if i > 0 {
			if err := peer.Tune(ctx); err != nil {
				return rows, err
			}
		}
		if rows, err = exposures.race(ctx, rows, beside, peer.Exposure); err != nil {
			return rows, err
		}
		if rows, err = walks.race(ctx, rows, beside, walk); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// search is the scanner's answers about some addresses, of which the first are to warm up on.
type search[T interface{ Equal(T) bool }] struct {
	name              string
	transfers, warmUp int
	addresses         []string
	answers           []T
	ours              timing
}

func ask[T interface{ Equal(T) bool }](ctx context.Context, s *scanner, name, path string, stream uint64, n int) (*search[T], error) {
	q := &search[T]{name: name, transfers: s.node.Transfers, warmUp: n / 10}
	q.addresses = append(s.node.Sample(stream, q.warmUp), s.node.Mix(stream+1, n)...)
	q.answers = make([]T, len(q.addresses))
	for i, address := range q.addresses {
		started := time.Now()
		body, err := send(ctx, s.url+fmt.Sprintf(path, address), "", nil)
		if q.ours = append(q.ours, time.Since(started)); err == nil {
			err = json.Unmarshal(body, &q.answers[i])
		}
		if err != nil {
			return nil, err
		}
	}
	q.ours = q.print("scanner", q.ours)
	return q, nil
}

// print gives the timing without the warm-up.
func (q *search[T]) print(who string, t timing) timing {
	t = t[q.warmUp:]
	var hubs timing
	for j := sim.HubEvery - 1; j < len(t); j += sim.HubEvery {
		hubs = append(hubs, t[j])
	}
	row(q.name+", "+who, len(t), t.millis(50), t.millis(99), t.millis(100), hubs.millis(50))
	return t
}

// race times the search in SQL, adds its rows, and fails if any two answers differ.
func (q *search[T]) race(ctx context.Context, rows []target.Row, beside string, inSQL func(context.Context, string) (T, error)) ([]target.Row, error) {
	var theirs timing
	for i, address := range q.addresses {
		started := time.Now()
		answer, err := inSQL(ctx, address)
		if theirs = append(theirs, time.Since(started)); err != nil {
			return rows, err
		}
		if !answer.Equal(q.answers[i]) {
			return rows, fmt.Errorf("the %s of %s differs: the scanner has %.500s, and SQL %.500s", q.name, address, fmt.Sprintf("%+v", q.answers[i]), fmt.Sprintf("%+v", answer))
		}
	}
	theirs = q.print(beside, theirs)
	for _, percent := range []int{50, 99} {
		rows = append(rows, target.Row{
			What: fmt.Sprintf("%s at %s, p%d in ms", q.name, size(q.transfers), percent), Beside: beside,
			Ours: q.ours.millis(percent), Theirs: theirs.millis(percent), AtMost: 0.1,
		})
	}
	return rows, nil
}

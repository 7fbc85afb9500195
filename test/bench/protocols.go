package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

const (
	// An operation is called about so many subjects, or for so long over each protocol.
	sweepCalls = 100
	sweepTime  = 150 * time.Millisecond
	// endless is more transfers than a backfill gets through during a sweep.
	endless = 50_000_000
)

func (b *bench) measureProtocols(ctx context.Context) ([]target.Row, error) {
	stores, _, err := b.atRest(ctx)
	if err != nil {
		return nil, err
	}
	titles := []any{"Median ms: REST / A2A / MCP"}
	var columns [][]string
	for _, s := range stores {
		w := s.node.Workload
		resting, err := s.sweep(ctx, w, 200)
		if err == nil {
			err = s.resumeBehind(ctx)
		}
		if err != nil {
			return nil, err
		}
		filling, err := s.sweep(ctx, w, 300)
		if err != nil {
			return nil, err
		}
		if s.status(ctx).Synced {
			return nil, errors.New("the backfill ended before the calls did")
		}
		s.stop()
		titles, columns = append(titles, size(w.Transfers)+", at rest", size(w.Transfers)+", during a backfill"), append(columns, resting, filling)
	}
	heading(titles...)
	for i, op := range ops.Table() {
		cells := []any{"`" + op.Name + "`"}
		for _, column := range columns {
			cells = append(cells, column[i])
		}
		row(cells...)
	}
	return nil, nil
}

// resumeBehind restarts the scanner on a chain that has grown, and waits until it has jumped to the head.
func (s *scanner) resumeBehind(ctx context.Context) error {
	s.stop()
	s.node.Workload = s.node.Grown(endless)
	if err := s.start(ctx); err != nil {
		return err
	}
	return s.Await(ctx, func() bool { return s.status(ctx).IndexedBlock == s.node.LastBlock() })
}

// sweep gives a cell for each operation. The protocols ask about the same subjects, and take turns to be first.
func (s *scanner) sweep(ctx context.Context, w sim.Workload, stream uint64) (cells []string, err error) {
	for i, op := range ops.Table() {
		tallies := make([]tally, 1)
		if op.Skill {
			tallies = make([]tally, overMCP+1)
		}
		about := subjects(w, stream+uint64(i), sweepCalls)
		var deadline time.Time
		for j := 0; j < len(about) && (j == 0 || time.Now().Before(deadline)); j++ {
			for k := range tallies {
				p := (j + k) % len(tallies)
				if err := s.call(ctx, op, protocol(p), about[j], &tallies[p]); err != nil {
					return nil, err
				}
			}
			// The first call may wait for something to be built, and should not be the only one.
			if j == 0 {
				deadline = time.Now().Add(sweepTime * time.Duration(len(tallies)))
			}
		}
		cells = append(cells, cellOf(tallies))
	}
	return cells, nil
}

func cellOf(tallies []tally) string {
	var medians []string
	var slowest float64
	for _, t := range tallies {
		medians, slowest = append(medians, figure(t.millis(50))), max(slowest, t.millis(100))
	}
	cell := strings.Join(medians, " / ")
	if slowest > 100 {
		cell += ", slowest " + figure(slowest)
	}
	if calls := len(tallies[0].timing); calls < 10 {
		cell += fmt.Sprintf(" (%d timed)", calls)
	}
	return cell
}

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// atRest gives the small and the large store, each with its statistics built, and the milliseconds that this took.
func (b *bench) atRest(ctx context.Context) (stores [2]*scanner, snapshots [2]float64, err error) {
	for i, transfers := range []int{b.small, b.large} {
		if stores[i], err = b.serving(ctx, transfers); err != nil {
			return stores, snapshots, err
		}
		started := time.Now()
		for err = errNotNow; errors.Is(err, errNotNow); {
			_, err = send(ctx, stores[i].url+"/v1/stats/home", "", nil)
		}
		if snapshots[i] = time.Since(started).Seconds() * 1000; err != nil {
			break
		}
	}
	return stores, snapshots, err
}

func (b *bench) measureReads(ctx context.Context) ([]target.Row, error) {
	stores, snapshots, err := b.atRest(ctx)
	if err != nil {
		return nil, err
	}
	heading("REST read, in ms", "Calls", "p50 at "+size(b.small), "p50 at "+size(b.large), "p99 at "+size(b.small), "p99 at "+size(b.large), "Ratio of p99", "At most 2")
	var rows []target.Row
	var worstLookup target.Row
	for i, op := range ops.Table() {
		if op.Writes {
			continue
		}
		t, err := b.timeRead(ctx, stores, op, uint64(100+i))
		if err != nil {
			return nil, err
		}
		r := target.Row{What: "`" + op.Name + "`", Beside: "ourselves at " + size(b.small), Ours: t[1].millis(99), Theirs: t[0].millis(99), AtMost: 2}
		row(r.What, len(t[0].timing), t[0].millis(50), t[1].millis(50), figure(r.Theirs)+t[0].note(), figure(r.Ours)+t[1].note(), r.Ratio(), result(r))
		if r.What += " at " + size(b.large) + ", p99 in ms"; searches(op) || !r.Met() {
			rows = append(rows, r)
		} else if worstLookup.What == "" || r.Ratio() > worstLookup.Ratio() {
			worstLookup = r
		}
	}
	fmt.Printf("\nThe first statistics after a start take %s ms at %s, and %s ms at %s.\n", figure(snapshots[0]), size(b.small), figure(snapshots[1]), size(b.large))
	worstLookup.What += ": the worst of the other reads"
	return append(rows, worstLookup), nil
}

// timeRead lets the stores take turns of a few calls, so that a disturbance of the machine meets both.
func (b *bench) timeRead(ctx context.Context, stores [2]*scanner, op *ops.Operation, stream uint64) (t [2]tally, err error) {
	const turn = 20
	n := b.samples
	if !searches(op) {
		n *= 10
	}
	about := [2][]subject{subjects(stores[0].node.Workload, stream, n), subjects(stores[1].node.Workload, stream, n)}
	for first := 0; first < n; first += turn {
		for i, s := range stores {
			for _, one := range about[i][first:min(first+turn, n)] {
				if err := s.call(ctx, op, overREST, one, &t[i]); err != nil {
					return t, err
				}
			}
		}
	}
	return t, nil
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// backfill is what one indexer took to load a workload.
type backfill struct {
	transfers          int
	wall, cpu, peakMiB float64
	// owed is the CPU of compacting the whole store afterwards. It is part of cpu.
	owed         float64
	calls, bytes int64
}

func (b backfill) perSecond() float64    { return float64(b.transfers) / b.wall }
func (b backfill) perCPUSecond() float64 { return float64(b.transfers) / b.cpu }
func (b backfill) bytesEach() float64    { return float64(b.bytes) / float64(b.transfers) }

func (b backfill) print(who string) {
	row(who, size(b.transfers), b.perSecond(), b.perCPUSecond(), b.owed, b.bytesEach(), b.peakMiB, float64(b.calls))
}

func backfillHeading() {
	heading("Indexer", "Transfers", "A second", "A CPU second", "CPU s owed", "Bytes each", "Peak MiB", "RPC calls")
}

func check(w sim.Workload, who string, rows int, sum string) error {
	if want := w.Total().String(); rows != w.Transfers || sum != want {
		return fmt.Errorf("%s holds %d rows that sum to %s, and the chain %d that sum to %s", who, rows, sum, w.Transfers, want)
	}
	return nil
}

// median prints and gives the middle one, by the clock, of an indexer's backfills of the base size.
func (b *bench) median(ctx context.Context, who string, load func(context.Context) (backfill, error)) (_ backfill, err error) {
	all := make([]backfill, b.runs)
	for i := range all {
		if all[i], err = load(ctx); err != nil {
			return backfill{}, err
		}
	}
	slices.SortFunc(all, func(a, b backfill) int { return cmp.Compare(a.wall, b.wall) })
	all[b.runs/2].print(who)
	return all[b.runs/2], nil
}

func (b *bench) measureBase(ctx context.Context) (err error) {
	b.atBase, err = b.median(ctx, "scanner", func(ctx context.Context) (backfill, error) {
		s, err := b.load(ctx, b.base)
		if err != nil {
			return backfill{}, err
		}
		defer s.close()
		return s.loaded, nil
	})
	return err
}

func (b *bench) measureBackfill(ctx context.Context) (rows []target.Row, err error) {
	backfillHeading()
	if err := b.measureBase(ctx); err != nil {
		return nil, err
	}
	for _, p := range []struct {
		name, program string
		load          indexer
	}{{"Shovel", b.shovel, b.runShovel}, {"Envio", b.envio, b.runEnvio}} {
		if p.program == "" {
			continue
		}
		peer, err := b.median(ctx, p.name, func(ctx context.Context) (backfill, error) { return b.loadWithPeer(ctx, p.name, p.load) })
		if err != nil {
			return nil, err
		}
		ours, what := b.atBase, "Backfill of "+size(b.base)
		rows = append(rows,
			target.Row{What: what + ", transfers a second", Beside: p.name, Ours: ours.perSecond(), Theirs: peer.perSecond(), AtLeast: 2},
			target.Row{What: what + ", transfers a CPU second", Beside: p.name, Ours: ours.perCPUSecond(), Theirs: peer.perCPUSecond(), AtLeast: 2},
			target.Row{What: "Disk, bytes a transfer", Beside: p.name, Ours: ours.bytesEach(), Theirs: peer.bytesEach(), AtMost: 0.5},
			target.Row{What: "RPC calls of that backfill", Beside: p.name, Ours: float64(ours.calls), Theirs: float64(peer.calls), AtMost: 0.1})
	}
	if b.shovel == "" {
		fmt.Println("\nShovel was not given, so its targets are left out.")
	}
	return rows, nil
}

func (b *bench) measureScale(ctx context.Context) (rows []target.Row, err error) {
	if backfillHeading(); b.atBase.transfers == 0 {
		if err := b.measureBase(ctx); err != nil {
			return nil, err
		}
	}
	for _, transfers := range []int{b.medium, b.large} {
		s, err := b.store(ctx, transfers)
		if err != nil {
			return nil, err
		}
		ours := s.loaded
		ours.print("scanner")
		what, beside := "Backfill of "+size(transfers), "ourselves at "+size(b.base)
		rows = append(rows,
			target.Row{What: what + ", transfers a second", Beside: beside, Ours: ours.perSecond(), Theirs: b.atBase.perSecond(), AtLeast: 0.7},
			target.Row{What: what + ", transfers a CPU second", Beside: beside, Ours: ours.perCPUSecond(), Theirs: b.atBase.perCPUSecond(), AtLeast: 0.7},
			target.Row{What: what + ", peak resident MiB", Beside: "a fixed limit", Ours: ours.peakMiB, Theirs: 512, AtMost: 1})
	}
	return rows, nil
}

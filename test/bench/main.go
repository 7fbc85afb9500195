// Command bench measures `scanner serve` on a simulated chain, beside Shovel where its binary is given,
// and prints the tables of docs/performance.md. It runs on Linux, and talks only to loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

type options struct {
	scanner, shovel, postgres, dir string
	sizes                          []int
	workload                       sim.Workload
	reads                          bool
	rules                          int
}

func main() {
	o := options{sizes: []int{500_000, 5_000_000}}
	flag.StringVar(&o.scanner, "scanner", "", "absolute path of the scanner binary")
	flag.StringVar(&o.shovel, "shovel", "", "absolute path of Shovel's binary; without it there are no ratios")
	flag.StringVar(&o.postgres, "postgres", "", "folder of PostgreSQL's programs, for Shovel")
	flag.Uint64Var(&o.workload.Seed, "seed", 1, "seed of the chain")
	flag.Float64Var(&o.workload.HubShare, "hub-share", 0.5, "share of payers and recipients that follows Zipf's law")
	flag.BoolVar(&o.reads, "reads", true, "time the reads too")
	flag.IntVar(&o.rules, "rules", 0, "measure only what so many watchlist rules cost, at the last size")
	flag.Func("sizes", "numbers of transfers, with commas between (default 500000,5000000)", func(text string) error {
		o.sizes = nil
		for field := range strings.SplitSeq(text, ",") {
			size, err := strconv.Atoi(field)
			if err != nil || size < sim.PerBlock || size%sim.PerBlock != 0 {
				return fmt.Errorf("%q is no multiple of %d", field, sim.PerBlock)
			}
			o.sizes = append(o.sizes, size)
		}
		return nil
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) (err error) {
	if o.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(o.dir) }()
	if o.rules > 0 {
		results, err := measureRules(ctx, o)
		printRules(results)
		return err
	}
	var r report
	if o.shovel != "" {
		peer, err := loadWithShovel(ctx, o.shovel, o.postgres, o.dir, o.workload.Sized(o.sizes[0]))
		if err != nil {
			return err
		}
		r.peer = &peer
	}
	for _, size := range o.sizes {
		result, err := measure(ctx, o, size)
		if err != nil {
			return fmt.Errorf("%d transfers: %w", size, err)
		}
		r.results = append(r.results, result)
	}
	r.print()
	return nil
}

// result is all that was measured at one size.
type result struct {
	backfill
	timings   []timing
	snapshot  time.Duration
	protocols [][3]float64
}

func measure(ctx context.Context, o options, size int) (r result, err error) {
	s, err := newScanner(o.scanner, o.dir, o.workload.Sized(size), "4s", "")
	if err != nil {
		return r, err
	}
	defer s.close()
	if r.backfill, err = s.load(ctx); err != nil {
		return r, err
	}
	// Reads meet the store as the backfill left it. Compaction is measured on a copy.
	if err := s.compact(ctx, &r.backfill); err != nil || !o.reads {
		return r, err
	}
	if err := s.serve(ctx); err != nil {
		return r, err
	}
	if r.timings, r.snapshot, err = s.timeReads(ctx); err != nil {
		return r, err
	}
	for _, c := range protocolCalls {
		micros, err := s.timeProtocols(ctx, c.skill, c.path, c.arguments)
		if err != nil {
			return r, err
		}
		r.protocols = append(r.protocols, micros)
	}
	return r, nil
}

// Command bench measures `scanner serve` on a simulated chain, beside its peers, and prints the tables of
// docs/performance.md in Markdown. It runs on Linux, and talks only to loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/calls"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/decoding"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/firstverdict"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// bench is one run's settings, and what its parts share.
type bench struct {
	scanner, shovel, envio, postgres, dir string
	clickhouse, engine                    string
	workload                              sim.Workload
	// The numbers of transfers.
	base, small, medium, large int
	runs, samples, rules       int
	sqlForgets                 bool

	stores map[int]*scanner
	// atBase is the scanner's median backfill of the base size, once that is known.
	atBase backfill
}

type part struct {
	name, title string
	measure     func(context.Context) ([]target.Row, error)
}

// parts are in the order in which they run. Those that leave scanners running come last.
func (b *bench) parts() []part {
	return []part{
		{"backfill", "Backfill", b.measureBackfill},
		{"calls", "The cost of a call", func(ctx context.Context) ([]target.Row, error) { return calls.Measure(ctx, b.scanner, os.Stdout) }},
		{"decoding", "Decoding", func(ctx context.Context) ([]target.Row, error) { return decoding.Measure(ctx, os.Stdout) }},
		{"first", "The first clean verdict", func(ctx context.Context) ([]target.Row, error) {
			return firstverdict.Measure(ctx, b.scanner, os.Stdout)
		}},
		{"rules", "Watchlists", b.measureRules},
		{"clickhouse", "ClickHouse", b.measureClickHouse},
		{"scale", "Larger backfills", b.measureScale},
		{"graph", "Exposure and walks beside SQL", b.measureGraph},
		{"reads", "Reads as the store grows", b.measureReads},
		// This one makes its stores grow.
		{"protocols", "Every operation and protocol", b.measureProtocols},
	}
}

func main() {
	calls.Child()
	b := &bench{base: 500_000, small: 2_000_000, medium: 5_000_000, large: 20_000_000, stores: map[int]*scanner{}}
	flag.StringVar(&b.scanner, "scanner", "", "absolute path of the scanner binary")
	flag.StringVar(&b.shovel, "shovel", "", "absolute path of Shovel's binary; without it the backfill has no targets")
	flag.StringVar(&b.envio, "envio", "", "absolute path of the envio command of an npm install, as a second peer")
	flag.StringVar(&b.postgres, "postgres", "", "folder of PostgreSQL's programs")
	flag.StringVar(&b.clickhouse, "clickhouse", "", "absolute path of hack/clickhouse.sh")
	flag.StringVar(&b.engine, "engine", "server", "the engine of the part clickhouse: server or chdb")
	flag.Uint64Var(&b.workload.Seed, "seed", 1, "seed of the chain")
	flag.Float64Var(&b.workload.HubShare, "hub-share", 0.5, "share of payers and recipients that follows Zipf's law")
	flag.IntVar(&b.runs, "runs", 3, "backfills of the base size on each side, of which the median counts")
	flag.IntVar(&b.samples, "samples", 200, "calls of a read that searches the graph; the other reads get ten times as many")
	flag.IntVar(&b.rules, "rules", 100_000, "watchlist rules in the part of that name")
	flag.BoolVar(&b.sqlForgets, "sql-forgets", false, "the SQL peer does not remember services from one search to the next")
	flag.Func("sizes", "the base, small, medium and large numbers of transfers (default 500000,2000000,5000000,20000000)", b.setSizes)
	parts := slices.DeleteFunc(b.parts(), func(p part) bool { return p.name == "rules" || p.name == "clickhouse" })
	flag.Func("parts", "some of "+names(b.parts())+" (default all but rules and clickhouse)", func(text string) error {
		picked := slices.Compact(slices.Sorted(strings.SplitSeq(text, ",")))
		if parts = slices.DeleteFunc(b.parts(), func(p part) bool { return !slices.Contains(picked, p.name) }); len(parts) < len(picked) {
			return errors.New("the parts are " + names(b.parts()))
		}
		return nil
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, parts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names(parts []part) string {
	var all []string
	for _, p := range parts {
		all = append(all, p.name)
	}
	return strings.Join(all, ",")
}

func (b *bench) setSizes(text string) (err error) {
	fields, sizes := strings.Split(text, ","), []*int{&b.base, &b.small, &b.medium, &b.large}
	if len(fields) != len(sizes) {
		return errors.New("give four numbers, with commas between")
	}
	for i, size := range sizes {
		if *size, err = strconv.Atoi(fields[i]); err != nil || *size < sim.PerBlock || *size%sim.PerBlock != 0 {
			return fmt.Errorf("%q is no multiple of %d", fields[i], sim.PerBlock)
		}
	}
	if b.small >= b.large {
		return errors.New("the small size must be below the large one")
	}
	return nil
}

// run goes on after a part that fails, since the others take minutes and stand without it.
func (b *bench) run(ctx context.Context, parts []part) (err error) {
	if !filepath.IsAbs(b.scanner) {
		return errors.New("-scanner must be the absolute path of the scanner binary")
	}
	if b.runs < 1 || b.samples < 1 {
		return errors.New("-runs and -samples must be at least 1")
	}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	var targets []target.Row
	for _, p := range parts {
		fmt.Printf("\n### %s\n", p.title)
		started := time.Now()
		rows, partErr := p.measure(ctx)
		if partErr != nil {
			fmt.Printf("\nFailed: %v\n", partErr)
			err, rows = errors.Join(err, fmt.Errorf("%s: %w", p.name, partErr)), nil
		}
		targets = append(targets, rows...)
		fmt.Fprintf(os.Stderr, "<!-- %s took %.0f s -->\n", p.name, time.Since(started).Seconds())
		if ctx.Err() != nil {
			break
		}
	}
	for _, s := range b.stores {
		s.close()
	}
	printTargets(targets)
	return err
}

// store gives a scanner that holds so many transfers. It loads them only the first time, and then leaves it stopped.
func (b *bench) store(ctx context.Context, transfers int) (*scanner, error) {
	if s := b.stores[transfers]; s != nil {
		return s, nil
	}
	s, err := b.load(ctx, transfers)
	if err == nil {
		b.stores[transfers] = s
	}
	return s, err
}

// serving is store, with the scanner running.
func (b *bench) serving(ctx context.Context, transfers int) (*scanner, error) {
	s, err := b.store(ctx, transfers)
	if err != nil || s.Process != nil {
		return s, err
	}
	return s, s.serve(ctx)
}

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// probes is B's operations, each with the parameter that takes an address.
var probes = []struct{ op, param string }{
	{"get-address-risk", "address"},
	{"get-address-compliance", "address"},
	{"get-address", "address"},
	{"get-recent-transactions", "recipient"},
}

const (
	// pause is the wait between B's calls.
	pause = 3 * time.Millisecond
	// rampUp lets the flood open its connections.
	rampUp = 2 * time.Second
)

// latencies holds each probe's, sorted.
type latencies [][]time.Duration

func (l latencies) millis(probe int, quantile float64) float64 {
	return l[probe][int(quantile*float64(len(l[probe])))].Seconds() * 1000
}

// probe is tenant B. It asks about the same addresses in every phase, and any refusal fails the run.
func (b *bench) probe(ctx context.Context, span time.Duration) (latencies, error) {
	client, took, addresses := call.NewClient(b.url, bystander), make(latencies, len(probes)), b.workload.Sample(2, 10_000)
	for n, end := 0, time.Now().Add(span); n == 0 || time.Now().Before(end); n++ {
		for i, p := range probes {
			time.Sleep(pause)
			started := time.Now()
			if _, err := client.Call(ctx, ops.Call{Op: p.op, Args: map[string]string{p.param: addresses[(n*len(probes)+i)%len(addresses)]}}); err != nil {
				return nil, fmt.Errorf("%s of tenant B: %w", p.op, err)
			}
			took[i] = append(took[i], time.Since(started))
		}
	}
	for _, one := range took {
		slices.Sort(one)
	}
	return took, nil
}

// underFlood does something during a flood, and prints how A fared.
func (b *bench) underFlood(ctx context.Context, dir, kind, title string, during func() error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	flood, err := sim.Start(ctx, dir, nil, self, "-flood", b.url, "-kind", kind, "-connections", strconv.Itoa(b.connections))
	if err != nil {
		return err
	}
	time.Sleep(rampUp)
	started, before := time.Now(), b.index.CPU()
	err = during()
	cores := (b.index.CPU() - before) / time.Since(started).Seconds()
	if flood.Stop(); err != nil {
		return err
	}
	fared, err := os.ReadFile(flood.Log)
	fmt.Printf("\nA's %s on %d connections, %s: %s; the index used %.2f cores.\n", kind, b.connections, title, fared, cores)
	return err
}

func (b *bench) measure(ctx context.Context, dir string) error {
	if err := b.underFlood(ctx, dir, heavy, "alone", func() error { time.Sleep(b.phase / 3); return ctx.Err() }); err != nil {
		return err
	}
	// The first pass warms the caches, which would otherwise flatter the ratios.
	if _, err := b.probe(ctx, b.phase); err != nil {
		return err
	}
	quiet, err := b.probe(ctx, b.phase)
	if err != nil {
		return err
	}
	for _, kind := range []string{heavy, cheap} {
		var flooded latencies
		if err := b.underFlood(ctx, dir, kind, "beside B", func() (err error) { flooded, err = b.probe(ctx, b.phase); return err }); err != nil {
			return err
		}
		fmt.Print("\n| B's operation | Calls | Quiet p50 / p99, ms | Flooded p50 / p99, ms | Ratio of p50 | Ratio of p99 |\n|---|---|---|---|---|---|\n")
		for i, p := range probes {
			q50, q99, f50, f99 := quiet.millis(i, 0.5), quiet.millis(i, 0.99), flooded.millis(i, 0.5), flooded.millis(i, 0.99)
			fmt.Printf("| `%s` | %d | %.2f / %.2f | %.2f / %.2f | %.1f | %.1f |\n", p.op, len(flooded[i]), q50, q99, f50, f99, f50/q50, f99/q99)
		}
	}
	fmt.Printf("\nThe index peaked at %.0f MiB.\n", b.index.PeakMiB())
	return nil
}

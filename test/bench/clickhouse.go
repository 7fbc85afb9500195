package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// inClickHouse goes on from the manifest's spec.
const inClickHouse = `  storage: {clickhouse: {database: bench, secretRef: {name: clickhouse}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: clickhouse}, stringData: {url: %q}}
`

// longestRead ends the calls of one operation.
const longestRead = 20 * time.Second

// engine is a ClickHouse of hack/clickhouse.sh.
type engine struct {
	*sim.Process
	url, version string
}

func (b *bench) startEngine(ctx context.Context) (*engine, error) {
	address, err := sim.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.dir, "clickhouse")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	e := &engine{url: "http://" + address}
	if e.Process, err = sim.Start(ctx, dir, nil, b.clickhouse, b.engine, dir, port); err != nil {
		return nil, err
	}
	return e, e.Await(ctx, func() bool {
		e.version, err = chtest.Query(ctx, e.url, "SELECT version()")
		return err == nil
	})
}

// settle waits until no merge has run for some seconds, and gives the bytes of the tables then.
func (e *engine) settle(ctx context.Context) (int64, error) {
	for busy := time.Now(); time.Since(busy) < 5*time.Second; time.Sleep(250 * time.Millisecond) {
		merges, err := chtest.Query(ctx, e.url, "SELECT count() FROM system.merges")
		if err != nil {
			return 0, err
		}
		if merges != "0" {
			busy = time.Now()
		}
	}
	bytes, err := chtest.Query(ctx, e.url, "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'bench'")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(bytes, 10, 64)
}

func (b *bench) measureClickHouse(ctx context.Context) ([]target.Row, error) {
	e, err := b.startEngine(ctx)
	if err != nil {
		return nil, err
	}
	defer e.Stop()
	s, err := newScanner(b.scanner, b.dir, b.workload.Sized(b.large), "4s", fmt.Sprintf(inClickHouse, e.url))
	if err != nil {
		return nil, err
	}
	defer s.close()
	started := time.Now()
	if err := s.serve(ctx); err != nil {
		return nil, err
	}
	wall, ours, peak, transfers := time.Since(started).Seconds(), s.CPU(), s.PeakMiB(), float64(b.large)
	bytes, err := e.settle(ctx)
	if err != nil {
		return nil, err
	}
	heading("Engine", "Transfers", "A second", "A CPU second of the scanner", "A CPU second of ClickHouse", "Bytes each", "Peak MiB of the scanner", "Peak MiB of ClickHouse")
	row(e.version, size(b.large), transfers/wall, transfers/ours, transfers/e.CPU(), float64(bytes)/transfers, peak, e.PeakMiB())

	// The first request for statistics builds them, and checking the rows needs them.
	started = time.Now()
	for err = errNotNow; errors.Is(err, errNotNow); {
		err = s.checkRows(ctx)
	}
	if err != nil {
		return nil, err
	}
	fmt.Printf("\nThe rows and their sum are the chain's. The first statistics take %s s.\n", figure(time.Since(started).Seconds()))
	return nil, b.timeEngineReads(ctx, s, e)
}

func (b *bench) timeEngineReads(ctx context.Context, s *scanner, e *engine) error {
	heading("REST read, in ms", "Calls", "p50", "p99", "Mean CPU of ClickHouse")
	for i, op := range ops.Table() {
		if op.Writes {
			continue
		}
		var t tally
		before, started := e.CPU(), time.Now()
		for _, one := range subjects(s.node.Workload, uint64(100+i), b.samples) {
			if err := s.call(ctx, op, overREST, one, &t); err != nil {
				return err
			}
			if time.Since(started) > longestRead {
				break
			}
		}
		row("`"+op.Name+"`", len(t.timing), t.millis(50), figure(t.millis(99))+t.note(), (e.CPU()-before)*1000/float64(len(t.timing)))
	}
	return nil
}

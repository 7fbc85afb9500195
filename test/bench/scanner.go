package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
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

// scanner is `scanner serve` on a workload.
type scanner struct {
	*sim.Process
	node     *sim.Node
	upstream *httptest.Server
	program  string
	dir, url string
}

const manifest = `apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: bench}
spec:
  networks:
    - {name: ethereum, tokens: [USDT], startBlock: %d, staleAfter: 1000d, pollInterval: %s, rpc: [{url: %q}]}
  sanctions: {urls: ["%[3]s/list.txt"]}
  rateLimits: {publicPerMinute: 1000000000, burst: 1000000}
`

func newScanner(program, parent string, w sim.Workload, poll, more string) (*scanner, error) {
	dir, err := os.MkdirTemp(parent, "scanner")
	if err != nil {
		return nil, err
	}
	s := &scanner{node: &sim.Node{Workload: w}, program: program, dir: dir}
	s.upstream = httptest.NewServer(s.node)
	return s, os.WriteFile(filepath.Join(dir, "instance.yaml"), fmt.Appendf(nil, manifest+more, sim.FirstBlock, poll, s.upstream.URL), 0o600)
}

func (s *scanner) close() {
	if s.Process != nil {
		s.Stop()
	}
	s.upstream.Close()
	_ = os.RemoveAll(s.dir)
}

// serve starts the scanner, and waits until it is synced.
func (s *scanner) serve(ctx context.Context) error {
	address, err := sim.FreeAddress(ctx)
	if err != nil {
		return err
	}
	s.url = "http://" + address
	if s.Process, err = sim.Start(ctx, s.dir, nil, s.program, "serve", "-f", "instance.yaml", "--listen", address, "--data-dir", "data"); err != nil {
		return err
	}
	return s.Await(ctx, func() bool {
		var status struct{ Synced bool }
		return s.get(ctx, "/v1/sync", &status) == nil && status.Synced
	})
}

// load measures a backfill, checks its rows, and leaves the scanner stopped.
func (s *scanner) load(ctx context.Context) (b backfill, err error) {
	started := time.Now()
	if err := s.serve(ctx); err != nil {
		return b, err
	}
	b = backfill{transfers: s.node.Transfers, wall: time.Since(started).Seconds(), calls: s.node.Calls.Load(), peakMiB: s.PeakMiB()}
	if err := s.checkRows(ctx); err != nil {
		return b, err
	}
	s.Stop()
	b.cpu = (s.Cmd.ProcessState.UserTime() + s.Cmd.ProcessState.SystemTime()).Seconds()
	b.bytes, err = sim.SizeOf(filepath.Join(s.dir, "data"))
	return b, err
}

// compact adds to a backfill what merging all of its tables costs.
func (s *scanner) compact(ctx context.Context, b *backfill) error {
	clone := filepath.Join(s.dir, "clone")
	defer func() { _ = os.RemoveAll(clone) }()
	if err := os.CopyFS(clone, os.DirFS(filepath.Join(s.dir, "data", "ledger"))); err != nil {
		return err
	}
	before := ownCPU()
	ledgers := pebble.New(pebble.Options{Dir: clone, CacheBytes: 8 << 20})
	_, err := ledgers.Ledger(chain.Known("ethereum"))
	if err == nil {
		err = ledgers.Compact(ctx)
	}
	err = errors.Join(err, ledgers.Close())
	b.owed = ownCPU() - before
	b.cpu += b.owed
	return err
}

func ownCPU() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func (s *scanner) checkRows(ctx context.Context) error {
	var daily struct {
		Items []struct {
			Transfers int
			VolumeUSD string `json:"volume_usd"`
		}
	}
	if err := s.get(ctx, "/v1/stats/daily?days=3650", &daily); err != nil {
		return err
	}
	rows, millionths := 0, new(big.Rat)
	for _, day := range daily.Items {
		volume, ok := new(big.Rat).SetString(day.VolumeUSD + "e6")
		if !ok {
			return fmt.Errorf("a day's volume is %q", day.VolumeUSD)
		}
		rows, millionths = rows+day.Transfers, millionths.Add(millionths, volume)
	}
	return check(s.node.Workload, "the scanner", rows, millionths.RatString())
}

func check(w sim.Workload, who string, rows int, sum string) error {
	if want := w.Total().String(); rows != w.Transfers || sum != want {
		return fmt.Errorf("%s holds %d rows that sum to %s, and the chain %d that sum to %s", who, rows, sum, w.Transfers, want)
	}
	return nil
}

func (s *scanner) get(ctx context.Context, path string, into any) error {
	body, err := send(ctx, s.url+path, "", nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// send is a GET, or a POST if there is a body.
func send(ctx context.Context, url, body string, header http.Header) ([]byte, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		err = fmt.Errorf("%s: %s: %.300s", url, response.Status, answer)
	}
	return answer, err
}

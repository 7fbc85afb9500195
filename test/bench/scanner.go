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

// scanner is `scanner serve` on a workload. Its Process is nil while it is stopped.
type scanner struct {
	*sim.Process
	node     *sim.Node
	upstream *httptest.Server
	program  string
	dir, url string
	// loaded is what its backfill took.
	loaded backfill
}

const manifest = `apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: bench}
spec:
  networks:
    - {name: ethereum, tokens: [USDT], startBlock: %d, staleAfter: 1000d, pollInterval: %s, rpc: [{url: %q}]}
  sanctions: {urls: ["%[3]s/list.txt"]}
  rateLimits: {publicPerMinute: 1000000000, burst: 1000000}
  watchlists: {maxRules: 1000000}
  serviceKeys: [{name: bench, secretKeyRef: {name: keys, key: bench}, perMinute: 1000000000}]
%[4]s---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {bench: ` + serviceKey + `}}
`

const serviceKey = "bench-service-key-bench-service-key"

var withKey = http.Header{"Authorization": {"Bearer " + serviceKey}}

// newScanner puts more at the end of the manifest's spec.
func newScanner(program, parent string, w sim.Workload, poll, more string) (*scanner, error) {
	dir, err := os.MkdirTemp(parent, "scanner")
	if err != nil {
		return nil, err
	}
	s := &scanner{node: &sim.Node{Workload: w}, program: program, dir: dir}
	s.upstream = httptest.NewServer(s.node)
	return s, os.WriteFile(filepath.Join(dir, "instance.yaml"), fmt.Appendf(nil, manifest, sim.FirstBlock, poll, s.upstream.URL, more), 0o600)
}

func (s *scanner) stop() {
	if s.Process != nil {
		s.Stop()
		s.Process = nil
	}
}

func (s *scanner) close() {
	s.stop()
	s.upstream.Close()
	_ = os.RemoveAll(s.dir)
}

func (s *scanner) start(ctx context.Context) error {
	address, err := sim.FreeAddress(ctx)
	if err != nil {
		return err
	}
	process, err := sim.Start(ctx, s.dir, nil, s.program, "serve", "-f", "instance.yaml", "--listen", address, "--data-dir", "data")
	if err == nil {
		s.Process, s.url = process, "http://"+address
	}
	return err
}

type syncStatus struct {
	Synced       bool
	IndexedBlock uint64 `json:"indexed_block"`
}

// status is the zero value while the scanner does not answer.
func (s *scanner) status(ctx context.Context) (status syncStatus) {
	_ = s.get(ctx, "/v1/sync", &status)
	return status
}

// serve starts the scanner, and waits until it is synced.
func (s *scanner) serve(ctx context.Context) error {
	if err := s.start(ctx); err != nil {
		return err
	}
	return s.Await(ctx, func() bool { return s.status(ctx).Synced })
}

// load gives a new scanner that has made its backfill, and is stopped.
func (b *bench) load(ctx context.Context, transfers int) (*scanner, error) {
	s, err := newScanner(b.scanner, b.dir, b.workload.Sized(transfers), "4s", "")
	if err != nil {
		return nil, err
	}
	if s.loaded, err = s.load(ctx); err != nil {
		s.close()
		return nil, fmt.Errorf("%s transfers: %w", size(transfers), err)
	}
	return s, nil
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
	cmd := s.Cmd
	s.stop()
	if b.owed, err = s.merge(ctx); err != nil {
		return b, err
	}
	b.cpu = b.owed + (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	b.bytes, err = sim.SizeOf(filepath.Join(s.dir, "data"))
	return b, err
}

// merge does at once what the index does a few seconds after a backfill, and gives the CPU that it took.
func (s *scanner) merge(ctx context.Context) (float64, error) {
	before := ownCPU()
	ledgers := pebble.New(pebble.Options{Dir: filepath.Join(s.dir, "data", "ledger"), CacheBytes: 8 << 20})
	_, err := ledgers.Ledger(chain.Known("ethereum"))
	if err == nil {
		err = ledgers.Compact(ctx)
	}
	err = errors.Join(err, ledgers.Close())
	return ownCPU() - before, err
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
	return sendAs(ctx, method, url, body, header)
}

// errNotNow is a refusal that asks the client to come back.
var errNotNow = errors.New("not now")

func sendAs(ctx context.Context, method, url, body string, header http.Header) ([]byte, error) {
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
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusCreated:
		return answer, nil
	case http.StatusAccepted, http.StatusServiceUnavailable:
		return nil, fmt.Errorf("%s: %w: %.300s", url, errNotNow, answer)
	}
	return nil, fmt.Errorf("%s: %s: %.300s", url, response.Status, answer)
}

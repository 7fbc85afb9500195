// Command flood measures what one tenant's flood does to another's latency, on a real `scanner index` with two grants.
// It runs on Linux, and talks only to loopback.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

const adminToken, flooder, bystander = "bench-admin", "bench-a", "bench-b"

type bench struct {
	scanner                string
	transfers, connections int
	phase                  time.Duration

	workload sim.Workload
	index    *sim.Process
	url      string
}

func main() {
	var b bench
	flag.StringVar(&b.scanner, "scanner", "bin/scanner", "path of the scanner binary")
	flag.IntVar(&b.transfers, "transfers", 500_000, "size of the chain")
	flag.IntVar(&b.connections, "connections", 400, "connections of the flood")
	flag.DurationVar(&b.phase, "phase", 12*time.Second, "length of each measurement")
	flag.StringVar(&b.url, "flood", "", "used by the benchmark itself: the index that this process floods")
	kind := flag.String("kind", "", "used with -flood")
	flag.Parse()
	b.workload = sim.Workload{Seed: 1, HubShare: 0.5}.Sized(b.transfers)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if b.url != "" {
		err = b.flood(ctx, *kind)
	} else {
		err = b.run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "flood:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "flood")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	node := httptest.NewServer(&sim.Node{Workload: b.workload})
	defer node.Close()
	if err := b.start(ctx, dir, node.URL); err != nil {
		return err
	}
	defer b.index.Stop()
	if err := b.index.Await(ctx, func() bool { return b.grant(ctx) == nil }); err != nil {
		return err
	}
	// A asks, so that B is not yet known to the index while A's flood is measured alone.
	client := call.NewClient(b.url, flooder)
	if err := b.index.Await(ctx, func() bool {
		var status struct{ Synced bool }
		answer, err := client.Call(ctx, ops.Call{Op: "get-sync-status"})
		return err == nil && json.Unmarshal(answer.Body, &status) == nil && status.Synced
	}); err != nil {
		return err
	}
	return b.measure(ctx, dir)
}

func (b *bench) start(ctx context.Context, dir, node string) error {
	settings, err := json.Marshal(config.Index{
		Networks: []config.Network{{
			Spec: chain.Spec{Name: "ethereum", Tokens: []string{"USDT"}}, RPC: []config.Endpoint{{URL: node}},
			StartBlock: sim.FirstBlock, StaleAfter: 24 * time.Hour, PollInterval: 4 * time.Second,
		}},
		Sanctions: config.Sanctions{Lists: config.Lists{URLs: []string{node + "/list.txt"}, Refresh: time.Hour}, StaleAfter: time.Hour},
		Screening: config.DefaultScreening, Watchlists: config.Watchlists{MaxRules: config.DefaultMaxRules}, AdminToken: adminToken,
	})
	address, addressErr := sim.FreeAddress(ctx)
	program, pathErr := filepath.Abs(b.scanner)
	if err := errors.Join(err, addressErr, pathErr, os.WriteFile(filepath.Join(dir, "index.json"), settings, 0o600)); err != nil {
		return err
	}
	b.url = "http://" + address
	b.index, err = sim.Start(ctx, dir, nil, program, "index", "--config", "index.json", "--listen", address, "--metrics-listen", "127.0.0.1:0", "--data-dir", "data")
	return err
}

func (b *bench) grant(ctx context.Context) error {
	var grants []link.Grant
	for _, name := range []string{flooder, bystander} {
		grants = append(grants, link.Grant{Tenant: "bench/" + name, CredentialHash: link.HashCredential(name), Networks: []string{"ethereum"}})
	}
	body, err := json.Marshal(grants)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, b.url+link.GrantsPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if err = response.Body.Close(); response.StatusCode != http.StatusNoContent {
		return errors.New("granting: " + response.Status)
	}
	return err
}

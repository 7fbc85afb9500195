package firstverdict

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// listed is the number of EVM addresses on OFAC's list of 2025-11-19.
const listed = 81

const manifest = `apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: bench}
spec:
  networks: [{rpc: [{url: %q}], %s}]
  sanctions: {urls: ["%[1]s/list.txt"]}
  rateLimits: {publicPerMinute: 1000000}
`

// scanner is `scanner serve` on one simulated network.
type scanner struct {
	*sim.Process
	url string
}

// serve runs the program for as long as use takes. The settings are members of the network's entry in the spec.
func serve(ctx context.Context, program string, node *devnet.Node, settings string, use func(*scanner) error) error {
	mux := http.NewServeMux()
	mux.Handle("/", node)
	mux.HandleFunc("/list.txt", func(w http.ResponseWriter, _ *http.Request) {
		for i := range listed {
			_, _ = fmt.Fprintln(w, chain.EVM.Format(devnet.Account(fmt.Sprint("listed ", i))))
		}
	})
	upstream := httptest.NewServer(mux)
	defer upstream.Close()
	dir, err := os.MkdirTemp("", "firstverdict")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.WriteFile(filepath.Join(dir, "instance.yaml"), fmt.Appendf(nil, manifest, upstream.URL, settings), 0o600); err != nil {
		return err
	}
	address, err := sim.FreeAddress(ctx)
	if err != nil {
		return err
	}
	process, err := sim.Start(ctx, dir, nil, program, "serve", "-f", "instance.yaml", "--listen", address, "--data-dir", "data")
	if err != nil {
		return err
	}
	defer process.Stop()
	return use(&scanner{process, "http://" + address})
}

// get reports whether there was an answer, which there is not while the process starts.
func (s *scanner) get(ctx context.Context, path string, into any) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(into) == nil
}

type progress struct {
	Synced      bool
	SecondsLeft *int64 `json:"seconds_left"`
	Backfills   []ops.SyncStage
}

func (s *scanner) progress(ctx context.Context) (p progress) {
	s.get(ctx, "/v1/sync", &p)
	return p
}

func (s *scanner) awaitSynced(ctx context.Context) error {
	return s.Await(ctx, func() bool { return s.progress(ctx).Synced })
}

// awaitClean waits until an address without history has no risk.
func (s *scanner) awaitClean(ctx context.Context) error {
	return s.Await(ctx, func() bool {
		// Asking sooner would only add live reads to the count.
		for _, stage := range s.progress(ctx).Backfills {
			if stage.Name != "freeze_log" && stage.BlocksLeft > 0 {
				return false
			}
		}
		var risk struct{ Tier string }
		return s.get(ctx, "/v1/addresses/"+chain.EVM.Format(devnet.Account("newcomer"))+"/risk", &risk) && risk.Tier == "none"
	})
}

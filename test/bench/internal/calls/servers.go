package calls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

const instance = `apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: bench}
spec:
  networks:
    - {name: ethereum, tokens: [USDT], startBlock: %d, staleAfter: 1000d, rpc: [{url: %q}]}
  sanctions: {urls: ["%[2]s/list.txt"]}
  rateLimits: {publicPerMinute: 1000000000, burst: 1000000}
`

const adminToken = "bench-admin"

// server is a process that listens.
type server struct {
	*sim.Process
	url string
}

// servers is both forms of the scanner on one chain, and the baselines.
type servers struct {
	dir                           string
	whole, index, front, baseline server
}

func (s *servers) stop() {
	for _, one := range []server{s.whole, s.index, s.front, s.baseline} {
		if one.Process != nil && one.Cmd.Process != nil {
			_ = one.Cmd.Process.Kill() // nothing of theirs is kept, and each would take a second to drain
			one.Stop()
		}
	}
}

// start runs a command, which is made for its address, in a folder of its own that has one file.
func (s *servers) start(ctx context.Context, file string, content []byte, command func(address string) []string) (server, error) {
	address, addressErr := sim.FreeAddress(ctx)
	dir, err := os.MkdirTemp(s.dir, "")
	if err = errors.Join(err, addressErr); err != nil {
		return server{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, file), content, 0o600); err != nil {
		return server{}, err
	}
	words := command(address)
	process, err := sim.Start(ctx, dir, nil, words[0], words[1:]...)
	return server{process, "http://" + address}, err
}

func (s *servers) startScanners(ctx context.Context, program, node string) error {
	run := func(into *server, command, flag string, settings []byte) (err error) {
		*into, err = s.start(ctx, "settings", settings, func(address string) []string {
			return []string{program, command, flag, "settings", "--listen", address}
		})
		return err
	}
	spec := fmt.Appendf(nil, instance, sim.FirstBlock, node)
	index, front, err := manifest.Load(spec, "http://localhost")
	if err != nil {
		return err
	}
	index.AdminToken = adminToken
	if err := errors.Join(run(&s.whole, "serve", "-f", spec), run(&s.index, "index", "--config", encode(index))); err != nil {
		return err
	}
	front.IndexURL, front.Credential = s.index.url, credential(0)
	if err := run(&s.front, "front", "--config", encode(front)); err != nil {
		return err
	}
	if err := s.index.Await(ctx, func() bool { return s.grant(ctx, 1) == nil }); err != nil {
		return err
	}
	return errors.Join(s.whole.awaitSync(ctx), s.front.awaitSync(ctx))
}

func (s server) awaitSync(ctx context.Context) error {
	return s.Await(ctx, func() bool {
		var status struct{ Synced bool }
		answer, err := get(s.url + "/v1/sync").fetch(ctx)
		return err == nil && json.Unmarshal(answer, &status) == nil && status.Synced
	})
}

func (s *servers) startBaselines(ctx context.Context, pages []json.RawMessage) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.baseline, err = s.start(ctx, pagesFile, encode(pages), func(address string) []string {
		return []string{"env", childVariable + "=" + address, self}
	})
	if err != nil {
		return err
	}
	return s.baseline.Await(ctx, func() bool {
		_, err := get(s.baseline.url + "/bytes?0").fetch(ctx)
		return err == nil
	})
}

func credential(tenant int) string { return "bench-" + strconv.Itoa(tenant) }

// grant admits so many tenants to the index. The front is the first.
func (s *servers) grant(ctx context.Context, tenants int) error {
	grants := make([]link.Grant, tenants)
	for i := range grants {
		grants[i] = link.Grant{Tenant: "bench/" + strconv.Itoa(i), CredentialHash: link.HashCredential(credential(i)), Networks: []string{"ethereum"}}
	}
	_, err := request{http.MethodPut, s.index.url + link.GrantsPath, encode(grants), http.Header{"Authorization": {"Bearer " + adminToken}}}.fetch(ctx)
	return err
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // none of this package's values can fail
	return data
}

// cpuOf adds up the CPU clocks of processes. The ticks in /proc are too coarse for a round.
func cpuOf(pids []int) (total time.Duration, _ error) {
	for _, pid := range pids {
		var used syscall.Timespec
		clock := ^pid<<3 | 2 // as clock_getcpuclockid(3) makes it
		if _, _, errno := syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&used)), 0); errno != 0 {
			return 0, fmt.Errorf("reading the CPU clock of process %d: %w", pid, errno)
		}
		total += time.Duration(used.Nano())
	}
	return total, nil
}

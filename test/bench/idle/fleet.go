package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/check"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
)

const (
	probePeriod = 5 * time.Second
	patience    = 30 * time.Second
)

const instance = `apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: idle}
spec:
  networks: [{name: ethereum, rpc: [{url: %q}]}]
  sanctions: {urls: ["%[1]s/list.txt"]}
`

// fleet is one index and its tenants' fronts, each a process.
type fleet struct {
	dir, scanner string
	upstream     *httptest.Server
	processes    []*exec.Cmd
	fronts       []front
}

type front struct {
	pid int
	url string
}

func (f *fleet) start(ctx context.Context, fronts int) error {
	// The calls of the check read no chain, so the node need not work.
	f.upstream = httptest.NewServer(http.NotFoundHandler())
	indexConfig, cfg, err := manifest.Load(fmt.Appendf(nil, instance, f.upstream.URL), f.upstream.URL)
	if err != nil {
		return err
	}
	indexConfig.AdminToken = rand.Text()
	index, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	if _, err := f.launch(ctx, "index", indexConfig, index); err != nil {
		return err
	}
	cfg.IndexURL = "http://" + index
	// A key makes the front sign its card too.
	cfg.Keys.Signing = make([]byte, ed25519.SeedSize)
	var grants []link.Grant
	for i := range fronts {
		cfg.Credential = rand.Text()
		grants = append(grants, link.Grant{Tenant: fmt.Sprint("idle/", i), CredentialHash: link.HashCredential(cfg.Credential), Networks: []string{"ethereum"}})
		if err := await(ctx, http.MethodPut, cfg.IndexURL+link.GrantsPath, indexConfig.AdminToken, grants); err != nil {
			return err
		}
		address, err := freeAddress(ctx)
		if err != nil {
			return err
		}
		cfg.PublicURL = "http://" + address
		pid, err := f.launch(ctx, "front", cfg, address)
		if err != nil {
			return err
		}
		f.fronts = append(f.fronts, front{pid, cfg.PublicURL})
		if err := use(ctx, cfg.PublicURL); err != nil {
			return err
		}
	}
	return nil
}

// use makes one call through each protocol.
func use(ctx context.Context, url string) error {
	if err := await(ctx, http.MethodGet, url+"/v1/sync", "", nil); err != nil {
		return err
	}
	report, err := check.Run(ctx, url, check.Options{Cheap: true})
	return errors.Join(err, report.Err())
}

func (f *fleet) probe(ctx context.Context) error {
	for _, front := range f.fronts {
		if err := await(ctx, http.MethodGet, front.url+"/ready", "", nil); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) launch(ctx context.Context, command string, cfg any, address string) (pid int, err error) {
	path := filepath.Join(f.dir, fmt.Sprintf("%d.json", len(f.processes)))
	settings, err := json.Marshal(cfg)
	if err = errors.Join(err, os.WriteFile(path, settings, 0o600)); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, f.scanner, command, "--config", path, "--listen", address, "--metrics-listen", "127.0.0.1:0")
	cmd.Dir = f.dir
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	f.processes = append(f.processes, cmd)
	return cmd.Process.Pid, nil
}

func (f *fleet) stop() {
	for _, cmd := range f.processes {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
	}
	f.upstream.Close()
}

// await repeats a request until it succeeds.
func await(ctx context.Context, method, url, token string, body any) error {
	for end := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if err := send(ctx, method, url, token, body); err == nil || ctx.Err() != nil || time.Now().After(end) {
			return err
		}
	}
}

func send(ctx context.Context, method, url, token string, body any) error {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, &encoded)
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	answer, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s: %.300s", url, response.Status, answer)
	}
	return err
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

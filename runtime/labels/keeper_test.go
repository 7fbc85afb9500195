package labels

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const key = "s3cr3t"

func open(t *testing.T, cfg config.Lists, stateDir string) *Keeper {
	t.Helper()
	k, err := Open(cfg, stateDir, logr.Discard())
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func runUntil(t *testing.T, k *Keeper, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { k.Run(ctx) })
	for ; !done(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("timed out with status %+v", k.Status())
		}
	}
}

func TestNoSource(t *testing.T) {
	k := open(t, config.Lists{}, t.TempDir())
	runUntil(t, k, func() bool { return k.Status().Loaded })
	if sources := k.Set().Sources(); sources == nil || len(sources) > 0 {
		t.Errorf("sources %#v", sources)
	}
	if _, err := Open(config.Lists{Inline: map[string][]byte{}, Refresh: time.Hour}, t.TempDir(), logr.Discard()); err == nil {
		t.Error("a ConfigMap without keys passed for no source")
	}
}

func TestLoadFailureAndRestart(t *testing.T) {
	const nameless = "address,category\n" + evmB + ",scam\n"
	var body atomic.Value
	body.Store(nameless)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body.Load().(string)) }))
	defer server.Close()
	stateDir, cfg := t.TempDir(), config.Lists{
		URLs: []string{server.URL + "/" + key}, Refresh: 5 * time.Millisecond,
		Inline: map[string][]byte{"ours.csv": []byte(nameless), "pack.yaml": []byte(samplePack)},
	}
	want := []string{"Desk", "labels.urls[0]", "ours.csv"}

	k := open(t, cfg, stateDir)
	if k.Set() != nil || k.Status().Loaded {
		t.Fatal("loaded before the first load")
	}
	runUntil(t, k, func() bool { return k.Set() != nil })
	first, loadedAt := k.Set(), k.Status().LoadedAt
	if !slices.Equal(first.Sources(), want) {
		t.Errorf("sources %q", first.Sources())
	}

	k = open(t, cfg, stateDir)
	if first = k.Set(); first == nil || !slices.Equal(first.Sources(), want) {
		t.Fatalf("after a restart: %+v", first)
	}
	runUntil(t, k, func() bool {
		if k.Status().LoadedAt.After(loadedAt) {
			body.Store("<html>" + key)
		}
		return strings.Contains(k.Status().Problem, "HTML")
	})
	if k.Set() != first || !k.Status().Fresh {
		t.Errorf("an unchanged or failed load replaced the set: %+v", k.Status())
	}

	cfg.URLs = nil
	k = open(t, cfg, stateDir)
	if status := k.Status(); k.Set() != nil || status.Loaded || status.Problem == "" {
		t.Errorf("a copy from other sources is served: %+v", status)
	}
	runUntil(t, k, func() bool { return k.Set() != nil })
	if got := k.Set().Sources(); !slices.Equal(got, []string{"Desk", "ours.csv"}) {
		t.Errorf("sources %q", got)
	}
}

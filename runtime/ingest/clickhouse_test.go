package ingest_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"

	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/clickhouse"
)

// wire is a process's way to ClickHouse. Cutting it is a crash: nothing more is sent, a statement that was sent
// still takes effect, perhaps after the next process has started, and its answer is lost.
type wire struct {
	engine *httputil.ReverseProxy
	cut    atomic.Bool
}

func (w *wire) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || w.cut.Load() {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	answer := httptest.NewRecorder()
	w.engine.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
	if w.cut.Load() {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(out.Header(), answer.Header())
	out.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(out)
}

func (r *rig) openClickHouse() store.Store {
	cfg := *r.clickhouse
	engine, err := url.Parse(cfg.URLs[0])
	r.must(err)
	r.wire = &wire{engine: httputil.NewSingleHostReverseProxy(engine)}
	server := httptest.NewServer(r.wire)
	r.wires = append(r.wires, server)
	cfg.URLs = []string{server.URL}
	return clickhouse.New(clickhouse.Options{Config: cfg, Writer: "rig"})
}

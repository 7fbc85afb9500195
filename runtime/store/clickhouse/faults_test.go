package clickhouse

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// fault handles a statement in place of a proxy. forward has the engine run it, and gives the result.
type fault func(w http.ResponseWriter, sql string, forward func() []byte) (handled bool)

func proxied(t *testing.T, cfg config.ClickHouse) (config.ClickHouse, *atomic.Pointer[fault]) {
	t.Helper()
	target, err := url.Parse(cfg.URLs[0])
	must(t, err)
	var current atomic.Pointer[fault]
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward := func() []byte {
			result := httptest.NewRecorder()
			proxy.ServeHTTP(result, r)
			return result.Body.Bytes()
		}
		if f := current.Load(); f == nil || !(*f)(w, r.URL.Query().Get("query")+string(body), forward) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	cfg.URLs = []string{server.URL}
	return cfg, &current
}

// losing fails so many inserts into a table, before or after they are made.
func losing(table string, made bool, times int32) *fault {
	var seen atomic.Int32
	return new(fault(func(w http.ResponseWriter, sql string, forward func() []byte) bool {
		if !strings.HasPrefix(sql, "INSERT") || !strings.Contains(sql, "_"+table+"`") || seen.Add(1) > times {
			return false
		}
		if made {
			forward()
		}
		w.WriteHeader(http.StatusBadGateway)
		return true
	}))
}

func TestAFailedInsertShowsNoRowTwiceOrAlone(t *testing.T) {
	direct := chtest.Server(t)
	cfg, faults := proxied(t, direct)
	l, reader, n := open(t, cfg, "one"), open(t, direct, ""), uint64(1)
	must(t, commit(t, l, n, n))
	for _, table := range []string{"transfers", "sides", "lookups", "records", "watermark"} {
		for _, made := range []bool{false, true} {
			n++
			faults.Store(losing(table, made, 1))
			must(t, commit(t, l, n, n))
			wantRevision(t, reader, n)

			for _, crash := range []bool{false, true} {
				faults.Store(losing(table, made, 100))
				wantError(t, commit(t, l, n+2, n+1, 200), store.ErrUnavailable)
				faults.Store(nil)
				landed := table == "watermark" && made
				wantRevision(t, reader, n+2*uint64(flag(landed)))
				if crash {
					if l = open(t, cfg, "one"); landed {
						must(t, l.Rollback(t.Context(), n+1, &store.State{Revision: n}))
					}
				}
				wantRevision(t, l, n)
				n++
				must(t, commit(t, l, n, n-1, n))
				wantRevision(t, reader, n)
			}
		}
	}
	if reader.view().State().Rewrites == 0 || l.view().State().Rewrites != 0 {
		t.Error("only a reader must see that a write was taken back")
	}
	sweepAll(t, l)
	wantRevision(t, reader, n)
}

// The proxy stands for a profile that queues inserts and does not wait: it answers at once, and the rows are yet to come.
func TestInsertsAreNeverQueued(t *testing.T) {
	cfg := chtest.Server(t)
	target, err := url.Parse(cfg.URLs[0])
	must(t, err)
	queues := query(t, cfg.URLs[0], "SELECT count() FROM system.settings WHERE name = 'async_insert'") == "1"
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if q := r.URL.Query(); !queues || !strings.HasPrefix(q.Get("query"), "INSERT") || q.Get("async_insert") == "0" {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	cfg.URLs = []string{server.URL}
	must(t, commit(t, open(t, cfg, "one"), 1, 1))
	wantRevision(t, open(t, cfg, ""), 1)
}

func TestABrokenResponseIsNoShortResult(t *testing.T) {
	cfg, faults := proxied(t, chtest.Server(t))
	l := open(t, cfg, "one")
	must(t, commit(t, l, 3, 1, 2, 3))
	v, width := l.view(), l.recordWidth()+1
	const exception = "Code: 241. DB::Exception: Memory limit exceeded"
	for name, spoil := range map[string]func(w http.ResponseWriter, result []byte){
		"an error after a row": func(w http.ResponseWriter, result []byte) { _, _ = w.Write(append(result[:width], exception...)) },
		"an error that fills a row": func(w http.ResponseWriter, result []byte) {
			_, _ = w.Write(append(result[:2*width-len(exception)], exception...))
		},
		"half a row": func(w http.ResponseWriter, result []byte) { _, _ = w.Write(result[:width+9]) },
		"a cut after a row": func(w http.ResponseWriter, result []byte) {
			_, _ = w.Write(result[:width])
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
		"an end that is only a close": func(w http.ResponseWriter, result []byte) {
			w.Header().Set("Transfer-Encoding", "identity")
			_, _ = w.Write(result[:width])
		},
	} {
		faults.Store(new(fault(func(w http.ResponseWriter, _ string, forward func() []byte) bool {
			spoil(w, forward())
			return true
		})))
		t.Run(name, func(t *testing.T) {
			_, err := v.Acts(t.Context(), chain.Since(0))
			wantError(t, err, store.ErrUnavailable)
		})
	}
}

func TestViewsEndWithThePollsAndComeBack(t *testing.T) {
	cfg, faults := proxied(t, chtest.Server(t))
	for _, writer := range []string{"one", ""} {
		l := open(t, cfg, writer)
		l.timing.fresh = time.Hour
		wantRevision(t, l, 0)
		faults.Store(new(fault(func(http.ResponseWriter, string, func() []byte) bool { panic(http.ErrAbortHandler) })))
		_, err := l.View(t.Context())
		must(t, err)
		l.timing.fresh = 0
		_, err = l.View(t.Context())
		if wantError(t, err, store.ErrUnavailable); strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("the error names the server: %v", err)
		}
		faults.Store(nil)
		wantRevision(t, l, 0)
	}
}

func TestAWatermarkNeverGoesBack(t *testing.T) {
	cfg := chtest.Server(t)
	l, reader := open(t, cfg, "one"), open(t, cfg, "")
	must(t, commit(t, l, 1, 1))
	old := l.current.Load()
	must(t, commit(t, l, 2, 2))
	wantRevision(t, reader, 2)
	query(t, cfg.URLs[0], "TRUNCATE TABLE "+l.quoted("watermark"))
	must(t, l.insertWatermark(t.Context(), old))
	_, err := reader.View(t.Context())
	wantError(t, err, store.ErrUnavailable)
}

func TestTheNextURLIsTried(t *testing.T) {
	cfg := chtest.Server(t)
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer down.Close()
	cfg.URLs = append([]string{down.URL}, cfg.URLs...)
	must(t, commit(t, open(t, cfg, "one"), 1, 1))
	wantRevision(t, open(t, cfg, ""), 1)
}

func TestAContextEndsAWaitAndTheGuardADial(t *testing.T) {
	var asked atomic.Int32
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	}))
	defer silent.Close()
	cfg := config.ClickHouse{URLs: []string{silent.URL}, Database: "a", Guard: &egress.Guard{}}
	_, err := open(t, cfg, "").View(t.Context())
	if wantError(t, err, store.ErrUnavailable); asked.Load() > 0 {
		t.Fatal("the guard let loopback through")
	}
	cfg.Guard = nil
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = open(t, cfg, "").View(ctx)
	wantError(t, err, context.DeadlineExceeded)
}

func FuzzSplitRows(f *testing.F) {
	f.Add([]byte("\x02ab\xfe\x00\xfe"), uint8(0))
	f.Add([]byte("ab\xfeCode: 1. x"), uint8(2))
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		width := int(size)
		if width == 0 {
			width = anyWidth
		}
		rows, err := splitRows(body, width)
		if err != nil {
			return
		}
		if width > 0 && len(rows)*(width+1) != len(body) {
			t.Fatalf("%d rows of %d bytes came from %d", len(rows), width, len(body))
		}
		if _, err := splitRows(append(body, "Code: 1. DB::Exception"...), width); err == nil {
			t.Fatal("an error passed for a row")
		}
	})
}

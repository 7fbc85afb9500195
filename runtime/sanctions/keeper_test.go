package sanctions

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const key = "s3cr3t"

// origin is a list server whose answer a test swaps.
type origin struct {
	*httptest.Server
	handler atomic.Pointer[http.HandlerFunc]
}

func newOrigin(t *testing.T, h http.HandlerFunc) *origin {
	o := &origin{}
	o.set(h)
	o.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*o.handler.Load())(w, r) }))
	t.Cleanup(o.Close)
	return o
}

func (o *origin) set(h http.HandlerFunc) { o.handler.Store(&h) }

func (o *origin) config() config.Sanctions {
	return config.Sanctions{
		Lists: config.Lists{URLs: []string{o.URL + "/" + key + "?key=" + key}, Refresh: 5 * time.Millisecond}, StaleAfter: time.Hour,
	}
}

func serve(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// open makes a keeper whose log must never show the key.
func open(t *testing.T, cfg config.Sanctions, stateDir string) *Keeper {
	t.Helper()
	k, err := Open(cfg, stateDir, funcr.New(func(_, line string) {
		if strings.Contains(line, key) {
			t.Errorf("the log shows the key: %s", line)
		}
	}, funcr.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func run(t *testing.T, k *Keeper) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { k.Run(ctx) })
	stop = func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return stop
}

func eventually(t *testing.T, k *Keeper, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out with status %+v", k.Status())
		}
	}
}

func awaitCounts(t *testing.T, k *Keeper, want [3]int) {
	t.Helper()
	eventually(t, k, func() bool { return k.List() != nil && counts(k.List()) == want })
}

func awaitProblem(t *testing.T, k *Keeper, want string) {
	t.Helper()
	eventually(t, k, func() bool { return strings.Contains(k.Status().Problem, want) })
}

func TestBadDownloadsKeepTheLastGoodCopy(t *testing.T) {
	o := newOrigin(t, serve(fill("$E\n$F\n")))
	k := open(t, o.config(), t.TempDir())
	if k.List() != nil || k.Status().Loaded || k.Status().Fresh {
		t.Fatalf("before the first load: %+v", k.Status())
	}
	run(t, k)
	awaitCounts(t, k, [3]int{2, 0, 0})
	good := k.List()
	for want, h := range map[string]http.HandlerFunc{
		"urls[0] (127.0.0.1): it is empty": serve(""),
		"HTML page":                        serve("<html>bad key " + key + "</html>"),
		"line 2: this is no address":       serve(evm + "\nbad key " + key),
		"the XML is":                       serve(syntheticXML[:len(syntheticXML)-20]),
		"no EVM, Tron or Solana":           serve(bitcoin),
		"HTTP 503":                         func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"HTTP 304":                         func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) },
		"redirects in a loop":              func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/"+key, http.StatusFound) },
		"no valid HTTP answer": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/%zz"+key)
			w.WriteHeader(http.StatusFound)
		},
		"the download was cut short": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "86")
			serve(evm+"\n")(w, r)
		},
	} {
		o.set(h)
		awaitProblem(t, k, want)
		if s := k.Status(); k.List() != good || !s.Fresh || strings.Contains(s.Problem, key) {
			t.Errorf("%s: the list was replaced, or the status is wrong: %+v", want, s)
		}
	}
	o.set(serve(fill("$F\n$E\n$B\n")))
	eventually(t, k, func() bool { return k.Status().Problem == "" })
	if k.List() != good {
		t.Error("the same entries in another order made a new list")
	}
	o.set(serve(tron))
	awaitCounts(t, k, [3]int{0, 1, 0})
	if !k.List().UpdatedAt().After(good.UpdatedAt()) {
		t.Error("the change has no later date")
	}
	o.Close()
	awaitProblem(t, k, "connection refused")
}

func TestRedirectDoesNotPassOnTheKey(t *testing.T) {
	target := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Errorf("Referer: %s", r.Referer())
		}
		serve(evm)(w, r)
	})
	k := open(t, newOrigin(t, http.RedirectHandler(target.URL, http.StatusFound).ServeHTTP).config(), t.TempDir())
	run(t, k)
	awaitCounts(t, k, [3]int{1, 0, 0})
}

func TestRestart(t *testing.T) {
	for validator, condition := range map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		t.Run(validator, func(t *testing.T) {
			var downloads atomic.Int32
			o, dir := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
				if w.Header().Set(validator, "v1"); r.Header.Get(condition) == "v1" {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				downloads.Add(1)
				serve(evm)(w, r)
			}), t.TempDir()
			first := open(t, o.config(), dir)
			stop := run(t, first)
			awaitCounts(t, first, [3]int{1, 0, 0})
			stop()
			if saved, err := os.ReadFile(filepath.Join(dir, "sanctions.json")); err != nil || strings.Contains(string(saved), key) {
				t.Fatalf("saved %s, %v", saved, err)
			}

			second := open(t, o.config(), dir)
			restored, loadedAt := second.List(), second.Status().LoadedAt
			if !second.Status().Fresh || !loadedAt.Equal(first.Status().LoadedAt) || !restored.UpdatedAt().Equal(first.List().UpdatedAt()) {
				t.Fatalf("restored %+v, want %+v", second.Status(), first.Status())
			}
			stop = run(t, second)
			eventually(t, second, func() bool { return second.Status().LoadedAt.After(loadedAt) })
			stop()
			if second.List() != restored || downloads.Load() != 1 {
				t.Errorf("an unchanged list was replaced, or downloaded again (%d times)", downloads.Load())
			}

			other := o.config()
			other.URLs[0] += "2"
			third := open(t, other, dir)
			if s := third.Status(); !s.Loaded || s.Fresh || !strings.Contains(s.Problem, "other sources") {
				t.Errorf("a copy of other sources: %+v", s)
			}
			run(t, third)
			if eventually(t, third, func() bool { return third.Status().Fresh }); downloads.Load() != 2 {
				t.Error("another URL's validator was sent")
			}
		})
	}
}

func inline(file string) config.Sanctions {
	return config.Sanctions{Lists: config.Lists{Inline: map[string][]byte{"list": []byte(file)}, Refresh: time.Hour}, StaleAfter: 48 * time.Hour}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSavedCopyOfAnotherFormat(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "sanctions.json"), `{"version":2,"files":"elsewhere"}`)
	if _, err := Open(inline(evm), dir, logr.Discard()); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format gave %v", err)
	}
	write(t, filepath.Join(dir, "sanctions.json"), `{"version":1,"fil`)
	if open(t, inline(evm), dir).List() != nil {
		t.Error("a damaged copy was used")
	}
}

func TestDamageInTheOfficialFileIsReportedAndTheRestLoads(t *testing.T) {
	k := open(t, inline(strings.Replace(syntheticXML, tron, tron[:33], 1)), t.TempDir())
	run(t, k)
	awaitCounts(t, k, [3]int{1, 0, 1})
	if s := k.Status(); !s.Fresh || !strings.Contains(s.Problem, "line 13 of the XML was left out") {
		t.Errorf("status %+v", s)
	}
	if got := k.List().UpdatedAt().Format(time.DateOnly); got != "2025-03-04" {
		t.Errorf("dated %s, want the date of issue", got)
	}
}

// mount writes a ConfigMap as the kubelet does: into a new folder, to which it then swaps a link.
func mount(t *testing.T, dir, content string) {
	t.Helper()
	data := filepath.Join(dir, ".."+time.Now().Format("150405.000"))
	err := os.Mkdir(data, 0o700)
	write(t, filepath.Join(data, "list.txt"), content)
	if err == nil {
		err = os.Symlink(data, filepath.Join(dir, "..tmp"))
	}
	if err == nil {
		err = os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, "..data"))
	}
	if err == nil {
		err = os.Symlink("..data/list.txt", filepath.Join(dir, "list.txt"))
	}
	if err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
}

func TestMountedConfigMap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := inline(solana)
		cfg.Dir = t.TempDir()
		k := open(t, cfg, t.TempDir())
		run(t, k)
		awaitProblem(t, k, "has no keys")
		for content, want := range map[string][3]int{evm: {1, 0, 1}, tron: {0, 1, 1}} {
			mount(t, cfg.Dir, content)
			if time.Sleep(2 * time.Second); counts(k.List()) != want {
				t.Fatalf("2 s after a change: %v, want %v", counts(k.List()), want)
			}
		}
		mount(t, cfg.Dir, evm+"\n1.23E+45")
		awaitProblem(t, k, `ConfigMap key list.txt: line 2: a spreadsheet`)
		if time.Sleep(47 * time.Hour); !k.Status().Fresh {
			t.Errorf("after 47 h: %+v", k.Status())
		}
		if time.Sleep(time.Hour); k.Status().Fresh || !k.Status().Loaded {
			t.Errorf("after 48 h: %+v", k.Status())
		}
	})
}

func TestRetriesBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int32
		k, err := Open(inline("nothing"), t.TempDir(), funcr.New(func(_, _ string) { attempts.Add(1) }, funcr.Options{}))
		if err != nil {
			t.Fatal(err)
		}
		run(t, k)
		if time.Sleep(time.Minute); attempts.Load() != 5 {
			t.Errorf("%d attempts in a minute, want those at 0, 2, 6, 14 and 30 s", attempts.Load())
		}
	})
}

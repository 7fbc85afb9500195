package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-faster/jx"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

func serve(t *testing.T, handler http.HandlerFunc) config.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return config.Endpoint{URL: server.URL}
}

func newPool(t *testing.T, endpoints ...config.Endpoint) *Pool {
	t.Helper()
	p, err := NewPool(endpoints, func(context.Context, *Endpoint) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func ping(ctx context.Context, p *Pool) error {
	return p.Do(ctx, "ping", func(e *Endpoint) error { return e.Call(ctx, Call{Method: "ping", Decode: (*jx.Decoder).Skip}) })
}

func pong(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id":1,"result":1}`) }

func calls(e *Endpoint) uint64 { return e.Usage().Calls[Request] }

func TestFailoverLeavesTheFailedEndpointAlone(t *testing.T) {
	for name, broken := range map[string]http.HandlerFunc{
		"502":          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"a web page":   func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"hangs up":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"rate limited": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
	} {
		p := newPool(t, serve(t, broken), serve(t, pong))
		for range 3 {
			if err := ping(t.Context(), p); err != nil {
				t.Fatal(name, err)
			}
		}
		if first := p.Endpoints[0]; calls(first) != 1 || first.Usage().Failures != 1 || calls(p.Endpoints[1]) != 3 {
			t.Errorf("%s: %+v, then %+v", name, first.Usage(), p.Endpoints[1].Usage())
		}
	}
}

func TestANodeThatHangsIsNotAskedFirstAgain(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	p := newPool(t, serve(t, func(http.ResponseWriter, *http.Request) { giveUp(); time.Sleep(20 * time.Millisecond) }), serve(t, pong))
	if err := ping(ctx, p); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	if err := ping(t.Context(), p); err != nil || calls(p.Endpoints[0]) != 1 {
		t.Error(err, p.Endpoints[0].Usage())
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"30": 30 * time.Second, time.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute, "999999": longestRest,
	} {
		p := newPool(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		e := p.Endpoints[0]
		if err := ping(t.Context(), p); !Is(err, Throttled) || Brief(err) {
			t.Fatal(err)
		}
		if rest := time.Until(e.budget.restsUntil()); rest > want || rest < want-10*time.Second {
			t.Errorf("Retry-After %s gives a rest of %v", value, rest)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if err := ping(ctx, p); !errors.Is(err, context.DeadlineExceeded) || calls(e) != 1 {
			t.Errorf("%v after %d calls", err, calls(e))
		}
		cancel()
	}
}

func TestCallsRefusedTogetherRestTheEndpointOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, config.Endpoint{URL: "http://127.0.0.1"})
		e := p.Endpoints[0]
		for _, want := range []time.Duration{250 * time.Millisecond, 500 * time.Millisecond} {
			for range 6 {
				_ = e.note(&Error{Kind: Throttled})
			}
			if rest := time.Until(e.budget.restsUntil()); rest != want || !p.Pressed() {
				t.Errorf("a rest of %v, want %v; pressed: %v", rest, want, p.Pressed())
			}
			time.Sleep(want)
		}
		if time.Sleep(pressedFor); p.Pressed() {
			t.Error("it stays pressed")
		}
	})
}

func TestTheBudgetKeepsItsRate(t *testing.T) {
	for _, c := range []struct{ perSecond, batch int }{{5, 1}, {5, 5}, {1000, 1}} {
		synctest.Test(t, func(t *testing.T) {
			b, started := &budget{limiter: rate.NewLimiter(rate.Limit(c.perSecond), 1)}, time.Now()
			for range 2*c.perSecond/c.batch + 1 {
				if err := b.take(t.Context(), c.batch); err != nil {
					t.Fatal(err)
				}
			}
			if took := time.Since(started).Round(10 * time.Millisecond); took != 2*time.Second {
				t.Errorf("%+v: two seconds' calls took %v", c, took)
			}
		})
	}
}

func TestTheBudgetGoesToTheMostUrgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, served := &budget{limiter: rate.NewLimiter(2, 1)}, make(chan Priority, 8)
		b.rest(time.Second)
		var wg sync.WaitGroup
		for _, p := range []Priority{DeepSearch, History, Request, Head, DeepSearch, History, Request, Head} {
			wg.Go(func() {
				if b.take(WithPriority(t.Context(), p), 1) == nil {
					served <- p
				}
			})
			time.Sleep(time.Millisecond)
		}
		wg.Wait()
		for _, want := range []Priority{Head, Head, Request, Request, History, History, DeepSearch, DeepSearch} {
			if got := <-served; got != want {
				t.Fatalf("%v was served before %v", got, want)
			}
		}
	})
}

func TestEachCallOfABatchCountsAgainstTheBudget(t *testing.T) {
	endpoint := serve(t, echo(maxBatch, nil))
	endpoint.RequestsPerSecond = 200
	e, started := newPool(t, endpoint).Endpoints[0], time.Now()
	callAll(t, e, 51)
	if took := time.Since(started); took < 245*time.Millisecond || calls(e) != 51 {
		t.Errorf("%d calls took %v", calls(e), took)
	}
}

// echo answers each call with its parameter, a batch in reverse order, and a batch over the limit by refuse.
func echo(limit int, refuse http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		batch := make([]request, 1)
		single := json.Unmarshal(body, &batch[0]) == nil
		if !single && (json.Unmarshal(body, &batch) != nil || len(batch) > limit) {
			refuse(w, r)
			return
		}
		var answers []string
		for _, call := range slices.Backward(batch) {
			answers = append(answers, fmt.Sprintf(`{"result":%v,"error":null,"id":%d}`, call.Params[0], call.ID))
		}
		answer := strings.Join(answers, ",")
		if !single {
			answer = "[" + answer + "]"
		}
		_, _ = io.WriteString(w, answer)
	}
}

func callAll(t *testing.T, e *Endpoint, n int) {
	t.Helper()
	got, batch := make([]int, n), make([]Call, n)
	for i := range batch {
		batch[i] = Call{Method: "echo", Params: []any{i + 1}, Decode: func(d *jx.Decoder) (err error) {
			got[i], err = d.Int()
			return err
		}}
	}
	if err := e.CallAll(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	for i := range got {
		if got[i] != i+1 {
			t.Fatalf("call %d got answer %d", i+1, got[i])
		}
	}
}

func TestBatchesShrinkToWhatANodeTakes(t *testing.T) {
	for _, c := range []struct {
		limit, status int
		body          string
	}{
		{0, 200, `{"id":null,"error":{"code":-32600,"message":"invalid request"}}`},
		{0, 400, "no"},
		{10, 413, ""},
		{10, 200, `[{"id":0,"error":{"code":-32600,"message":"batch too large"}}]`},
		{10, 200, `[{"id":0,"result":1}]`},
		{10, 200, `{"error":{"code":-32005,"message":"batch request limit exceeded"}}`},
		{3, 500, `{"error":{"code":31,"message":"Batch of more than 3 requests are not allowed"}}`},
		{25, 429, "Too many requests"},
	} {
		e := newPool(t, serve(t, echo(c.limit, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))).Endpoints[0]
		callAll(t, e, 60)
		if failures := e.Usage().Failures; failures == 0 || failures > 5 {
			t.Errorf("%+v: %d failures", c, failures)
		}
	}
}

func TestBatchesGrowBack(t *testing.T) {
	var limit atomic.Int64
	e := newPool(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		echo(int(limit.Load()), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })(w, r)
	})).Endpoints[0]
	callAll(t, e, 10)
	limit.Store(maxBatch)
	callAll(t, e, 64*regrowAfter)
	if size := e.batchSize.get(); size != maxBatch {
		t.Errorf("batches stayed at %d", size)
	}
}

func TestAProxysPageIsNotReadForItsWords(t *testing.T) {
	if kind := classify(http.StatusBadGateway, "<html>Our IP ranges have no quota</html>"); kind != Unreachable {
		t.Errorf("kind %d", kind)
	}
}

func TestNoKeyReachesAnError(t *testing.T) {
	secrets := []string{"UserName1", "PassWord2", "PathKey3", "PathKey4", "QueryKey5", "QueryKey6", "HeaderKey7", "HeaderKey8", "VXNlck5hbWUx", "127.0.0.1"}
	told := func(r *http.Request) string {
		text := fmt.Sprint(r.Host, " ", r.RequestURI, " ", r.URL.Path, " ", r.URL.Query(), " ", r.Header["X-Key"], r.Header["Authorization"])
		return strings.ReplaceAll(text, "/", `\/`)
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for name, handler := range map[string]http.HandlerFunc{
		"status": func(w http.ResponseWriter, r *http.Request) { http.Error(w, told(r), http.StatusUnauthorized) },
		"lower case": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, strings.ToLower(told(r)), http.StatusNotFound)
		},
		"error": func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"error":{"message":"%s"}}`, told(r))
		},
		"at the cut": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, strings.Repeat(".", maxMessage-17)+r.Header.Get("X-Key"), http.StatusBadRequest)
		},
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+r.RequestURI, http.StatusTemporaryRedirect)
		},
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		endpoint := serve(t, handler)
		endpoint.URL = strings.Replace(endpoint.URL, "//", "//UserName1:PassWord2@", 1) + "/v3/PathKey3:PathKey4?key=QueryKey5%2BQueryKey6"
		endpoint.Headers = map[string]string{"X-Key": "HeaderKey7/HeaderKey8=="}
		err := ping(t.Context(), newPool(t, endpoint))
		if err == nil || !strings.HasPrefix(err.Error(), "rpc[0]: ") {
			t.Fatalf("%s: %v", name, err)
		}
		for _, secret := range secrets {
			if strings.Contains(strings.ToLower(err.Error()), strings.ToLower(secret[:7])) {
				t.Errorf("%s: %s shows in %v", name, secret, err)
			}
		}
	}
}

func TestBadEndpointsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, endpoints := range [][]config.Endpoint{nil, {{URL: "wss://node.invalid/SECRET"}}, {{URL: "http://node.invalid:port/SECRET"}}, {{URL: "SECRET"}}} {
		if _, err := NewPool(endpoints, nil); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%v: %v", endpoints, err)
		}
	}
}

package ops_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/labels"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// These tests run on a simulated clock, over a ledger that is complete and empty, and as slow as they say.

type slowLedger struct {
	store.Ledger
	state *store.State
	// heavy is how long Totals, Rank and a walk's Links take, and light how long Transfers does.
	heavy, light time.Duration
	panics       bool
	// waiting counts the reads under way, and views those that are open.
	waiting, views atomic.Int32
}

func (l *slowLedger) take(ctx context.Context, d time.Duration) error {
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	if l.panics {
		panic("a fault in the store")
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

type slowView struct {
	store.View
	l *slowLedger
}

func (l *slowLedger) View(context.Context) (store.View, error) {
	l.views.Add(1)
	return slowView{l: l}, nil
}

func (v slowView) Close()                                                 { v.l.views.Add(-1) }
func (v slowView) State() *store.State                                    { return v.l.state }
func (slowView) Acts(context.Context, chain.Range) ([]chain.Act, error)   { return nil, nil }
func (slowView) Steps(context.Context, chain.Range) ([]chain.Step, error) { return nil, nil }
func (slowView) Volumes(context.Context, uint64) ([]store.Volume, error)  { return nil, nil }
func (slowView) BlockAt(context.Context, int64) (uint64, error)           { return 0, nil }

func (v slowView) Transfers(ctx context.Context, _ store.TransferQuery) ([]chain.Transfer, error) {
	return nil, v.l.take(ctx, v.l.light)
}

func (v slowView) Totals(ctx context.Context, addresses []chain.Address, _ uint64) ([][]store.Total, error) {
	return make([][]store.Total, len(addresses)), v.l.take(ctx, v.l.heavy)
}

func (v slowView) Flows(ctx context.Context, q store.FlowQuery) ([]store.Flow, error) {
	return make([]store.Flow, len(q.Addresses)), v.l.take(ctx, v.l.heavy)
}

func (v slowView) Links(ctx context.Context, q store.LinkQuery, visit store.LinkVisitor) error {
	if err := v.l.take(ctx, v.l.heavy); err != nil {
		return err
	}
	for place := range q.Addresses {
		visit(place, nil, false)
	}
	return nil
}

func (slowView) Rows(context.Context, []store.Link) ([]chain.Transfer, error) { return nil, nil }
func (slowView) Peer(a *chain.Address) store.Peer                             { return store.Peer(a[31]) }

func (v slowView) Rank(ctx context.Context, tokens []*chain.Token, from []uint64, _ int) ([]store.Ranking, error) {
	rankings := make([]store.Ranking, len(from))
	for i := range rankings {
		rankings[i].Tokens = make([]store.TokenRanking, len(tokens))
	}
	return rankings, v.l.take(ctx, v.l.heavy)
}

type fixedLists struct {
	list *sanctions.List
	set  *labels.Set
}

func (l fixedLists) List() *sanctions.List { return l.list }
func (l fixedLists) Set() *labels.Set      { return l.set }
func (fixedLists) Status() link.ListStatus { return link.ListStatus{Loaded: true, Fresh: true} }

// silentNode never answers.
type silentNode struct{ screen.Contracts }

func (silentNode) Frozen(ctx context.Context, _ *chain.Token, _ chain.Address) (bool, error) {
	<-ctx.Done()
	return false, ctx.Err()
}

type slowInstance struct {
	*slowLedger
	scope   *ops.Scope
	handler http.Handler
	t       *testing.T
}

func withSlowLedger(t *testing.T, ledger *slowLedger, test func(*testing.T, *slowInstance)) {
	synctest.Test(t, func(t *testing.T) {
		spec := chain.Spec{Name: "base", Tokens: []string{"USDC"}}
		network, err := spec.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		all, tip := chain.Ranges{chain.Since(0)}, chain.Header{Number: 100, Time: time.Now().Unix()}
		ledger.state = &store.State{Started: true, Tip: tip, Final: tip, NextCohort: 1, Covered: map[store.Stream]chain.Ranges{
			store.TransferStream(network.Tokens[0]): all, store.ActStream(network.Tokens[0]): all,
		}}
		lists := fixedLists{sanctions.NewList([]sanctions.Entry{{Address: root, Family: chain.EVM}}), labels.NewSet(nil)}
		screener := screen.New(config.DefaultScreening, lists, lists)
		x := &slowInstance{slowLedger: ledger, t: t, scope: &ops.Scope{Screener: screener, Networks: []*screen.Network{
			screener.Network(network, screen.Sources{Ledger: ledger, StaleAfter: time.Hour, Contracts: silentNode{}}),
		}}}
		x.handler, err = front.New(config.Front{
			PublicURL: "http://localhost", Networks: []chain.Spec{spec}, RateLimits: config.RateLimits{PublicPerMinute: 6000, Burst: 6000},
		}, x.scope, logr.Discard())
		if err != nil {
			t.Fatal(err)
		}
		defer func() {
			if screener.Close(); ledger.views.Load() != 0 {
				t.Errorf("%d views were left open", ledger.views.Load())
			}
		}()
		test(t, x)
	})
}

// want sends a GET, or a POST if there is a body, and checks the status, the deadline and parts of the answer.
func (x *slowInstance) want(path, body string, status int, parts ...string) {
	x.t.Helper()
	method, w, start := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""], httptest.NewRecorder(), time.Now()
	x.handler.ServeHTTP(w, httptest.NewRequestWithContext(x.t.Context(), method, path, strings.NewReader(body)))
	got := "Cache-Control: " + w.Header().Get("Cache-Control") + "; Retry-After: " + w.Header().Get("Retry-After") + "; " + w.Body.String()
	if w.Code != status || time.Since(start) > ops.ReadDeadline {
		x.t.Errorf("%s: %d after %v: %.600s", path, w.Code, time.Since(start), got)
	}
	for _, part := range parts {
		if !strings.Contains(got, part) {
			x.t.Errorf("%s lacks %s: %.600s", path, part, got)
		}
	}
}

func TestTimeBudget(t *testing.T) {
	withSlowLedger(t, &slowLedger{}, func(_ *testing.T, x *slowInstance) {
		x.want(onAlice+"/risk", "", http.StatusOK, `"tier":"none"`)
		x.heavy = time.Minute
		const outOfTime = `"incomplete_reasons":["time_budget"]`
		x.want(onAlice+"/risk", "", http.StatusOK, `"tier":"unknown"`, `"tainted_usd":null`, outOfTime, "no-store")
		x.want(onAlice+"/exposure", "", http.StatusOK, `"exposure":"unknown"`, outOfTime)
		x.want(onAlice+"/walk?token=USDC", "", http.StatusOK, `"frontier_truncated":true`, outOfTime, "no-store")
		x.want("/v1/addresses/"+hex(root)+"/risk", "", http.StatusOK, `"tier":"severe"`)

		addresses, _ := json.Marshal(batch(append(strings.Fields(strings.Repeat(hex(alice)+" ", 200)), hex(root))...))
		x.want("/v1/screen", string(addresses), http.StatusOK, `"tier":"unknown"`, `"tier":"severe"`)
	})
}

func TestAReadThatOverrunsIsATimeout(t *testing.T) {
	withSlowLedger(t, &slowLedger{light: time.Minute}, func(_ *testing.T, x *slowInstance) {
		for _, path := range []string{"/v1/transfers", "/v1/verify?tx=" + strings.Repeat("ab", 32), onAlice, onAlice + "/risk"} {
			x.want(path, "", http.StatusServiceUnavailable, `"code":"timeout"`, "Retry-After: 5;", "no-store")
		}
	})
}

func TestASilentNodeDoesNotHoldAnAnswer(t *testing.T) {
	withSlowLedger(t, &slowLedger{}, func(_ *testing.T, x *slowInstance) {
		delete(x.state.Covered, store.ActStream(x.scope.Networks[0].Tokens[0]))
		x.want(onAlice+"/compliance", "", http.StatusOK, `"status":"unknown"`, "freeze_log_filling")
	})
}

func TestAGraphGoesOnBuilding(t *testing.T) {
	withSlowLedger(t, &slowLedger{heavy: 4 * time.Second}, func(_ *testing.T, x *slowInstance) {
		x.want(onAlice+"/graph", "", http.StatusAccepted, `"status":"building"`, `"retry_after_seconds":5`, `"request_id":"`, "Retry-After: 5;", "no-store")
		time.Sleep(5 * time.Second)
		x.want(onAlice+"/graph", "", http.StatusOK, `"nodes":[{`)
	})
}

func TestStatisticsGoOnBuilding(t *testing.T) {
	withSlowLedger(t, &slowLedger{heavy: 50 * time.Second}, func(t *testing.T, x *slowInstance) {
		paths := []string{"/v1/stats/home", "/v1/stats/overview", "/v1/tokens/USDC/addresses", "/v1/tokens/USDC/routes"}
		for _, path := range paths {
			x.want(path, "", http.StatusServiceUnavailable, `"code":"snapshot_pending"`, "Retry-After: 60;", "no-store")
		}
		if builds := x.waiting.Load(); builds != 1 {
			t.Errorf("%d builds at once", builds)
		}
		time.Sleep(time.Minute)
		for _, path := range paths {
			x.want(path, "", http.StatusOK, `"as_of_block":100`)
		}
	})
}

func TestHeavyReadsAreBoundedAndCanBeCancelled(t *testing.T) {
	withSlowLedger(t, &slowLedger{heavy: time.Hour}, func(t *testing.T, x *slowInstance) {
		turns := 2 * runtime.GOMAXPROCS(0)
		ctx, cancel := context.WithCancel(t.Context())
		var readers sync.WaitGroup
		for range 3 * turns {
			readers.Go(func() {
				if _, err := x.scope.Call(ctx, ops.Call{Op: "get-address-exposure", Args: map[string]string{"address": hex(alice)}}); !errors.Is(err, context.Canceled) {
					t.Errorf("a cancelled read gave %v", err)
				}
			})
		}
		if synctest.Wait(); int(x.waiting.Load()) != turns {
			t.Errorf("%d reads at once, want %d", x.waiting.Load(), turns)
		}
		x.want(onAlice+"/risk", "", http.StatusServiceUnavailable, "too many heavy reads", "Retry-After: 5;")
		x.want(onAlice+"/compliance", "", http.StatusOK, `"sanctioned":false`)
		x.want("/v1/transfers", "", http.StatusOK, `"items":[]`)

		cancel()
		if synctest.Wait(); x.waiting.Load() != 0 {
			t.Errorf("%d reads outlived their requests", x.waiting.Load())
		}
		readers.Wait()
		x.heavy = 0
		x.want(onAlice+"/risk", "", http.StatusOK, `"tier":"none"`)
	})
}

func TestAPanicOnAnotherGoroutineEndsOnlyItsRequest(t *testing.T) {
	withSlowLedger(t, &slowLedger{panics: true}, func(_ *testing.T, x *slowInstance) {
		x.want("/v1/screen", `{"addresses": ["`+hex(alice)+`"]}`, http.StatusInternalServerError, `"message":"internal error"`)
		x.want(onAlice+"/graph", "", http.StatusInternalServerError, `"message":"internal error"`)
	})
}

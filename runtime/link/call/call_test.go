package call

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

type index struct {
	ops.Caller
	*httptest.Server
	answer      func(context.Context, ops.Call) (ops.Answer, error)
	connections atomic.Int32
}

func (x *index) Call(ctx context.Context, call ops.Call) (ops.Answer, error) {
	return x.answer(ctx, call)
}

func start(t *testing.T, answer func(context.Context, ops.Call) (ops.Answer, error)) (*index, *Client) {
	t.Helper()
	x := &index{answer: answer}
	x.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { Serve(w, r, x) }))
	x.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			x.connections.Add(1)
		}
	}
	x.Start()
	t.Cleanup(x.Close)
	return x, NewClient(x.URL, "credential")
}

// bodyOf differs for each number, and is up to several buffers long.
func bodyOf(number string) []byte {
	n, _ := strconv.Atoi(number)
	return bytes.Repeat([]byte(number+" "), n*37%20_000)
}

func echo(_ context.Context, call ops.Call) (ops.Answer, error) {
	answer, body := ops.Answer{Status: http.StatusOK}, bodyOf(call.RequestID)
	answer.Allot(len(body))
	copy(answer.Body, body)
	return answer, nil
}

func ask(t *testing.T, client *Client, n int) {
	t.Helper()
	number := strconv.Itoa(n)
	answer, err := client.Call(t.Context(), ops.Call{Op: "list-networks", RequestID: number})
	if err != nil || !bytes.Equal(answer.Body, bodyOf(number)) {
		t.Errorf("call %d got %.40q: %v", n, answer.Body, err)
	}
	answer.Release()
}

func TestCallsShareConnectionsAndMemoryButNoAnswer(t *testing.T) {
	const callers, each = 8, 100
	x, client := start(t, echo)
	var wg sync.WaitGroup
	for caller := range callers {
		wg.Go(func() {
			for i := range each {
				ask(t, client, caller*each+i)
			}
		})
	}
	wg.Wait()
	if n := x.connections.Load(); n > callers {
		t.Errorf("%d callers opened %d connections", callers, n)
	}
	x.CloseClientConnections()
	ask(t, client, 1)
}

func TestAnAbandonedReadEndsAtTheIndexAndItsAnswerReachesNobody(t *testing.T) {
	ctx, abandon := context.WithCancel(t.Context())
	ended := make(chan struct{})
	_, client := start(t, func(ctx context.Context, call ops.Call) (ops.Answer, error) {
		if call.RequestID == "2" {
			abandon()
			<-ctx.Done()
			close(ended)
		}
		return echo(ctx, call)
	})
	ask(t, client, 1)
	if _, err := client.Call(ctx, ops.Call{Op: "list-networks", RequestID: "2"}); !errors.Is(err, context.Canceled) {
		t.Errorf("the abandoned call gave %v", err)
	}
	<-ended
	ask(t, client, 3)
}

func TestOnlyAReadIsRepeatedWhenTheIndexBreaksOff(t *testing.T) {
	for op, want := range map[string]int32{"list-networks": 2, "delete-rule": 1} {
		var runs atomic.Int32
		_, client := start(t, func(ctx context.Context, call ops.Call) (ops.Answer, error) {
			if call.RequestID == "" && runs.Add(1) == 1 {
				panic(http.ErrAbortHandler)
			}
			return echo(ctx, call)
		})
		ask(t, client, 1)
		if _, err := client.Call(t.Context(), ops.Call{Op: op}); runs.Load() != want || (err == nil) != (want == 2) {
			t.Errorf("%s ran %d times and gave %v, want %d", op, runs.Load(), err, want)
		}
	}
}

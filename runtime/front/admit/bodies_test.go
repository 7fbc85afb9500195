package admit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// echo answers with the body, behind a gate and the room for bodies.
type echo struct {
	t      *testing.T
	gate   *Gate
	bodies *Bodies
}

func newEcho(t *testing.T) echo { return echo{t, newGate(t, 1200, 40), NewBodies()} }

func (e echo) post(peer string, budget Budget, body io.Reader, length int) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(e.t.Context(), http.MethodPost, "/", body)
	r.RemoteAddr, r.ContentLength = peer, int64(length)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	e.gate.Guard(budget, reply.Error, e.bodies.Guard(reply.Error, handler)).ServeHTTP(w, r)
	return w
}

func (e echo) expect(peer string, size, status int) {
	e.t.Helper()
	body := strings.Repeat("a", size)
	for _, length := range []int{size, -1} {
		if w := e.post(peer, API, strings.NewReader(body), length); w.Code != status || (status == http.StatusOK) != (w.Body.String() == body) {
			e.t.Errorf("%d bytes stated as %d: status %d with %d bytes, want %d", size, length, w.Code, w.Body.Len(), status)
		}
	}
}

func numbered(i int) string { return "198.51.100." + strconv.Itoa(i) + ":1" }

func TestSlowBodiesHoldBoundedRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEcho(t)
		stalled, sender := io.Pipe()
		for i := range bodyRoom / ops.MaxBody {
			go e.post(numbered(i), API, stalled, ops.MaxBody)
		}
		synctest.Wait()
		e.expect(someone, smallBody-1, http.StatusOK)
		e.expect(someone, smallBody+1, http.StatusTooManyRequests)
		sender.Close()
		e.expect(someone, ops.MaxBody, http.StatusOK)
		if synctest.Wait(); len(e.bodies.parts) != 0 {
			t.Errorf("%d clients are remembered with no request under way", len(e.bodies.parts))
		}
	})
}

func TestASlowClientHoldsOnlyItsPartOnAllProtocols(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEcho(t)
		stalled, sender := io.Pipe()
		for range bodyRoom / ops.MaxBody {
			go e.post(someone, API, stalled, ops.MaxBody)
			go e.post(someone, MCP, stalled, ops.MaxBody)
		}
		// These leave room for just one more body at the limit.
		for i := range (bodyRoom-clientRoom)/ops.MaxBody - 1 {
			go e.post(numbered(i), API, stalled, ops.MaxBody)
		}
		synctest.Wait()
		e.expect(numbered(9), ops.MaxBody, http.StatusOK)
		e.expect(someone, smallBody-1, http.StatusOK)
		e.expect(someone, smallBody+1, http.StatusTooManyRequests)
		sender.Close()
		e.expect(someone, ops.MaxBody, http.StatusOK)
	})
}

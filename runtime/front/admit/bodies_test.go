package admit

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

func TestSlowBodiesHoldBoundedRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := NewBodies().Guard(reply.Error, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
		post := func(body io.Reader, length int) *httptest.ResponseRecorder {
			w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", body)
			r.ContentLength = int64(length)
			handler.ServeHTTP(w, r)
			return w
		}
		expect := func(size, status int) {
			t.Helper()
			body := strings.Repeat("a", size)
			for _, length := range []int{size, -1} {
				if w := post(strings.NewReader(body), length); w.Code != status || (status == http.StatusOK) != (w.Body.String() == body) {
					t.Errorf("%d bytes stated as %d: status %d with %d bytes, want %d", size, length, w.Code, w.Body.Len(), status)
				}
			}
		}
		stalled, sender := io.Pipe()
		for range bodyRoom / ops.MaxBody {
			go post(stalled, ops.MaxBody)
		}
		synctest.Wait()
		expect(smallBody-1, http.StatusOK)
		expect(smallBody+1, http.StatusTooManyRequests)
		sender.Close()
		expect(ops.MaxBody, http.StatusOK)
	})
}

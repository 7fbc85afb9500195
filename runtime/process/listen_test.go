package process

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
)

// pipes is a listener in memory, on which the server's deadlines run by the test's own clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }

func TestSlowAndOversizedRequestsAreCutOff(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: scan.example\r\n"
	for name, c := range map[string]struct{ start, drip, want string }{
		"slow header": {post + "X-Slow: ", "a", ""},
		"slow body":   {post + "Content-Length: 1000\r\n\r\n", "a", "did not arrive whole"},
		"slow chunks": {post + "Transfer-Encoding: chunked\r\n\r\n", "1\r\na\r\n", "did not arrive whole"},
		"huge header": {post + "X-Huge: " + strings.Repeat("a", 128<<10), "a", "431"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, stop := context.WithCancel(t.Context())
				listener, stopped := make(pipes), make(chan error)
				go func() {
					stopped <- serveHTTP(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						if _, err := invoke.ReadBody(w, r); err != nil {
							http.Error(w, err.Error(), http.StatusBadRequest)
						}
					}))
				}()
				client, server := net.Pipe()
				listener <- server
				go func() {
					for _, err := io.WriteString(client, c.start); err == nil; _, err = io.WriteString(client, c.drip) {
						time.Sleep(700 * time.Millisecond)
					}
				}()
				_ = client.SetReadDeadline(time.Now().Add(drainTime))
				if answer, err := io.ReadAll(client); err != nil || !strings.Contains(string(answer), c.want) {
					t.Errorf("got %q and %v, want %q and then the end", answer, err, c.want)
				}
				client.Close()
				stop()
				if err := <-stopped; err != nil {
					t.Error(err)
				}
			})
		})
	}
}

package process

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// serverBuffer is the size of net/http's buffer for a connection, which cannot be set. A longer answer leaves in two
// writes, and the second system call, with the second waking of the client, costs more than copying the first part.
const serverBuffer = 4 << 10

var firstParts = sync.Pool{New: func() any { return new([serverBuffer]byte) }}

// gatherWrites makes a server send a long answer in one write. Serve the listener that it gives.
func gatherWrites(server *http.Server, listener net.Listener) net.Listener {
	type key struct{}
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, key{}, c) }
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, _ := r.Context().Value(key{}).(*gatheringConn)
		c.mayHold = true
		next.ServeHTTP(w, r)
		if c.mayHold = false; c.held == nil {
			return
		}
		// The flush brings the rest of the answer, if there is any.
		if http.NewResponseController(w).Flush() == nil && c.held != nil {
			if _, err := c.Write(nil); err != nil {
				_ = c.Close()
			}
		}
	})
	return gatheringListener{listener}
}

type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &gatheringConn{Conn: c}, nil
}

// gatheringConn keeps a full buffer for the next write, while a handler runs.
type gatheringConn struct {
	net.Conn
	mayHold bool
	held    *[serverBuffer]byte
}

func (c *gatheringConn) Write(p []byte) (int, error) {
	switch {
	case c.held != nil:
		parts := net.Buffers{c.held[:], p}
		n, err := parts.WriteTo(c.Conn)
		firstParts.Put(c.held)
		c.held = nil
		return max(int(n)-serverBuffer, 0), err
	case c.mayHold && len(p) == serverBuffer:
		c.held, _ = firstParts.Get().(*[serverBuffer]byte)
		return copy(c.held[:], p), nil
	}
	return c.Conn.Write(p)
}

// CloseWrite lets net/http end a connection without losing its refusal of a body that is still arriving.
func (c *gatheringConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

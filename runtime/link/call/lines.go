package call

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	maxIdle     = 64
	idleTimeout = time.Minute
	// lineBuffer takes a usual page in one read.
	lineBuffer = 16 << 10
)

// lines makes a round trip on its caller's goroutine. http.Transport hands each to two others and back, which wakes
// other threads. In return that notices when an idle connection closes, and reads a refusal while it still sends.
// So lines is only for calls that are short and safe to repeat.
type lines struct {
	dialer *net.Dialer
	// head is a request up to its length. err is set instead if the URL is bad.
	address, head string
	err           error

	mu sync.Mutex
	// idle has the longest unused first.
	idle []line
}

type line struct {
	net.Conn
	used time.Time
}

var lineBuffers = sync.Pool{New: func() any {
	return bufio.NewReadWriter(bufio.NewReaderSize(nil, lineBuffer), bufio.NewWriter(nil))
}}

// newLines is for POSTs to one URL, which differ only in their bodies.
func newLines(dialer *net.Dialer, target string, header http.Header) *lines {
	u, err := url.Parse(target)
	if err != nil {
		return &lines{err: err}
	}
	head := bytes.NewBufferString("POST " + u.RequestURI() + " HTTP/1.1\r\nHost: " + u.Host + "\r\n")
	_ = header.Write(head) // a buffer cannot fail
	return &lines{dialer: dialer, address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")), head: head.String() + "Content-Length: "}
}

func (l *lines) post(ctx context.Context, body []byte) (ops.Answer, error) {
	if err := cmp.Or(l.err, ctx.Err()); err != nil {
		return ops.Answer{}, err
	}
	if conn := l.take(); conn != nil {
		if answer, err := l.use(ctx, conn, body); !broke(err) || ctx.Err() != nil {
			return answer, err
		}
		// The index has likely restarted, so the other connections are as dead.
		l.closeUnusedSince(time.Now())
	}
	conn, err := l.dialer.DialContext(ctx, "tcp", l.address)
	if err != nil {
		return ops.Answer{}, err
	}
	return l.use(ctx, conn, body)
}

func (l *lines) use(ctx context.Context, conn net.Conn, body []byte) (ops.Answer, error) {
	// Closing also tells the index to stop.
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	buffers, _ := lineBuffers.Get().(*bufio.ReadWriter)
	defer lineBuffers.Put(buffers)
	buffers.Reader.Reset(conn)
	buffers.Writer.Reset(conn)

	response, err := l.converse(buffers, body) //nolint:bodyclose // answerOf closes it
	answer, err := answerOf(response, err)
	if !stop() || broke(err) || response.Close || !l.put(conn) {
		_ = conn.Close()
	}
	if broke(err) {
		return ops.Answer{}, cmp.Or(ctx.Err(), err)
	}
	return answer, err
}

func (l *lines) converse(buffers *bufio.ReadWriter, body []byte) (*http.Response, error) {
	request := strconv.AppendInt(append(buffers.AvailableBuffer(), l.head...), int64(len(body)), 10)
	_, _ = buffers.Write(append(append(request, "\r\n\r\n"...), body...)) // Flush gives its error
	if err := buffers.Flush(); err != nil {
		return nil, err
	}
	return http.ReadResponse(buffers.Reader, nil)
}

func (l *lines) take() net.Conn {
	l.closeUnusedSince(time.Now().Add(-idleTimeout))
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return nil
	}
	last := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return last.Conn
}

func (l *lines) put(conn net.Conn) (kept bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if kept = len(l.idle) < maxIdle; kept {
		l.idle = append(l.idle, line{conn, time.Now()})
	}
	return kept
}

func (l *lines) closeUnusedSince(t time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.idle) > 0 && !l.idle[0].used.After(t) {
		_ = l.idle[0].Close()
		l.idle = l.idle[1:]
	}
}

package admit

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	// smallBody holds any call of a skill, so those never wait.
	smallBody = 16 << 10
	// bodyRoom is for all the larger bodies in hand: some 80 full batches, or 4 bodies at the limit.
	bodyRoom = 4 * ops.MaxBody
	// clientRoom is one client's part of that, so that a slow one cannot keep the others out.
	clientRoom = ops.MaxBody
	// roomWait lets a burst of large requests take turns.
	roomWait = 2 * time.Second
)

// Bodies bounds the memory that requests hold together. The rate limit does not: within it, a client that sends
// slowly can have hundreds of bodies under way, and decoding one takes several times its size.
type Bodies struct {
	room *semaphore.Weighted

	mu sync.Mutex
	// parts has only the clients with a large request under way.
	parts map[uint64]*clientPart
}

type clientPart struct {
	room     *semaphore.Weighted
	requests int
}

// NewBodies returns the room of one front.
func NewBodies() *Bodies {
	return &Bodies{room: semaphore.NewWeighted(bodyRoom), parts: map[uint64]*clientPart{}}
}

// Guard holds room for a large body until its request ends. It goes inside the gate's Guard, which names the client.
func (b *Bodies) Guard(refuse Refuser, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// One that is over the limit is refused unread.
		if size := sizeOf(r); size > smallBody && size <= ops.MaxBody {
			own, leave := b.enter(r.Context())
			defer leave()
			if !b.reserve(r.Context(), own, size) {
				refuse(w, &ops.Error{Code: ops.RateLimited, Message: "too many large requests are under way; retry in 1 s", RetryAfter: 1})
				return
			}
			defer own.Release(size)
			defer b.room.Release(size)
		}
		next.ServeHTTP(w, r)
	})
}

// reserve takes the client's own room first, so that its excess waits in a line of its own.
func (b *Bodies) reserve(ctx context.Context, own *semaphore.Weighted, size int64) bool {
	ctx, cancel := context.WithTimeout(ctx, roomWait)
	defer cancel()
	if own.Acquire(ctx, size) != nil {
		return false
	}
	if b.room.Acquire(ctx, size) != nil {
		own.Release(size)
		return false
	}
	return true
}

// enter gives the room of a request's client, which is forgotten when its last request leaves.
func (b *Bodies) enter(ctx context.Context) (own *semaphore.Weighted, leave func()) {
	var client uint64
	if p, ok := ctx.Value(passKey{}).(*pass); ok {
		client = p.client
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	part := b.parts[client]
	if part == nil {
		part = &clientPart{room: semaphore.NewWeighted(clientRoom)}
		b.parts[client] = part
	}
	part.requests++
	return part.room, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if part.requests--; part.requests == 0 {
			delete(b.parts, client)
		}
	}
}

// sizeOf is the most that the body can come to. It reads the start of one that states no length.
func sizeOf(r *http.Request) int64 {
	if r.ContentLength >= 0 {
		return r.ContentLength
	}
	buffered := bufio.NewReaderSize(r.Body, smallBody)
	r.Body = struct {
		io.Reader
		io.Closer
	}{buffered, r.Body}
	if start, err := buffered.Peek(smallBody); err != nil {
		return int64(len(start)) // the next read meets the same end, or the same error
	}
	return ops.MaxBody
}

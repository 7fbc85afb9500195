package admit

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	// smallBody holds any call of a skill, so those never wait.
	smallBody = 16 << 10
	// bodyRoom is for all the larger bodies in hand: some 80 full batches, or 4 bodies at the limit.
	bodyRoom = 4 * ops.MaxBody
	// roomWait lets a burst of large requests take turns.
	roomWait = 2 * time.Second
)

// Bodies bounds the memory that requests hold together. The rate limit does not: within it, a client that sends
// slowly can have hundreds of bodies under way, and decoding one takes several times its size.
type Bodies struct{ room *semaphore.Weighted }

// NewBodies returns the room of one front.
func NewBodies() *Bodies { return &Bodies{semaphore.NewWeighted(bodyRoom)} }

// Guard holds room for a large body until its request ends. refuse gives a refusal its protocol's shape.
func (b *Bodies) Guard(refuse func(http.ResponseWriter, *ops.Error), next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// One that is over the limit is refused unread.
		if size := sizeOf(r); size > smallBody && size <= ops.MaxBody {
			if !b.reserve(r.Context(), size) {
				refuse(w, &ops.Error{Code: ops.RateLimited, Message: "too many large requests are under way; retry in 1 s", RetryAfter: 1})
				return
			}
			defer b.room.Release(size)
		}
		next.ServeHTTP(w, r)
	})
}

func (b *Bodies) reserve(ctx context.Context, size int64) bool {
	ctx, cancel := context.WithTimeout(ctx, roomWait)
	defer cancel()
	return b.room.Acquire(ctx, size) == nil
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

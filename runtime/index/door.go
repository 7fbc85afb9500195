package index

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

const (
	// maxUnderWay bounds a tenant's calls, and apart from them its probes and exchanges.
	maxUnderWay = 256
	// maxHeld bounds the bytes of a tenant's bodies, and of its answers that it has yet to read. Small ones do not count.
	maxHeld   = 2 * call.MaxCall
	smallBody = 16 << 10
	// overhead is what a request is charged for the work of HTTP, which no turn covers.
	overhead = 400 * time.Microsecond
	// crowdedRate is the requests a second, for each core, of a tenant that crowds a lighter one. At overhead each, it stays heavy.
	crowdedRate = 500
	// quickRefusals is how many refusals a second are sent at once.
	quickRefusals = 100
)

// door bounds what one tenant's requests take before and after their turns.
type door struct {
	calls, chores   atomic.Int32
	bodies, answers *semaphore.Weighted
	pace, refusals  *rate.Limiter
	// lines bounds the failures that are logged.
	lines *rate.Limiter
}

func newDoor() *door {
	return &door{
		bodies: semaphore.NewWeighted(maxHeld), answers: semaphore.NewWeighted(maxHeld),
		pace: rate.NewLimiter(rate.Limit(crowdedRate*runtime.GOMAXPROCS(0)), 1), refusals: rate.NewLimiter(quickRefusals, quickRefusals),
		lines: rate.NewLimiter(10, 100),
	}
}

// delayRefusal slows a client that does not heed refusals, since sending them as fast as it asks would take every core.
func (d *door) delayRefusal(ctx context.Context) {
	if !d.refusals.Allow() {
		delay.Sleep(ctx, time.Second/2+rand.N(time.Second), nil) // spread out, or they would all come back together
	}
}

var errCrowded = &ops.Error{Code: ops.RateLimited, Message: "too many of this instance's requests are under way; retry in 1 s", RetryAfter: 1}

// serve runs a handler in the tenant's turn, which holds no wait for the client. The only tenant of an index has it all.
func (t *admitted) serve(w http.ResponseWriter, r *http.Request, underWay *atomic.Int32, next http.HandlerFunc) (refusal error) {
	if t.alone {
		next(w, r)
		return nil
	}
	if underWay.Add(1) > maxUnderWay {
		underWay.Add(-1)
		t.door.delayRefusal(r.Context())
		return errCrowded
	}
	defer underWay.Add(-1)
	ctx, cancel := context.WithTimeout(screen.WithShare(r.Context(), t.share), ops.ReadDeadline)
	defer cancel()
	if t.cpu.Charge(overhead) && t.door.pace.Wait(ctx) != nil {
		return screen.ErrBusy
	}
	size := r.ContentLength
	if size < 0 || size > call.MaxCall {
		size = call.MaxCall
	}
	if size > smallBody {
		if t.door.bodies.Acquire(ctx, size) != nil {
			return screen.ErrBusy
		}
		defer t.door.bodies.Release(size)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, size))
	if err != nil {
		return ops.Refuse(ops.BadRequest, "unreadable call: %v", err)
	}
	ctx, end := t.cpu.Begin(ctx)
	defer end()
	if ctx.Err() != nil {
		return screen.ErrBusy
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	next(answerWriter{w, end, t.door.answers}, r)
	return nil
}

// answerWriter ends the turn before it writes, since the client may be slow to read.
type answerWriter struct {
	http.ResponseWriter
	endTurn func()
	held    *semaphore.Weighted
}

var errUnread = errors.New("too many answers are unread")

// Write drops an answer that there is no room to hold. That breaks the connection, so a front asks again.
func (w answerWriter) Write(answer []byte) (int, error) {
	w.endTurn()
	if size := min(int64(len(answer)), maxHeld/2); size > smallBody {
		if !w.held.TryAcquire(size) {
			return 0, errUnread
		}
		defer w.held.Release(size)
	}
	return w.ResponseWriter.Write(answer)
}

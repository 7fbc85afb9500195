// Package invoke turns what a client sent into an ops.Call, and runs it within the limits of every request.
package invoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/runtime/front/meter"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// ErrCancelled is the refusal of a call that was given up before its deadline.
var ErrCancelled = &ops.Error{Code: ops.Timeout, Message: "the call was cancelled before it finished", RetryAfter: 5}

// ErrTooLarge is returned for a body over ops.MaxBody.
var ErrTooLarge = fmt.Errorf("the body is over %d MiB", ops.MaxBody>>20)

// retryAfter is the advice, in seconds, for a refusal that brings none of its own.
var retryAfter = map[ops.Code]int{ops.Timeout: 5, ops.SnapshotPending: 60, ops.RateLimited: 1}

// Invoker runs calls for every protocol.
type Invoker struct {
	caller ops.Caller
	log    logr.Logger
	// Anyone may ask for readiness, with no key and no budget. These keep that from flooding the index or the log.
	probes   singleflight.Group
	probeLog rate.Sometimes
}

// New returns an Invoker that logs the failures whose text it withholds from clients.
func New(caller ops.Caller, log logr.Logger) *Invoker {
	return &Invoker{caller: caller, log: log, probeLog: rate.Sometimes{Interval: time.Second}}
}

// Call returns an answer or a refusal.
func (i *Invoker) Call(ctx context.Context, requestID string, call ops.Call) (ops.Answer, *ops.Error) {
	call.RequestID = requestID
	answer, err := i.run(ctx, call)
	meter.Ran(ctx, call.Op, err)
	if err == nil {
		return answer, nil
	}
	if errors.Is(err, context.Canceled) {
		return ops.Answer{}, ErrCancelled
	}
	refusal := *ops.AsError(err)
	if refusal.Code == ops.Internal {
		i.log.Error(err, "Operation failed", "operation", call.Op, "requestID", requestID)
	}
	refusal.RetryAfter = cmp.Or(refusal.RetryAfter, retryAfter[refusal.Code])
	return ops.Answer{}, &refusal
}

func (i *Invoker) run(ctx context.Context, call ops.Call) (answer ops.Answer, err error) {
	// The MCP SDK runs tools on goroutines of its own, where a panic would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, ops.ReadDeadline)
	defer cancel()
	return i.caller.Call(ctx, call)
}

// KeepsStatus reports whether a refusal is one of admission, which is an HTTP error on every protocol.
func KeepsStatus(refusal *ops.Error) bool {
	return refusal.Code == ops.RateLimited || refusal.Code == ops.Unauthorized
}

// Ready reports whether the store can be reached. The reason may name internal addresses, so it is only logged.
func (i *Invoker) Ready(ctx context.Context) bool {
	_, err, _ := i.probes.Do("", func() (any, error) {
		// Others wait for this answer, so it does not end with its own client.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ops.ReadDeadline)
		defer cancel()
		return nil, i.caller.Ready(ctx)
	})
	if err != nil {
		i.probeLog.Do(func() { i.log.Info("Not ready", "reason", err.Error()) })
	}
	return err == nil
}

// ReadBody reads a JSON body of at most ops.MaxBody bytes, and does not decode it. Its errors are fit for the client.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > ops.MaxBody {
		return nil, ErrTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, ops.MaxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, ErrTooLarge
	}
	if err != nil {
		return nil, errors.New("the body did not arrive whole")
	}
	if countValues(body) > maxValues {
		return nil, fmt.Errorf("the body holds over %d JSON values", maxValues)
	}
	return body, nil
}

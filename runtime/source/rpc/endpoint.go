package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-faster/jx"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
)

const (
	callTimeout = 45 * time.Second
	// maxAnswer is well above the largest Solana block.
	maxAnswer = 128 << 20
	// longestRest bounds Retry-After, so that one odd header cannot stop a network for good.
	longestRest = time.Hour
)

// Endpoint is one node.
type Endpoint struct {
	// URL holds keys, and goes into no text.
	URL *url.URL

	name      string
	headers   map[string]string
	redactor  *regexp.Regexp
	client    *http.Client
	budget    budget
	batchSize batchSize
	throttles atomic.Int64
	calls     [DeepSearch + 1]atomic.Uint64
	failures  atomic.Uint64
}

func newEndpoint(index int, cfg config.Endpoint) (*Endpoint, error) {
	name := fmt.Sprintf("rpc[%d]", index)
	u, err := url.Parse(cfg.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, fmt.Errorf("%s: it is no http or https URL", name)
	}
	e := &Endpoint{URL: u, name: name, headers: cfg.Headers, redactor: newRedactor(u, cfg.Headers), client: newClient(cfg.Guard)}
	e.batchSize.most = maxBatch
	if cfg.RequestsPerSecond > 0 {
		e.budget.limiter = rate.NewLimiter(rate.Limit(cfg.RequestsPerSecond), 1)
		e.batchSize.most = min(maxBatch, cfg.RequestsPerSecond)
	}
	e.batchSize.size = e.batchSize.most
	return e, nil
}

func newClient(guard *egress.Guard) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	guard.Confine(transport)
	// A redirect would carry the key headers to another host.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Post sends a JSON body that counts as so many calls, and gives a successful answer to decode.
// It is for the parts of a node's API that are not JSON-RPC.
func (e *Endpoint) Post(ctx context.Context, to *url.URL, body []byte, calls int, decode func(*jx.Decoder) error) error {
	if err := e.budget.take(ctx, calls); err != nil {
		return err
	}
	e.calls[priorityOf(ctx)].Add(uint64(calls))
	answer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(answer)
	answer.Reset()
	err := e.exchange(ctx, to, body, answer)
	if err == nil {
		err = decode(jx.DecodeBytes(answer.Bytes()))
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return e.note(err)
}

// note counts a failure, and rests the endpoint if it asks for that.
func (e *Endpoint) note(err error) error {
	if err == nil {
		e.throttles.Store(0)
		return nil
	}
	e.failures.Add(1)
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return e.Fail(Refused, "unreadable answer: %v", err)
	}
	if failure.rest <= 0 && failure.Kind == Throttled {
		// Calls that were under way together are refused together, and count once.
		if failure.rest = time.Until(e.budget.restsUntil()); failure.rest <= 0 {
			failure.rest = delay.Backoff(250*time.Millisecond, 30*time.Second, int(e.throttles.Add(1)))
		}
	}
	if failure.rest > 0 {
		e.budget.rest(min(failure.rest, longestRest))
	}
	return failure
}

func (e *Endpoint) exchange(ctx context.Context, to *url.URL, body []byte, answer *bytes.Buffer) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return e.Fail(Unreachable, "%v", err)
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range e.headers {
		request.Header.Set(name, value)
	}
	response, err := e.client.Do(request)
	if refusal := egress.Refusal(err); refusal != nil {
		return &Error{Kind: Unreachable, Message: e.name + ": " + refusal.Error(), cause: refusal}
	} else if err != nil {
		return e.Fail(Unreachable, "%v", errors.Unwrap(err)) // the wrapper quotes the URL
	}
	defer func() { _ = response.Body.Close() }()
	answer.Grow(int(min(max(response.ContentLength, 0), maxAnswer)) + bytes.MinRead)
	if _, err := answer.ReadFrom(io.LimitReader(response.Body, maxAnswer+1)); err != nil {
		return e.Fail(Unreachable, "the answer broke off: %v", err)
	}
	if answer.Len() > maxAnswer {
		return e.Fail(TooLarge, "the answer is over %d MiB", maxAnswer>>20)
	}
	if response.StatusCode == http.StatusOK {
		return nil
	}
	text := answer.String()
	failure := e.Fail(classify(response.StatusCode, text), "HTTP %d: %s", response.StatusCode, text)
	failure.rest = parseRetryAfter(response.Header.Get("Retry-After"))
	return failure
}

func parseRetryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

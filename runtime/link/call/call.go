// Package call carries an operation from a front to the index. The answer's bytes cross as they are.
package call

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// refused is the status of an answer whose body is an ops.Error.
const refused = http.StatusUnprocessableEntity

// MaxCall holds ops.MaxBody in base64, or as escaped arguments.
const MaxCall = 8 * ops.MaxBody

// Serve is the index's end.
func Serve(w http.ResponseWriter, r *http.Request, caller ops.Caller) {
	var call ops.Call
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxCall)).Decode(&call); err != nil {
		Refuse(w, ops.Refuse(ops.BadRequest, "unreadable call: %v", err))
		return
	}
	answer, err := caller.Call(r.Context(), call)
	if err != nil {
		Refuse(w, ops.AsError(err))
		return
	}
	defer answer.Release()
	if answer.NoStore {
		w.Header().Set("Cache-Control", "no-store")
	}
	if answer.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(answer.RetryAfter))
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer.Body)))
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // the front has gone, and nobody is left to tell
}

// Refuse sends a refusal for the front to pass on.
func Refuse(w http.ResponseWriter, refusal *ops.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refused)
	_ = json.NewEncoder(w).Encode(refusal)
}

// Client is the front's end, and an ops.Caller.
type Client struct {
	url    string
	header http.Header
	// reads, if set, is for the reads that have no body, and transport for all else.
	reads     *lines
	transport *http.Transport
}

// NewClient makes a client of the index at a base URL.
func NewClient(url, credential string) *Client {
	// A Pod that is gone may not even refuse the connection, so the wait is short enough to try again.
	dialer := &net.Dialer{Timeout: time.Second}
	transport := &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleTimeout, DisableCompression: true}
	header := http.Header{"Authorization": {"Bearer " + credential}}
	return &Client{url: url, header: header, reads: newLines(dialer, url+link.CallPath, header), transport: transport}
}

// As gives a client for another credential, which shares this one's connections.
func (c *Client) As(credential string) *Client {
	return &Client{url: c.url, header: http.Header{"Authorization": {"Bearer " + credential}}, transport: c.transport}
}

const retryWait = 100 * time.Millisecond

// Call implements ops.Caller. While the index restarts, a read is tried again until its deadline,
// and a write only if it cannot have arrived.
func (c *Client) Call(ctx context.Context, call ops.Call) (ops.Answer, error) {
	body, err := json.Marshal(call)
	if err != nil {
		return ops.Answer{}, err
	}
	post := c.post
	if c.reads != nil && len(call.Body) == 0 && !writes(call) {
		post = c.reads.post
	}
	for attempt := 0; ; attempt++ {
		answer, err := post(ctx, body)
		if !broke(err) || (ctx.Err() != nil && attempt == 0) {
			return answer, err
		}
		if dial, _ := errors.AsType[*net.OpError](err); (dial == nil || dial.Op != "dial") && writes(call) {
			return ops.Answer{}, ops.Refuse(ops.Timeout, "the index broke off")
		}
		select {
		case <-ctx.Done():
			return ops.Answer{}, &ops.Error{Code: ops.NotReady, Message: "the index cannot be reached; try again shortly", RetryAfter: 5}
		case <-time.After(retryWait):
		}
	}
}

func (c *Client) post(ctx context.Context, body []byte) (ops.Answer, error) {
	return c.send(ctx, http.MethodPost, link.CallPath, body)
}

// Ask posts a request as JSON, once, and decodes the answer.
func (c *Client) Ask(ctx context.Context, path string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	raw, err := c.send(ctx, http.MethodPost, path, body)
	if err != nil {
		return err
	}
	defer raw.Release()
	return json.Unmarshal(raw.Body, answer)
}

func writes(call ops.Call) bool {
	op := ops.Find(call.Op)
	return op != nil && op.Writes
}

// Ready implements ops.Caller.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.send(ctx, http.MethodGet, link.ReadyPath, nil)
	return err
}

func (c *Client) send(ctx context.Context, method, path string, body []byte) (ops.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return ops.Answer{}, err
	}
	request.Header = c.header
	return answerOf(c.transport.RoundTrip(request)) //nolint:bodyclose // answerOf closes it
}

// answerOf reads a response, and closes it.
func answerOf(response *http.Response, err error) (ops.Answer, error) {
	if err != nil {
		return ops.Answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	answer := ops.Answer{Status: response.StatusCode, NoStore: response.Header.Get("Cache-Control") == "no-store"}
	if response.ContentLength < 0 {
		answer.Body, err = io.ReadAll(response.Body)
	} else {
		answer.Allot(int(response.ContentLength))
		_, err = io.ReadFull(response.Body, answer.Body)
	}
	switch {
	case err != nil:
		return ops.Answer{}, err
	case response.StatusCode == refused:
		refusal := new(ops.Error)
		return ops.Answer{}, cmp.Or[error](json.Unmarshal(answer.Body, refusal), refusal)
	case response.StatusCode >= 300:
		return ops.Answer{}, errors.New("the index answered " + response.Status)
	}
	if seconds := response.Header.Get("Retry-After"); seconds != "" {
		answer.RetryAfter, _ = strconv.Atoi(seconds) // the index wrote it
	}
	return answer, nil
}

// broke reports whether a call got neither an answer nor a refusal.
func broke(err error) bool {
	_, refusal := errors.AsType[*ops.Error](err)
	return err != nil && !refusal
}

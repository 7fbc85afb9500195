package check

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// requestTimeout leaves the instance its own 5 s.
	requestTimeout = 10 * time.Second
	// maxWait is the longest Retry-After that is waited out, and maxAttempts how often.
	maxWait     = time.Minute
	maxAttempts = 4

	maxAnswer      = 16 << 20
	maxCheapAnswer = 512 << 10

	jsonType    = "application/json"
	eventStream = "text/event-stream"
)

type response struct {
	status int
	header http.Header
	body   []byte
}

func (r response) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	return mediaType
}

// pathOf maps a URL of a card onto the base. The slash keeps what follows from changing the host.
func (c *checker) pathOf(declared string) (string, *fault) {
	path, ok := strings.CutPrefix(declared, c.report.PublicURL+"/")
	if !ok {
		return "", failf("it names a URL that is not under the instance's public URL").quoting(declared)
	}
	return "/" + path, nil
}

// document reads one that must be open to all, so it sends no key.
func (c *checker) document(ctx context.Context, path, mediaType string, into any) ([]byte, *fault) {
	r, f := c.send(ctx, http.MethodGet, path, nil, http.Header{})
	switch {
	case f != nil:
		return nil, f
	case r.status != http.StatusOK:
		return nil, failf("HTTP %d", r.status).quoting(r.body)
	case r.mediaType() != mediaType:
		return nil, failf("its Content-Type is not %s", mediaType).quoting(r.mediaType())
	}
	if err := json.Unmarshal(r.body, into); err != nil {
		return nil, failf("it is malformed").quoting(err)
	}
	return r.body, nil
}

// call sends a request that must succeed. A header is a name and then a value, and is left out if that is empty.
func (c *checker) call(ctx context.Context, method, path string, body any, headers ...string) (response, *fault) {
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		if headers[i+1] != "" {
			header.Set(headers[i], headers[i+1])
		}
	}
	if c.Key != "" {
		header.Set("Authorization", "Bearer "+c.Key)
	}
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // it holds only what was decoded from JSON
		header.Set("Content-Type", jsonType)
	}
	r, f := c.send(ctx, method, path, encoded, header)
	for attempt := 1; f == nil && !c.Cheap && attempt < maxAttempts && waitOut(ctx, r); attempt++ {
		r, f = c.send(ctx, method, path, encoded, header)
	}
	if f != nil || r.status/100 == 2 {
		return r, f
	}
	return r, c.refused(r)
}

func (c *checker) refused(r response) *fault {
	switch {
	case r.status == http.StatusUnauthorized && c.Key != "":
		return failf("the key was refused")
	case r.status == http.StatusUnauthorized && c.public:
		return failf("a key is required, though the card says that none is")
	case r.status == http.StatusUnauthorized && c.Cheap:
		return &fault{status: Skipped, problem: "a key is required"}
	case r.status == http.StatusUnauthorized:
		return failf("a key is required; give one")
	case r.status == http.StatusTooManyRequests && c.Cheap:
		return &fault{status: Skipped, problem: "the rate limit was reached"}
	default:
		return failf("HTTP %d", r.status).quoting(r.body)
	}
}

// waitOut reports whether the response was the rate limit's, and its wait is over.
func waitOut(ctx context.Context, r response) bool {
	seconds, err := strconv.Atoi(r.header.Get("Retry-After"))
	if r.status != http.StatusTooManyRequests || err != nil || seconds > int(maxWait.Seconds()) {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Duration(seconds) * time.Second):
		return true
	}
}

func (c *checker) send(ctx context.Context, method, path string, body []byte, header http.Header) (response, *fault) {
	request, err := http.NewRequestWithContext(ctx, method, c.report.URL+path, bytes.NewReader(body))
	if err != nil {
		return response{}, failf("its URL is malformed").quoting(err)
	}
	request.Header = header
	answer, err := c.http.Do(request)
	if err != nil {
		return response{}, failf("no answer").quoting(err)
	}
	defer answer.Body.Close()
	limit := maxAnswer
	if c.Cheap {
		limit = maxCheapAnswer
	}
	read, err := io.ReadAll(io.LimitReader(answer.Body, int64(limit)+1))
	switch {
	case err != nil:
		return response{}, failf("no answer").quoting(err)
	case len(read) > limit:
		return response{}, failf("the answer is over %d KiB", limit>>10)
	}
	return response{answer.StatusCode, answer.Header, read}, nil
}

type object = map[string]any

// rpc makes a JSON-RPC call, whose response is a body or its last event.
func (c *checker) rpc(ctx context.Context, path, method string, params object, result any, headers ...string) (http.Header, *fault) {
	r, f := c.call(ctx, http.MethodPost, path, object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers...)
	if f != nil {
		return nil, f
	}
	message := r.body
	if r.mediaType() == eventStream {
		for line := range bytes.Lines(r.body) {
			if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				message = data
			}
		}
	}
	var envelope struct {
		JSONRPC string
		ID      int
		Result  json.RawMessage
		Error   *struct {
			Code    int
			Message string
		}
	}
	switch err := json.Unmarshal(message, &envelope); {
	case err == nil && envelope.Error != nil:
		return nil, failf("JSON-RPC error %d", envelope.Error.Code).quoting(envelope.Error.Message)
	case err != nil || envelope.JSONRPC != "2.0" || envelope.ID != 1:
		return nil, failf("the answer is not the call's JSON-RPC response").quoting(message)
	}
	if err := json.Unmarshal(envelope.Result, result); err != nil {
		return nil, failf("the result is malformed").quoting(err)
	}
	return r.header, nil
}

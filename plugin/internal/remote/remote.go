// Package remote calls a front's REST routes.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// maxFailures, a second or more apart, outlasts a front's replacement and an index's restart.
const maxFailures = 15

// client follows no redirect, so a key goes nowhere but to the front.
var client = &http.Client{
	Timeout:       6 * ops.ReadDeadline,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Front is an instance's front.
type Front struct {
	URL string
	// Key is a service key, or empty.
	Key string
	// Waiting is told of each wait. Without it nothing is waited for, and a call is tried once.
	Waiting func(wait time.Duration, cause error)
}

// RefusalError is a REST error.
type RefusalError struct {
	ops.ItemError `json:"error"`

	status     int
	retryAfter time.Duration
}

func (e *RefusalError) Error() string {
	return fmt.Sprintf("the instance answered HTTP %d %s: %s", e.status, e.Code, e.Message)
}

// Call decodes the answer to a read. It waits out the rate limit for as long as it takes, and an outage for a while.
func (f *Front) Call(ctx context.Context, method, path string, body, answer any) error {
	for failures := 0; ; {
		err := f.once(ctx, method, path, body, answer)
		if err == nil || f.Waiting == nil || ctx.Err() != nil {
			return err
		}
		wait := time.Second
		refusal, refused := errors.AsType[*RefusalError](err)
		if refused && refusal.status == http.StatusTooManyRequests {
			wait = max(wait, refusal.retryAfter)
		} else if failures++; failures == maxFailures || refused && refusal.Code != ops.NotReady {
			return err
		}
		f.Waiting(wait, err)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

func (f *Front) once(ctx context.Context, method, path string, body, answer any) error {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, f.URL+path, &encoded)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if f.Key != "" {
		request.Header.Set("Authorization", "Bearer "+f.Key)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return json.NewDecoder(response.Body).Decode(answer)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	refusal := &RefusalError{status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
	_ = json.NewDecoder(response.Body).Decode(refusal) // the status alone is still a refusal
	return refusal
}

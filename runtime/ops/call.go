// Package ops is the operation table: everything that an instance answers, on any protocol.
// Fronts read its descriptions; the index runs its parsers and handlers.
package ops

import (
	"context"
	"time"
)

// Limits of every request.
const (
	ReadDeadline = 5 * time.Second
	MaxBody      = 1 << 20
)

// Call is one request for an operation, with its arguments still unparsed.
type Call struct {
	Op string `json:"op"`
	// Args holds each argument that was given, as text. An empty value is present, and is refused as such.
	Args map[string]string `json:"args,omitempty"`
	// Body is the request body of a POST route.
	Body []byte `json:"body,omitempty"`
	// REST is set for REST calls, where some ranges are refused that the other protocols cap.
	REST bool `json:"rest,omitempty"`
	// RequestID is the X-Request-Id that the client is given, for the index's log.
	RequestID string `json:"requestID,omitempty"`
}

// Answer is an operation's result, encoded once.
type Answer struct {
	// Body is a JSON object.
	Body []byte
	// Status is the HTTP status for REST: 200, 201 or 202.
	Status int
	// NoStore marks an answer that is partial, and that no cache may keep.
	NoStore bool
	// RetryAfter is in seconds, and comes with status 202.
	RetryAfter int

	buffer *[]byte
}

// Caller runs operations for one tenant: in this process, or at the index.
type Caller interface {
	// Call returns the answer, or an error that AsError turns into a refusal.
	Call(ctx context.Context, call Call) (Answer, error)
	// Ready reports why the store cannot be reached, or nil.
	Ready(ctx context.Context) error
}

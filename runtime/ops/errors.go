package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Code names a refusal.
type Code string

// The codes of the contract.
const (
	InvalidChain            Code = "invalid_chain"
	InvalidAddress          Code = "invalid_address"
	InvalidLimit            Code = "invalid_limit"
	InvalidCursor           Code = "invalid_cursor"
	InvalidTx               Code = "invalid_tx"
	InvalidToken            Code = "invalid_token"
	UnknownToken            Code = "unknown_token"
	InvalidKind             Code = "invalid_kind"
	InvalidStatus           Code = "invalid_status"
	InvalidFinality         Code = "invalid_finality"
	InvalidDir              Code = "invalid_dir"
	InvalidWindow           Code = "invalid_window"
	InvalidDays             Code = "invalid_days"
	InvalidBlock            Code = "invalid_block"
	InvalidHops             Code = "invalid_hops"
	InvalidFrontierCap      Code = "invalid_frontier_cap"
	InvalidStopAtAttributed Code = "invalid_stop_at_attributed"
	InvalidStopOnSanctioned Code = "invalid_stop_on_sanctioned"
	InvalidQuery            Code = "invalid_query"
	InvalidPerChain         Code = "invalid_per_chain"
	InvalidBody             Code = "invalid_body"
	InvalidRule             Code = "invalid_rule"
	InvalidPublicKey        Code = "invalid_public_key"
	NoKey                   Code = "no_key"
	BadRequest              Code = "bad_request"
	UnknownParam            Code = "unknown_param"
	Unauthorized            Code = "unauthorized"
	NotFound                Code = "not_found"
	MethodNotAllowed        Code = "method_not_allowed"
	RateLimited             Code = "rate_limited"
	Internal                Code = "internal"
	Timeout                 Code = "timeout"
	SnapshotPending         Code = "snapshot_pending"
	NotReady                Code = "not_ready"
	Disabled                Code = "disabled"
)

var statuses = map[Code]int{
	InvalidChain:            http.StatusBadRequest,
	InvalidAddress:          http.StatusBadRequest,
	InvalidLimit:            http.StatusBadRequest,
	InvalidCursor:           http.StatusBadRequest,
	InvalidTx:               http.StatusBadRequest,
	InvalidToken:            http.StatusBadRequest,
	UnknownToken:            http.StatusBadRequest,
	InvalidKind:             http.StatusBadRequest,
	InvalidStatus:           http.StatusBadRequest,
	InvalidFinality:         http.StatusBadRequest,
	InvalidDir:              http.StatusBadRequest,
	InvalidWindow:           http.StatusBadRequest,
	InvalidDays:             http.StatusBadRequest,
	InvalidBlock:            http.StatusBadRequest,
	InvalidHops:             http.StatusBadRequest,
	InvalidFrontierCap:      http.StatusBadRequest,
	InvalidStopAtAttributed: http.StatusBadRequest,
	InvalidStopOnSanctioned: http.StatusBadRequest,
	InvalidQuery:            http.StatusBadRequest,
	InvalidPerChain:         http.StatusBadRequest,
	InvalidBody:             http.StatusBadRequest,
	InvalidRule:             http.StatusBadRequest,
	InvalidPublicKey:        http.StatusBadRequest,
	NoKey:                   http.StatusBadRequest,
	BadRequest:              http.StatusBadRequest,
	UnknownParam:            http.StatusBadRequest,
	Unauthorized:            http.StatusUnauthorized,
	NotFound:                http.StatusNotFound,
	MethodNotAllowed:        http.StatusMethodNotAllowed,
	RateLimited:             http.StatusTooManyRequests,
	Internal:                http.StatusInternalServerError,
	Timeout:                 http.StatusServiceUnavailable,
	SnapshotPending:         http.StatusServiceUnavailable,
	NotReady:                http.StatusServiceUnavailable,
	Disabled:                http.StatusServiceUnavailable,
}

// Codes lists every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(statuses)) }

// Status is the code's HTTP status. A code that only a newer index knows is a 400.
func (c Code) Status() int { return cmp.Or(statuses[c], http.StatusBadRequest) }

// Error is a refusal. Each protocol gives it its own shape.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// RetryAfter is in seconds; 0 means that no retry is advised.
	RetryAfter int `json:"retryAfter,omitempty"`
	// Busy marks a timeout that was spent waiting for a turn.
	Busy bool `json:"busy,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Refuse makes an Error. The message says what to change.
func Refuse(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError turns any error into a refusal. The text of an unexpected one is withheld, so log it first.
func AsError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if errors.Is(err, screen.ErrBusy) {
		return &Error{Code: Timeout, Message: "too many heavy reads are under way; try again", RetryAfter: 5, Busy: true}
	}
	if errors.Is(err, screen.ErrBuilding) {
		return &Error{Code: SnapshotPending, Message: "the statistics are still being built; try again", RetryAfter: 60}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &Error{Code: Timeout, Message: "the read did not finish in time; try again", RetryAfter: 5}
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrOtherWriter) {
		return &Error{Code: NotReady, Message: "the ledger cannot be read now; try again shortly", RetryAfter: 5}
	}
	if errors.Is(err, screen.ErrNoFills) {
		return &Error{Code: NotReady, Message: "this network's addresses cannot be read now; try again shortly", RetryAfter: 5}
	}
	return Refuse(Internal, "internal error")
}

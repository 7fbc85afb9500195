package meter

import (
	"context"
	"errors"
	"net/http"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// outcome is coarser than ops.Code, which would multiply the series by forty.
type outcome string

// Only the last two are the instance's fault. The others are kept apart from them, or any visitor could raise an alert.
const (
	succeeded    outcome = "ok"
	invalid      outcome = "invalid"
	unauthorized outcome = "unauthorized"
	rateLimited  outcome = "rate_limited"
	cancelled    outcome = "cancelled"
	disabled     outcome = "disabled"
	unavailable  outcome = "unavailable"
	failed       outcome = "error"
)

func outcomeOf(err error) outcome {
	if err == nil {
		return succeeded
	}
	if errors.Is(err, context.Canceled) {
		return cancelled
	}
	code := ops.AsError(err).Code
	if code == ops.Disabled {
		return disabled
	}
	return outcomeOfStatus(code.Status())
}

func outcomeOfStatus(status int) outcome {
	switch {
	case status < http.StatusBadRequest:
		return succeeded
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return unauthorized
	case status == http.StatusTooManyRequests:
		return rateLimited
	case status < http.StatusInternalServerError:
		return invalid
	case status == http.StatusServiceUnavailable:
		return unavailable
	default:
		return failed
	}
}

package a2a

import (
	"fmt"
	"net/http"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// The codes that A2A and the contract add to JSON-RPC's.
const (
	serverError             = -32000
	taskNotFound            = -32001
	pushNotSupported        = -32003
	unsupportedOperation    = -32004
	contentTypeNotSupported = -32005
	versionNotSupported     = -32009
	deadlineExceeded        = -32050
)

// kinds gives each code the name that its messages begin with, and the reason in its ErrorInfo.
var kinds = map[int]struct{ name, reason string }{
	rpc.ParseError:          {"Parse error", "PARSE_ERROR"},
	rpc.InvalidRequest:      {"Invalid Request", "INVALID_REQUEST"},
	rpc.MethodNotFound:      {"Method not found", "METHOD_NOT_FOUND"},
	rpc.InvalidParams:       {"Invalid params", "INVALID_PARAMS"},
	rpc.InternalError:       {"Internal error", "INTERNAL_ERROR"},
	serverError:             {"Server error", "SERVER_ERROR"},
	taskNotFound:            {"TaskNotFoundError", "TASK_NOT_FOUND"},
	pushNotSupported:        {"PushNotificationNotSupportedError", "PUSH_NOTIFICATION_NOT_SUPPORTED"},
	unsupportedOperation:    {"UnsupportedOperationError", "UNSUPPORTED_OPERATION"},
	contentTypeNotSupported: {"ContentTypeNotSupportedError", "CONTENT_TYPE_NOT_SUPPORTED"},
	versionNotSupported:     {"VersionNotSupportedError", "VERSION_NOT_SUPPORTED"},
}

// failure is why a request has no result.
type failure struct {
	rpc.Error
	// overHTTP is set for the refusals that keep REST's status and shape.
	overHTTP *ops.Error
}

// refuse makes an error in the specification's shape.
func refuse(code int, format string, args ...any) *failure {
	kind := kinds[code]
	return &failure{Error: rpc.Error{
		Code:    code,
		Message: kind.name + ": " + fmt.Sprintf(format, args...),
		Data: func(e *jx.Encoder) {
			e.ArrStart()
			e.Obj(func(e *jx.Encoder) {
				reply.String(e, "@type", "type.googleapis.com/google.rpc.ErrorInfo")
				reply.String(e, "reason", kind.reason)
				reply.String(e, "domain", "a2a-protocol.org")
			})
			e.ArrEnd()
		},
	}}
}

// withObject swaps the error's data for an object, which clients of the contract expect on some errors.
func (f *failure) withObject(fields func(e *jx.Encoder)) *failure {
	f.Data = func(e *jx.Encoder) { e.Obj(fields) }
	return f
}

// form is the way in which a skill was called.
type form int

const (
	asMethod form = iota
	inMessage
)

// translate gives a refusal of the table its A2A code.
func (via form) translate(refusal *ops.Error, skill string) *failure {
	details := func(e *jx.Encoder) {
		reply.String(e, "reason", string(refusal.Code))
		e.FieldStart("retryable")
		e.Bool(refusal.RetryAfter > 0 || refusal.Code == ops.NotReady)
		reply.String(e, "read", skill)
	}
	var f *failure
	switch {
	case invoke.KeepsStatus(refusal):
		return &failure{overHTTP: refusal}
	case refusal.Code == ops.Timeout:
		f = &failure{Error: rpc.Error{Code: deadlineExceeded, Message: "deadline exceeded"}}
		return f.withObject(details)
	case refusal.Code.Status() < http.StatusInternalServerError:
		f = refuse(rpc.InvalidParams, "%s", refusal.Message)
	case via == asMethod:
		f = refuse(serverError, "%s", refusal.Message)
	default:
		f = refuse(rpc.InternalError, "%s", refusal.Message)
	}
	if via == asMethod {
		return f.withObject(details)
	}
	return f
}

// Package rpc reads and writes the JSON-RPC 2.0 envelope that A2A and MCP share.
package rpc

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
)

// The codes that JSON-RPC defines.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// Request is one call or notification.
type Request struct {
	// ID is as the client wrote it. It is nil if there is none, or if it is unreadable.
	ID     json.RawMessage
	Method string
	Params json.RawMessage
}

// Error is the error member of a response.
type Error struct {
	Code    int
	Message string
	// Data writes the value of the data member, if there is one.
	Data func(e *jx.Encoder)
}

// Parse checks the envelope. With an error, the request still has its id if that was readable.
// encoding/json skips values without recursion and bounds their depth, so nesting costs no stack.
func Parse(body []byte) (Request, *Error) {
	var req Request
	if !utf8.Valid(body) || !json.Valid(body) {
		return req, &Error{Code: ParseError, Message: "the body is not JSON, or is nested too deeply"}
	}
	if jx.DecodeBytes(body).Next() == jx.Array {
		return req, invalid("a batch is not supported; send one request at a time")
	}
	envelope, ok := ParseObject(body)
	if !ok {
		return req, invalid("a request must be an object")
	}
	if id, present := envelope["id"]; present {
		if kind := jx.DecodeBytes(id).Next(); kind != jx.String && kind != jx.Number && kind != jx.Null {
			return req, invalid("id must be a string, a number or null")
		}
		req.ID = id
	}
	if version, _ := envelope.String("jsonrpc"); version != "2.0" {
		return req, invalid("jsonrpc must be 2.0")
	}
	if req.Method, _ = envelope.String("method"); req.Method == "" {
		return req, invalid("method required")
	}
	req.Params = envelope["params"]
	return req, nil
}

func invalid(message string) *Error { return &Error{Code: InvalidRequest, Message: message} }

// Result writes the members of a response. The caller's function writes the result's value.
func Result(e *jx.Encoder, id json.RawMessage, result func(e *jx.Encoder)) {
	head(e, id)
	e.Field("result", result)
}

// Failure writes the members of an error response.
func Failure(e *jx.Encoder, id json.RawMessage, failure *Error) {
	head(e, id)
	e.FieldStart("error")
	e.Obj(func(e *jx.Encoder) {
		e.FieldStart("code")
		e.Int(failure.Code)
		reply.String(e, "message", failure.Message)
		if failure.Data != nil {
			e.Field("data", failure.Data)
		}
	})
}

func head(e *jx.Encoder, id json.RawMessage) {
	reply.String(e, "jsonrpc", "2.0")
	e.FieldStart("id")
	if id == nil {
		e.Null()
	} else {
		e.Raw(id)
	}
}

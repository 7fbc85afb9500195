package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"

	"github.com/go-faster/jx"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// exchange is one POST on its way through the SDK. It holds back what the SDK writes, so that
// the handlers inside can still decide the HTTP status and headers.
//
// It also carries a tool's answer past the SDK, which would scan those bytes seven times while
// nesting them in a response, at several times the cost of the read. The SDK encodes a result
// with two markers, and finish puts the answer in their places.
type exchange struct {
	http.ResponseWriter
	// ctx ends when the client goes. The SDK hands tools a context that does not.
	ctx context.Context

	status  int
	written bytes.Buffer

	initialized bool
	// overHTTP is a refusal that replaces the whole response.
	overHTTP *ops.Error
	answer   ops.Answer
	// marker is random, so that nothing which a client has echoed can equal it.
	marker string
}

type exchangeKey struct{}

// exchangeOf finds the exchange, which post puts in the context of every request to the SDK.
func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func (x *exchange) WriteHeader(status int)      { x.status = cmp.Or(x.status, status) }
func (x *exchange) Write(p []byte) (int, error) { return x.written.Write(p) }

// Flush has nothing to hurry: a response is one short burst of events.
func (x *exchange) Flush() {}

// hold keeps a tool's answer, and returns the result that stands for it.
func (x *exchange) hold(answer ops.Answer) *sdk.CallToolResult {
	// An event is one line, and in JSON a raw line break can only be white space.
	if bytes.IndexByte(answer.Body, '\n') >= 0 {
		answer.Body = bytes.ReplaceAll(answer.Body, []byte("\n"), nil)
	}
	x.answer, x.marker = answer, rand.Text()
	return &sdk.CallToolResult{
		Content:           []sdk.Content{&sdk.TextContent{Text: x.marker + "t"}},
		StructuredContent: x.marker + "o",
	}
}

// finish sends the response. The SDK has closed its session by now, so no handler is running.
func (x *exchange) finish() {
	w := x.ResponseWriter
	if x.overHTTP != nil {
		reply.PlainError(w, x.overHTTP)
		return
	}
	out := jx.GetWriter()
	defer jx.PutWriter(out)
	out.Buf = slices.Grow(out.Buf, x.written.Len()+3*len(x.answer.Body))
	x.splice(out)
	x.answer.Release()
	reply.Bytes(w, cmp.Or(x.status, http.StatusOK), w.Header().Get("Content-Type"), out.Buf)
}

func (x *exchange) splice(out *jx.Writer) {
	rest := x.written.Bytes()
	for opening := []byte(`"` + x.marker); x.marker != ""; {
		before, after, found := bytes.Cut(rest, opening)
		if !found {
			break
		}
		out.Raw(before)
		var asText bool
		if rest, asText = bytes.CutPrefix(after, []byte(`t"`)); asText {
			out.Buf = appendQuoted(out.Buf, x.answer.Body)
		} else {
			rest = bytes.TrimPrefix(after, []byte(`o"`))
			out.Raw(x.answer.Body)
		}
	}
	out.Raw(rest)
}

// escapes is 1 for the bytes that take a backslash.
var escapes = [256]uint8{'"': 1, '\\': 1}

// appendQuoted writes JSON as a JSON string. A general encoder branches at every quote, and takes several times as long.
func appendQuoted(out, value []byte) []byte {
	n := len(out)
	out = slices.Grow(out, 2*len(value)+2)
	out = out[:cap(out)]
	out[n] = '"'
	n++
	for _, c := range value {
		out[n] = '\\'
		n += int(escapes[c])
		out[n] = max(c, ' ') // a control character can only be white space
		n++
	}
	return append(out[:n], '"')
}

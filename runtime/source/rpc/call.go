package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/go-faster/jx"
)

const (
	maxBatch = 50
	// regrowAfter is the number of full batches after which a size that was lowered is doubled.
	regrowAfter = 64
	// throttledTries bounds the short waits of CallAll that no success comes between.
	throttledTries = 8
)

// batchSize learns how many calls an endpoint takes in one request.
type batchSize struct {
	mu                    sync.Mutex
	size, most, successes int
}

func (b *batchSize) get() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size
}

func (b *batchSize) failed(calls int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size, b.successes = max(calls/2, 1), 0
}

func (b *batchSize) succeeded(calls int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if calls < b.size {
		return
	}
	if b.successes++; b.successes >= regrowAfter {
		b.size, b.successes = min(2*b.size, b.most), 0
	}
}

// Call is one JSON-RPC call.
type Call struct {
	Method string
	Params []any
	// Decode reads the result. A null result does not reach it: that is an error of kind Behind.
	Decode func(*jx.Decoder) error
}

type request struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id"`
	Method  string `json:"method"`
	Params  []any  `json:"params"`
}

func (c *Call) request(id int) request {
	return request{"2.0", id, c.Method, append([]any{}, c.Params...)}
}

// Call makes one call.
func (e *Endpoint) Call(ctx context.Context, call Call) error {
	body, err := json.Marshal(call.request(1))
	if err != nil {
		return err
	}
	return e.Post(ctx, e.URL, body, 1, func(d *jx.Decoder) error { return e.readAnswer(d, &call) })
}

// errNoBatch is a node's refusal of a batch as such.
var errNoBatch = errors.New("no batch")

// CallAll makes the calls, in batches as large as the node takes, and stops at the first failure.
// Nothing may rest on a batch reaching one node: balancers split them. A call may be decoded twice.
func (e *Endpoint) CallAll(ctx context.Context, calls []Call) error {
	for throttles := 0; len(calls) > 0; {
		n := min(len(calls), e.batchSize.get())
		var err error
		if n == 1 {
			err = e.Call(ctx, calls[0])
		} else {
			err = e.batch(ctx, calls[:n])
		}
		switch {
		case err == nil:
			e.batchSize.succeeded(n)
			calls, throttles = calls[n:], 0
		case errors.Is(err, errNoBatch):
			e.batchSize.failed(n)
		// A batch that is larger than a plan's rate never gets through, and to give up would waste the calls before it.
		case Brief(err) && throttles < throttledTries:
			if throttles++; n > 1 {
				e.batchSize.failed(n)
			}
		default:
			return err
		}
	}
	return nil
}

func (e *Endpoint) batch(ctx context.Context, calls []Call) error {
	requests := make([]request, len(calls))
	for i := range calls {
		requests[i] = calls[i].request(i)
	}
	body, err := json.Marshal(requests)
	if err != nil {
		return err
	}
	answered := false
	err = e.Post(ctx, e.URL, body, len(calls), func(d *jx.Decoder) error {
		if d.Next() != jx.Array {
			return cmp.Or(e.readAnswer(d, &Call{Method: "batch", Decode: (*jx.Decoder).Skip}), errNoBatch)
		}
		answers, err := answersByID(d, len(calls))
		if err != nil {
			return err
		}
		answered = true
		for i, answer := range answers {
			if err := e.readAnswer(jx.DecodeBytes(answer), &calls[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if Is(err, TooLarge) || (!answered && Is(err, Refused)) {
		return errNoBatch
	}
	return err
}

func answersByID(d *jx.Decoder, n int) ([]jx.Raw, error) {
	answers := make([]jx.Raw, n)
	err := d.Arr(func(d *jx.Decoder) error {
		answer, err := d.Raw()
		if err != nil {
			return err
		}
		return jx.DecodeBytes(answer).ObjBytes(func(d *jx.Decoder, key []byte) error {
			if string(key) != "id" || d.Next() != jx.Number {
				return d.Skip()
			}
			id, err := d.Int()
			if err == nil && id >= 0 && id < n {
				answers[id] = answer
			}
			return err
		})
	})
	if err == nil && slices.ContainsFunc(answers, func(answer jx.Raw) bool { return answer == nil }) {
		return nil, errors.New("the batch lacks an answer")
	}
	return answers, err
}

func (e *Endpoint) readAnswer(d *jx.Decoder, call *Call) error {
	var failure *Error
	decoded := false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch name := string(key); {
		case d.Next() == jx.Null:
			return d.Null()
		case name == "result":
			decoded = true
			return call.Decode(d)
		case name == "error", name == "Error": // the second is Tron's
			failure, err = e.ReadError(d, call.Method)
			return err
		}
		return d.Skip()
	})
	switch {
	case failure != nil:
		return failure
	case err == nil && !decoded:
		return e.Fail(Behind, "%s: the node has no result", call.Method)
	}
	return err
}

// ReadError reads the error member of an answer: an object, or a bare string.
func (e *Endpoint) ReadError(d *jx.Decoder, method string) (*Error, error) {
	raw, err := d.Raw()
	if err != nil {
		return nil, err
	}
	var fields struct{ Code int }
	_ = json.Unmarshal(raw, &fields) // a string has no code
	status := http.StatusOK
	if fields.Code == http.StatusTooManyRequests {
		status = fields.Code
	}
	failure := e.Fail(classify(status, string(raw)), "%s: %s", method, raw)
	failure.Code = fields.Code
	return failure, nil
}

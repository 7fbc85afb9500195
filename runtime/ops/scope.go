package ops

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
)

// Scope is what one tenant may read. It is the Caller that runs operations.
type Scope struct {
	// Networks is in the order of the tenant's spec.
	Networks []*screen.Network
	*screen.Screener
	Watchlist watch.List
}

// partial is an answer that can tell that a figure in it could not be read.
type partial interface{ partial() bool }

// Building is the answer of an operation that goes on in the background. The front adds the request's id.
type Building struct {
	Status            string `json:"status"`
	RetryAfterSeconds int    `json:"retry_after_seconds"`
	Note              string `json:"note"`
}

// Call implements Caller.
func (s *Scope) Call(ctx context.Context, call Call) (Answer, error) {
	op := Find(call.Op)
	if op == nil {
		return Answer{}, Refuse(NotFound, "the index does not know the operation %q; it may be older than this front", call.Op)
	}
	r := &request{Scope: s, op: op, rest: call.REST, body: call.Body}
	if err := r.parse(call.Args); err != nil {
		return Answer{}, err
	}
	result, err := op.run(ctx, r)
	answer := Answer{Status: http.StatusOK}
	if op.Writes && op.Method == http.MethodPost {
		answer.Status = http.StatusCreated
	}
	if op.MayBuild && errors.Is(err, screen.ErrBuilding) {
		answer = Answer{Status: http.StatusAccepted, NoStore: true, RetryAfter: 5}
		result, err = Building{"building", answer.RetryAfter, "The answer is still being built. Ask again with the same parameters."}, nil
	}
	if err != nil {
		return Answer{}, err
	}
	if p, ok := result.(partial); ok {
		answer.NoStore = p.partial()
	}
	answer.NoStore = answer.NoStore || op.Keyed
	fair.Pause(ctx)
	err = answer.encode(result)
	return answer, err
}

// Ready implements Caller.
func (s *Scope) Ready(ctx context.Context) error {
	for _, n := range s.Networks {
		view, err := n.Ledger.View(ctx)
		if err != nil {
			return err
		}
		view.Close()
	}
	return nil
}

// parse runs the parsers in the row's order, so one may rest on those before it.
func (r *request) parse(args map[string]string) error {
	for _, p := range r.op.Params {
		text, given := args[p.Name]
		text = strings.TrimSpace(text)
		var err error
		switch {
		case p.RESTOnly && !r.rest:
		case text != "":
			err = p.parse(r, text)
		case p.Required && p.missing != nil:
			err = p.missing(r)
		case p.Required:
			return Refuse(p.Code, "%s required", p.Name)
		case given:
			return Refuse(p.Code, "%s is empty; give a value, or leave it out", p.Name)
		case p.preset != nil:
			p.preset(r)
		}
		if _, worded := errors.AsType[*Error](err); worded {
			return err
		} else if err != nil {
			return Refuse(p.Code, "%v", err)
		}
	}
	return nil
}

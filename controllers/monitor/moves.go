package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// Move is a tenant's watchlist on its way between two indexes, of which only URL and AdminToken count.
type Move struct {
	Tenant   string
	From, To Target
}

// Outcome is how a move stands.
type Outcome struct {
	// Done is set once the new index has all of the list, and the old one none.
	Done bool
	// Problem holds no address of either index, and of their words only what the new one says of the tenant's list.
	Problem string
}

const (
	// stepTimeout is under the index's own limit on writing an answer.
	stepTimeout = 25 * time.Second
	// maxPages is more than the largest list that an index takes has.
	maxPages = 5000
)

// Moves carries watchlists. It is a source of the instances whose outcome has changed.
type Moves struct {
	tracker[Move, Outcome]
	client
	options Options
}

// NewMoves returns a Moves, which must be started before Track is called.
func NewMoves(options Options, log logr.Logger) *Moves {
	m := &Moves{client: newClient(options, stepTimeout, log), options: options}
	m.poll = m.carry
	return m
}

// String names the source in the controller's log, which would otherwise print the targets.
func (m *Moves) String() string { return "watchlist mover" }

// Track has the move made, and returns its outcome, or nil if there is none yet. It never blocks.
func (m *Moves) Track(instance types.NamespacedName, revision string, move Move) *Outcome {
	return m.track(instance, revision, move)
}

// Latest returns the outcome of a move that is being tracked, or nil.
func (m *Moves) Latest(instance types.NamespacedName, revision string) *Outcome {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.pollers[instance]; p != nil && p.revision == revision {
		return p.retarget(p.current())
	}
	return nil
}

func (m *Moves) carry(ctx context.Context, p *poller[Move, Outcome]) {
	began, h := time.Now(), &handOver{client: m.client}
	for failures := 1; ; failures++ {
		h.Move = p.current()
		err := h.attempt(ctx)
		if err == nil {
			p.publish(Outcome{Done: true})
			return
		}
		if ctx.Err() == nil && time.Since(began) > m.options.Patience {
			p.publish(Outcome{Problem: err.Error()})
		}
		if !delay.Sleep(ctx, delay.Backoff(firstRetry, 4*m.options.Interval, failures), p.retargeted) {
			return
		}
	}
}

// handOver needs no memory of its own, since the new index skips what it has. The cursor only saves work.
type handOver struct {
	client
	Move
	alertCursor string
}

var errBehind = errors.New("the rules have moved, but the previous index is behind the new one on a network, and still owes the alerts of the blocks between; check its RPC nodes")

// attempt goes through every step. Both indexes fire the rules for a while, so that no block falls between them.
func (h *handOver) attempt(ctx context.Context) error {
	// The alerts go first, so that they keep their numbers.
	if _, _, err := h.copy(ctx, link.PartAlerts, &h.alertCursor); err != nil {
		return err
	}
	old, receipt, err := h.copy(ctx, link.PartRules, new(""))
	if err != nil {
		return err
	}
	if _, _, err := h.copy(ctx, link.PartAlerts, &h.alertCursor); err != nil {
		return err
	}
	if _, _, err := h.copy(ctx, link.PartDeliveries, new("")); err != nil {
		return err
	}
	for id, needed := range receipt.Marks {
		if mark, followed := old.Marks[id]; followed && mark < needed {
			return errBehind
		}
	}
	if err := h.post(ctx, h.From, link.DropPath, link.Step{Tenant: h.Tenant, Stamp: old.Stamp}, nil); err != nil {
		return blame("previous", err)
	}
	return blame("new", h.post(ctx, h.To, link.FinishPath, link.Step{Tenant: h.Tenant}, nil))
}

// copy passes on one part from a cursor. It returns the first page, without its items, and the last receipt.
func (h *handOver) copy(ctx context.Context, part string, cursor *string) (first link.Parcel, receipt link.Receipt, _ error) {
	for page := range maxPages {
		var parcel link.Parcel
		if err := h.post(ctx, h.From, link.ExportPath, link.Step{Tenant: h.Tenant, Part: part, Cursor: *cursor}, &parcel); err != nil {
			return first, receipt, blame("previous", err)
		}
		parcel.Part = part
		if err := h.post(ctx, h.To, link.ImportPath, link.Step{Tenant: h.Tenant, Parcel: parcel}, &receipt); err != nil {
			if refusal, ok := errors.AsType[*httpError](err); ok && refusal.status == http.StatusUnprocessableEntity {
				return first, receipt, fmt.Errorf("the new set refuses them: %s", refusal.text)
			}
			return first, receipt, blame("new", err)
		}
		if page == 0 {
			first = link.Parcel{Stamp: parcel.Stamp, Marks: parcel.Marks}
		}
		if *cursor = parcel.Cursor; !parcel.More {
			return first, receipt, nil
		}
	}
	return first, receipt, errors.New("the previous index's export has no end")
}

// blame words an index's failure for a tenant, who may not be the index's owner.
func blame(which string, err error) error {
	refusal, refused := errors.AsType[*httpError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errUnreachable):
		return fmt.Errorf("the %s index does not answer", which)
	case !refused:
		return fmt.Errorf("the %s index's answer is malformed or too large", which)
	case refusal.status == http.StatusNotFound:
		return fmt.Errorf("the %s index runs a release that cannot move watchlists; its ScannerNetworkSet needs a newer image", which)
	}
	return fmt.Errorf("the %s index answers HTTP %d", which, refusal.status)
}

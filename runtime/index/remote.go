package index

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	probeEvery = time.Second
	// probePatience allows for the first look, which makes the tables.
	probePatience = 30 * time.Second
	// expectFor outlasts any read that rests on a fill. It ends at all, since a ledger that is made anew counts from 0.
	expectFor = time.Minute
	// replicaWait is how long a read waits for a replica to show a fill.
	replicaWait = 1500 * time.Millisecond
)

// remoteLedger is a ledger in ClickHouse as requests and the watcher read it.
type remoteLedger struct {
	store.Ledger
	log logr.Logger
	// probed is the outcome of the last look, and nil before the first.
	probed atomic.Pointer[error]
	// move is set until it is known that the volume's ledger has been moved, or is not to be.
	move atomic.Pointer[move]

	mu sync.Mutex
	// latest is the state of a recent view. era rises when one that is opened afterwards has an earlier state.
	latest atomic.Pointer[store.State]
	era    uint64
	// filled is the least revision that a view must have, until filledUntil.
	filled      uint64
	filledUntil time.Time
}

var (
	errMoving = fmt.Errorf("%w: it is being moved to ClickHouse", store.ErrUnavailable)
	errBehind = fmt.Errorf("%w: ClickHouse does not show the last fill yet", store.ErrUnavailable)
)

// View implements store.Ledger.
func (l *remoteLedger) View(ctx context.Context) (store.View, error) {
	if m := l.move.Load(); m != nil {
		if from := m.from.Load(); from != nil {
			return (*from).View(ctx)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, ops.ReadDeadline)
	defer cancel()
	for began := time.Now(); ; {
		view, err := l.open(ctx)
		if !errors.Is(err, errBehind) || time.Since(began) > replicaWait {
			return view, err
		}
		resume := fair.Idle(ctx)
		alive := delay.Sleep(ctx, replicaWait/100, nil)
		if resume(); !alive {
			return nil, ctx.Err()
		}
	}
}

func (l *remoteLedger) open(ctx context.Context) (store.View, error) {
	before := l.latest.Load()
	view, err := l.Ledger.View(ctx)
	if err != nil {
		// Whatever keeps a ledger in ClickHouse from opening, the index is not at fault.
		return nil, fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	state := view.State()
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case isPartCopy(state), !state.Started && l.move.Load() != nil:
		view.Close()
		return nil, errMoving
	case state.Revision < l.filled && time.Now().Before(l.filledUntil):
		view.Close()
		return nil, errBehind
	case before == nil || state.Revision < before.Revision || state.Rewrites < before.Rewrites:
		l.era++
	}
	l.latest.Store(state)
	return screen.Era{View: view, Number: l.era}, nil
}

// expect keeps later views from being older than a fill, as they are until the next look at the watermark.
func (l *remoteLedger) expect(revision uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); revision >= l.filled || now.After(l.filledUntil) {
		l.filled, l.filledUntil = revision, now.Add(expectFor)
	}
}

// watch looks at ClickHouse for the status, which must not wait for it.
func (l *remoteLedger) watch(ctx context.Context) {
	for {
		err := l.probe(ctx)
		if ctx.Err() != nil {
			return
		}
		if last := l.probed.Swap(&err); err != nil && (last == nil || *last == nil) {
			l.log.Error(err, "the ledger cannot be used")
		} else if err == nil && last != nil && *last != nil {
			l.log.Info("the ledger is back")
		}
		delay.Sleep(ctx, probeEvery, nil)
	}
}

func (l *remoteLedger) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	view, err := l.Ledger.View(ctx)
	if err == nil {
		view.Close()
	}
	return err
}

// status leaves the error's text to the log, since it changes from one attempt to the next.
func (l *remoteLedger) status() link.LedgerStatus {
	probed, m := l.probed.Load(), l.move.Load()
	switch {
	case probed == nil:
		return link.LedgerStatus{Reason: link.LedgerConnecting, Message: "Waiting for ClickHouse's first answer."}
	case errors.Is(*probed, store.ErrOtherWriter):
		return link.LedgerStatus{Reason: link.LedgerOtherWriter, Message: "Another index writes to this database. Stop it and restart this one, or give this set a database of its own."}
	case *probed != nil:
		return link.LedgerStatus{
			Reason:  link.LedgerUnreachable,
			Message: "ClickHouse is down, or refuses the index. Check the Secret's url, username and password, and the user's rights; the index's log has its answer.",
		}
	case m != nil:
		return m.status()
	}
	return link.LedgerStatus{Available: true, Reason: link.LedgerAvailable}
}

// qualify blames the ledger where that is what holds a network up.
func (l *remoteLedger) qualify(p store.Progress) store.Progress {
	if status := l.status(); !status.Available {
		if p.Synced, p.Reason, p.Advice = false, "LedgerUnavailable", status.Message; status.Reason == link.LedgerMoving {
			p.Reason = status.Reason
		}
	}
	return p
}

// moveIn returns once no ledger is left to move.
func (l *remoteLedger) moveIn(ctx context.Context) {
	if m := l.move.Load(); m != nil && m.run(ctx) {
		l.move.Store(nil)
	}
}

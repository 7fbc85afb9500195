package index

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

// eventsAStep is how many events a step of a move holds.
var eventsAStep = 50_000

// move copies a network's ledger from the volume to ClickHouse. Nothing is ingested meanwhile, so the source stands still.
//
// Each step is committed with a state that has not started, and whose only streams say how far the copy is and of what.
// The real state comes last.
type move struct {
	network *chain.Network
	open    func(*chain.Network) (store.Ledger, error)
	to      store.Ledger
	log     logr.Logger

	// from is set once ClickHouse has shown that it lacks the ledger. Until then the volume's may be long out of date.
	from   atomic.Pointer[store.Ledger]
	failed atomic.Pointer[moveError]
}

// moveError is a failure that no retry mends. Its text is for the set's owner.
type moveError string

func (e moveError) Error() string { return string(e) }

const (
	errUnopened   moveError = "The ledger on the volume cannot be opened; the index's log says why."
	errOtherCopy  moveError = "ClickHouse holds part of another volume's ledger. Give this set an empty database."
	errCopyFaulty moveError = "The copy in ClickHouse differs from the ledger on the volume, and is not used. Give this set an empty database to try again."
)

const copyStreams = "moving/"

func isPartCopy(s *store.State) bool { return !s.Started && hasStream(s, copyStreams) }

func hasStream(s *store.State, prefix string) bool {
	for stream := range s.Covered {
		if strings.HasPrefix(string(stream), prefix) {
			return true
		}
	}
	return false
}

func (m *move) status() link.LedgerStatus {
	switch failed := m.failed.Load(); {
	case failed != nil:
		return link.LedgerStatus{Reason: link.LedgerMoveFailed, Message: m.network.Slug + ": " + failed.Error()}
	case m.from.Load() == nil:
		return link.LedgerStatus{Reason: link.LedgerConnecting, Message: "Opening the ledger."}
	}
	return link.LedgerStatus{Reason: link.LedgerMoving, Message: "The ledger of " + m.network.Slug + " is being copied from the volume. Ingest rests until that ends."}
}

// run reports whether ClickHouse's ledger is the one to use. It gives false only once the context has ended.
func (m *move) run(ctx context.Context) bool {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := m.try(ctx)
		if err == nil {
			return true
		}
		// Until ClickHouse has answered there may be nothing to move, and its failure is logged as the ledger's.
		final, isFinal := errors.AsType[moveError](err)
		if ctx.Err() == nil && (isFinal || m.from.Load() != nil && failures&(failures-1) == 0) {
			m.log.Error(err, "moving the ledger to ClickHouse", "failures", failures)
		}
		if isFinal {
			m.failed.Store(&final)
			<-ctx.Done()
		}
		delay.Sleep(ctx, delay.Backoff(probeEvery/4, 10*time.Second, failures), nil)
	}
	return false
}

func (m *move) try(ctx context.Context) error {
	target, err := m.to.View(ctx)
	if err != nil {
		return err
	}
	there := target.State()
	if target.Close(); there.Started {
		m.log.Info("ClickHouse has the ledger, so the one on the volume is not used")
		return nil
	}
	if m.from.Load() == nil {
		from, err := m.open(m.network)
		if err != nil {
			return errors.Join(errUnopened, err)
		}
		m.from.Store(&from)
	}
	source, err := (*m.from.Load()).View(ctx)
	if err != nil {
		return err
	}
	defer source.Close()
	if !source.State().Started && !isPartCopy(there) {
		return nil
	}
	if err := m.copyEvents(ctx, source, there); err != nil {
		return err
	}
	if err := m.check(ctx, source); err != nil {
		return err
	}
	if err := m.to.Commit(ctx, &chain.Events{}, source.State()); err != nil {
		return err
	}
	m.log.Info("moved the ledger to ClickHouse")
	return nil
}

// copyEvents goes on from what ClickHouse's state says is there.
func (m *move) copyEvents(ctx context.Context, source store.View, there *store.State) error {
	// A ledger's peers are keyed at random, so one of them names it.
	ofLedger := fmt.Sprintf("%s%x/", copyStreams, source.Peer(&chain.Address{}))
	ofRevision := fmt.Sprintf("%s%d/", ofLedger, source.State().Revision)
	blocks, approvals := store.Stream(ofRevision+"blocks"), store.Stream(ofRevision+"approvals")
	switch {
	case !isPartCopy(there), hasStream(there, ofRevision):
	case !hasStream(there, ofLedger):
		return errOtherCopy
	default:
		// The index has gone back to the volume since, and written there.
		if err := m.to.Rollback(ctx, 0, &store.State{}); err != nil {
			return err
		}
	}
	at := pebble.Cursor{Block: there.Covered[blocks].Len(), Approvals: there.Covered[approvals].Len()}
	m.log.Info("copying the ledger to ClickHouse", "fromBlock", at.Block)
	logged := time.Now()
	return pebble.Export(ctx, source, at, eventsAStep, func(events *chain.Events, next pebble.Cursor) error {
		if time.Since(logged) > time.Minute {
			logged = time.Now()
			m.log.Info("copying the ledger to ClickHouse", "fromBlock", min(next.Block, source.State().Tip.Number), "tip", source.State().Tip.Number)
		}
		return m.to.Commit(ctx, events, &store.State{Covered: map[store.Stream]chain.Ranges{
			blocks: chain.Ranges{}.With(chain.Between(0, next.Block)), approvals: chain.Ranges{}.With(chain.Between(0, next.Approvals)),
		}})
	})
}

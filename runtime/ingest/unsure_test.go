package ingest

import (
	"context"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

// mute applies each commit, and loses its answer.
type mute struct{ store.Ledger }

func (l mute) Commit(ctx context.Context, events *chain.Events, state *store.State) error {
	if err := l.Ledger.Commit(ctx, events, state); err != nil {
		return err
	}
	return store.ErrUnavailable
}

func TestAWriteWhoseAnswerWasLostIsNotOverwritten(t *testing.T) {
	ledgers, network := pebble.New(pebble.Options{Dir: t.TempDir()}), chain.Known("base")
	defer func() { _ = ledgers.Close() }()
	ledger, err := ledgers.Ledger(network)
	if err != nil {
		t.Fatal(err)
	}
	l := NewUnread(Options{Network: network, Ledger: mute{ledger}})
	for want := range uint64(3) {
		// Only the write that follows a read of the state reaches the ledger.
		_ = l.Add(t.Context(), &chain.Events{})
		if err := l.readState(t.Context()); err != nil || l.State().Filled != want {
			t.Fatalf("the state has %d fills, want %d: %v", l.State().Filled, want, err)
		}
		if l.Add(t.Context(), &chain.Events{}) == nil {
			t.Fatal("a lost answer passed for a success")
		}
	}
}

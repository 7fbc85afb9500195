package index

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/clickhouse"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ledgerOf(t *testing.T, s store.Store) store.Ledger {
	t.Cleanup(func() { must(t, s.Close()) })
	l, err := s.Ledger(chain.Known("ethereum"))
	must(t, err)
	return l
}

func onPebble(t *testing.T) store.Ledger {
	return ledgerOf(t, pebble.New(pebble.Options{Dir: t.TempDir(), CacheBytes: 1 << 20}))
}

// target is ClickHouse if there is one.
func target(t *testing.T) store.Ledger {
	if !chtest.Enabled() {
		return onPebble(t)
	}
	return ledgerOf(t, clickhouse.New(clickhouse.Options{Config: chtest.Server(t), Writer: "test"}))
}

func party(i int) chain.Address { return chain.Address{12: 1, 31: byte(i)} }

const parties = 12

// filled has every kind of event in 200 blocks, of which the first half is pruned.
func filled(t *testing.T) store.Ledger {
	l, random := onPebble(t), rand.New(rand.NewPCG(1, 2))
	var e chain.Events
	for i := range uint32(300) {
		at := chain.At{Block: random.Uint64N(200), Index: i, Tx: chain.TxID{byte(i)}}
		at.Time = int64(at.Block) * 3000
		token, from, to := chain.Known("ethereum").Tokens[i%2].Address, party(random.IntN(parties)), party(random.IntN(parties))
		e.Transfers = append(e.Transfers, chain.Transfer{At: at, Token: token, From: from, To: to, Amount: uint256.Int{uint64(i), 0, 0, uint64(i % 3)}})
		e.Approvals = append(e.Approvals, chain.Approval{At: at, Token: token, Owner: from, Spender: to, Amount: uint256.Int{uint64(i % 5)}})
		if i%30 == 0 {
			e.Acts = append(e.Acts, chain.Act{At: at, Token: token, Subject: from, Action: chain.Freeze})
			e.Steps = append(e.Steps, chain.Step{At: at, Token: token, ID: uint64(i), Target: to})
		}
	}
	must(t, l.Commit(t.Context(), &e, &store.State{Started: true, Revision: 7, Tip: chain.Header{Number: 199}}))
	must(t, l.Prune(t.Context(), chain.Between(0, 100), func(row *chain.Transfer) bool { return row.From == party(0) }))
	return l
}

// faulty changes what is committed, or fails it.
type faulty struct {
	store.Ledger
	fault func(*chain.Events) error
}

func (l faulty) Commit(ctx context.Context, events *chain.Events, state *store.State) error {
	if err := l.fault(events); err != nil {
		return err
	}
	return l.Ledger.Commit(ctx, events, state)
}

// cutAfter fails all but the first commits.
func cutAfter(l store.Ledger, commits int) store.Ledger {
	return faulty{l, func(*chain.Events) error {
		if commits--; commits < 0 {
			return store.ErrUnavailable
		}
		return nil
	}}
}

func newMove(from, to store.Ledger) *move {
	return &move{network: chain.Known("ethereum"), open: func(*chain.Network) (store.Ledger, error) { return from, nil }, to: to}
}

func viewOf(t *testing.T, l store.Ledger) store.View {
	view, err := l.View(t.Context())
	must(t, err)
	t.Cleanup(view.Close)
	return view
}

func wantEqual(t *testing.T, from, to store.Ledger) {
	t.Helper()
	source, moved := viewOf(t, from), viewOf(t, to)
	if !reflect.DeepEqual(source.State(), moved.State()) {
		t.Errorf("the state is %+v, want %+v", moved.State(), source.State())
	}
	all := store.TransferQuery{Page: store.Page{Blocks: chain.Since(0), Limit: 1000}, Tokens: chain.Known("ethereum").Tokens}
	must(t, same("transfers", source, moved, func(v store.View) ([]chain.Transfer, error) { return v.Transfers(t.Context(), all) }))
	for i := range parties {
		must(t, same("approvals", source, moved, func(v store.View) ([]chain.Approval, error) { return v.Approvals(t.Context(), party(i), 1000) }))
	}
}

func inSmallSteps(t *testing.T) {
	usual := eventsAStep
	eventsAStep = 30
	t.Cleanup(func() { eventsAStep = usual })
}

func TestAMoveThatIsCutShortGoesOn(t *testing.T) {
	inSmallSteps(t)
	from, to := filled(t), target(t)
	writer, reader, tries := &remoteLedger{Ledger: to}, &remoteLedger{Ledger: to}, 1
	for m := newMove(from, cutAfter(to, 1)); m.try(t.Context()) != nil; m = newMove(from, cutAfter(to, 1)) {
		if tries++; tries > 30 {
			t.Fatal("the move makes no progress")
		}
		if writer.move.Store(m); !viewOf(t, writer).State().Started || m.status().Reason != "Moving" {
			t.Errorf("the writer does not answer from its volume, or says %+v", m.status())
		}
		if _, err := reader.View(t.Context()); !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("a reader of half a copy gets %v", err)
		}
	}
	if tries < 8 {
		t.Errorf("the move took only %d steps", tries)
	}
	wantEqual(t, from, to)
}

func TestAMoveStartsAnewIfItsSourceChanged(t *testing.T) {
	inSmallSteps(t)
	from, to := filled(t), target(t)
	if newMove(from, cutAfter(to, 4)).try(t.Context()) == nil {
		t.Fatal("the move was not cut short")
	}
	if err := newMove(filled(t), to).try(t.Context()); !errors.Is(err, errOtherCopy) {
		t.Errorf("moving another volume there ends with %v", err)
	}
	must(t, from.Rollback(t.Context(), 110, &store.State{Started: true, Revision: 8, Tip: chain.Header{Number: 109}}))
	must(t, newMove(from, to).try(t.Context()))
	must(t, newMove(filled(t), to).try(t.Context())) // which must add nothing
	wantEqual(t, from, to)
}

// The fixtures' tokens are not built in, so they also stand for those that are no longer enabled.
func TestAFormat1LedgerMoves(t *testing.T) {
	dir, to := t.TempDir(), clickhouse.New(clickhouse.Options{Config: chtest.Server(t), Writer: "test"})
	must(t, os.CopyFS(dir, os.DirFS("../store/pebble/testdata/format1")))
	from := pebble.New(pebble.Options{Dir: dir})
	t.Cleanup(func() { must(t, errors.Join(from.Close(), to.Close())) })
	for _, network := range []*chain.Network{chain.Known("ethereum"), chain.Known("solana")} {
		l, err := to.Ledger(network)
		must(t, err)
		must(t, (&move{network: network, open: from.Ledger, to: l}).try(t.Context()))
		view := viewOf(t, l)
		if days, err := view.Volumes(t.Context(), 0); len(days) == 0 || !view.State().Started {
			t.Errorf("%s was not moved: %v", network.Slug, err)
		}
	}
}

func TestAFaultyCopyIsNotPublished(t *testing.T) {
	from := filled(t)
	for name, fault := range map[string]func(*chain.Events){
		"an amount": func(e *chain.Events) { e.Transfers[0].Amount[1]++ },
		"an act":    func(e *chain.Events) { e.Acts = e.Acts[1:] },
		"approvals": func(e *chain.Events) { e.Approvals = nil },
	} {
		to := onPebble(t)
		err := newMove(from, faulty{to, func(e *chain.Events) error {
			if len(e.Transfers) > 0 {
				fault(e)
			}
			return nil
		}}).try(t.Context())
		if !errors.Is(err, errCopyFaulty) || viewOf(t, to).State().Started {
			t.Errorf("with a fault in %s, the move ends with %v", name, err)
		}
	}
}

func TestViewsFollowFillsAndTellErasApart(t *testing.T) {
	l := &remoteLedger{Ledger: onPebble(t)}
	eraAt := func(revision uint64) uint64 {
		must(t, l.Commit(t.Context(), &chain.Events{}, &store.State{Started: true, Revision: revision}))
		return viewOf(t, l).(screen.Era).Number
	}
	if first, later, restored := eraAt(5), eraAt(6), eraAt(2); first != later || later == restored {
		t.Errorf("the eras are %d, %d and, after going back, %d", first, later, restored)
	}
	l.expect(3)
	if _, err := l.open(t.Context()); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("a view from before a fill gives %v", err)
	}
	eraAt(3)
}

func TestWithClickHouseABackupHoldsTheTenantStoreAlone(t *testing.T) {
	cfg := config.Index{
		Sanctions:  config.Sanctions{Lists: config.Lists{URLs: []string{"http://127.0.0.1:1"}, Refresh: time.Hour}, StaleAfter: 2 * time.Hour},
		ClickHouse: &config.ClickHouse{URLs: []string{"http://127.0.0.1:1"}, Database: "unused"},
	}
	dir := t.TempDir()
	x, err := Open(t.Context(), cfg, dir, logr.Discard())
	must(t, err)
	defer func() { must(t, x.Close()) }()
	_, err = x.openLocal(chain.Known("ethereum"))
	must(t, err)
	must(t, x.checkpoint(filepath.Join(dir, "copy")))
	if copied, _ := os.ReadDir(filepath.Join(dir, "copy")); len(copied) != 1 || copied[0].Name() != tenantsFolder {
		t.Errorf("the backup holds %v", copied)
	}
}

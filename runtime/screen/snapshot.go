package screen

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Windows are the spans that statistics and rankings are kept for.
var Windows = []time.Duration{24 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour}

// MaxPlaces is the length of a ranking.
const MaxPlaces = 50

// Snapshot is a network's statistics and rankings at one moment. All requests share it, and it is never changed.
type Snapshot struct {
	Basis
	// Windows is in the order of the package's.
	Windows []Window
	BuiltAt time.Time

	state *store.State
	took  time.Duration
}

// Window is the figures of one span.
type Window struct {
	// From is its start in Unix seconds, which is later than the span's where the kept history is shorter.
	From int64
	// Complete is whether all of it has been read.
	Complete bool
	// Volumes is in the order of the network's tokens.
	Volumes []store.Volume
	Freezes int
	store.Ranking
}

const (
	// A snapshot is rebuilt only while it is asked for, and for at most one part in this many of the time.
	snapshotDuty = 10
	// snapshotEvery is the least time between rebuilds for new blocks. A backfill's rows do not wait for it.
	snapshotEvery = 30 * time.Second
	// quickSnapshot is a rebuild that is worth waiting for, rather than answering from the last.
	quickSnapshot = 500 * time.Millisecond
)

// StartSnapshot starts a rebuild if one is due. The function that it returns gives the snapshot, or ErrBuilding.
func (n *Network) StartSnapshot(request context.Context) (func() (*Snapshot, error), error) {
	view, err := n.Ledger.View(request)
	if err != nil {
		return nil, err
	}
	state, last := view.State(), n.snapshot.Load()
	view.Close()
	if last != nil && !last.isDue(state) {
		return func() (*Snapshot, error) { return last, nil }, nil
	}
	job := n.snapshotJobs.start(struct{}{}, 0, n.buildSnapshot)
	return func() (*Snapshot, error) {
		// One that nobody has asked for in a long while is too old to pass for the present.
		if last != nil && last.took > quickSnapshot && time.Since(last.BuiltAt) < max(time.Hour, 3*snapshotDuty*last.took) {
			return last, nil
		}
		ctx, cancel := budget(request)
		defer cancel()
		s, err := job.wait(ctx)
		if outOfBudget(request, err) {
			return nil, ErrBuilding
		}
		return s, err
	}, nil
}

func (s *Snapshot) isDue(now *store.State) bool {
	age := time.Since(s.BuiltAt)
	if s.took < quickSnapshot/50 {
		return now.Revision != s.state.Revision
	}
	return now.Revision != s.state.Revision && age > snapshotDuty*s.took && (now.Filled != s.state.Filled || age > snapshotEvery)
}

func (n *Network) buildSnapshot(ctx context.Context) (s *Snapshot, err error) {
	err = n.screener.snapshots.run(ctx, func() error {
		started := time.Now()
		e, err := n.open(ctx, needHistory)
		if err != nil {
			return err
		}
		defer e.close()
		s = &Snapshot{Basis: e.Basis, state: e.state}
		if s.Windows, err = e.measureWindows(ctx); err != nil {
			return err
		}
		s.BuiltAt, s.took = time.Now(), time.Since(started)
		n.snapshot.Store(s)
		return nil
	})
	return s, err
}

func (e *evidence) measureWindows(ctx context.Context) ([]Window, error) {
	windows, from := make([]Window, len(Windows)), make([]uint64, len(Windows))
	for i, span := range Windows {
		blocks, err := e.window(ctx, span)
		if err != nil {
			return nil, err
		}
		from[i], windows[i].From = blocks.From, max(e.state.Tip.Time-int64(span.Seconds()), e.state.Floor.Time)
		if err := e.countWindow(ctx, &windows[i], blocks); err != nil {
			return nil, err
		}
	}
	rankings, err := e.view.Rank(ctx, e.Tokens, from, MaxPlaces)
	for i := range rankings {
		windows[i].Ranking = rankings[i]
	}
	return windows, err
}

func (e *evidence) countWindow(ctx context.Context, w *Window, blocks chain.Range) error {
	completeFrom, err := e.CompleteFrom(ctx, e.view)
	if err != nil {
		return err
	}
	days, err := e.view.Volumes(ctx, blocks.From)
	if err != nil {
		return err
	}
	w.Complete, w.Volumes = completeFrom <= w.From, make([]store.Volume, len(e.Tokens))
	for _, day := range days {
		if i := slices.Index(e.Tokens, e.TokenAt(day.Token)); i >= 0 {
			w.Volumes[i].Join(&day)
		}
	}
	journal, err := e.currentJournal(ctx)
	if err != nil {
		return err
	}
	for _, act := range journal.Acts {
		if act.Action == chain.Freeze && act.Time >= w.From {
			w.Freezes++
		}
	}
	return nil
}

// CompleteFrom gives a time from which no transfer is missing: 0 if none of the kept history is.
func (n *Network) CompleteFrom(ctx context.Context, view store.View) (int64, error) {
	state := view.State()
	from := state.CompleteFrom(n.Tokens)
	if state.Started && from == state.Floor.Number {
		return 0, nil
	}
	first, err := view.Transfers(ctx, store.TransferQuery{Page: store.Page{Blocks: chain.Since(from), Ascending: true, Limit: 1}, Tokens: n.Tokens})
	if len(first) == 0 {
		return math.MaxInt64, err
	}
	return first[0].Time + 1, err
}

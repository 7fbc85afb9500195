package screen

import (
	"context"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// This file is the one place that decides whether evidence is complete. A verdict names the evidence
// that it needs when it opens the ledger, and can become clean only through settle.

// Reason is why evidence is incomplete.
type Reason string

// The reasons.
const (
	ListNotLoaded    Reason = "list_not_loaded"
	ListStale        Reason = "list_stale"
	LabelsNotLoaded  Reason = "labels_not_loaded"
	HeadStale        Reason = "head_stale"
	IndexBehind      Reason = "index_behind"
	HistoryFilling   Reason = "history_filling"
	SearchFilling    Reason = "lookback_filling"
	FreezeLogFilling Reason = "freeze_log_filling"
	AccountsUnread   Reason = "accounts_unread"
	OtherNetwork     Reason = "other_network_incomplete"
	FrontierCut      Reason = "frontier_cut"
	TimeBudget       Reason = "time_budget"
)

// Unknown is every verdict's value where nothing was found and evidence is missing.
const Unknown = "unknown"

// Basis is what a verdict rests on.
type Basis struct {
	Incomplete []Reason
	// AsOf is the newest block that all of the evidence has seen, and HistoryFrom the first of the kept history.
	AsOf, HistoryFrom chain.Header
	// PendingListings counts the listed addresses whose old payments are still being sought.
	PendingListings int
	LabelSources    []string
	// Coverage is set on Solana.
	Coverage store.CoverageStatus
}

// Complete reports whether no evidence is missing.
func (b *Basis) Complete() bool { return len(b.Incomplete) == 0 }

func (b *Basis) lacks(reasons ...Reason) {
	for _, reason := range reasons {
		if !slices.Contains(b.Incomplete, reason) {
			b.Incomplete = append(b.Incomplete, reason)
		}
	}
}

// settle gives a clean verdict if the evidence is complete.
func settle[T ~string](b *Basis, clean T) T {
	if b.Complete() {
		return clean
	}
	return Unknown
}

// need is a set of kinds of evidence.
type need uint8

const (
	needList need = 1 << iota
	needLabels
	needHead
	needHistory
	needSearch
)

// evidence is a view of the ledger, with the lists, and with what is missing from them.
type evidence struct {
	*Network
	Basis
	view  store.View
	state *store.State
	roots *roots
}

func (n *Network) open(ctx context.Context, needs need) (*evidence, error) {
	view, err := n.Ledger.View(ctx)
	if err != nil {
		return nil, err
	}
	e := &evidence{Network: n, view: view, state: view.State(), roots: n.currentRoots()}
	s := e.ledgerStanding()
	e.Basis = Basis{AsOf: e.state.Tip, HistoryFrom: e.state.Floor, PendingListings: s.pendingListings}
	check := func(kind need, missing bool, reason Reason) {
		if needs&kind != 0 && missing {
			e.lacks(reason)
		}
	}
	if needs&needList != 0 {
		e.lacks(e.roots.listGaps()...)
	}
	check(needLabels, e.roots.labels == nil, LabelsNotLoaded)
	check(needHistory, s.historyFilling, HistoryFilling)
	check(needSearch, s.searchFilling, SearchFilling)
	if needs&needHead != 0 && e.isStale(e.state.Tip) {
		p := n.Progress(e.state)
		headStale := !p.SeenAt.IsZero() && e.isStale(p.Head) && time.Since(p.SeenAt) < n.StaleAfter
		check(needHead, headStale, HeadStale)
		check(needHead, !headStale, IndexBehind)
	}
	if e.roots.labels != nil {
		e.LabelSources = e.roots.labels.Sources()
	}
	if n.Family == chain.Solana && n.Demand == nil {
		if e.Coverage = store.CoverageComplete; s.historyFilling {
			e.Coverage = store.CoveragePartial
		}
	}
	return e, nil
}

func (r *roots) listGaps() []Reason {
	switch {
	case r.list == nil:
		return []Reason{ListNotLoaded}
	case !r.keeper.Status().Fresh:
		return []Reason{ListStale}
	}
	return nil
}

// Sanctioned is nil for an address that is not on a list that cannot be relied on.
func (p Party) Sanctioned() *bool {
	if p.Listing == nil && p.roots.listGaps() != nil {
		return nil
	}
	return new(p.Listing != nil)
}

func (e *evidence) close() { e.view.Close() }

// ledgerID changes when the ledger is moved, restored or made anew under a running process. What was kept of the last is then void.
type ledgerID uint64

// Era is a view of a ledger to which that can happen. Within one era, states only follow one another.
type Era struct {
	store.View
	Number uint64
}

func (e *evidence) ledgerID() ledgerID {
	era, _ := e.view.(Era)
	return ledgerID(era.Number)
}

func (e *evidence) isStale(block chain.Header) bool {
	return time.Since(time.Unix(block.Time, 0)) > e.StaleAfter
}

// standing is what one state of the ledger lacks. Many requests see the same state, so it is kept.
type standing struct {
	state                         *store.State
	roots                         *roots
	historyFilling, searchFilling bool
	pendingListings               int
	missingActs                   map[*chain.Token]chain.Ranges
}

func (e *evidence) ledgerStanding() *standing {
	if s := e.standing.Load(); s != nil && s.state == e.state && s.roots == e.roots {
		return s
	}
	searches := e.Family != chain.Solana
	s := &standing{
		state: e.state, roots: e.roots, missingActs: map[*chain.Token]chain.Ranges{},
		historyFilling: !e.state.Started, searchFilling: searches && e.state.NextCohort == 0,
	}
	for _, t := range e.Tokens {
		s.historyFilling = s.historyFilling || (e.Demand == nil && len(e.state.MissingTransfers(t)) > 0)
		if s.missingActs[t] = e.state.MissingActs(t); !e.state.Started {
			s.missingActs[t] = chain.Ranges{chain.Since(0)}
		}
		for _, c := range e.state.Cohorts {
			s.searchFilling = s.searchFilling || (!c.CatchingUp && len(e.state.MissingPayments(t, c)) > 0)
		}
	}
	for _, address := range e.roots.listed {
		if searches && !slices.ContainsFunc(e.state.Cohorts, func(c store.Cohort) bool { return !c.CatchingUp && c.Has(address) }) {
			s.pendingListings++
		}
	}
	e.standing.Store(s)
	return s
}

// freezeLogHas reports whether the token's freeze log is complete from a block on.
func (e *evidence) freezeLogHas(t *chain.Token, from uint64) bool {
	missing := e.ledgerStanding().missingActs[t]
	return len(missing) == 0 || missing[len(missing)-1].To < from
}

// fillWait is how long a request waits for one round of fills.
const fillWait = 1500 * time.Millisecond

// fill has addresses filled on a network that does so on demand, and moves the view on to what that added.
func (e *evidence) fill(ctx context.Context, addresses []chain.Address) ([]store.Coverage, error) {
	if e.Demand == nil || len(addresses) == 0 {
		return nil, nil
	}
	coverage, err := e.cover(ctx, addresses, fillWait)
	if err != nil {
		return nil, err
	}
	view, err := e.Ledger.View(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	e.view.Close()
	e.view, e.state = view, view.State()
	// A fill counts as complete for a while, and has seen nothing of the blocks since.
	for _, c := range coverage {
		if c.Status == store.CoverageComplete {
			e.AsOf.Number = min(e.AsOf.Number, c.Through)
		}
	}
	return coverage, nil
}

// fillSubject is fill for the address that a verdict is about, which needs all of its history.
func (e *evidence) fillSubject(ctx context.Context, address chain.Address) error {
	coverage, err := e.fill(ctx, []chain.Address{address})
	for _, c := range coverage {
		if e.Coverage = c.Status; c.Busy {
			e.lacks(FrontierCut)
		} else if c.Status != store.CoverageComplete {
			e.lacks(HistoryFilling)
		}
	}
	return err
}

// Read gives a view of the ledger for an answer that is no verdict, and tells whether the kept history is
// complete and current in it. On a network that is filled on demand, that holds only for the addresses given.
func (n *Network) Read(ctx context.Context, addresses []chain.Address, use func(store.View, *Basis) error) error {
	e, err := n.open(ctx, needHead|needHistory)
	if err != nil {
		return err
	}
	defer e.close()
	if n.Demand != nil && len(addresses) == 0 {
		e.lacks(HistoryFilling)
	}
	for _, address := range addresses {
		if err := e.fillSubject(ctx, address); err != nil {
			return err
		}
	}
	return use(e.view, &e.Basis)
}

package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// Of an address with more than maxTransactions, only the newest busySample are read.
	maxTransactions = 1000
	busySample      = 10
	// maxAccounts is the number of an owner's token accounts that are listed.
	maxAccounts = 64
	// perTurn is the number of transactions that a fill fetches before others get their turn.
	perTurn         = 20
	parallelFetches = 4
)

var errNoFloor = errors.New("the first slot of the history is not known yet")

// fill is one reading of an address's history. It has one filler at a time.
type fill struct {
	*Demand
	owner chain.Address
	last  record
	done  chan struct{}
	// asker, askedAt and begun are under Demand.mu.
	asker   *fair.Tenant
	askedAt time.Time
	begun   bool

	tip   chain.Header
	floor uint64
	// accounts holds the owner and its token accounts. The first listed of them have been listed.
	accounts []chain.Address
	listed   int
	// found holds the slot of each transaction listed, and unread those yet to be read, newest first.
	found  map[chain.TxID]uint64
	unread []chain.TxID
	// isAccount is set if the address is a token account. Its rows go under its owner, so it is never complete.
	isAccount bool
	// busy is set by too many transactions, and crowded by too many token accounts.
	busy, crowded, readSome bool
	// err is the first thing that was left out.
	err error
}

// turn does a bounded part of the fill, and reports whether that was the last.
func (f *fill) turn(ctx context.Context) (ended bool) {
	if f.found == nil && !f.begin(ctx) {
		f.finish(ctx)
		return true
	}
	if f.listed < len(f.accounts) && !f.busy {
		f.list(ctx, f.accounts[f.listed:], f.floor)
	}
	if !f.fetch(ctx) || (len(f.unread) == 0 && (f.listed == len(f.accounts) || f.busy)) {
		f.finish(ctx)
		return true
	}
	if f.last.Status != store.CoverageComplete {
		r := f.last
		r.Status = store.CoveragePartial
		f.records.Add(f.owner, r)
	}
	return false
}

// begin finds the accounts, and lists what is new of those that an earlier fill has read.
func (f *fill) begin(ctx context.Context) bool {
	planned, s := f.loop.planned.Load(), f.loop.State()
	// The fill ends at the tip, so that no row is newer than the state that it is stored with.
	f.tip, f.floor, f.found = s.Tip, s.Floor.Number, map[chain.TxID]uint64{}
	if !planned {
		f.err, f.floor = errNoFloor, max(f.floor, f.loop.Config.StartBlock)
		if span := uint64(f.loop.Config.History / f.loop.Network.BlockTime); span > 0 {
			f.floor = max(f.floor, s.Tip.Number-min(span, s.Tip.Number))
		}
	}
	present, err := f.reader.TokenAccounts(ctx, f.owner, f.tip.Number)
	if err != nil {
		f.err = err
		return false
	}
	f.isAccount = slices.Contains(present, f.owner)
	if f.accounts = slices.Clone(f.last.accounts); len(f.accounts) > 0 {
		f.list(ctx, f.accounts, max(f.last.next, f.floor))
	}
	// The owner's own transactions show the accounts that it has closed or given away.
	for _, account := range append([]chain.Address{f.owner}, present...) {
		f.addAccount(account)
	}
	return true
}

func (f *fill) addAccount(account chain.Address) {
	if slices.Contains(f.accounts, account) {
		return
	}
	if len(f.accounts) > maxAccounts {
		f.crowded = true
		return
	}
	f.accounts = append(f.accounts, account)
}

func (f *fill) list(ctx context.Context, accounts []chain.Address, from uint64) {
	f.listed += len(accounts)
	if from > f.tip.Number {
		return
	}
	listing, err := f.reader.Mentions(ctx, accounts, chain.Range{From: from, To: f.tip.Number}, maxTransactions)
	f.err = cmp.Or(f.err, err)
	for id, slot := range listing.Blocks {
		if _, known := f.found[id]; !known {
			f.found[id], f.unread = slot, append(f.unread, id)
		}
	}
	slices.SortFunc(f.unread, func(a, b chain.TxID) int {
		return cmp.Or(cmp.Compare(f.found[b], f.found[a]), slices.Compare(a[:], b[:]))
	})
	f.busy = f.busy || listing.Cut || len(f.found) > maxTransactions
}

// fetch stores the next transactions, and reports whether it is worth going on.
func (f *fill) fetch(ctx context.Context) bool {
	if f.busy {
		f.unread = f.unread[:min(len(f.unread), busySample)]
	}
	var ids []chain.TxID
	for ; len(f.unread) > 0 && len(ids) < perTurn; f.unread = f.unread[1:] {
		if owners, stored := f.fetched.Get(f.unread[0]); stored {
			f.learn(owners)
		} else {
			ids = append(ids, f.unread[0])
		}
	}
	read := make([]*source.Transaction, len(ids))
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	for i, id := range ids {
		group.Go(func() (err error) {
			read[i], err = f.reader.Transaction(ctx, id)
			return err
		})
	}
	f.err = cmp.Or(f.err, group.Wait())
	if !slices.ContainsFunc(read, func(tx *source.Transaction) bool { return tx != nil }) {
		return len(ids) == 0
	}
	if err := f.store(ctx, ids, read); err != nil {
		f.err = err
		return false
	}
	return true
}

func (f *fill) store(ctx context.Context, ids []chain.TxID, read []*source.Transaction) error {
	var events chain.Events
	floor := f.loop.State().Floor.Number
	for i, tx := range read {
		// The floor may have risen meanwhile, and rows that come after the pruning would stay for good.
		if tx != nil && f.found[ids[i]] >= floor {
			events.Append(&tx.Events)
		}
	}
	if events.Len() > 0 {
		if err := f.loop.Add(ctx, &events); err != nil {
			return err
		}
	}
	for i, tx := range read {
		if tx != nil {
			f.fetched.Add(ids[i], tx.Accounts)
			f.learn(tx.Accounts)
		}
	}
	return nil
}

func (f *fill) learn(owners []source.Ownership) {
	f.readSome = true
	for _, o := range owners {
		if o.Owner == f.owner {
			f.addAccount(o.Account)
		}
		f.isAccount = f.isAccount || o.Account == f.owner
	}
}

func (f *fill) finish(ctx context.Context) {
	r := f.last
	r.Coverage = store.Coverage{Status: store.CoveragePartial, Through: f.tip.Number, Busy: f.busy || f.crowded}
	r.endedAt, r.tipTime, r.failures = time.Now(), f.tip.Time, 0
	switch {
	case f.err != nil:
		r.failures = f.last.failures + 1
		if !f.readSome && cmp.Or(f.last.Status, store.CoveragePending) == store.CoveragePending {
			r.Coverage = store.Coverage{Status: store.CoveragePending}
		}
		f.logFailure.Do(func() {
			if ctx.Err() == nil {
				f.loop.Log.Error(f.err, "an address was not filled completely")
			}
		})
	case !r.Busy && !f.isAccount:
		r.Status, r.accounts, r.next = store.CoverageComplete, f.accounts, f.tip.Number+1
	}
	f.records.Add(f.owner, r)
}

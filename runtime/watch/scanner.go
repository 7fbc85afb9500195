package watch

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// scanner matches one network's new events with the rules.
type scanner struct {
	*Watcher
	network *screen.Network
}

const (
	rowsAtOnce = 2000
	// rounding lets an amount that is exactly a rule's minimum fire it.
	rounding = 1e-12
	// firingsAtOnce is the number of alerts after which a write ends at the next block.
	firingsAtOnce = 5000
)

func (s *scanner) step(ctx context.Context) error {
	view, err := s.network.Ledger.View(ctx)
	if err != nil {
		return err
	}
	defer view.Close()
	state := view.State()
	// A restored index has no grants until the controller finds it, and may catch up sooner. The mark waits for them.
	if !state.Started || !s.admitsAny() {
		return nil
	}
	var mark *uint64
	if err := s.store.Get(markKey(s.network.ID), &mark); err != nil {
		return err
	}
	if mark == nil {
		// What was final before the first look is history, but for what a rule made meanwhile is owed.
		s.matching.RLock() // an import sees the mark, or the mark its rules
		mark = new(s.firstMark(state))
		err := s.store.Write(tenant.Changes{markKey(s.network.ID): *mark})
		s.matching.RUnlock()
		if err != nil {
			return err
		}
	}
	for ready := s.readyAfter(state, *mark); !ready.Empty(); ready.From = *mark + 1 {
		if *mark, err = s.fireFinal(ctx, view, ready); err != nil {
			return err
		}
	}
	return s.firePending(ctx, view, chain.Since(*mark+1))
}

func (s *scanner) firstMark(state *store.State) uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	mark := state.Final.Number
	for _, rules := range s.byAddress {
		for _, r := range rules {
			if after, watched := r.After[s.network.ID]; watched && after > 0 {
				mark = min(mark, after)
			} else if watched {
				// Twice the blocks since the rule was made allows for a chain that runs faster than we assume.
				since := time.Duration(max(state.Final.Time-r.NotBefore, 0)) * time.Second
				mark = min(mark, state.Final.Number-min(state.Final.Number, uint64(2*since/s.network.BlockTime)))
			}
		}
	}
	return mark
}

// readyAfter gives the final blocks after the mark, up to the first that has yet to be read.
func (s *scanner) readyAfter(state *store.State, mark uint64) chain.Range {
	ready := chain.Range{From: mark + 1, To: state.Final.Number}
	for _, gap := range s.unread(state) {
		if gap.To > mark {
			ready = ready.Intersect(chain.Between(0, gap.From))
		}
	}
	return ready
}

// unread gives the blocks that have yet to be read for some token, those past the tip included.
func (s *scanner) unread(state *store.State) []chain.Range {
	gaps := []chain.Range{chain.Since(state.Tip.Number + 1)}
	for _, t := range s.network.Tokens {
		gaps = append(append(gaps, state.MissingTransfers(t)...), state.MissingActs(t)...)
	}
	return gaps
}

// fireFinal stores the alerts of some of the blocks with the mark after them, and returns that.
func (s *scanner) fireFinal(ctx context.Context, view store.View, blocks chain.Range) (uint64, error) {
	s.matching.RLock()
	defer s.matching.RUnlock()
	var firings []firing
	q := store.TransferQuery{Page: store.Page{Blocks: blocks, Ascending: true, Limit: rowsAtOnce}, Tokens: s.network.Tokens, Involves: s.watched.mayHave}
	for more := s.hasRules(); more; {
		rows, err := view.Transfers(ctx, q)
		if err != nil {
			return 0, err
		}
		if firings, more = s.matchTransfers(firings, rows), len(rows) == rowsAtOnce; more {
			q.After = new(rows[len(rows)-1].Position())
			if len(firings) >= firingsAtOnce {
				q.Blocks.To = q.After.Block
			}
		}
	}
	issuers, err := s.matchIssuers(ctx, view, q.Blocks)
	if err != nil {
		return 0, err
	}
	changes := tenant.Changes{markKey(s.network.ID): q.Blocks.To}
	for _, f := range issuers {
		changes[s.openKey(f)], firings = nil, append(firings, f.as(Final))
	}
	slices.SortStableFunc(firings, func(a, b firing) int { return cmp.Compare(a.Alert.BlockNumber, b.Alert.BlockNumber) })
	s.writing.Lock()
	defer s.writing.Unlock()
	return q.Blocks.To, s.record(firings, changes)
}

func (s *scanner) openKey(f firing) string { return openOn(s.network.ID) + f.Alert.EventID }

// firePending tells at once of the acts and proposals past the mark, and takes back those that the chain no longer has.
func (s *scanner) firePending(ctx context.Context, view store.View, blocks chain.Range) error {
	present, err := s.matchIssuers(ctx, view, blocks)
	if err != nil {
		return err
	}
	var firings []firing
	changes, unread := tenant.Changes{}, s.unread(view.State())
	err = tenant.Scan(s.store, tenant.Prefix(openOn(s.network.ID)), func(key string, told *firing) bool {
		if i := slices.IndexFunc(present, func(f firing) bool { return s.openKey(f) == key }); i >= 0 {
			present = slices.Delete(present, i, i+1)
		} else if !s.stillWatches(told) {
			changes[key] = nil
		} else if !slices.ContainsFunc(unread, func(gap chain.Range) bool { return gap.Has(told.Alert.BlockNumber) }) {
			// A rollback goes deeper than its reorg, and the tip may then jump, so an event is gone only once its block has been read again.
			changes[key], firings = nil, append(firings, told.as(Retracted))
		}
		return true
	})
	for _, f := range present {
		changes[s.openKey(f)], firings = f, append(firings, f.as(Pending))
	}
	if err != nil || len(changes) == 0 {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.record(firings, changes)
}

// stillWatches reports whether an alert's event would be matched now. If not, its absence says nothing of the chain.
func (s *scanner) stillWatches(f *firing) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rules[f.Tenant][f.Alert.RuleID] != nil && s.admitted[f.Tenant].covers(s.network.ID) &&
		slices.ContainsFunc(s.network.Tokens, func(t *chain.Token) bool { return t.Symbol == f.Alert.Token })
}

func (s *scanner) admitsAny() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.admitted) > 0
}

func (s *scanner) hasRules() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.byAddress) > 0
}

// watching visits the rules that an event on an address fires. The caller holds mu.
func (s *scanner) watching(address chain.Address, event string, at *chain.At, visit func(*Rule)) {
	for _, r := range s.byAddress[address] {
		after, watched := r.After[s.network.ID]
		if watched && at.Block > after && at.Time >= r.NotBefore && slices.Contains(r.Events, event) && s.admitted[r.Tenant].covers(s.network.ID) {
			visit(r)
		}
	}
}

func (s *scanner) alertOf(event string, at *chain.At, token *chain.Token) Alert {
	return Alert{
		Event: event, ChainID: s.network.ID, ChainSlug: s.network.Slug, Token: token.Symbol,
		TxHash: s.network.Family.FormatTx(at.Tx), BlockNumber: at.Block, BlockTime: time.Unix(at.Time, 0).UTC(),
	}
}

func (s *scanner) matchTransfers(firings []firing, rows []chain.Transfer) []firing {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var t *chain.Transfer
	add := func(r *Rule) {
		token := s.network.TokenAt(t.Token)
		if token.Units(chain.Sum{Low: t.Amount}) >= r.MinUSD*(1-rounding) {
			alert := s.alertOf(OnTransfer, &t.At, token)
			alert.Payer, alert.Recipient = s.network.Family.Format(t.From), s.network.Family.Format(t.To)
			alert.Amount, alert.Decimals = t.Amount.Dec(), token.Decimals
			firings = append(firings, fire(r, alert, s.network.ID, t.Position()).as(Final))
		}
	}
	for i := range rows {
		// Anyone can make a zero transfer in another's name.
		if t = &rows[i]; t.Amount.IsZero() {
			continue
		}
		if s.watching(t.From, OnTransfer, &t.At, add); t.To != t.From {
			s.watching(t.To, OnTransfer, &t.At, add)
		}
	}
	return firings
}

// matchIssuers gives the firings of the acts and proposals, without their status.
func (s *scanner) matchIssuers(ctx context.Context, view store.View, blocks chain.Range) (firings []firing, err error) {
	if !s.hasRules() {
		return nil, nil
	}
	acts, err := view.Acts(ctx, blocks)
	if err != nil {
		return nil, err
	}
	steps, err := view.Steps(ctx, blocks)
	s.mu.RLock()
	defer s.mu.RUnlock()
	add := func(event string, at *chain.At, position chain.Position, token, subject chain.Address, describe func(*Alert)) {
		t := s.network.TokenAt(token)
		if t == nil {
			return
		}
		s.watching(subject, event, at, func(r *Rule) {
			alert := s.alertOf(event, at, t)
			describe(&alert)
			firings = append(firings, fire(r, alert, s.network.ID, position, at.Fork))
		})
	}
	for _, step := range steps {
		if step.Kind == chain.Submitted && step.Action != chain.NoAction {
			add(OnProposal, &step.At, step.Position(), step.Token, step.Target, func(a *Alert) {
				a.Action, a.ProposalID = step.Action.String(), strconv.FormatUint(step.ID, 10)
			})
		}
	}
	for _, act := range acts {
		add(OnFreeze, &act.At, act.Position(), act.Token, act.Subject, func(a *Alert) { a.Action = act.Action.String() })
	}
	return firings, err
}

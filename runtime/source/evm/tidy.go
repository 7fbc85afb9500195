package evm

import (
	"cmp"
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
)

// trimSince drops the events of blocks after last, from among those added since the mark.
func trimSince(events *chain.Events, mark chain.Events, last uint64) {
	added := chain.Events{
		Transfers: events.Transfers[len(mark.Transfers):], Approvals: events.Approvals[len(mark.Approvals):],
		Acts: events.Acts[len(mark.Acts):], Steps: events.Steps[len(mark.Steps):],
	}
	added.Trim(last)
	mark.Append(&added)
	*events = mark
}

// dropRepeats leaves each event once, oldest first. Some nodes repeat a log, and a payment between
// two parties answers the searches for both.
func dropRepeats(events *chain.Events) {
	events.Transfers = distinct(events.Transfers, func(t *chain.Transfer) *chain.At { return &t.At }, (*chain.Transfer).Position)
	events.Approvals = distinct(events.Approvals, func(a *chain.Approval) *chain.At { return &a.At }, (*chain.Approval).Position)
	events.Acts = distinct(events.Acts, func(a *chain.Act) *chain.At { return &a.At }, (*chain.Act).Position)
	events.Steps = distinct(events.Steps, func(s *chain.Step) *chain.At { return &s.At }, (*chain.Step).Position)
}

func distinct[E comparable](events []E, at func(*E) *chain.At, position func(*E) chain.Position) []E {
	// A position takes a hash to work out, so it is left for events that share a place.
	compare := func(a, b *E) int {
		if order := cmp.Or(cmp.Compare(at(a).Block, at(b).Block), cmp.Compare(at(a).Index, at(b).Index)); order != 0 {
			return order
		}
		return position(a).Compare(position(b))
	}
	for i := 1; i < len(events); i++ {
		if compare(&events[i-1], &events[i]) >= 0 {
			slices.SortFunc(events, func(a, b E) int { return compare(&a, &b) })
			return slices.Compact(events)
		}
	}
	return events
}

// addWipedAmounts gives each of Paxos's seizures, which name no amount, that of the burn after it.
func (s *Source) addWipedAmounts(ctx context.Context, f *fetch) error {
	for i := range f.result.Acts {
		act := &f.result.Acts[i]
		token := s.network.TokenAt(act.Token)
		if act.Action != chain.Seize || !slices.Contains(token.Freeze, chain.PaxosFreeze) || takeBurn(act, f.result.Transfers) {
			continue
		}
		// The freeze log is read further back than the transfers are.
		burns := &fetch{node: f.node, subscription: subscribe(s.network, &source.Query{Transfers: []*chain.Token{token}})}
		filter := filter{Address: []string{hexAddress(act.Token)}, Topics: [][]Word{{transferTopic}, {Word(act.Subject)}}}
		_, err := persist(func() (answer, error) { return burns.logs(ctx, filter, chain.Range{From: act.Block, To: act.Block}) })
		if err != nil {
			return err
		}
		takeBurn(act, burns.result.Transfers)
	}
	return nil
}

func takeBurn(act *chain.Act, transfers []chain.Transfer) bool {
	for i := range transfers {
		if t := &transfers[i]; t.Kind == chain.Burn && t.Tx == act.Tx && t.Index > act.Index && t.Token == act.Token && t.From == act.Subject {
			act.Amount = t.Amount
			return true
		}
	}
	return false
}

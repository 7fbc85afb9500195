package storetest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// model is a ledger written the plain way: sets of events, and a loop over them for each read.
type model struct {
	transfers map[chain.Position]chain.Transfer
	approvals map[chain.Position]chain.Approval
	acts      map[chain.Position]chain.Act
	steps     map[chain.Position]chain.Step
}

func newModel() *model {
	return &model{map[chain.Position]chain.Transfer{}, map[chain.Position]chain.Approval{}, map[chain.Position]chain.Act{}, map[chain.Position]chain.Step{}}
}

func (m *model) add(e *chain.Events) {
	for _, t := range e.Transfers {
		m.transfers[t.Position()] = t
	}
	for _, a := range e.Approvals {
		m.approvals[a.Position()] = a
	}
	for _, a := range e.Acts {
		m.acts[a.Position()] = a
	}
	for _, s := range e.Steps {
		m.steps[s.Position()] = s
	}
}

func dropFrom[T any](events map[chain.Position]T, block uint64) {
	maps.DeleteFunc(events, func(p chain.Position, _ T) bool { return p.Block >= block })
}

func (m *model) rollback(from uint64) {
	dropFrom(m.transfers, from)
	dropFrom(m.approvals, from)
	dropFrom(m.acts, from)
	dropFrom(m.steps, from)
}

func ordered[T any](events map[chain.Position]T) (list []T) {
	for _, p := range slices.SortedFunc(maps.Keys(events), chain.Position.Compare) {
		list = append(list, events[p])
	}
	return list
}

func (m *model) query(q store.TransferQuery, moving bool) (rows []chain.Transfer) {
	all := ordered(m.transfers)
	if !q.Ascending {
		slices.Reverse(all)
	}
	for _, t := range all {
		if len(rows) < q.Limit && q.Blocks.Has(t.Block) && q.Admits(t.Position()) &&
			slices.ContainsFunc(q.Tokens, func(token *chain.Token) bool { return token.Address == t.Token }) &&
			(q.Payer == nil || *q.Payer == t.From) && (q.Recipient == nil || *q.Recipient == t.To) && (q.Tx == nil || *q.Tx == t.Tx) &&
			(q.Involves == nil || q.Involves(t.From) || q.Involves(t.To)) && (!moving || moves(&t)) {
			rows = append(rows, t)
		}
	}
	return rows
}

func moves(t *chain.Transfer) bool { return !t.Amount.IsZero() && t.From != t.To }

func (m *model) totals(address chain.Address, from uint64) map[chain.Address]store.Total {
	totals := map[chain.Address]store.Total{}
	for _, t := range ordered(m.transfers) {
		if t.Block < from || !moves(&t) || (t.From != address && t.To != address) {
			continue
		}
		total, known := totals[t.Token]
		if !known {
			total = store.Total{Token: t.Token, First: t.Block}
		}
		if total.Last = t.Block; t.From == address {
			total.CountOut++
			total.Out.Add(&t.Amount)
		} else {
			total.CountIn++
			total.In.Add(&t.Amount)
		}
		totals[t.Token] = total
	}
	return totals
}

type dayOfToken struct {
	day   int64
	token chain.Address
}

func (m *model) volumes(from uint64) map[dayOfToken]store.Volume {
	volumes := map[dayOfToken]store.Volume{}
	for _, t := range m.transfers {
		if t.Block < from {
			continue
		}
		key := dayOfToken{t.Time / 86400, t.Token}
		v := volumes[key]
		v.Day, v.Token = key.day, key.token
		v.All.Add(&t)
		switch {
		case t.Organic():
			v.Organic.Add(&t)
		case t.Kind == chain.Mint:
			v.Minted.Add(&t)
		case t.Kind == chain.Burn:
			v.Burned.Add(&t)
		}
		volumes[key] = v
	}
	return volumes
}

func (m *model) rank(tokens []*chain.Token, from uint64, places int) (ranking store.Ranking) {
	active := map[chain.Address]bool{}
	for _, token := range tokens {
		leaders, routes := map[chain.Address]*store.Leader{}, map[[2]chain.Address]*store.Route{}
		for _, t := range m.transfers {
			if t.Block < from || t.Token != token.Address || !t.Organic() {
				continue
			}
			for _, a := range []chain.Address{t.From, t.To} {
				active[a], leaders[a] = true, cmp.Or(leaders[a], &store.Leader{Address: a})
			}
			pair := [2]chain.Address{t.From, t.To}
			routes[pair] = cmp.Or(routes[pair], &store.Route{Payer: t.From, Recipient: t.To})
			routes[pair].Add(&t)
			leaders[t.From].Out.Add(&t)
			leaders[t.To].In.Add(&t)
		}
		ranking.Tokens = append(ranking.Tokens, store.TokenRanking{
			Active: uint64(len(leaders)),
			Addresses: top(leaders, places, func(a, b *store.Leader) int {
				x, y := a.Volume(), b.Volume()
				return cmp.Or(y.Compare(&x), a.Address.Compare(b.Address))
			}),
			Routes: top(routes, places, func(a, b *store.Route) int {
				return cmp.Or(b.Sum.Compare(&a.Sum), a.Payer.Compare(b.Payer), a.Recipient.Compare(b.Recipient))
			}),
		})
	}
	ranking.Active = uint64(len(active))
	return ranking
}

func top[K comparable, T any](all map[K]*T, places int, compare func(a, b *T) int) (list []T) {
	for _, item := range slices.SortedFunc(maps.Values(all), compare)[:min(places, len(all))] {
		list = append(list, *item)
	}
	return list
}

func (m *model) openApprovals(owner chain.Address) map[chain.Position]chain.Approval {
	type slot struct {
		token, slot chain.Address
		via         chain.Via
	}
	newest := map[slot]chain.Approval{}
	for _, a := range ordered(m.approvals) {
		if a.Owner == owner {
			newest[slot{a.Token, a.Slot(), a.Via}] = a
		}
	}
	open := map[chain.Position]chain.Approval{}
	for _, a := range newest {
		if !a.Amount.IsZero() {
			open[a.Position()] = a
		}
	}
	return open
}

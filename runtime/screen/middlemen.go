package screen

import (
	"cmp"
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// This file finds the middlemen behind a subject's inflows. Links and contacts show where taint cannot have come from,
// so that rows are read only where it can.

// suspect is a middleman that is no service.
type suspect struct {
	address chain.Address
	// surveyed is set if all its links were seen. leads then holds those of its payers that roots may have paid.
	surveyed bool
	leads    []chain.Address
}

// load reads the middlemen, a frontier at a time.
func (t *tracer) load(ctx context.Context, inflows []chain.Transfer) error {
	c, err := t.currentContacts(ctx)
	if err != nil {
		return err
	}
	first, err := t.sortOut(ctx, t.meetPayers(nil, inflows, nil), c)
	if err == nil {
		err = t.loadWhole(ctx, first)
	}
	if err == nil {
		c, err = t.currentContacts(ctx) // fills may have added some
	}
	if err != nil {
		return err
	}
	var frontier []chain.Address
	for _, s := range first {
		frontier = t.meetPayers(frontier, t.middlemen[s.address].inflows, c)
		for _, lead := range s.leads {
			frontier = t.meet(frontier, lead)
		}
	}
	// Those whom a root paid come first, so that a finding at two hops stands even if the third is cut short.
	var near, far []suspect
	for _, s := range first {
		if c.rootsOf(t.view, &s.address, true) != nil {
			near = append(near, s)
		} else {
			far = append(far, s)
		}
	}
	if err := t.loadSketches(ctx, c, near); err != nil {
		return err
	}
	second, err := t.sortOut(ctx, frontier, nil)
	if err == nil {
		err = t.loadSketches(ctx, c, append(far, second...))
	}
	if err != nil {
		return err
	}
	return t.loadWhole(ctx, second)
}

// meetPayers adds the payers of some transfers to a frontier. With contacts, it adds only those that a root paid.
func (t *tracer) meetPayers(frontier []chain.Address, rows []chain.Transfer, c *contacts) []chain.Address {
	for i := range rows {
		if row := &rows[i]; row.Kind == chain.Payment && (c == nil || t.fillAll || c.rootsOf(t.view, &row.From, true) != nil) {
			frontier = t.meet(frontier, row.From)
		}
	}
	return frontier
}

// meet adds an address to a frontier, unless it is known, a root or labelled as a service.
func (t *tracer) meet(frontier []chain.Address, address chain.Address) []chain.Address {
	if address == t.subject || t.middlemen[address] != nil || has(t.roots.all, address) {
		return frontier
	}
	party := t.roots.party(address)
	if t.middlemen[address] = (&middleman{stops: party.Service()}); party.Service() {
		t.stoppedAt = append(t.stoppedAt, party)
		return frontier
	}
	return append(frontier, address)
}

// sortOut settles the services of a frontier, and gives the others. With contacts, it finds their leads.
func (t *tracer) sortOut(ctx context.Context, frontier []chain.Address, c *contacts) ([]suspect, error) {
	coverage, err := t.fill(ctx, frontier)
	if err != nil {
		return nil, err
	}
	suspects := make([]suspect, len(frontier))
	services, err := t.survey(ctx, frontier, func(i int, links []store.Link) {
		// On demand, the ledger grows under the walk, and what was seen of it is soon out of date.
		if suspects[i].surveyed = t.Demand == nil; suspects[i].surveyed && c != nil {
			suspects[i].leads = c.appendPayers(nil, links)
		}
	})
	if err != nil {
		return nil, err
	}
	diluted, err := t.dilute(ctx, frontier, services)
	if err != nil {
		return nil, err
	}
	plain := suspects[:0]
	for i, address := range frontier {
		if coverage != nil && coverage[i].Busy {
			// Its own history is not read, so only the roots' can tell what it got from them.
			if services[i] = (&service{}); t.fillAll {
				t.lacks(HistoryFilling)
			}
		} else if coverage != nil && coverage[i].Status != store.CoverageComplete {
			t.lacks(HistoryFilling)
		}
		if suspects[i].address = address; services[i] == nil {
			plain = append(plain, suspects[i])
			continue
		}
		taint := &serviceTaint{}
		if !diluted[i] {
			if taint, err = t.taintOfService(ctx, address, services[i]); err != nil {
				return nil, err
			}
		}
		*t.middlemen[address] = middleman{inflows: taint.rows, share: taint.share, stops: taint.rows == nil}
		t.stoppedAt = append(t.stoppedAt, t.roots.party(address))
	}
	return plain, nil
}

// inSteps has addresses read a few at a time, for as long as the verdict may hold more rows.
func (t *tracer) inSteps(addresses []chain.Address, step int, read func(group []chain.Address) error) error {
	for group := range slices.Chunk(addresses, step) {
		if t.rows > maxTraced {
			t.lacks(FrontierCut)
			break
		}
		if err := read(group); err != nil {
			return err
		}
	}
	return nil
}

// loadWhole reads every inflow of the suspects that were not surveyed.
func (t *tracer) loadWhole(ctx context.Context, suspects []suspect) error {
	var addresses []chain.Address
	for _, s := range suspects {
		if !s.surveyed {
			addresses = append(addresses, s.address)
		}
	}
	return t.inSteps(addresses, frontierStep, func(group []chain.Address) error {
		flows, err := t.view.Flows(ctx, store.FlowQuery{Addresses: group, Blocks: t.state.Kept(), Tokens: t.Tokens, Limit: maxFlow})
		for i, flow := range flows {
			if flow.More {
				t.lacks(FrontierCut)
			}
			slices.Reverse(flow.Transfers)
			t.middlemen[group[i]].inflows, t.rows = flow.Transfers, t.rows+len(flow.Transfers)
		}
		return err
	})
}

// loadSketches gives inflows to the surveyed suspects that can hold taint. An inflow that cannot be tainted only dilutes,
// so its block and amount are enough, and its row is not read.
func (t *tracer) loadSketches(ctx context.Context, c *contacts, suspects []suspect) error {
	var addresses []chain.Address
	sources := map[chain.Address][]store.Peer{}
	for _, s := range suspects {
		if !s.surveyed {
			continue
		}
		var peers []store.Peer
		for _, root := range c.rootsOf(t.view, &s.address, true) {
			peers = append(peers, t.view.Peer(&root))
		}
		for i := range s.leads {
			if m := t.middlemen[s.leads[i]]; m != nil && !m.stops {
				peers = append(peers, t.view.Peer(&s.leads[i]))
			}
		}
		if peers != nil {
			addresses, sources[s.address] = append(addresses, s.address), peers
		}
	}
	q := store.LinkQuery{Sides: store.Received | store.Paid, Blocks: t.state.Kept(), Tokens: t.Tokens, Limit: t.surveyLimit()}
	return t.inSteps(addresses, sketchStep, func(group []chain.Address) error {
		var wanted []store.Link
		sketches := make([][]chain.Transfer, len(group))
		q.Addresses = group
		if err := t.view.Links(ctx, q, func(i int, links []store.Link, _ bool) {
			before := len(wanted)
			t.scratch, wanted = t.sketch(t.scratch[:0], wanted, links, sources[group[i]])
			sketches[i] = append(t.room(len(t.scratch)+len(wanted)-before), t.scratch...)
		}); err != nil {
			return err
		}
		rows, err := t.view.Rows(ctx, wanted)
		if err != nil {
			return err
		}
		for i, address := range group {
			inflows := sketches[i]
			for ; len(rows) > 0 && rows[0].To == address; rows = rows[1:] {
				at, _ := slices.BinarySearchFunc(inflows, &rows[0], func(in chain.Transfer, row *chain.Transfer) int { return in.Compare(row) })
				inflows = slices.Insert(inflows, at, rows[0])
			}
			t.middlemen[address].inflows, t.rows = inflows, t.rows+len(inflows)
		}
		return nil
	})
}

// sketch adds stand-ins, oldest first, for the inflows whose rows are not needed, and adds the others to wanted.
// Those are all of a block in which a source may have paid, or the address did: there the order counts.
func (t *tracer) sketch(sketches []chain.Transfer, wanted, links []store.Link, sources []store.Peer) ([]chain.Transfer, []store.Link) {
	slices.SortFunc(links, func(a, b store.Link) int {
		if a.Block != b.Block {
			return cmp.Compare(a.Block, b.Block)
		}
		return cmp.Or(cmp.Compare(a.Token, b.Token), a.Amount.Cmp(&b.Amount))
	})
	// Inflows between two blocks that count are consumed together, so one stand-in does for those of one token.
	open := false
	for len(links) > 0 {
		size, counts := 0, false
		for ; size < len(links) && links[size].Block == links[0].Block; size++ {
			counts = counts || links[size].Out || slices.Contains(sources, links[size].Peer)
		}
		for _, link := range links[:size] {
			token := t.Tokens[link.Token].Address
			switch {
			case link.Out:
			case counts:
				wanted = append(wanted, link)
			case open && sketches[len(sketches)-1].Token == token && sketches[len(sketches)-1].Amount.BitLen() < 255 && link.Amount.BitLen() < 255:
				sum := &sketches[len(sketches)-1].Amount
				sum.Add(sum, &link.Amount)
			default:
				// As a mint it has no payer to be looked up.
				sketches, open = append(sketches, chain.Transfer{At: chain.At{Block: link.Block}, Token: token, Amount: link.Amount, Kind: chain.Mint}), true
			}
		}
		links, open = links[size:], open && !counts
	}
	return sketches, wanted
}

package screen

import (
	"cmp"
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// MaxHops is how far back exposure looks.
const MaxHops = 3

const (
	// maxTraced is the most transfers that one verdict holds in memory.
	maxTraced = 200_000
	// frontierStep is how many addresses are read between checks of that.
	frontierStep = 32
)

// tracer walks one address's inflows backwards.
type tracer struct {
	*evidence
	subject   chain.Address
	middlemen map[chain.Address]*middleman
	rows      int
	stoppedAt []Party
	// fillAll is set where the roots are not all filled, so that the last hop has to be read from the other side.
	fillAll bool
}

// middleman is an address between the subject and a root.
type middleman struct {
	// inflows is oldest first. A service has only those from roots, and only if it passes them on.
	inflows []chain.Transfer
	// share is a service's taint. That of other middlemen changes with each inflow.
	share float64
	// tainted holds the inflows' taint as seen with one hop left, and with two.
	tainted [MaxHops][]inflow
}

// inflow is a transfer with the part of it that came from roots.
type inflow struct {
	*chain.Transfer
	usd, taint float64
	// hops is the length of the shortest path from a root, and via the inflow that gave the most taint.
	hops int
	via  *inflow
}

// load reads the middlemen behind the subject's inflows, a frontier at a time. It reads the rows only of those
// through whom taint can have come: whom a root paid, or somebody who passes on what a root paid.
func (t *tracer) load(ctx context.Context, inflows []chain.Transfer) error {
	c, err := t.currentContacts(ctx)
	if err != nil {
		return err
	}
	// leads holds, for each payer whose links were all seen, those of its own payers that roots may have paid.
	leads := map[chain.Address][]chain.Address{}
	first, err := t.sortOut(ctx, t.meetPayers(nil, inflows, nil), func(payer chain.Address, links []store.Link) {
		// On demand, contacts grow with each fill.
		if t.Demand == nil && c.rootsOf(t.view, &payer, true) == nil {
			leads[payer] = c.appendPayers(nil, links)
		}
	})
	if err != nil {
		return err
	}
	var sure, doubtful, frontier []chain.Address
	for _, payer := range first {
		if theirs, known := leads[payer]; !known {
			sure = append(sure, payer)
		} else if len(theirs) > 0 {
			doubtful = append(doubtful, payer)
		}
	}
	if err := t.loadInflows(ctx, sure); err != nil {
		return err
	}
	if c, err = t.currentContacts(ctx); err != nil {
		return err
	}
	for _, payer := range sure {
		frontier = t.meetPayers(frontier, t.middlemen[payer].inflows, c)
	}
	for _, payer := range doubtful {
		for _, lead := range leads[payer] {
			frontier = t.meet(frontier, lead)
		}
	}
	second, err := t.sortOut(ctx, frontier, nil)
	if err == nil {
		err = t.loadInflows(ctx, second)
	}
	if err != nil {
		return err
	}
	return t.loadInflows(ctx, slices.DeleteFunc(doubtful, func(payer chain.Address) bool { return !slices.ContainsFunc(leads[payer], t.mayPassOn) }))
}

func (t *tracer) mayPassOn(address chain.Address) bool {
	m := t.middlemen[address]
	return m != nil && len(m.inflows) > 0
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
	t.middlemen[address] = &middleman{}
	if party := t.roots.party(address); party.Service() {
		t.stoppedAt = append(t.stoppedAt, party)
		return frontier
	}
	return append(frontier, address)
}

// sortOut settles the services of a frontier, and gives the others. whole is as for survey.
func (t *tracer) sortOut(ctx context.Context, frontier []chain.Address, whole func(chain.Address, []store.Link)) (plain []chain.Address, _ error) {
	coverage, err := t.fill(ctx, frontier)
	if err != nil {
		return nil, err
	}
	services, err := t.survey(ctx, frontier, func(place int, links []store.Link) {
		if whole != nil {
			whole(frontier[place], links)
		}
	})
	if err != nil {
		return nil, err
	}
	for i, address := range frontier {
		if coverage != nil && coverage[i].Busy {
			// Its own history is not read, so only the roots' can tell what it got from them.
			if services[i] = (&service{}); t.fillAll {
				t.lacks(HistoryFilling)
			}
		} else if coverage != nil && coverage[i].Status != store.CoverageComplete {
			t.lacks(HistoryFilling)
		}
		if services[i] == nil {
			plain = append(plain, address)
			continue
		}
		taint, err := t.taintOfService(ctx, address, services[i])
		if err != nil {
			return nil, err
		}
		t.middlemen[address].inflows, t.middlemen[address].share = taint.rows, taint.share
		t.stoppedAt = append(t.stoppedAt, t.roots.party(address))
	}
	return plain, nil
}

func (t *tracer) loadInflows(ctx context.Context, addresses []chain.Address) error {
	for group := range slices.Chunk(addresses, frontierStep) {
		if t.rows > maxTraced {
			t.lacks(FrontierCut)
			break
		}
		flows, err := t.view.Flows(ctx, store.FlowQuery{Addresses: group, Blocks: t.state.Kept(), Tokens: t.Tokens, Limit: maxFlow})
		if err != nil {
			return err
		}
		for i, flow := range flows {
			if flow.More {
				t.lacks(FrontierCut)
			}
			slices.Reverse(flow.Transfers)
			t.middlemen[group[i]].inflows = flow.Transfers
			t.rows += len(flow.Transfers)
		}
	}
	return nil
}

// taint shares out what came from roots over an address's inflows, which are oldest first.
func (t *tracer) taint(rows []chain.Transfer, hopsLeft int) []inflow {
	inflows := make([]inflow, len(rows))
	pools := map[*middleman]*pool{}
	for i := range rows {
		in := &inflows[i]
		in.Transfer, in.usd = &rows[i], t.usd(&rows[i])
		if has(t.roots.all, in.From) && in.From != t.subject {
			in.taint, in.hops = in.usd, 1
			continue
		}
		if hopsLeft == 1 {
			continue
		}
		m := t.middlemen[in.From]
		if m == nil || len(m.inflows) == 0 || in.Kind != chain.Payment {
			continue
		}
		if m.tainted[hopsLeft-1] == nil {
			m.tainted[hopsLeft-1] = t.taint(m.inflows, hopsLeft-1)
		}
		if pools[m] == nil {
			pools[m] = &pool{later: m.tainted[hopsLeft-1], share: m.share}
		}
		pools[m].pay(in, t.Family == chain.Solana)
	}
	return inflows
}

// pool is a middleman's money, as it stood at each of its payments to one recipient.
type pool struct {
	later                   []inflow
	share                   float64
	received, taint, passed float64
	hops                    int
	largest                 *inflow
}

// pay taints a payment in proportion to what had reached the payer before it, and never by more than had.
// Solana does not tell the order of a slot's transactions, so there all of the slot counts as before.
func (p *pool) pay(payment *inflow, wholeBlock bool) {
	for ; len(p.later) > 0; p.later = p.later[1:] {
		in := &p.later[0]
		if in.Block > payment.Block || (!wholeBlock && in.Compare(payment.Transfer) > 0) {
			break
		}
		if p.received += in.usd; in.taint == 0 {
			continue
		}
		if p.taint += in.taint; p.largest == nil || in.taint > p.largest.taint {
			p.largest = in
		}
		if p.hops == 0 || in.hops < p.hops {
			p.hops = in.hops
		}
	}
	if p.largest == nil {
		return
	}
	payment.taint = max(min(payment.usd*cmp.Or(p.share, p.taint/p.received), p.taint-p.passed), 0)
	payment.hops, payment.via = p.hops+1, p.largest
	p.passed += payment.taint
}

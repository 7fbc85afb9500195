package screen

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// maxFlow is the most transfers that are read for one address in one direction.
	maxFlow = 20_000
	// counterpartyUSD is what makes a transfer count towards a service, so that dust cannot make an address one.
	counterpartyUSD = 1
	// busyAtOnce is how many addresses share a query that may give maxFlow links for each.
	busyAtOnce = 16

	keepService      = time.Hour
	keepServiceTaint = 30 * time.Second
)

// service is an address that has shown itself to be one by its number of counterparties.
type service struct {
	found time.Time
	taint atomic.Pointer[serviceTaint]
	// least is some of its inflow.
	least atomic.Pointer[partInflow]
}

// partInflow is what a service received from a block on, as of a moment.
type partInflow struct {
	at   time.Time
	from uint64
	usd  float64
}

// serviceTaint is what a service got straight from roots.
type serviceTaint struct {
	at     time.Time
	roots  *roots
	filled uint64
	// share is of its whole inflow. Both are unset unless the share is large enough to pass on.
	share float64
	rows  []chain.Transfer
}

// survey gives a service for each address that is one, and nil for the others. For most of those it has to read
// all links of the kept history, and lets whole see them, in the order of the addresses. Their tokens are the network's.
func (e *evidence) survey(ctx context.Context, addresses []chain.Address, whole func(place int, links []store.Link)) ([]*service, error) {
	services, now := make([]*service, len(addresses)), time.Now()
	q := store.LinkQuery{Sides: store.Received | store.Paid, Blocks: e.state.Kept(), Tokens: e.Tokens, Addresses: make([]chain.Address, 0, len(addresses))}
	places := make([]int, 0, len(addresses))
	for i, address := range addresses {
		if s, ok := e.services.Get(address); ok && now.Sub(s.found) < keepService {
			services[i] = s
		} else {
			q.Addresses, places = append(q.Addresses, address), append(places, i)
		}
	}
	found := func(place int) {
		services[place] = &service{found: now}
		e.services.Add(addresses[place], services[place])
	}

	// Few links settle it for nearly all.
	enough := e.screener.config.ServiceCounterparties
	q.Limit = e.surveyLimit()
	var busy []int
	var peers []store.Peer
	err := e.view.Links(ctx, q, func(i int, links []store.Link, more bool) {
		if peers = peers[:0]; len(links) >= enough {
			peers = e.addCounterparties(peers, links)
		}
		switch {
		case len(peers) >= enough:
			found(places[i])
		case more:
			busy = append(busy, places[i])
		case whole != nil:
			whole(places[i], links)
		}
	})
	for group := range slices.Chunk(busy, busyAtOnce) {
		if err == nil {
			err = e.surveyBusy(ctx, addresses, group, found)
		}
	}
	return services, err
}

// surveyBusy reads one side and then the other of the addresses at some places, until each has shown itself a service.
func (e *evidence) surveyBusy(ctx context.Context, addresses []chain.Address, places []int, found func(place int)) error {
	enough, peers := e.screener.config.ServiceCounterparties, map[int][]store.Peer{}
	q := store.LinkQuery{Blocks: e.state.Kept(), Tokens: e.Tokens, Limit: max(maxFlow, 2*enough)}
	var all []store.Peer
	for _, q.Sides = range [...]store.Sides{store.Received, store.Paid} {
		q.Addresses = nil
		for _, place := range places {
			q.Addresses = append(q.Addresses, addresses[place])
		}
		var open []int
		err := e.view.Links(ctx, q, func(i int, links []store.Link, _ bool) {
			if all = e.addCounterparties(append(all[:0], peers[places[i]]...), links); len(all) >= enough {
				found(places[i])
			} else {
				peers[places[i]], open = slices.Clone(all), append(open, places[i])
			}
		})
		if places = open; err != nil || len(places) == 0 {
			return err
		}
	}
	return nil
}

// surveyLimit is the most links that survey lets anyone see.
func (e *evidence) surveyLimit() int {
	return min(2*e.screener.config.ServiceCounterparties, maxWalkFlow)
}

// addCounterparties adds the peers that count towards a service, each once. Two that share a peer can only make
// an address seem no service, and so be looked into further.
func (e *evidence) addCounterparties(peers []store.Peer, links []store.Link) []store.Peer {
	for i := range links {
		if link := &links[i]; link.Organic && e.Tokens[link.Token].Units(chain.Sum{Low: link.Amount}) >= counterpartyUSD {
			peers = append(peers, link.Peer)
		}
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

// dilute reports which of some services got too little from roots to pass it on, as far as that shows with no row read.
// The inflow of a short time shows it for most, and all are asked about together. A nil service is passed over.
func (e *evidence) dilute(ctx context.Context, addresses []chain.Address, services []*service) ([]bool, error) {
	c, err := e.currentContacts(ctx)
	if err != nil {
		return nil, err
	}
	diluted, floor, now := make([]bool, len(addresses)), e.state.Floor.Number, time.Now()
	kept := max(e.state.Tip.Number, floor) - floor
	var open []int
	for i, s := range services {
		if s != nil {
			open = append(open, i)
		}
	}
	settle := func(i int) bool {
		paid, least := c.mostPaid(e.view, &addresses[i]), services[i].least.Load()
		known := least != nil && least.from >= floor && now.Sub(least.at) < keepServiceTaint
		diluted[i] = paid == 0 || known && !atLeast(paid/least.usd, e.screener.config.ServicePassShare)
		return diluted[i] || known && least.from == floor
	}
	for _, from := range [...]uint64{floor + kept - kept/64, floor + kept - kept/8, floor} {
		if open = slices.DeleteFunc(open, settle); len(open) == 0 {
			break
		}
		group := make([]chain.Address, len(open))
		for j, i := range open {
			group[j] = addresses[i]
		}
		inflows, err := e.inflows(ctx, group, from)
		if err != nil {
			return nil, err
		}
		for j, i := range open {
			services[i].least.Store(&partInflow{now, from, inflows[j]})
		}
	}
	for _, i := range open {
		settle(i)
	}
	return diluted, nil
}

func (e *evidence) taintOfService(ctx context.Context, address chain.Address, s *service) (*serviceTaint, error) {
	if t := s.taint.Load(); t != nil && t.roots == e.roots && t.filled == e.state.Filled && time.Since(t.at) < keepServiceTaint {
		return t, nil
	}
	t := &serviceTaint{at: time.Now(), roots: e.roots, filled: e.state.Filled}
	rows, err := e.withRoots(ctx, address, true, e.state.Kept())
	if err != nil || len(rows) == 0 {
		return t, err
	}
	inflow, err := e.inflows(ctx, []chain.Address{address}, e.state.Floor.Number)
	if err != nil {
		return nil, err
	}
	if share := e.total(rows) / inflow[0]; atLeast(share, e.screener.config.ServicePassShare) {
		t.share, t.rows = share, rows
	}
	// A share from rows that were cut short must make each verdict that uses it incomplete, so it is not kept.
	if len(rows) < maxFlow {
		s.taint.Store(t)
	}
	return t, nil
}

// inflows is all that each address received from a block on, in USD.
func (e *evidence) inflows(ctx context.Context, addresses []chain.Address, from uint64) ([]float64, error) {
	totals, err := e.view.Totals(ctx, addresses, from)
	usd := make([]float64, len(addresses))
	for i := range totals {
		for _, total := range totals[i] {
			if t := e.TokenAt(total.Token); t != nil {
				usd[i] += t.Units(total.In)
			}
		}
	}
	return usd, err
}

func (n *Network) total(rows []chain.Transfer) (usd float64) {
	for i := range rows {
		usd += n.usd(&rows[i])
	}
	return usd
}

// atLeast allows for rounding, so that an amount exactly on a threshold meets it.
func atLeast(value, threshold float64) bool { return value >= threshold*(1-1e-11) }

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

func (e *evidence) taintOfService(ctx context.Context, address chain.Address, s *service) (*serviceTaint, error) {
	if t := s.taint.Load(); t != nil && t.roots == e.roots && t.filled == e.state.Filled && time.Since(t.at) < keepServiceTaint {
		return t, nil
	}
	t := &serviceTaint{at: time.Now(), roots: e.roots, filled: e.state.Filled}
	rows, err := e.withRoots(ctx, address, true, e.state.Kept())
	if err != nil {
		return nil, err
	}
	if len(rows) > 0 {
		if t.share, err = e.passedShare(ctx, address, e.total(rows)); err != nil {
			return nil, err
		} else if t.share > 0 {
			t.rows = rows
		}
	}
	// A share from rows that were cut short must make each verdict that uses it incomplete, so it is not kept.
	// Nor is the lack of any, which costs no read to find again.
	if len(rows) > 0 && len(rows) < maxFlow {
		s.taint.Store(t)
	}
	return t, nil
}

// passedShare is the share of a service's inflow that came from roots, or 0 if that is too small to pass on.
// The inflow of a short time shows that for most, at a fraction of the reading.
func (e *evidence) passedShare(ctx context.Context, address chain.Address, fromRoots float64) (share float64, _ error) {
	floor := e.state.Floor.Number
	kept := max(e.state.Tip.Number, floor) - floor
	for _, from := range [...]uint64{floor + kept - kept/64, floor + kept - kept/8, floor} {
		inflow, err := e.inflow(ctx, address, from)
		if share = fromRoots / inflow; err != nil || !atLeast(share, e.screener.config.ServicePassShare) {
			return 0, err
		}
	}
	return share, nil
}

// inflow is all that the address received from a block on, in USD.
func (e *evidence) inflow(ctx context.Context, address chain.Address, from uint64) (usd float64, err error) {
	totals, err := e.view.Totals(ctx, []chain.Address{address}, from)
	if err != nil {
		return 0, err
	}
	for _, total := range totals[0] {
		if t := e.TokenAt(total.Token); t != nil {
			usd += t.Units(total.In)
		}
	}
	return usd, nil
}

func (n *Network) total(rows []chain.Transfer) (usd float64) {
	for i := range rows {
		usd += n.usd(&rows[i])
	}
	return usd
}

// atLeast allows for rounding, so that an amount exactly on a threshold meets it.
func atLeast(value, threshold float64) bool { return value >= threshold*(1-1e-11) }

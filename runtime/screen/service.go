package screen

import (
	"context"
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
	// share is of its whole inflow. rows is nil unless the share is large enough to pass on.
	share float64
	rows  []chain.Transfer
}

// evidentServices gives a service for each address that is one, and nil for the others.
func (e *evidence) evidentServices(ctx context.Context, addresses []chain.Address) ([]*service, error) {
	services := make([]*service, len(addresses))
	var unknown []chain.Address
	var places []int
	for i, address := range addresses {
		if s, ok := e.services.Get(address); ok && time.Since(s.found) < keepService {
			services[i] = s
		} else {
			unknown, places = append(unknown, address), append(places, i)
		}
	}
	totals, err := e.view.Totals(ctx, unknown, e.state.Floor.Number)
	if err != nil {
		return nil, err
	}
	for i, address := range unknown {
		var transfers uint64
		for _, t := range totals[i] {
			transfers += t.CountIn + t.CountOut
		}
		if transfers < uint64(e.screener.config.ServiceCounterparties) {
			continue
		}
		if is, err := e.hasManyCounterparties(ctx, address); err != nil {
			return nil, err
		} else if is {
			services[places[i]] = &service{found: time.Now()}
			e.services.Add(address, services[places[i]])
		}
	}
	return services, nil
}

// hasManyCounterparties looks at few transfers first, which settles it for most services.
func (e *evidence) hasManyCounterparties(ctx context.Context, address chain.Address) (bool, error) {
	enough := e.screener.config.ServiceCounterparties
	seen := make(map[chain.Address]struct{}, enough)
	for _, limit := range []int{enough * 3 / 2, max(maxFlow, 2*enough)} {
		more := false
		for _, out := range []bool{false, true} {
			flows, err := e.view.Flows(ctx, store.FlowQuery{Addresses: []chain.Address{address}, Out: out, Blocks: e.state.Kept(), Tokens: e.Tokens, Limit: limit})
			if err != nil {
				return false, err
			}
			for i := range flows[0].Transfers {
				if t := &flows[0].Transfers[i]; t.Organic() && e.usd(t) >= counterpartyUSD {
					seen[counterparty(t, address)] = struct{}{}
				}
			}
			if more = more || flows[0].More; len(seen) >= enough {
				return true, nil
			}
		}
		if !more {
			break
		}
	}
	return false, nil
}

func counterparty(t *chain.Transfer, of chain.Address) chain.Address {
	if t.From == of {
		return t.To
	}
	return t.From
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
		inflow, err := e.inflow(ctx, address)
		if err != nil {
			return nil, err
		}
		if t.share = e.total(rows) / inflow; atLeast(t.share, e.screener.config.ServicePassShare) {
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

// inflow is all that the address received in the kept history, in USD.
func (e *evidence) inflow(ctx context.Context, address chain.Address) (usd float64, err error) {
	totals, err := e.view.Totals(ctx, []chain.Address{address}, e.state.Floor.Number)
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

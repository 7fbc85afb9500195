package screen

import (
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// quietRoot is the most links of a root that are read whole, together with the other roots'. Most have fewer.
const quietRoot = 256

// withRoots gives the address's payments from roots, or to listed addresses, oldest first.
func (e *evidence) withRoots(ctx context.Context, address chain.Address, fromRoot bool, blocks chain.Range) ([]chain.Transfer, error) {
	c, err := e.currentContacts(ctx)
	if err != nil {
		return nil, err
	}
	q := store.LinkQuery{Addresses: c.rootsOf(e.view, &address, fromRoot), Sides: store.Received, Blocks: blocks, Tokens: e.Tokens, Limit: quietRoot}
	if len(q.Addresses) == 0 {
		return nil, nil
	}
	if fromRoot {
		q.Sides = store.Paid
	}
	var (
		wanted []store.Link
		busy   []chain.Address
	)
	peer := e.view.Peer(&address)
	if err := e.view.Links(ctx, q, func(i int, links []store.Link, more bool) {
		if more {
			busy = append(busy, q.Addresses[i])
		} else {
			wanted = append(wanted, slices.DeleteFunc(links, func(link store.Link) bool { return !link.Organic || link.Peer != peer })...)
		}
	}); err != nil {
		return nil, err
	}
	all, err := e.view.Rows(ctx, wanted)
	all = slices.DeleteFunc(all, func(t chain.Transfer) bool { return fromRoot && t.To != address || !fromRoot && t.From != address })
	for i := 0; err == nil && i < len(busy); i++ {
		payer, recipient := &address, &busy[i]
		if fromRoot {
			payer, recipient = recipient, payer
		}
		all, err = e.appendBetween(ctx, all, payer, recipient, blocks)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b chain.Transfer) int { return a.Compare(&b) })
	return all, nil
}

// appendBetween adds what one address paid another.
func (e *evidence) appendBetween(ctx context.Context, all []chain.Transfer, payer, recipient *chain.Address, blocks chain.Range) ([]chain.Transfer, error) {
	q := store.TransferQuery{Page: store.Page{Blocks: blocks, Limit: maxFlow}, Tokens: e.Tokens, Payer: payer, Recipient: recipient}
	// Anyone can log zero transfers between the two, so those must not use up the limit.
	for first, more := len(all), true; more; {
		rows, err := e.view.Transfers(ctx, q)
		if err != nil {
			return nil, err
		}
		if more = len(rows) == maxFlow; more {
			q.After = new(rows[len(rows)-1].Position())
		}
		all = append(all, slices.DeleteFunc(rows, func(t chain.Transfer) bool { return !t.Organic() })...)
		if more && len(all)-first >= maxFlow {
			e.lacks(FrontierCut)
			break
		}
	}
	return all, nil
}

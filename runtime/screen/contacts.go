package screen

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// contacts tells which roots an address may have been paid by, and which listed addresses it may have paid.
// It is built from the roots' side, so the last hop of a walk, and the first of an exchange's wallet, read no
// rows unless there is something to find. It may name too many, since the ledger has the last word: so
// reorgs and pruning need not touch it.
type contacts struct {
	ledger ledgerID
	roots  *roots
	made   time.Time

	mu sync.RWMutex
	// seen is the state that has been scanned.
	seen *store.State
	// paid holds those whom roots paid, and paying those who paid listed addresses.
	paid, paying map[store.Peer][]contact
}

// contact is an address, and the places in roots.all of the roots that it met.
type contact struct {
	address chain.Address
	roots   []int32
	// usd is at least what passed between them. A row counts again each time that its block is scanned.
	usd float64
}

func (c *contacts) side(fromRoot bool) map[store.Peer][]contact {
	if fromRoot {
		return c.paid
	}
	return c.paying
}

const (
	// remakeContacts sheds the entries whose rows are gone.
	remakeContacts = 24 * time.Hour
	rootsAtOnce    = 64
	rowsAtOnce     = 2000
)

// mostPaid is no less than what roots paid the address.
func (c *contacts) mostPaid(view store.View, address *chain.Address) (usd float64) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, other := range c.paid[view.Peer(address)] {
		usd += other.usd
	}
	return usd
}

func (c *contacts) rootsOf(view store.View, address *chain.Address, fromRoot bool) (found []chain.Address) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, other := range c.side(fromRoot)[view.Peer(address)] {
		for _, i := range other.roots {
			if other.address == *address {
				found = append(found, c.roots.all[i])
			}
		}
	}
	return found
}

// appendPayers adds every address that roots paid and that may be the payer of one of the links.
func (c *contacts) appendPayers(payers []chain.Address, links []store.Link) []chain.Address {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for i := range links {
		if link := &links[i]; link.Organic && !link.Out {
			for _, other := range c.paid[link.Peer] {
				payers = append(payers, other.address)
			}
		}
	}
	return payers
}

func (c *contacts) scanned() *store.State {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.seen
}

// currentContacts gives contacts that hold all that the evidence does.
func (e *evidence) currentContacts(ctx context.Context) (*contacts, error) {
	for updates := 0; ; updates++ {
		switch c := e.contacts.Load(); {
		case c == nil:
		case c.ledger != e.ledgerID():
			// The second update began after this view did, so it is the view whose ledger is gone.
			if updates > 1 {
				return nil, store.ErrUnavailable
			}
		// Contacts of lists that came after the evidence's do as well.
		case (c.roots == e.roots || c.roots == e.currentRoots()) && c.scanned().Revision >= e.state.Revision:
			return c, nil
		}
		if _, err := e.contactJobs.start(struct{}{}, 0, e.updateContacts).wait(ctx); err != nil {
			return nil, err
		}
	}
}

func (n *Network) updateContacts(ctx context.Context) (struct{}, error) {
	e, err := n.open(ctx, 0)
	if err != nil {
		return struct{}{}, err
	}
	defer e.close()
	c, unseen := n.contacts.Load(), chain.Ranges{chain.Since(0)}
	switch {
	case c == nil || c.ledger != e.ledgerID() || c.roots != e.roots || time.Since(c.made) > remakeContacts:
		c = &contacts{ledger: e.ledgerID(), roots: e.roots, made: time.Now(), paid: map[store.Peer][]contact{}, paying: map[store.Peer][]contact{}}
	case n.Demand == nil:
		unseen = addedSince(c.scanned(), e.state)
	case c.scanned().Filled == e.state.Filled:
		unseen = nil
	}
	for _, blocks := range unseen {
		if err := errors.Join(c.scan(ctx, e, e.roots.all, true, blocks), c.scan(ctx, e, e.roots.listed, false, blocks)); err != nil {
			return struct{}{}, err
		}
	}
	c.mu.Lock()
	c.seen = e.state
	c.mu.Unlock()
	n.contacts.Store(c)
	return struct{}{}, nil
}

// addedSince gives the blocks in which a later state may have rows that an earlier one lacked.
func addedSince(before, now *store.State) chain.Ranges {
	if !before.Started {
		return chain.Ranges{chain.Since(0)}
	}
	added := chain.Ranges{chain.Since(before.Final.Number + 1)}
	for stream, covered := range now.Covered {
		for _, blocks := range covered {
			for _, gap := range before.Covered[stream].Missing(blocks) {
				added = added.With(gap)
			}
		}
	}
	return added
}

func (c *contacts) scan(ctx context.Context, e *evidence, roots []chain.Address, out bool, blocks chain.Range) error {
	for group := range slices.Chunk(roots, rootsAtOnce) {
		flows, err := e.view.Flows(ctx, store.FlowQuery{Addresses: group, Out: out, Blocks: blocks, Tokens: e.Tokens, Limit: rowsAtOnce})
		if err != nil {
			return err
		}
		for i, flow := range flows {
			q := store.TransferQuery{Page: store.Page{Blocks: blocks, Limit: rowsAtOnce}, Tokens: e.Tokens, Recipient: &group[i]}
			if out {
				q.Payer, q.Recipient = &group[i], nil
			}
			for rows := flow.Transfers; len(rows) > 0; {
				if c.add(e, group[i], out, rows); len(rows) < rowsAtOnce {
					break
				}
				q.After = new(rows[len(rows)-1].Position())
				if rows, err = e.view.Transfers(ctx, q); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *contacts) add(e *evidence, root chain.Address, fromRoot bool, rows []chain.Transfer) {
	place, found := slices.BinarySearchFunc(c.roots.all, root, chain.Address.Compare)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range rows {
		other := &rows[i].From
		if fromRoot {
			other = &rows[i].To
		}
		if !found || !rows[i].Organic() {
			continue
		}
		side, peer := c.side(fromRoot), e.view.Peer(other)
		at := slices.IndexFunc(side[peer], func(known contact) bool { return known.address == *other })
		if at < 0 {
			at, side[peer] = len(side[peer]), append(side[peer], contact{address: *other})
		}
		known := &side[peer][at]
		if known.usd += e.usd(&rows[i]); !slices.Contains(known.roots, int32(place)) {
			known.roots = append(known.roots, int32(place))
		}
	}
}

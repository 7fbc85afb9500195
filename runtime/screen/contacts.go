package screen

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// contacts tells which roots an address may have been paid by, and which listed addresses it may have paid.
// It is built from the roots' side, so the last hop of a walk, and the first of an exchange's wallet, read no
// rows unless there is something to find. It may name too many, since the ledger has the last word: so
// reorgs and pruning need not touch it.
type contacts struct {
	roots *roots
	made  time.Time

	mu sync.RWMutex
	// seen is the state that has been scanned.
	seen *store.State
	// of holds places in roots.all.
	of map[contactKey][]int32
}

type contactKey struct {
	digest   uint64
	fromRoot bool
}

const (
	// remakeContacts sheds the entries whose rows are gone.
	remakeContacts = 24 * time.Hour
	rootsAtOnce    = 64
	rowsAtOnce     = 2000
)

func (c *contacts) rootsOf(address chain.Address, fromRoot bool) []chain.Address {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var found []chain.Address
	for _, i := range c.of[contactKey{xxhash.Sum64(address[:]), fromRoot}] {
		found = append(found, c.roots.all[i])
	}
	return found
}

func (c *contacts) scanned() *store.State {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.seen
}

// currentContacts gives contacts that hold all that the evidence does.
func (e *evidence) currentContacts(ctx context.Context) (*contacts, error) {
	for {
		// Contacts of lists that came after the evidence's do as well.
		if c := e.contacts.Load(); c != nil && (c.roots == e.roots || c.roots == e.currentRoots()) && c.scanned().Revision >= e.state.Revision {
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
	case c == nil || c.roots != e.roots || time.Since(c.made) > remakeContacts:
		c = &contacts{roots: e.roots, made: time.Now(), of: map[contactKey][]int32{}}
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
				if c.add(group[i], out, rows); len(rows) < rowsAtOnce {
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

func (c *contacts) add(root chain.Address, fromRoot bool, rows []chain.Transfer) {
	place, found := slices.BinarySearchFunc(c.roots.all, root, chain.Address.Compare)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range rows {
		other := &rows[i].From
		if fromRoot {
			other = &rows[i].To
		}
		key := contactKey{xxhash.Sum64(other[:]), fromRoot}
		if found && rows[i].Organic() && !slices.Contains(c.of[key], int32(place)) {
			c.of[key] = append(c.of[key], int32(place))
		}
	}
}

// withRoots gives the address's payments from roots, or to listed addresses, oldest first.
func (e *evidence) withRoots(ctx context.Context, address chain.Address, fromRoot bool, blocks chain.Range) ([]chain.Transfer, error) {
	c, err := e.currentContacts(ctx)
	if err != nil {
		return nil, err
	}
	var all []chain.Transfer
	for _, root := range c.rootsOf(address, fromRoot) {
		q := store.TransferQuery{Page: store.Page{Blocks: blocks, Limit: maxFlow}, Tokens: e.Tokens, Payer: &address, Recipient: &root}
		if fromRoot {
			q.Payer, q.Recipient = &root, &address
		}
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
	}
	slices.SortFunc(all, func(a, b chain.Transfer) int { return a.Compare(&b) })
	return all, nil
}

package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

type grantTable struct {
	digest string
	// tenants is keyed by the hash of a credential, so the time of a lookup tells nothing of the credential.
	tenants map[string]*admitted
	// boards is keyed by tenant. A board lasts for as long as its tenant has a grant.
	boards map[string]*share.Board
	// grants is the table as it was given, and names gives the name of each account, for readers and their writer.
	grants []link.Grant
	names  map[*fair.Tenant]string
}

// admitted is what a credential opens.
type admitted struct {
	*account
	caller ops.Caller
	board  *share.Board
	// alone is set where the index has no other tenant.
	alone bool
}

func (x *Index) newGrantTable(grants []link.Grant) *grantTable {
	table := &grantTable{digest: link.DigestGrants(grants), tenants: map[string]*admitted{}, boards: map[string]*share.Board{}}
	table.grants, table.names = grants, map[*fair.Tenant]string{}
	previous, accounts := x.grants.Load(), x.accounts.update(grants, x.cores, time.Now())
	for _, g := range grants {
		if previous != nil && previous.boards[g.Tenant] != nil {
			table.boards[g.Tenant] = previous.boards[g.Tenant]
		} else {
			table.boards[g.Tenant] = share.NewBoard()
		}
		a := accounts[accountName(g)]
		table.names[a.cpu] = accountName(g)
		table.tenants[g.CredentialHash] = &admitted{account: a, caller: x.newCaller(g, a), board: table.boards[g.Tenant], alone: len(grants) == 1}
	}
	return table
}

func (x *Index) setGrants(grants []link.Grant) error {
	x.granting.Lock()
	defer x.granting.Unlock()
	if err := x.adopt(grants); err != nil {
		return err
	}
	if err := x.tenants.SetGrants(grants); err != nil {
		return err
	}
	x.admit(grants)
	return nil
}

func (x *Index) admit(grants []link.Grant) {
	x.grants.Store(x.newGrantTable(grants))
	x.admitWatchlists(grants)
}

// Sole admits one tenant in place of the stored table, as `scanner serve` does, and gives its caller.
func (x *Index) Sole(grant link.Grant) ops.Caller {
	x.admit([]link.Grant{grant})
	return x.grants.Load().tenants[grant.CredentialHash].caller
}

// newCaller runs operations within a grant.
func (x *Index) newCaller(grant link.Grant, a *account) ops.Caller {
	networks := x.granted(grant)
	if len(networks) == 0 {
		return noGrant{}
	}
	// A reader has no watcher, and passes on the operations that would use the list.
	return &caller{index: x, account: a, scope: ops.Scope{Networks: networks, Screener: x.screener, Watchlist: x.watcher.Of(grant.Tenant)}}
}

func (x *Index) granted(grant link.Grant) (networks []*screen.Network) {
	for _, slug := range grant.Networks {
		// While a change of networks rolls out, a grant may name one that this process lacks.
		// Answers say which networks they cover, so the rest are served meanwhile.
		if i := slices.IndexFunc(x.networks, func(n *network) bool { return n.Matches(slug) }); i >= 0 {
			networks = append(networks, x.networks[i].Network)
		}
	}
	return networks
}

var errNoGrant = ops.Refuse(ops.Disabled, "the network set does not admit this instance")

// noGrant is the caller of a credential that admits to nothing.
type noGrant struct{}

func (noGrant) Call(context.Context, ops.Call) (ops.Answer, error) { return ops.Answer{}, errNoGrant }
func (noGrant) Ready(context.Context) error                        { return errNoGrant }

type caller struct {
	*account
	index *Index
	scope ops.Scope
}

func (c *caller) Call(ctx context.Context, call ops.Call) (ops.Answer, error) {
	op, cost := ops.Find(call.Op), 1
	if op != nil && op.Cost != nil {
		cost = op.Cost(call.Body)
	}
	if refusal := c.quota.spend(cost, time.Now()); refusal != nil {
		c.usage.count(op, outcomeOf(ops.Answer{}, refusal), cost)
		defer fair.Idle(ctx)()
		c.door.delayRefusal(ctx)
		return ops.Answer{}, refusal
	}
	answer, err := c.run(ctx, op, call)
	c.usage.count(op, outcomeOf(answer, err), cost)
	return answer, err
}

func (c *caller) run(ctx context.Context, op *ops.Operation, call ops.Call) (ops.Answer, error) {
	// The index holds a read to its deadline itself, since it trusts no front.
	ctx, cancel := context.WithTimeout(ctx, ops.ReadDeadline)
	defer cancel()
	if op != nil && op.Writes {
		// A write waits for the disk or a resolver.
		defer fair.Idle(ctx)()
	}
	answer, err := c.scope.Call(fair.Pausing(ctx), call)
	if err == nil || errors.Is(err, context.Canceled) {
		return answer, err
	}
	refusal := ops.AsError(err)
	if refusal.Code == ops.Internal || refusal.Code == ops.Timeout || refusal.Code == ops.NotReady {
		if c.door.lines.Allow() {
			c.index.log.Error(err, "operation failed", "operation", call.Op, "requestID", fmt.Sprintf("%.64s", call.RequestID))
		}
	}
	return ops.Answer{}, refusal
}

func (c *caller) Ready(ctx context.Context) error {
	return c.scope.Ready(ctx)
}

package index

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

type grantTable struct {
	digest string
	// callers is keyed by the hash of a credential, so the time of a lookup tells nothing of the credential.
	callers map[string]ops.Caller
	// tenants has the same keys.
	tenants map[string]string
	// boards is keyed by tenant. A board lasts for as long as its tenant has a grant.
	boards map[string]*share.Board
}

func (x *Index) newGrantTable(grants []link.Grant) *grantTable {
	table := &grantTable{digest: link.DigestGrants(grants), callers: map[string]ops.Caller{}}
	table.tenants, table.boards = map[string]string{}, map[string]*share.Board{}
	previous := x.grants.Load()
	for _, g := range grants {
		table.callers[g.CredentialHash] = x.Caller(g)
		table.tenants[g.CredentialHash] = g.Tenant
		if previous != nil && previous.boards[g.Tenant] != nil {
			table.boards[g.Tenant] = previous.boards[g.Tenant]
		} else {
			table.boards[g.Tenant] = share.NewBoard()
		}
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
	return x.Caller(grant)
}

// Caller runs operations within a grant.
func (x *Index) Caller(grant link.Grant) ops.Caller {
	networks := x.granted(grant)
	if len(networks) == 0 {
		return noGrant{}
	}
	return &caller{index: x, scope: ops.Scope{Networks: networks, Screener: x.screener, Watchlist: x.watcher.Of(grant.Tenant)}}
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
	index *Index
	scope ops.Scope
}

func (c *caller) Call(ctx context.Context, call ops.Call) (ops.Answer, error) {
	// The index holds a read to its deadline itself, since it trusts no front.
	ctx, cancel := context.WithTimeout(ctx, ops.ReadDeadline)
	defer cancel()
	answer, err := c.scope.Call(ctx, call)
	if err == nil || errors.Is(err, context.Canceled) {
		return answer, err
	}
	refusal := ops.AsError(err)
	if refusal.Code == ops.Internal || refusal.Code == ops.Timeout {
		c.index.log.Error(err, "operation failed", "operation", call.Op, "requestID", fmt.Sprintf("%.64s", call.RequestID))
	}
	return ops.Answer{}, refusal
}

func (c *caller) Ready(ctx context.Context) error {
	return c.scope.Ready(ctx)
}

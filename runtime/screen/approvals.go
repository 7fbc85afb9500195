package screen

import (
	"context"
	"slices"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Band is a verdict on approvals.
type Band string

// The bands.
const (
	CriticalBand Band = "critical"
	HighBand     Band = "high"
	LowBand      Band = "low"
	ExpiredBand  Band = "expired"
	NoBand       Band = "none"
)

var bandOrder = []Band{NoBand, ExpiredBand, LowBand, HighBand, CriticalBand}

// Approvals is what an address lets others spend.
type Approvals struct {
	Basis
	Band Band
	// Open is the gravest first.
	Open []Allowance
}

// Allowance is an open approval. Its Amount is what is left where OnChain is set, and what was granted otherwise.
type Allowance struct {
	chain.Approval
	To                                 Party
	OnChain                            bool
	Unlimited, Oversized, Old, Expired bool
	Band                               Band
}

const (
	maxApprovals = 1000
	// maxChecked is how many of an address's approvals, the newest, are checked on chain.
	maxChecked     = 40
	oversizedCoins = 1_000_000
	oldApproval    = 180 * 24 * time.Hour
)

// Approvals lists the address's open allowances and delegates.
func (n *Network) Approvals(ctx context.Context, owner chain.Address) (*Approvals, error) {
	e, err := n.open(ctx, needList|needLabels|needHead|needHistory)
	if err != nil {
		return nil, err
	}
	logged, err := e.view.Approvals(ctx, owner, maxApprovals+1)
	e.close()
	if err != nil {
		return nil, err
	}
	if len(logged) > maxApprovals {
		e.lacks(FrontierCut)
	}
	logged = slices.DeleteFunc(logged, func(a chain.Approval) bool { return n.TokenAt(a.Token) == nil })
	slices.SortFunc(logged, func(a, b chain.Approval) int { return b.Position().Compare(a.Position()) })
	check := e.checkAllowances
	if n.Accounts != nil {
		check = e.checkDelegates
	}
	result := &Approvals{Open: check(ctx, owner, logged), Band: NoBand}
	for i := range result.Open {
		e.grade(&result.Open[i])
	}
	slices.SortStableFunc(result.Open, func(a, b Allowance) int { return slices.Index(bandOrder, b.Band) - slices.Index(bandOrder, a.Band) })
	if len(result.Open) > 0 {
		result.Band = result.Open[0].Band
	}
	if result.Basis = e.Basis; result.Band != CriticalBand && result.Band != HighBand {
		result.Band = settle(&result.Basis, result.Band)
	}
	return result, nil
}

// checkAllowances asks the contracts what is left, since spending an allowance logs no Approval.
func (e *evidence) checkAllowances(ctx context.Context, owner chain.Address, logged []chain.Approval) (open []Allowance) {
	left := make([]reading[uint256.Int], len(logged))
	for i, a := range logged[:min(len(logged), maxChecked)] {
		left[i] = readLive(ctx, e.Network, liveKey{what: "allowance", address: owner, event: a.Position()}, keepLive, func(ctx context.Context) (uint256.Int, error) {
			return e.Contracts.Allowance(ctx, &a)
		})
	}
	for i, a := range logged {
		amount, read := left[i].get(ctx)
		// A node that is a block or two behind the approval would call it spent.
		if read = read && (!amount.IsZero() || time.Since(time.Unix(a.Time, 0)) > keepLive); read {
			a.Amount = amount
		}
		if !a.Amount.IsZero() {
			open = append(open, Allowance{Approval: a, OnChain: read})
		}
	}
	return open
}

// checkDelegates takes the delegates from the token accounts, and from the log only when they were set.
func (e *evidence) checkDelegates(ctx context.Context, owner chain.Address, logged []chain.Approval) (open []Allowance) {
	var newest chain.Position
	if len(logged) > 0 {
		newest = logged[0].Position()
	}
	if e.Demand != nil {
		if coverage, err := e.cover(ctx, []chain.Address{owner}, 0); err == nil {
			e.Coverage = coverage[0].Status
		} else {
			e.Coverage = store.CoveragePending
			e.lacks(HistoryFilling)
		}
	}
	holdings, read := e.readHoldings(ctx, owner, newest).get(ctx)
	if !read {
		e.lacks(AccountsUnread)
		for _, a := range logged {
			open = append(open, Allowance{Approval: a})
		}
	}
	for _, h := range holdings {
		if h.Delegate.IsZero() || h.Delegated.IsZero() {
			continue
		}
		a := chain.Approval{Token: h.Token, Owner: owner, Spender: h.Delegate, Account: h.Account, Amount: h.Delegated, Via: chain.Delegate}
		if i := slices.IndexFunc(logged, func(l chain.Approval) bool { return l.Account == a.Account && l.Spender == a.Spender }); i >= 0 {
			a.At = logged[i].At
		}
		open = append(open, Allowance{Approval: a, OnChain: true})
	}
	return open
}

func (e *evidence) grade(a *Allowance) {
	now := time.Now().Unix()
	// Spending lowers some tokens' largest allowance a little, so anything near it counts.
	unlimitedBits := map[chain.Via]int{chain.ERC20: 128, chain.Permit2: 128, chain.Delegate: 63}[a.Via]
	a.To, a.Unlimited = e.roots.party(a.Spender), a.Amount.BitLen() >= unlimitedBits
	a.Oversized = !a.Unlimited && e.TokenAt(a.Token).Units(chain.Sum{Low: a.Amount}) >= oversizedCoins
	a.Old = a.Time > 0 && now-a.Time > int64(oldApproval.Seconds())
	a.Expired = a.Via == chain.Permit2 && a.Expires < now
	switch {
	case a.Expired:
		a.Band = ExpiredBand
	case a.To.Listing != nil || a.To.Adverse():
		a.Band = CriticalBand
	case (a.Unlimited || a.Oversized) && a.SpenderClass() == Unknown:
		a.Band = HighBand
	default:
		a.Band = LowBand
	}
}

// SpenderClass says what is known of the spender.
func (a *Allowance) SpenderClass() string {
	switch {
	case a.To.Listing != nil:
		return "sanctioned"
	case a.To.Adverse():
		return "adverse"
	case a.To.Service():
		return "service"
	case a.Spender == chain.Permit2Contract:
		return "permit2"
	}
	return Unknown
}

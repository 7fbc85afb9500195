package screen

import (
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Tier is a verdict on risk.
type Tier string

// The tiers.
const (
	Severe Tier = "severe"
	High   Tier = "high"
	Medium Tier = "medium"
	Low    Tier = "low"
	NoRisk Tier = "none"
)

// Compare orders tiers, the mildest first.
func (t Tier) Compare(other Tier) int {
	order := []Tier{NoRisk, Low, Unknown, Medium, High, Severe}
	return slices.Index(order, t) - slices.Index(order, other)
}

// Risk is an address's tier on one network.
type Risk struct {
	Basis
	Tier Tier
	// Reasons names each finding, the gravest first.
	Reasons   []string
	Exposure  *Exposure
	Freezes   *Freezes
	Elsewhere []TokenFreeze
}

// findings are in the order of their tiers.
var findings = []struct {
	reason string
	tier   Tier
	holds  func(*Risk) bool
}{
	{"sanctioned", Severe, func(r *Risk) bool { return r.Exposure.Level == Sanctioned }},
	{"frozen", High, func(r *Risk) bool { return r.hasStatus(Frozen) }},
	{"seized", High, func(r *Risk) bool { return r.hasStatus(Seized) }},
	{"direct_exposure", High, func(r *Risk) bool { return r.Exposure.Level == Direct && r.directIsLarge() }},
	{"paid_sanctioned", High, (*Risk).paidListed},
	{"small_direct_exposure", Medium, func(r *Risk) bool { return r.Exposure.Level == Direct && !r.directIsLarge() }},
	{"indirect_exposure", Medium, func(r *Risk) bool { return r.Exposure.Level == Indirect }},
	{"adverse_label", Medium, func(r *Risk) bool { return r.Exposure.Subject.Adverse() }},
	{"freeze_proposed", Medium, (*Risk).freezeProposed},
	{"frozen_elsewhere", Medium, func(r *Risk) bool { return len(r.Elsewhere) > 0 }},
	{"negligible_exposure", Low, func(r *Risk) bool { return r.Exposure.Level == Negligible }},
}

func (r *Risk) hasStatus(status FreezeStatus) bool {
	return slices.ContainsFunc(r.Freezes.Tokens, func(t TokenFreeze) bool { return t.Status == status })
}

func (r *Risk) directIsLarge() bool {
	x := r.Exposure
	return atLeast(x.Direct, x.Network.screener.config.MinShare*x.Inflow)
}

func (r *Risk) paidListed() bool {
	x := r.Exposure
	return x.Sent > 0 && atLeast(x.Sent, x.Network.screener.config.MinUSD)
}

func (r *Risk) freezeProposed() bool {
	return slices.ContainsFunc(r.Freezes.Proposals, func(p *Proposal) bool {
		return p.Action != chain.Unfreeze && p.Status(r.AsOf.Time) == ProposalPending
	})
}

// Risks gives an address's risk on each of some served networks, which are of one family.
func Risks(ctx context.Context, served, on []*Network, address chain.Address) ([]*Risk, error) {
	// The nodes are asked first, and answer while the ledger is walked.
	freezes, err := startFreezesOn(ctx, served, on[0].Family, address)
	if err != nil {
		return nil, err
	}
	risks := make([]*Risk, len(on))
	for i, n := range on {
		x, err := n.Exposure(ctx, address)
		if err != nil {
			return nil, err
		}
		risks[i] = &Risk{Basis: x.Basis, Exposure: x}
	}
	// The walk has filled the address, and a seizure shows only in its history. The live reads are cached by now.
	if on[0].Demand != nil {
		if freezes, err = startFreezesOn(ctx, served, on[0].Family, address); err != nil {
			return nil, err
		}
	}
	freezes.finish(ctx)
	for i, r := range risks {
		r.Incomplete = slices.Clone(r.Incomplete)
		r.Freezes, r.Elsewhere = freezes.split(on[i], &r.Basis)
		r.judge()
	}
	return risks, nil
}

func (r *Risk) judge() {
	r.Tier = NoRisk
	for _, f := range findings {
		if f.holds(r) {
			if r.Reasons = append(r.Reasons, f.reason); r.Tier == NoRisk {
				r.Tier = f.tier
			}
		}
	}
	if r.Tier.Compare(Unknown) < 0 {
		r.Tier = settle(&r.Basis, r.Tier)
	}
}

package ops

import (
	"cmp"
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// Exposure is how much of an address's money came from roots.
type Exposure struct {
	Subject
	Exposure screen.Level `json:"exposure" jsonschema:"sanctioned, direct, indirect, negligible, none or unknown."`
	Taint
	Verdict
	PerChain []ChainExposure `json:"per_chain,omitzero" jsonschema:"Each EVM network's answer, where chain was left out. The rest is of the worst."`
}

// ChainExposure is one network's part in an Exposure.
type ChainExposure struct {
	Chain
	Exposure screen.Level `json:"exposure"`
	Taint
	Verdict
}

// Taint is the figures and the proof of an exposure. Amounts are in dollars. On missing evidence,
// a figure is a lower bound, or null if nothing was found.
type Taint struct {
	ClosestHop          *int     `json:"closest_hop" jsonschema:"Hops from the nearest root: 0 if listed, null if none was found."`
	Fraction            *float64 `json:"fraction" jsonschema:"The tainted share of inflow, from 0 to 1."`
	TaintedUSD          *string  `json:"tainted_usd" jsonschema:"Inflow traced to roots, directly or through others."`
	DirectUSD           *string  `json:"direct_usd" jsonschema:"The part of tainted_usd that came straight from roots."`
	InflowUSD           *string  `json:"inflow_usd" jsonschema:"The inflow that fraction is a share of."`
	SentToSanctionedUSD *string  `json:"sent_to_sanctioned_usd"`
	Paths               []Path   `json:"paths" jsonschema:"The largest tainted inflows, the direct ones first."`
	SentPaths           []Path   `json:"sent_paths" jsonschema:"The largest payments to listed addresses."`
	StoppedAt           []Party  `json:"stopped_at" jsonschema:"Services that the walk did not pass through; at most 20."`
	PendingListings     int      `json:"pending_listings" jsonschema:"Newly listed addresses whose payments before the kept history are still being sought."`
}

// Path is transfers that lead from a root to the address, in order, or from the address to a listed one.
type Path struct {
	Root       Party      `json:"root" jsonschema:"The sanctioned address, hack, drainer or mixer at the far end."`
	Hops       int        `json:"hops"`
	TaintedUSD string     `json:"tainted_usd"`
	Transfers  []Transfer `json:"transfers"`
}

const maxStops = 20

// figure is null where nothing was found in evidence that is incomplete.
func figure(usd float64, complete bool) *string {
	if usd == 0 && !complete {
		return nil
	}
	return new(dollars(usd))
}

func taintOf(x *screen.Exposure) Taint {
	n, complete := x.Network, x.Complete()
	path := func(p screen.Path) Path {
		return Path{partyOf(n, p.Root), len(p.Transfers), dollars(p.Tainted), renderTransfers(n, x.Final, p.Transfers)}
	}
	tainted := x.Direct + x.Indirect
	t := Taint{
		TaintedUSD: figure(tainted, complete), DirectUSD: figure(x.Direct, complete),
		InflowUSD: figure(x.Inflow, complete), SentToSanctionedUSD: figure(x.Sent, complete),
		Paths: each(x.Paths, path), SentPaths: each(x.SentPaths, path), PendingListings: x.PendingListings,
		StoppedAt: each(x.StoppedAt[:min(len(x.StoppedAt), maxStops)], func(p screen.Party) Party { return partyOf(n, p) }),
	}
	if tainted > 0 || x.Level == screen.Sanctioned {
		t.ClosestHop = &x.ClosestHop
	}
	if tainted > 0 {
		t.Fraction = new(min(tainted/x.Inflow, 1))
	} else if complete {
		t.Fraction = new(0.0)
	}
	return t
}

// everyNetwork reports whether the call is about all EVM networks: to look at one would clear an address frozen on another.
func (r *request) everyNetwork() bool { return r.chain == nil && r.family == chain.EVM }

// worst picks the gravest of the networks' verdicts, and among equals the default network's.
func worst[T any](r *request, verdicts []T, compare func(a, b T) int) T {
	picked := verdicts[slices.Index(r.fitting(), r.network())]
	for _, v := range verdicts {
		if compare(v, picked) > 0 {
			picked = v
		}
	}
	return picked
}

func compareExposures(a, b *screen.Exposure) int {
	return cmp.Or(a.Level.Compare(b.Level), cmp.Compare(a.Direct+a.Indirect, b.Direct+b.Indirect), cmp.Compare(a.Sent, b.Sent))
}

func exposure(ctx context.Context, r *request) (answer *Exposure, err error) {
	var all []*screen.Exposure
	var sent float64
	for _, n := range r.fitting() {
		x, err := n.Exposure(ctx, *r.address)
		if err != nil {
			return nil, err
		}
		all, sent = append(all, x), sent+x.Sent
	}
	x := worst(r, all, compareExposures)
	answer = &Exposure{Exposure: x.Level, Taint: taintOf(x), Verdict: verdictOf(x.Network, &x.Basis, x.Hops)}
	if r.everyNetwork() {
		for _, x := range all {
			answer.PerChain = append(answer.PerChain, ChainExposure{chainOf(x.Network), x.Level, taintOf(x), verdictOf(x.Network, &x.Basis, x.Hops)})
			answer.IncompleteReasons = addReasons(answer.IncompleteReasons, x.Incomplete)
		}
		// The level does not reflect it, so the worst network need not be the one that has it.
		answer.SentToSanctionedUSD = figure(sent, len(answer.IncompleteReasons) == 0)
	}
	answer.Subject, err = r.subject(ctx, x.Network)
	return answer, err
}

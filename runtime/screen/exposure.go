package screen

import (
	"cmp"
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Level is a verdict on exposure.
type Level string

// The levels.
const (
	Sanctioned Level = "sanctioned"
	Direct     Level = "direct"
	Indirect   Level = "indirect"
	Negligible Level = "negligible"
	NoExposure Level = "none"
)

// Compare orders levels, the mildest first.
func (l Level) Compare(other Level) int {
	order := []Level{NoExposure, Negligible, Unknown, Indirect, Direct, Sanctioned}
	return slices.Index(order, l) - slices.Index(order, other)
}

// Exposure is how much of an address's money came from roots. Amounts are in USD.
type Exposure struct {
	Basis
	Network *Network
	Subject Party
	Level   Level
	// ClosestHop is 0 for a listed address, and where nothing was found.
	ClosestHop                     int
	Inflow, Direct, Indirect, Sent float64
	// Paths proves the largest tainted inflows, and SentPaths the largest payments to listed addresses.
	Paths, SentPaths []Path
	// StoppedAt is the services at which the walk stopped.
	StoppedAt []Party
	// Hops is how far back every inflow was followed.
	Hops int
	// Final is the newest final block.
	Final uint64
}

// Path is transfers that lead from a root to the subject, or the one from the subject to a listed address.
type Path struct {
	Root      Party
	Tainted   float64
	Transfers []chain.Transfer
}

const (
	maxPaths = 10
	// maxServiceInflows is how many of its newest inflows are followed where the subject is itself a service.
	maxServiceInflows = 1000
)

// Exposure walks an address's inflows back to roots.
func (n *Network) Exposure(request context.Context, address chain.Address) (*Exposure, error) {
	ctx, cancel := budget(request)
	defer cancel()
	var x *Exposure
	err := n.inTurn(ctx, func() error {
		e, err := n.open(request, needList|needLabels|needHead|needHistory|needSearch)
		if err != nil {
			return err
		}
		defer e.close()
		x = &Exposure{Network: n, Subject: e.roots.party(address), Hops: MaxHops}
		t := &tracer{evidence: e, subject: address, rowSpace: rowSpaces.Get().(*rowSpace)}
		defer t.release()
		if err := t.trace(ctx, x); outOfBudget(request, err) {
			e.lacks(TimeBudget)
		} else if err != nil {
			return err
		}
		x.Basis, x.StoppedAt, x.Final = e.Basis, t.stoppedAt, e.state.Final.Number
		return nil
	})
	if err != nil {
		return nil, err
	}
	x.judge()
	return x, nil
}

// inTurn runs a heavy read. One that fills on demand mostly waits for a node, and its queue bounds it instead.
func (n *Network) inTurn(ctx context.Context, work func() error) error {
	if n.Demand != nil {
		return work()
	}
	return n.screener.shareOf(ctx).reads.run(ctx, func() error { return n.screener.reads.run(ctx, work) })
}

func (x *Exposure) judge() {
	c := x.Network.screener.config
	switch {
	case x.Subject.Listing != nil:
		x.Level, x.ClosestHop = Sanctioned, 0
	case x.Direct > 0 && atLeast(x.Direct, c.MinUSD):
		x.Level = Direct
	case x.Indirect > 0 && atLeast(x.Indirect, c.MinUSD) && atLeast(x.Indirect, c.MinShare*x.Inflow):
		x.Level = Indirect
	case x.Direct+x.Indirect > 0:
		x.Level = settle(&x.Basis, Negligible)
	default:
		x.Level = settle(&x.Basis, NoExposure)
	}
}

// trace finds what is direct first, so that this stands even if the time runs out.
func (t *tracer) trace(ctx context.Context, x *Exposure) error {
	if t.Demand != nil {
		coverage, err := t.cover(ctx, t.roots.all, 0)
		if err != nil {
			return err
		}
		t.fillAll = slices.ContainsFunc(coverage, func(c store.Coverage) bool { return c.Status != store.CoverageComplete })
	}
	if err := t.fillSubject(ctx, t.subject); err != nil {
		return err
	}
	if err := t.traceDirect(ctx, x); err != nil {
		return err
	}
	rows, err := t.subjectInflows(ctx, x)
	if err != nil {
		return err
	}
	t.middlemen = make(map[chain.Address]*middleman, len(rows))
	err = t.load(ctx, rows)
	t.tally(x, slices.DeleteFunc(t.taint(rows, MaxHops), func(in inflow) bool { return in.via == nil }), &x.Indirect)
	return err
}

func (t *tracer) traceDirect(ctx context.Context, x *Exposure) error {
	inflow, err := t.inflows(ctx, []chain.Address{t.subject}, t.state.Floor.Number)
	if err != nil {
		return err
	}
	x.Inflow = inflow[0]
	received, err := t.withRoots(ctx, t.subject, true, chain.Since(0))
	if err != nil {
		return err
	}
	t.tally(x, t.taint(received, 1), &x.Direct)
	x.Inflow += t.total(slices.DeleteFunc(received, func(row chain.Transfer) bool { return t.state.Kept().Has(row.Block) }))
	sent, err := t.withRoots(ctx, t.subject, false, chain.Since(0))
	x.Sent = t.total(sent)
	slices.SortStableFunc(sent, func(a, b chain.Transfer) int { return cmp.Compare(t.usd(&b), t.usd(&a)) })
	for _, row := range sent[:min(len(sent), maxPaths)] {
		x.SentPaths = append(x.SentPaths, Path{t.roots.party(row.To), t.usd(&row), []chain.Transfer{row}})
	}
	return err
}

func (t *tracer) subjectInflows(ctx context.Context, x *Exposure) ([]chain.Transfer, error) {
	subject := []chain.Address{t.subject}
	services, err := t.survey(ctx, subject, nil)
	if err != nil {
		return nil, err
	}
	q, isService := store.FlowQuery{Addresses: subject, Blocks: t.state.Kept(), Tokens: t.Tokens, Limit: maxFlow}, services[0] != nil || x.Subject.Service()
	if isService {
		q.Limit = maxServiceInflows
	}
	flows, err := t.view.Flows(ctx, q)
	if err != nil {
		return nil, err
	}
	if flows[0].More && isService {
		x.Hops, t.stoppedAt = 1, append(t.stoppedAt, x.Subject)
	} else if flows[0].More {
		t.lacks(FrontierCut)
	}
	slices.Reverse(flows[0].Transfers)
	return flows[0].Transfers, nil
}

// tally adds tainted inflows to a sum, and their paths to the proof.
func (t *tracer) tally(x *Exposure, inflows []inflow, sum *float64) {
	inflows = slices.DeleteFunc(inflows, func(in inflow) bool { return in.taint == 0 })
	for _, in := range inflows {
		if *sum += in.taint; x.ClosestHop == 0 || in.hops < x.ClosestHop {
			x.ClosestHop = in.hops
		}
	}
	slices.SortStableFunc(inflows, func(a, b inflow) int { return cmp.Compare(b.taint, a.taint) })
	for _, in := range inflows[:min(len(inflows), maxPaths)] {
		path := Path{Tainted: in.taint}
		for step := &in; step != nil; step = step.via {
			path.Transfers = append(path.Transfers, *step.Transfer)
		}
		slices.Reverse(path.Transfers)
		path.Root = t.roots.party(path.Transfers[0].From)
		x.Paths = append(x.Paths, path)
	}
}

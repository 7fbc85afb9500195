package screen

import (
	"cmp"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// MaxHops is how far back exposure looks.
const MaxHops = 3

const (
	// maxTraced is the most transfers that one verdict holds in memory.
	maxTraced = 200_000
	// frontierStep is how many addresses are read between checks of that.
	frontierStep = 32
	// sketchStep is the same for those that are known to have few.
	sketchStep = 256
)

// tracer walks one address's inflows backwards.
type tracer struct {
	*evidence
	subject   chain.Address
	middlemen map[chain.Address]*middleman
	rows      int
	stoppedAt []Party
	// fillAll is set where the roots are not all filled, so that the last hop has to be read from the other side.
	fillAll bool
	*rowSpace
}

// rowSpace holds a verdict's stand-ins. It is used again, since a flood's garbage would slow every tenant.
type rowSpace struct {
	scratch, slab []chain.Transfer
}

var rowSpaces = sync.Pool{New: func() any { return new(rowSpace) }}

// room gives an empty slice of that capacity, which lasts until the space is released.
func (s *rowSpace) room(size int) []chain.Transfer {
	if len(s.slab)+size > cap(s.slab) {
		s.slab = make([]chain.Transfer, 0, max(size, min(2*cap(s.slab), 16<<10), 64))
	}
	start := len(s.slab)
	s.slab = s.slab[:start+size]
	return s.slab[start : start : start+size]
}

func (s *rowSpace) release() {
	s.slab = s.slab[:0]
	rowSpaces.Put(s)
}

// middleman is an address between the subject and a root.
type middleman struct {
	// inflows is oldest first. A service has only those from roots, and only if it passes them on.
	// Those that cannot be tainted may be stand-ins.
	inflows []chain.Transfer
	// stops is set on a service that passes nothing on.
	stops bool
	// share is a service's taint. That of other middlemen changes with each inflow.
	share float64
	// tainted holds the inflows' taint as seen with one hop left, and with two.
	tainted [MaxHops][]inflow
}

// inflow is a transfer with the part of it that came from roots.
type inflow struct {
	*chain.Transfer
	usd, taint float64
	// hops is the length of the shortest path from a root, and via the inflow that gave the most taint.
	hops int
	via  *inflow
}

// taint shares out what came from roots over an address's inflows, which are oldest first.
func (t *tracer) taint(rows []chain.Transfer, hopsLeft int) []inflow {
	inflows := make([]inflow, len(rows))
	pools := map[*middleman]*pool{}
	for i := range rows {
		in := &inflows[i]
		in.Transfer, in.usd = &rows[i], t.usd(&rows[i])
		if has(t.roots.all, in.From) && in.From != t.subject {
			in.taint, in.hops = in.usd, 1
			continue
		}
		if hopsLeft == 1 {
			continue
		}
		m := t.middlemen[in.From]
		if m == nil || len(m.inflows) == 0 || in.Kind != chain.Payment {
			continue
		}
		if m.tainted[hopsLeft-1] == nil {
			m.tainted[hopsLeft-1] = t.taint(m.inflows, hopsLeft-1)
		}
		if pools[m] == nil {
			pools[m] = &pool{later: m.tainted[hopsLeft-1], share: m.share}
		}
		pools[m].pay(in, t.Family == chain.Solana)
	}
	return inflows
}

// pool is a middleman's money, as it stood at each of its payments to one recipient.
type pool struct {
	later                   []inflow
	share                   float64
	received, taint, passed float64
	hops                    int
	largest                 *inflow
}

// pay taints a payment in proportion to what had reached the payer before it, and never by more than had.
// Solana does not tell the order of a slot's transactions, so there all of the slot counts as before.
func (p *pool) pay(payment *inflow, wholeBlock bool) {
	for ; len(p.later) > 0; p.later = p.later[1:] {
		in := &p.later[0]
		if in.Block > payment.Block || (!wholeBlock && in.Compare(payment.Transfer) > 0) {
			break
		}
		if p.received += in.usd; in.taint == 0 {
			continue
		}
		if p.taint += in.taint; p.largest == nil || in.taint > p.largest.taint {
			p.largest = in
		}
		if p.hops == 0 || in.hops < p.hops {
			p.hops = in.hops
		}
	}
	if p.largest == nil {
		return
	}
	payment.taint = max(min(payment.usd*cmp.Or(p.share, p.taint/p.received), p.taint-p.passed), 0)
	payment.hops, payment.via = p.hops+1, p.largest
	p.passed += payment.taint
}

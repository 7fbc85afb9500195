package sqlpeer

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

// The scanner's limits, and its default thresholds.
const (
	maxFlow           = 20_000
	maxServiceInflows = 1000
	maxTraced         = 200_000
	tracedStep        = 32
	keepShare         = 30 * time.Second
	minUSD            = 10
	minShare          = 0.01
	passShare         = 0.1
)

// Exposure is the scanner's answer without its proof. Amounts are in dollars.
type Exposure struct {
	Level   string  `json:"exposure"`
	Tainted float64 `json:"tainted_usd,string"`
	Direct  float64 `json:"direct_usd,string"`
	Inflow  float64 `json:"inflow_usd,string"`
	Sent    float64 `json:"sent_to_sanctioned_usd,string"`
}

// Equal allows for the rounding of sums.
func (x Exposure) Equal(y Exposure) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6+1e-9*a }
	return x.Level == y.Level && near(x.Tainted, y.Tainted) && near(x.Direct, y.Direct) && near(x.Inflow, y.Inflow) && near(x.Sent, y.Sent)
}

type tracer struct {
	*Peer
	subject   address
	middlemen map[address]*middleman
	rows      int
	cut       bool
}

type middleman struct {
	inflows []transfer
	share   float64
	// taints is that of each inflow, by the number of hops left.
	taints [3][]float64
}

// Exposure follows an address's inflows three hops back to listed addresses.
func (p *Peer) Exposure(ctx context.Context, text string) (x Exposure, err error) {
	t := &tracer{Peer: p, middlemen: map[address]*middleman{}}
	if t.subject, err = p.begin(text); err != nil {
		return x, err
	}
	rows, whole, err := t.readSubject(ctx, &x)
	if err != nil {
		return x, err
	}
	direct, err := t.readMiddlemen(ctx, rows, whole)
	if err != nil {
		return x, err
	}
	var indirect float64
	for i, taint := range t.taint(rows, 3) {
		if !p.listed[rows[i].other] {
			indirect += taint
		}
	}
	x.Direct = total(direct)
	x.Tainted = x.Direct + indirect
	switch {
	case p.listed[t.subject]:
		x.Level = "sanctioned"
	case x.Direct >= minUSD:
		x.Level = "direct"
	case indirect >= max(minUSD, minShare*x.Inflow):
		x.Level = "indirect"
	case t.cut:
		x.Level = "unknown"
	case x.Tainted > 0:
		x.Level = "negligible"
	default:
		x.Level = "none"
	}
	return x, nil
}

// readSubject gives the inflows to follow, and whether they are all that it has.
func (t *tracer) readSubject(ctx context.Context, x *Exposure) (rows []transfer, whole bool, err error) {
	subject := []address{t.subject}
	if err := t.classify(ctx, subject); err != nil {
		return nil, false, err
	}
	limit, sent := maxFlow, sentSQL
	if t.services[t.subject] != nil {
		limit, sent = maxServiceInflows, sentByServiceSQL
	}
	if err := t.conn.QueryRow(ctx, sent, t.subject[:]).Scan(&x.Sent); err != nil {
		return nil, false, err
	}
	found, err := t.received(ctx, inflowsSQL, subject, limit+1)
	if rows = found[0]; err != nil || len(rows) <= limit {
		x.Inflow = total(rows)
		return rows, true, err
	}
	t.cut = limit == maxFlow
	return rows[1:], false, t.each(ctx, inflowSQL, subject, func(_ int, c [][]byte) { x.Inflow = float(c[0]) })
}

// readMiddlemen reads two frontiers, and gives what the subject got straight from listed addresses.
func (t *tracer) readMiddlemen(ctx context.Context, rows []transfer, whole bool) (direct []transfer, err error) {
	first := t.payers(rows)
	second, err := t.readPlain(ctx, first)
	if err != nil {
		return nil, err
	}
	// One query finds what listed addresses paid to all whose own inflows will not be read in full.
	asked := slices.DeleteFunc(first, func(a address) bool { return t.services[a] == nil })
	firstServices := len(asked)
	if asked = append(asked, t.payers(second)...); whole {
		direct = slices.DeleteFunc(slices.Clone(rows), func(row transfer) bool { return !t.listed[row.other] })
	} else {
		asked = append(asked, t.subject)
	}
	found, err := t.received(ctx, fromListedSQL, asked)
	if err != nil {
		return nil, err
	}
	var last []address
	fromListed := map[address][]transfer{}
	for i, a := range asked {
		if a == t.subject {
			direct = found[i]
		} else if len(found[i]) > 0 {
			if fromListed[a] = found[i]; i >= firstServices {
				last = append(last, a)
			}
		}
	}
	if _, err := t.readPlain(ctx, last); err != nil {
		return nil, err
	}
	return direct, t.readServices(ctx, fromListed)
}

// payers gives those that have not been met.
func (t *tracer) payers(rows []transfer) (fresh []address) {
	for _, row := range rows {
		if a := row.other; a != t.subject && t.middlemen[a] == nil && !t.listed[a] {
			t.middlemen[a], fresh = &middleman{}, append(fresh, a)
		}
	}
	return fresh
}

// readPlain reads the inflows of those that are no services.
func (t *tracer) readPlain(ctx context.Context, addresses []address) (all []transfer, err error) {
	if err := t.classify(ctx, addresses); err != nil {
		return nil, err
	}
	plain := slices.DeleteFunc(slices.Clone(addresses), func(a address) bool { return t.services[a] != nil })
	found, err := t.received(ctx, inflowsSQL, plain, maxFlow+1)
	for i, rows := range found {
		if i%tracedStep == 0 && t.rows > maxTraced {
			t.cut = true
			break
		}
		if len(rows) > maxFlow {
			rows, t.cut = rows[1:], true
		}
		t.middlemen[plain[i]].inflows, t.rows, all = rows, t.rows+len(rows), append(all, rows...)
	}
	return all, err
}

// readServices lets a service pass taint on if listed addresses paid enough of its inflow.
func (t *tracer) readServices(ctx context.Context, fromListed map[address][]transfer) error {
	var stale []address
	for a := range fromListed {
		if s := t.services[a]; s != nil && time.Since(s.summed) > keepShare {
			stale = append(stale, a)
		}
	}
	err := t.each(ctx, inflowSQL, stale, func(i int, c [][]byte) {
		*t.services[stale[i]] = service{total(fromListed[stale[i]]) / float(c[0]), time.Now()}
	})
	for a, rows := range fromListed {
		if s := t.services[a]; s != nil && s.share >= passShare {
			t.middlemen[a].inflows, t.middlemen[a].share = rows, s.share
		}
	}
	return err
}

// taint gives each inflow its payer's tainted share at that time, and never more in all than had reached the payer.
func (t *tracer) taint(rows []transfer, hopsLeft int) []float64 {
	type pool struct {
		next                    int
		received, taint, passed float64
	}
	taints, pools := make([]float64, len(rows)), map[*middleman]pool{}
	for i, row := range rows {
		if t.listed[row.other] && row.other != t.subject {
			taints[i] = usd(row.value)
		}
		m := t.middlemen[row.other]
		if hopsLeft == 1 || m == nil || len(m.inflows) == 0 {
			continue
		}
		if m.taints[hopsLeft-1] == nil {
			m.taints[hopsLeft-1] = t.taint(m.inflows, hopsLeft-1)
		}
		p := pools[m]
		for ; p.next < len(m.inflows) && m.inflows[p.next].place <= row.place; p.next++ {
			p.received, p.taint = p.received+usd(m.inflows[p.next].value), p.taint+m.taints[hopsLeft-1][p.next]
		}
		if p.taint > 0 {
			taints[i] = max(min(usd(row.value)*cmp.Or(m.share, p.taint/p.received), p.taint-p.passed), 0)
			p.passed += taints[i]
		}
		pools[m] = p
	}
	return taints
}

func total(rows []transfer) (sum float64) {
	for _, row := range rows {
		sum += usd(row.value)
	}
	return sum
}

func float(column []byte) float64 { return math.Float64frombits(uint64(integer(column))) }

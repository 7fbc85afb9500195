package screen_test

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// oracle is docs/verdicts.md by brute force. It sees only the simulated node's own list of payments, so it
// holds for any store.
type oracle struct {
	config.Screening
	// rows is oldest first, without zero and self transfers.
	rows                        []row
	listed, hacks, labelledHubs map[chain.Address]bool
	evident                     map[chain.Address]bool
}

type row struct {
	devnet.Payment
	usd float64
}

func (r row) organic() bool { return !r.From.IsZero() && !r.To.IsZero() }

func (o *oracle) read(payments []devnet.Payment) {
	o.rows, o.evident = nil, map[chain.Address]bool{}
	for _, p := range payments {
		if p.From != p.To && !p.Amount.IsZero() {
			o.rows = append(o.rows, row{p, p.Amount.Float64() / math.Pow10(int(chain.Known("ethereum").TokenAt(p.Token).Decimals))})
		}
	}
	met, counts := map[[2]chain.Address]bool{}, map[chain.Address]int{}
	for _, r := range o.rows {
		for _, pair := range [][2]chain.Address{{r.From, r.To}, {r.To, r.From}} {
			if r.organic() && r.usd >= 1 && !met[pair] {
				met[pair] = true
				counts[pair[0]]++
				o.evident[pair[0]] = counts[pair[0]] >= o.ServiceCounterparties
			}
		}
	}
}

func (o *oracle) isRoot(a chain.Address) bool { return o.listed[a] || o.hacks[a] }

func (o *oracle) sum(of func(i int, r row) float64) (total float64) {
	for i, r := range o.rows {
		total += of(i, r)
	}
	return total
}

func (o *oracle) usdWhere(match func(i int, r row) bool) float64 {
	return o.sum(func(i int, r row) float64 {
		if match(i, r) {
			return r.usd
		}
		return 0
	})
}

// taint is that of one payment, from roots at most so many hops away.
func (o *oracle) taint(subject chain.Address, payment, hops int) float64 {
	p := o.rows[payment]
	switch {
	case p.From == subject || p.From.IsZero():
		return 0
	case o.isRoot(p.From):
		return p.usd
	case hops == 1 || o.labelledHubs[p.From]:
		return 0
	}
	var passed, last float64
	for i, r := range o.rows[:payment+1] {
		if r.From == p.From && r.To == p.To {
			received, share := o.held(subject, p.From, i, hops-1)
			last = max(min(r.usd*share, received-passed), 0)
			passed += last
		}
	}
	return last
}

// held gives the taint that a payer had received before a payment, and the share that the payment carries.
func (o *oracle) held(subject, payer chain.Address, before, hops int) (received, share float64) {
	if o.evident[payer] {
		fromRoots := func(_ int, r row) bool { return r.To == payer && o.isRoot(r.From) }
		share = o.usdWhere(fromRoots) / o.usdWhere(func(_ int, r row) bool { return r.To == payer })
		if !(share >= o.ServicePassShare) {
			return 0, 0
		}
		return o.usdWhere(func(i int, r row) bool { return i < before && fromRoots(i, r) && r.From != subject }), share
	}
	var inflow float64
	for i, r := range o.rows[:before] {
		if r.To == payer {
			inflow, received = inflow+r.usd, received+o.taint(subject, i, hops)
		}
	}
	if inflow == 0 {
		return 0, 0
	}
	return received, received / inflow
}

type verdict struct {
	level, tier                    string
	inflow, direct, indirect, sent float64
}

func (o *oracle) judge(a chain.Address) verdict {
	v := verdict{
		inflow: o.usdWhere(func(_ int, r row) bool { return r.To == a }),
		direct: o.usdWhere(func(_ int, r row) bool { return r.To == a && o.isRoot(r.From) }),
		sent:   o.usdWhere(func(_ int, r row) bool { return r.From == a && o.listed[r.To] }),
		indirect: o.sum(func(i int, r row) float64 {
			if r.To != a || o.isRoot(r.From) {
				return 0
			}
			return o.taint(a, i, 3)
		}),
	}
	switch {
	case o.listed[a]:
		v.level, v.tier = "sanctioned", "severe"
	case v.direct >= o.MinUSD && v.direct >= o.MinShare*v.inflow:
		v.level, v.tier = "direct", "high"
	case v.direct >= o.MinUSD:
		v.level, v.tier = "direct", "medium"
	case v.indirect >= o.MinUSD && v.indirect >= o.MinShare*v.inflow:
		v.level, v.tier = "indirect", "medium"
	case v.direct+v.indirect > 0:
		v.level, v.tier = "negligible", "low"
	default:
		v.level, v.tier = "none", "none"
	}
	if v.sent >= o.MinUSD && !o.listed[a] {
		v.tier = "high"
	} else if o.hacks[a] && (v.tier == "low" || v.tier == "none") {
		v.tier = "medium"
	}
	return v
}

// tally is exact, in minor units.
type tally struct {
	sum   big.Int
	count uint64
}

type tallies[K comparable] map[K]*tally

func (ts tallies[K]) at(key K) *tally {
	if ts[key] == nil {
		return new(tally)
	}
	return ts[key]
}

func (ts tallies[K]) add(key K, r row) {
	t := ts.at(key)
	t.sum.Add(&t.sum, r.Amount.ToBig())
	t.count++
	ts[key] = t
}

// ranked is the largest first, and equals in the order of their keys.
func (ts tallies[K]) ranked(compare func(a, b K) int) []K {
	return slices.SortedFunc(maps.Keys(ts), func(a, b K) int { return cmp.Or(ts[b].sum.Cmp(&ts[a].sum), compare(a, b)) })
}

type pair struct{ payer, recipient chain.Address }

func (o *oracle) organicSince(token chain.Address, from time.Time) []row {
	return slices.DeleteFunc(slices.Clone(o.rows), func(r row) bool { return !r.organic() || r.Token != token || r.Time.Before(from) })
}

type walkQuery struct {
	start, token                       chain.Address
	from                               time.Time
	hops, frontierCap                  int
	stopAtAttributed, stopOnSanctioned bool
}

type walked struct {
	hop       map[chain.Address]int
	score     map[chain.Address]float64
	edges     tallies[pair]
	truncated bool
}

func (o *oracle) stopsAt(q walkQuery, a chain.Address) bool {
	return a != q.start && (o.evident[a] || q.stopOnSanctioned && o.listed[a] || q.stopAtAttributed && (o.hacks[a] || o.labelledHubs[a]))
}

func (o *oracle) walk(q walkQuery) walked {
	w := walked{hop: map[chain.Address]int{q.start: 0}, score: map[chain.Address]float64{q.start: 1}, edges: tallies[pair]{}}
	rows, frontier, expanded := o.organicSince(q.token, q.from), []chain.Address{q.start}, map[chain.Address]bool{}
	for hop := 1; hop <= q.hops; hop++ {
		offers := map[chain.Address]float64{}
		for _, a := range frontier {
			if expanded[a] = !o.stopsAt(q, a); expanded[a] {
				shareOut(rows, a, w.score[a], offers)
			}
		}
		maps.DeleteFunc(offers, func(a chain.Address, _ float64) bool { _, met := w.hop[a]; return met })
		frontier = slices.SortedFunc(maps.Keys(offers), func(a, b chain.Address) int { return cmp.Or(cmp.Compare(offers[b], offers[a]), a.Compare(b)) })
		if len(frontier) > q.frontierCap {
			frontier, w.truncated = frontier[:q.frontierCap], true
		}
		for _, a := range frontier {
			w.hop[a], w.score[a] = hop, offers[a]
		}
	}
	for _, r := range rows {
		_, hasPayer := w.hop[r.From]
		if _, hasRecipient := w.hop[r.To]; hasPayer && hasRecipient && (expanded[r.From] || expanded[r.To]) {
			w.edges.add(pair{r.From, r.To}, r)
		}
	}
	return w
}

func shareOut(rows []row, a chain.Address, score float64, offers map[chain.Address]float64) {
	var total float64
	with := map[chain.Address]float64{}
	for _, r := range rows {
		switch a {
		case r.From:
			with[r.To], total = with[r.To]+r.usd, total+r.usd
		case r.To:
			with[r.From], total = with[r.From]+r.usd, total+r.usd
		}
	}
	for other, usd := range with {
		offers[other] += score * usd / total
	}
}

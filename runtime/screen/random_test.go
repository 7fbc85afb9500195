package screen_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// graph is a random chain of 20 days, an instance that serves it, and the oracle's view of it.
type graph struct {
	*rig.Rig
	oracle
	random  *rand.Rand
	network *rig.Network
	people  []chain.Address
}

// Two tokens with unlike decimals, so that a sum of minor units cannot pass for dollars.
var tokens = []*chain.Token{chain.Known("ethereum").Token("USDT"), chain.Known("ethereum").Token("DAI")}

func newGraph(t *testing.T, seed uint64) *graph {
	g := &graph{random: rand.New(rand.NewPCG(seed, 4)), network: rig.NewNetworkAt(time.Now().Add(-20*day), "ethereum", "USDT", "DAI")}
	for i := range 70 {
		g.people = append(g.people, who(fmt.Sprint("person ", seed, i)))
	}
	// The first three are the hubs.
	listed, hack, exchange := g.people[3:6], g.people[6], g.people[7]
	g.oracle = oracle{
		Screening: config.DefaultScreening, listed: map[chain.Address]bool{listed[0]: true, listed[1]: true, listed[2]: true},
		hacks: map[chain.Address]bool{hack: true}, labelledHubs: map[chain.Address]bool{exchange: true},
	}
	g.ServiceCounterparties = 14
	start := g.network.Head().Time
	for i := range 60 {
		g.network.MineAt(start.Add(time.Duration(i+1)*7*time.Hour), g.block()...)
	}
	g.network.MineAt(time.Now(), g.block()...)
	g.network.SetFinality(8)
	ledger := chtest.IfEnabled(t)
	g.Rig = rig.Synced(t, rig.Options{
		Networks: []*rig.Network{g.network}, Sanctions: rig.Listing(hex(listed[0]), hex(listed[1]), hex(listed[2])),
		Labels: rig.Labelling(hex(hack), "hack", hex(exchange), "exchange"),
		Index:  func(c *config.Index) { c.Screening, c.ClickHouse = g.Screening, ledger },
	})
	g.read(g.network.Transfers())
	return g
}

func (g *graph) block() (logs []devnet.Log) {
	anyone := func() chain.Address { return g.people[g.random.IntN(len(g.people))] }
	for range 1 + g.random.IntN(6) {
		from, to, token := anyone(), anyone(), tokens[g.random.IntN(5)/4]
		millionths := uint64(math.Pow(10, 6+3.5*g.random.Float64()))
		switch kind := g.random.IntN(24); {
		case kind < 3:
			from = g.people[kind]
		case kind < 6:
			to = g.people[kind-3]
		case kind == 6:
			millionths = 0
		case kind == 7:
			from, millionths = g.people[3], 1+g.random.Uint64N(900_000)
		case kind == 8:
			to = from
		case kind == 9:
			from, token = chain.Address{}, tokens[1] // USDT has no mints or burns of this form
		case kind == 10:
			to, token = chain.Address{}, tokens[1]
		case kind == 11:
			from, to = g.people[3+g.random.IntN(4)], g.people[0]
		}
		pay := func(from, to chain.Address, millionths uint64) {
			amount := uint256.NewInt(uint64(math.Pow10(int(token.Decimals) - 6)))
			logs = append(logs, devnet.Transfer(token.Address, from, to, amount.Mul(amount, uint256.NewInt(millionths))))
		}
		// A cycle, and a payment that is repeated until it is more than its payer had.
		switch pay(from, to, millionths); g.random.IntN(8) {
		case 0:
			pay(to, from, millionths/2)
		case 1:
			pay(from, to, millionths*3)
		}
	}
	return logs
}

// Checking a graph once takes over a thousand queries, and each costs ClickHouse some milliseconds.
func fewerOnClickHouse(checks int) int {
	if chtest.Enabled() {
		return 2
	}
	return checks
}

func near(got, want float64) bool { return math.Abs(got-want) <= 2e-6+1e-9*want }

func number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func TestRandomGraphsAgreeWithBruteForce(t *testing.T) {
	levels, passing, stopping := map[string]int{}, 0, 0
	for seed := range uint64(fewerOnClickHouse(6)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newGraph(t, seed)
			g.checkVerdicts(t, levels)
			g.checkWalks(t)
			g.checkTotals()
			g.checkStatistics()
			for a, is := range g.evident {
				if _, share := g.held(alice, a, 0, 1); is && share > 0 {
					passing++
				} else if is {
					stopping++
				}
			}
		})
	}
	if len(levels) != 5 || passing == 0 || stopping == 0 {
		t.Errorf("the graphs are too tame: levels %v, %d services that pass taint on, %d that do not", levels, passing, stopping)
	}
}

// Services are remembered for a while, so these graphs have none.
func TestVerdictsFollowReorgsAndNewListings(t *testing.T) {
	g := newGraph(t, 99)
	g.Stop()
	g.ServiceCounterparties = 500
	g.Rig = rig.Synced(t, g.Options)
	for round := range fewerOnClickHouse(4) {
		g.read(g.network.Transfers())
		g.checkVerdicts(t, map[string]int{})
		g.checkTotals()

		g.network.Reorg(1, g.block(), g.block())
		g.network.MineAt(time.Now().Add(time.Duration(round)*time.Second), g.block()...)
		g.listed = map[chain.Address]bool{g.people[3]: true, g.people[10+round/2]: true}
		g.Sanctions.Replace(t, rig.ListOf(hex(g.people[3]), hex(g.people[10+round/2])))
		g.AwaitSync()
	}
}

func (g *graph) checkVerdicts(t *testing.T, levels map[string]int) {
	for _, a := range g.people {
		want := g.judge(a)
		levels[want.level]++
		reply := g.Get(about(a, "risk")).Want("exposure", want.level, "tier", want.tier, "incomplete_reasons", "[]")
		for field, usd := range map[string]float64{
			"inflow_usd": want.inflow, "direct_usd": want.direct, "tainted_usd": want.direct + want.indirect,
			"sent_to_sanctioned_usd": want.sent, "fraction": (want.direct + want.indirect) / cmp.Or(want.inflow, 1),
		} {
			if got := reply.Field(field); !near(number(got), usd) {
				t.Errorf("%s of %s is %s, want %v", field, hex(a), got, usd)
			}
		}
		paths := rig.As[ops.Risk](reply).Paths
		if (len(paths) > 0) != (want.direct+want.indirect > 0) {
			t.Errorf("%d paths for %+v", len(paths), want)
		}
		for _, path := range paths {
			if !g.proves(path, a) {
				t.Errorf("this is no path from a root to %s: %+v", hex(a), path)
			}
		}
	}
}

// proves reports whether real transfers lead from a root to the address, each after the one before it.
func (g *graph) proves(path ops.Path, subject chain.Address) bool {
	_, holder, _ := chain.ParseAddress(path.Root.Address)
	if !g.isRoot(holder) || len(path.Transfers) > 3 {
		return false
	}
	later := g.rows
	for _, step := range path.Transfers {
		i := slices.IndexFunc(later, func(r row) bool {
			return r.Tx.String() == step.TxHash && r.From == holder && hex(r.To) == step.Recipient && r.Amount.Dec() == step.Amount.Amount
		})
		if i < 0 {
			return false
		}
		holder, later = later[i].To, later[i+1:]
	}
	return holder == subject
}

var windows = []struct {
	name string
	span time.Duration
}{{"7d", 7 * day}, {"30d", 30 * day}, {"24h", day}}

func (g *graph) checkWalks(t *testing.T) {
	for _, start := range g.people[:40] {
		window, token := windows[g.random.IntN(2)], tokens[g.random.IntN(5)/4]
		q := walkQuery{
			start, token.Address, g.network.Head().Time.Add(-window.span), g.random.IntN(5), []int{2, 6, 500}[g.random.IntN(3)],
			g.random.IntN(2) == 0, g.random.IntN(2) == 0,
		}
		want := g.walk(q)
		reply := g.Get(about(start, fmt.Sprintf("walk?token=%s&window=%s&hops=%d&frontier_cap=%d&stop_at_attributed=%t&stop_on_sanctioned=%t",
			token.Symbol, window.name, q.hops, q.frontierCap, q.stopAtAttributed, q.stopOnSanctioned))).
			Want("nodes.#", len(want.hop), "edges.#", len(want.edges), "frontier_truncated", want.truncated)
		got := rig.As[ops.Graph](reply)
		for _, node := range got.Nodes {
			if a := parse(node.Address); node.Hop != want.hop[a] || math.Abs(node.Score/want.score[a]-1) > 1e-9 || *node.Sanctioned != g.listed[a] {
				t.Errorf("%+v, want hop %d and score %v: %v", node, want.hop[a], want.score[a], reply)
			}
		}
		for _, edge := range got.Edges {
			if e := want.edges.at(pair{parse(edge.Payer), parse(edge.Recipient)}); edge.Amount != e.sum.String() || edge.Count != e.count {
				t.Errorf("%+v, want %v in %d: %v", edge, &e.sum, e.count, reply)
			}
		}
	}
}

func parse(text string) chain.Address {
	_, a, _ := chain.ParseAddress(text)
	return a
}

func (g *graph) checkTotals() {
	for _, a := range g.people {
		in, out, first, last := tallies[chain.Address]{}, tallies[chain.Address]{}, "null", "null"
		for _, r := range g.rows {
			side, moved := map[chain.Address]tallies[chain.Address]{r.To: in, r.From: out}[a]
			if !moved {
				continue
			}
			side.add(r.Token, r)
			if last = r.Time.Format(time.RFC3339); first == "null" {
				first = last
			}
		}
		reply, place := g.Get("/v1/addresses/"+hex(a)).Want("first_seen", first, "last_seen", last), 0
		for _, token := range tokens {
			if got, paid := in.at(token.Address), out.at(token.Address); got.count+paid.count > 0 {
				at := fmt.Sprint("totals.", place, ".")
				reply.Want(at+"token", token.Symbol, at+"in", &got.sum, at+"out", &paid.sum, at+"count_in", got.count, at+"count_out", paid.count)
				place++
			}
		}
		reply.Want("totals.#", place)
	}
}

func (g *graph) checkStatistics() {
	for _, window := range windows {
		from, active := g.network.Head().Time.Add(-window.span), map[chain.Address]bool{}
		overview := g.Get("/v1/stats/overview?window=" + window.name)
		for i, token := range tokens {
			volumes, routes, sums := tallies[chain.Address]{}, tallies[pair]{}, tallies[string]{}
			for _, r := range g.organicSince(token.Address, from) {
				volumes.add(r.From, r)
				volumes.add(r.To, r)
				routes.add(pair{r.From, r.To}, r)
				sums.add("organic", r)
				active[r.From], active[r.To] = true, true
			}
			for _, p := range g.network.Transfers(token.Address) {
				if !p.Time.Before(from) {
					sums.add("all", row{Payment: p})
				}
			}
			at := fmt.Sprint("tokens.", i, ".")
			overview.Want(at+"volume", &sums.at("all").sum, at+"transfers", sums.at("all").count,
				at+"organic_volume", &sums.at("organic").sum, at+"active_addresses", len(volumes))
			g.checkRankings("/v1/tokens/"+token.Symbol+"/%s?per_chain=50&window="+window.name, volumes, routes)
		}
		overview.Want("active_addresses", len(active))
	}
}

func (g *graph) checkRankings(path string, volumes tallies[chain.Address], routes tallies[pair]) {
	reply := g.Get(fmt.Sprintf(path, "addresses")).Want("items.#", min(len(volumes), 50))
	for i, a := range volumes.ranked(chain.Address.Compare)[:min(len(volumes), 50)] {
		at := fmt.Sprint("items.", i, ".")
		reply.Want(at+"address", hex(a), at+"volume", &volumes[a].sum, at+"rank", i+1)
	}
	reply = g.Get(fmt.Sprintf(path, "routes")).Want("items.#", min(len(routes), 50))
	ranked := routes.ranked(func(a, b pair) int { return cmp.Or(a.payer.Compare(b.payer), a.recipient.Compare(b.recipient)) })
	for i, p := range ranked[:min(len(routes), 50)] {
		at := fmt.Sprint("items.", i, ".")
		reply.Want(at+"payer", hex(p.payer), at+"recipient", hex(p.recipient), at+"amount", &routes[p].sum, at+"count", routes[p].count)
	}
}

package screen

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// WalkQuery says where a walk goes.
type WalkQuery struct {
	Start chain.Address
	// Token is nil for all of the network's.
	Token *chain.Token
	Hops  int
	// FrontierCap is the most new addresses of one hop.
	FrontierCap int
	// Window counts back from the newest indexed block; 0 is the whole kept history.
	Window                             time.Duration
	StopAtAttributed, StopOnSanctioned bool
}

// Graph is the addresses around one, and what they paid each other.
type Graph struct {
	Basis
	// Nodes is ordered by hop, then by score.
	Nodes []Node
	Edges []Edge
	// Truncated is set if the cap, or the limit of transfers for one address, left something out.
	Truncated bool
}

// Node is an address of a graph.
type Node struct {
	Party
	Hop int
	// Score is the start's 1, shared out along each address's edges in proportion to their worth.
	Score float64
	// Stopped is why the walk did not go on from here, though it had hops left.
	Stopped string
}

// Edge is all that one address paid another of one token.
type Edge struct {
	EdgeKey
	store.Tally
}

// EdgeKey names an edge.
type EdgeKey struct{ Payer, Recipient, Token chain.Address }

// maxWalkFlow is the most transfers, the newest, that a walk reads for one address in one direction.
const maxWalkFlow = 5000

// Walk follows payments both ways. When its time runs out, it gives the hops that it has finished.
func (n *Network) Walk(request context.Context, q WalkQuery) (g *Graph, err error) {
	ctx, cancel := budget(request)
	defer cancel()
	err = n.inTurn(ctx, func() error {
		g, err = n.walk(ctx, q)
		return err
	})
	if g != nil && outOfBudget(request, err) {
		g.lacks(TimeBudget)
		g.Truncated, err = true, nil
	}
	return g, err
}

// keepGraph is long enough for a client to come back for a graph that was not ready.
const keepGraph = 15 * time.Second

// graphKey holds the lists too, so that no graph outlives a listing.
type graphKey struct {
	WalkQuery
	roots *roots
}

// Graph is Walk for a caller that would rather ask again than get a part: it returns ErrBuilding, and goes on.
func (n *Network) Graph(request context.Context, q WalkQuery) (*Graph, error) {
	ctx, cancel := budget(request)
	defer cancel()
	key, share, tenant := graphKey{q, n.currentRoots()}, n.screener.shareOf(ctx), fair.Of(ctx)
	build := func(ctx context.Context) (g *Graph, err error) {
		defer share.unbuilt.give()
		ctx, end := tenant.Begin(ctx)
		defer end()
		err = share.graphs.run(ctx, func() error {
			return n.screener.graphs.run(ctx, func() error {
				g, err = n.walk(ctx, q)
				return err
			})
		})
		return g, err
	}
	job := n.graphs.startIf(key, keepGraph, func() bool { return false }, build)
	if job == nil {
		if err := share.unbuilt.take(ctx); err != nil {
			return nil, err
		}
		started := false
		if job = n.graphs.startIf(key, keepGraph, func() bool { started = true; return true }, build); !started {
			share.unbuilt.give()
		}
	}
	g, err := job.wait(ctx)
	if ctx.Err() != nil && outOfBudget(request, err) {
		return nil, ErrBuilding
	}
	return g, err
}

type walker struct {
	*evidence
	WalkQuery
	graph *Graph
	flows store.FlowQuery
	known map[chain.Address]bool
	edges map[EdgeKey]store.Tally
	// loose holds the edges to addresses that the cap left out, since a later hop may take those in.
	loose []Edge
}

func (n *Network) walk(ctx context.Context, q WalkQuery) (*Graph, error) {
	e, err := n.open(ctx, needList|needLabels|needHead|needHistory)
	if err != nil {
		return nil, err
	}
	defer e.close()
	w := &walker{evidence: e, WalkQuery: q, known: map[chain.Address]bool{q.Start: true}, edges: map[EdgeKey]store.Tally{}}
	w.graph = &Graph{Nodes: []Node{{Party: e.roots.party(q.Start), Score: 1}}}
	err = w.run(ctx)
	for _, key := range slices.SortedFunc(maps.Keys(w.edges), compareEdges) {
		w.graph.Edges = append(w.graph.Edges, Edge{key, w.edges[key]})
	}
	w.graph.Basis = e.Basis
	return w.graph, err
}

func compareEdges(a, b EdgeKey) int {
	return cmp.Or(a.Payer.Compare(b.Payer), a.Recipient.Compare(b.Recipient), a.Token.Compare(b.Token))
}

func (w *walker) run(ctx context.Context) (err error) {
	if err := w.fillSubject(ctx, w.Start); err != nil {
		return err
	}
	w.flows = store.FlowQuery{Tokens: w.Tokens, Limit: maxWalkFlow}
	if w.Token != nil {
		w.flows.Tokens = []*chain.Token{w.Token}
	}
	if w.flows.Blocks, err = w.window(ctx, w.Window); err != nil {
		return err
	}
	for hop, first := 1, 0; hop <= w.Hops && first < len(w.graph.Nodes); hop++ {
		frontier := w.graph.Nodes[first:]
		first = len(w.graph.Nodes)
		if hop > 1 {
			if err := w.markStops(ctx, frontier); err != nil {
				return err
			}
		}
		if err := w.expand(ctx, slices.DeleteFunc(slices.Clone(frontier), func(n Node) bool { return n.Stopped != "" }), hop); err != nil {
			return err
		}
	}
	return nil
}

// window is the blocks of the kept history that lie within a span of the newest.
func (e *evidence) window(ctx context.Context, span time.Duration) (chain.Range, error) {
	if span == 0 {
		return e.state.Kept(), nil
	}
	from, err := e.view.BlockAt(ctx, e.state.Tip.Time-int64(span.Seconds()))
	return e.state.Kept().Intersect(chain.Since(from)), err
}

func (w *walker) markStops(ctx context.Context, frontier []Node) error {
	var open []*Node
	var addresses []chain.Address
	for i := range frontier {
		switch node := &frontier[i]; {
		case w.StopOnSanctioned && node.Listing != nil:
			node.Stopped = "sanctioned"
		case w.StopAtAttributed && node.Label != nil:
			node.Stopped = "attributed"
		default:
			open, addresses = append(open, node), append(addresses, node.Address)
		}
	}
	coverage, err := w.fill(ctx, addresses)
	if err != nil {
		return err
	}
	services, err := w.evidentServices(ctx, addresses)
	for i := range services {
		if services[i] != nil || (coverage != nil && coverage[i].Busy) {
			open[i].Stopped = "service"
		} else if coverage != nil && coverage[i].Status != store.CoverageComplete {
			w.lacks(HistoryFilling)
		}
	}
	return err
}

// expand adds the best of the frontier's counterparties, and the edges among all that are then known.
func (w *walker) expand(ctx context.Context, frontier []Node, hop int) error {
	scores := map[chain.Address]float64{}
	edges := w.loose
	for group := range slices.Chunk(frontier, frontierStep) {
		rows, err := w.bothWays(ctx, group)
		if err != nil {
			return err
		}
		for i, node := range group {
			edges = w.share(node, rows[i], scores, edges)
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b chain.Address) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a.Compare(b)) })
	if len(best) > w.FrontierCap {
		best, w.graph.Truncated = best[:w.FrontierCap], true
	}
	for _, address := range best {
		w.known[address] = true
		w.graph.Nodes = append(w.graph.Nodes, Node{Party: w.roots.party(address), Hop: hop, Score: scores[address]})
	}
	w.loose = slices.DeleteFunc(edges, func(edge Edge) bool {
		joins := w.known[edge.Payer] && w.known[edge.Recipient]
		// Both ends may have been expanded, and one of them cut short.
		if joins && edge.Count > w.edges[edge.EdgeKey].Count {
			w.edges[edge.EdgeKey] = edge.Tally
		}
		return joins
	})
	return nil
}

func (w *walker) bothWays(ctx context.Context, nodes []Node) ([][2][]chain.Transfer, error) {
	w.flows.Addresses = w.flows.Addresses[:0]
	for _, node := range nodes {
		w.flows.Addresses = append(w.flows.Addresses, node.Address)
	}
	rows := make([][2][]chain.Transfer, len(nodes))
	for side, out := range []bool{false, true} {
		w.flows.Out = out
		flows, err := w.view.Flows(ctx, w.flows)
		if err != nil {
			return nil, err
		}
		for i, flow := range flows {
			rows[i][side], w.graph.Truncated = flow.Transfers, w.graph.Truncated || flow.More
		}
	}
	return rows, nil
}

// share passes a node's score on to its new counterparties, and adds its edges.
func (w *walker) share(node Node, rows [2][]chain.Transfer, scores map[chain.Address]float64, edges []Edge) []Edge {
	first, places := len(edges), map[EdgeKey]int{}
	for _, side := range rows {
		for i := range side {
			if t := &side[i]; t.Organic() {
				key := EdgeKey{t.From, t.To, t.Token}
				place, known := places[key]
				if !known {
					place, places[key], edges = len(edges), len(edges), append(edges, Edge{EdgeKey: key})
				}
				edges[place].Add(t)
			}
		}
	}
	var total float64
	for _, edge := range edges[first:] {
		total += w.TokenAt(edge.Token).Units(edge.Sum)
	}
	for _, edge := range edges[first:] {
		for _, end := range [...]chain.Address{edge.Payer, edge.Recipient} {
			if !w.known[end] {
				scores[end] += node.Score * w.TokenAt(edge.Token).Units(edge.Sum) / total
			}
		}
	}
	return edges
}

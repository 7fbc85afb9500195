package screen

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// walker works on links, and reads a row only to learn the address of a peer that gets a place in the graph.
type walker struct {
	*evidence
	WalkQuery
	*scratch
	graph  *Graph
	blocks chain.Range
	// known holds the place of each node.
	known map[store.Peer]int
}

// scratch is a walk's working memory. It is many times the size of the answer, and so is used again.
type scratch struct {
	// edges holds all that were seen, since a later hop may take in what the cap left out.
	edges []peerEdge
	// candidates are the hop's new counterparties, and places has the place of each.
	candidates []candidate
	places     map[store.Peer]int32
	links      []store.Link
	sums       []chain.Sum
}

var scratches = sync.Pool{New: func() any { return &scratch{places: map[store.Peer]int32{}} }}

// keptScratch is the most edges of a scratch that is used again.
const keptScratch = 100_000

type peerEdge struct {
	payer, recipient store.Peer
	token            uint8
	store.Tally
}

type candidate struct {
	score float64
	// link is any that leads to it.
	link store.Link
}

func (n *Network) walk(ctx context.Context, q WalkQuery) (*Graph, error) {
	e, err := n.open(ctx, needList|needLabels|needHead|needHistory)
	if err != nil {
		return nil, err
	}
	defer e.close()
	w := &walker{evidence: e, WalkQuery: q, scratch: scratches.Get().(*scratch), known: map[store.Peer]int{e.view.Peer(&q.Start): 0}}
	w.graph, w.edges = &Graph{Nodes: []Node{{Party: e.roots.party(q.Start), Score: 1}}}, w.edges[:0]
	err = w.run(ctx)
	w.joinNodes()
	w.graph.Basis = e.Basis
	if cap(w.edges) <= keptScratch {
		scratches.Put(w.scratch)
	}
	return w.graph, err
}

func (w *walker) run(ctx context.Context) (err error) {
	if err := w.fillSubject(ctx, w.Start); err != nil {
		return err
	}
	if w.blocks, err = w.window(ctx, w.Window); err != nil {
		return err
	}
	for hop, first := 1, 0; hop <= w.Hops && first < len(w.graph.Nodes); hop++ {
		frontier, finished := w.graph.Nodes[first:], len(w.edges)
		first, w.candidates = len(w.graph.Nodes), w.candidates[:0]
		clear(w.places)
		if hop == 1 {
			err = w.expandBusy(ctx, []*Node{&frontier[0]})
		} else {
			err = w.expand(ctx, frontier)
		}
		if err == nil {
			err = w.admit(ctx, hop)
		}
		if err != nil {
			w.edges = w.edges[:finished]
			return err
		}
	}
	return nil
}

// expand marks where the walk stops, and has the other nodes share out their scores.
func (w *walker) expand(ctx context.Context, frontier []Node) error {
	open, addresses := make([]*Node, 0, len(frontier)), make([]chain.Address, 0, len(frontier))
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
	shared := make([]bool, len(open))
	services, err := w.survey(ctx, addresses, func(i int, links []store.Link) {
		if shared[i] = coverage == nil || !coverage[i].Busy; shared[i] {
			w.share(open[i], links)
		}
	})
	if err != nil {
		return err
	}
	var busy []*Node
	for i, node := range open {
		if services[i] != nil || (coverage != nil && coverage[i].Busy) {
			node.Stopped = "service"
			continue
		}
		if coverage != nil && coverage[i].Status != store.CoverageComplete {
			w.lacks(HistoryFilling)
		}
		if !shared[i] {
			busy = append(busy, node)
		}
	}
	return w.expandBusy(ctx, busy)
}

// expandBusy reads each side of some nodes up to the walk's own limit.
func (w *walker) expandBusy(ctx context.Context, nodes []*Node) error {
	q, offset := store.LinkQuery{Blocks: w.blocks, Tokens: w.Tokens, Limit: maxWalkFlow}, 0
	if w.Token != nil {
		offset = slices.Index(w.Tokens, w.Token)
		q.Tokens = w.Tokens[offset : offset+1]
	}
	for _, node := range nodes {
		q.Addresses, w.links = []chain.Address{node.Address}, w.links[:0]
		for _, q.Sides = range [...]store.Sides{store.Received, store.Paid} {
			if err := w.view.Links(ctx, q, func(_ int, links []store.Link, more bool) {
				w.links, w.graph.Truncated = append(w.links, links...), w.graph.Truncated || more
			}); err != nil {
				return err
			}
		}
		for i := range w.links {
			w.links[i].Token += uint8(offset)
		}
		w.share(node, w.links)
	}
	return nil
}

// share adds a node's edges, and passes its score on to its new counterparties. Sums are exact up to the division,
// so that no score depends on the order in which a store gives links.
func (w *walker) share(node *Node, links []store.Link) {
	links = slices.DeleteFunc(links, func(link store.Link) bool {
		return !link.Organic || !w.blocks.Has(link.Block) || (w.Token != nil && w.Tokens[link.Token] != w.Token)
	})
	order := func(link *store.Link) uint64 {
		if link.Out {
			return uint64(link.Token)<<1 | 1
		}
		return uint64(link.Token) << 1
	}
	slices.SortFunc(links, func(a, b store.Link) int {
		if a.Peer != b.Peer {
			return cmp.Compare(a.Peer, b.Peer)
		}
		return cmp.Compare(order(&a), order(&b))
	})
	w.sums = append(w.sums[:0], make([]chain.Sum, len(w.Tokens))...)
	for i := range links {
		w.sums[links[i].Token].Add(&links[i].Amount)
	}
	var total float64
	for i, sum := range w.sums {
		total += w.Tokens[i].Units(sum)
	}
	self := w.view.Peer(&node.Address)
	for len(links) > 0 {
		first := &links[0]
		edge := peerEdge{payer: first.Peer, recipient: self, token: first.Token}
		if first.Out {
			edge.payer, edge.recipient = self, first.Peer
		}
		for ; len(links) > 0 && links[0].Peer == first.Peer && order(&links[0]) == order(first); links = links[1:] {
			edge.Count++
			edge.Sum.Add(&links[0].Amount)
		}
		w.edges = append(w.edges, edge)
		w.credit(first, node.Score*w.Tokens[edge.token].Units(edge.Sum)/total)
	}
}

func (w *walker) credit(link *store.Link, score float64) {
	if _, known := w.known[link.Peer]; known {
		return
	}
	place, met := w.places[link.Peer]
	if !met {
		place, w.candidates = int32(len(w.candidates)), append(w.candidates, candidate{link: *link})
		w.places[link.Peer] = place
	}
	w.candidates[place].score += score
}

// admit makes nodes of the best candidates. Equals go by their addresses, so all that tie for the last place are read.
func (w *walker) admit(ctx context.Context, hop int) error {
	if len(w.candidates) > w.FrontierCap {
		w.graph.Truncated = true
		least := leastOfBest(w.candidates, w.FrontierCap)
		w.candidates = slices.DeleteFunc(w.candidates, func(c candidate) bool { return c.score < least })
	}
	w.links = w.links[:0]
	order := make([]int, len(w.candidates))
	for i := range w.candidates {
		w.links, order[i] = append(w.links, w.candidates[i].link), i
	}
	rows, err := w.view.Rows(ctx, w.links)
	if err != nil {
		return err
	}
	other := func(i int) chain.Address {
		if w.links[i].Out {
			return rows[i].To
		}
		return rows[i].From
	}
	slices.SortFunc(order, func(a, b int) int {
		if byScore := cmp.Compare(w.candidates[b].score, w.candidates[a].score); byScore != 0 {
			return byScore
		}
		return other(a).Compare(other(b))
	})
	order = order[:min(len(order), w.FrontierCap)]
	w.graph.Nodes = slices.Grow(w.graph.Nodes, len(order))
	for _, i := range order {
		w.known[w.links[i].Peer] = len(w.graph.Nodes)
		w.graph.Nodes = append(w.graph.Nodes, Node{Party: w.roots.party(other(i)), Hop: hop, Score: w.candidates[i].score})
	}
	return nil
}

// leastOfBest gives the lowest of the highest scores, of which there are to be so many.
func leastOfBest(candidates []candidate, count int) float64 {
	best := make([]float64, 0, count+1)
	for i := range candidates {
		if score := candidates[i].score; len(best) < count || score > best[0] {
			at, _ := slices.BinarySearch(best, score)
			if best = slices.Insert(best, at, score); len(best) > count {
				best = slices.Delete(best, 0, 1)
			}
		}
	}
	return best[0]
}

// joinNodes gives the graph the edges among its nodes.
func (w *walker) joinNodes() {
	// Edges go by their ends' addresses, for which the nodes' ranks stand in.
	nodes := w.graph.Nodes
	byRank, ranks := make([]int, len(nodes)), make([]store.Peer, len(nodes))
	for i := range byRank {
		byRank[i] = i
	}
	slices.SortFunc(byRank, func(a, b int) int { return nodes[a].Address.Compare(nodes[b].Address) })
	for rank, i := range byRank {
		ranks[i] = store.Peer(rank)
	}
	edges := w.edges[:0]
	for _, edge := range w.edges {
		payer, hasPayer := w.known[edge.payer]
		if recipient, hasRecipient := w.known[edge.recipient]; hasPayer && hasRecipient {
			edge.payer, edge.recipient = ranks[payer], ranks[recipient]
			edges = append(edges, edge)
		}
	}
	slices.SortFunc(edges, func(a, b peerEdge) int {
		if a.payer != b.payer || a.recipient != b.recipient {
			return cmp.Or(cmp.Compare(a.payer, b.payer), cmp.Compare(a.recipient, b.recipient))
		}
		// Both ends may have been expanded, and one of them cut short.
		return cmp.Or(w.Tokens[a.token].Address.Compare(w.Tokens[b.token].Address), cmp.Compare(b.Count, a.Count))
	})
	edges = slices.CompactFunc(edges, func(a, b peerEdge) bool {
		return a.payer == b.payer && a.recipient == b.recipient && a.token == b.token
	})
	w.graph.Edges = make([]Edge, len(edges))
	for i, edge := range edges {
		w.graph.Edges[i] = Edge{EdgeKey{nodes[byRank[edge.payer]].Address, nodes[byRank[edge.recipient]].Address, w.Tokens[edge.token].Address}, edge.Tally}
	}
}

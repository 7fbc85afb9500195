package sqlpeer

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

const (
	maxWalkFlow = 5000
	frontierCap = 100
)

// Graph is the scanner's answer to a walk, without scores and labels.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// Node is an address that a walk met.
type Node struct {
	Address, Stopped string
	Hop              int
}

// Edge is all that one node paid another.
type Edge struct {
	Payer, Recipient string
	Amount           int64 `json:",string"`
	Count            int
}

// Equal sorts both graphs, and compares them.
func (g Graph) Equal(h Graph) bool {
	for _, one := range []Graph{g, h} {
		slices.SortFunc(one.Nodes, func(a, b Node) int { return strings.Compare(a.Address, b.Address) })
		slices.SortFunc(one.Edges, func(a, b Edge) int { return strings.Compare(a.Payer+a.Recipient, b.Payer+b.Recipient) })
	}
	return slices.Equal(g.Nodes, h.Nodes) && slices.Equal(g.Edges, h.Edges)
}

type walker struct {
	*Peer
	// known holds the nodes, with their scores.
	known map[address]float64
	// read holds the payments of the nodes that were expanded: what each received, and what it paid.
	read map[address]*[2][]transfer
}

// Walk follows payments both ways, keeps each hop's best counterparties, and does not pass through services.
func (p *Peer) Walk(ctx context.Context, text string, hops int) (g Graph, err error) {
	start, err := p.begin(text)
	if err != nil {
		return g, err
	}
	w := &walker{p, map[address]float64{start: 1}, map[address]*[2][]transfer{}}
	g.Nodes = []Node{{Address: start.String()}}
	open := []address{start}
	for hop := 1; hop <= hops; hop++ {
		best, err := w.expand(ctx, open)
		if err == nil && hop < hops {
			err = p.classify(ctx, best)
		}
		if err != nil {
			return g, err
		}
		open = nil
		for _, a := range best {
			node := Node{Address: a.String(), Hop: hop}
			if hop < hops && p.services[a] != nil {
				node.Stopped = "service"
			} else {
				open = append(open, a)
			}
			g.Nodes = append(g.Nodes, node)
		}
	}
	g.Edges = w.edges()
	return g, nil
}

// expand shares the frontier's scores out by value, and gives the best of the addresses that are new.
func (w *walker) expand(ctx context.Context, open []address) ([]address, error) {
	rows, totals := make([][2][]transfer, len(open)), make([]float64, len(open))
	err := w.each(ctx, paymentsSQL, open, func(i int, c [][]byte) {
		row, side := transfer{other: address(c[0]), value: integer(c[1])}, c[2][0]
		rows[i][side], totals[i] = append(rows[i][side], row), totals[i]+usd(row.value)
	}, maxWalkFlow)
	scores := map[address]float64{}
	for i, a := range open {
		w.read[a] = &rows[i]
		each := w.known[a] / totals[i]
		for _, side := range rows[i] {
			for _, row := range side {
				if _, known := w.known[row.other]; !known {
					scores[row.other] += each * usd(row.value)
				}
			}
		}
	}
	type candidate struct {
		address
		score float64
	}
	candidates := make([]candidate, 0, len(scores))
	for a, score := range scores {
		candidates = append(candidates, candidate{a, score})
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return bytes.Compare(a.address[:], b.address[:])
	})
	var best []address
	for _, c := range candidates[:min(len(candidates), frontierCap)] {
		w.known[c.address], best = c.score, append(best, c.address)
	}
	return best, err
}

// edges sums what was read between nodes. Where both ends were read, one may have been cut short.
func (w *walker) edges() []Edge {
	all := map[[2]address]Edge{}
	for a, sides := range w.read {
		own := map[[2]address]Edge{}
		for side, rows := range sides {
			for _, row := range rows {
				if _, known := w.known[row.other]; known {
					key := [2]address{a, a}
					key[side] = row.other
					own[key] = Edge{Amount: own[key].Amount + row.value, Count: own[key].Count + 1}
				}
			}
		}
		for key, edge := range own {
			if edge.Count > all[key].Count {
				edge.Payer, edge.Recipient = key[0].String(), key[1].String()
				all[key] = edge
			}
		}
	}
	return slices.Collect(maps.Values(all))
}

package ops

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// Graph is the addresses around one, and what they paid each other.
type Graph struct {
	Subject
	Window            string   `json:"window"`
	Hops              int      `json:"hops"`
	FrontierCap       int      `json:"frontier_cap"`
	Capped            []string `json:"capped,omitempty" jsonschema:"The arguments that were lowered to their limits."`
	Nodes             []Node   `json:"nodes"`
	Edges             []Edge   `json:"edges"`
	FrontierTruncated bool     `json:"frontier_truncated" jsonschema:"True if some counterparties were left out."`
	DegradedReason    string   `json:"degraded_reason,omitempty" jsonschema:"Why the graph is partial, if it is."`
	Completeness
}

// Node is an address of a graph.
type Node struct {
	Party
	Hop     int     `json:"hop" jsonschema:"Steps from the start, which is 0."`
	Score   float64 `json:"score" jsonschema:"The start's 1, shared out along each address's edges by value."`
	Stopped string  `json:"stopped,omitempty" jsonschema:"Why the walk did not go on from here: service, attributed or sanctioned."`
}

// Edge is all that one address paid another of one token.
type Edge struct {
	Payer     string `json:"payer"`
	Recipient string `json:"recipient"`
	Amount    string `json:"amount" jsonschema:"In minor units."`
	Decimals  uint8  `json:"decimals"`
	Token     string `json:"token"`
	Count     uint64 `json:"count" jsonschema:"How many transfers."`
}

func (g *Graph) partial() bool { return g.DegradedReason != "" }

const defaultFrontierCap = 100

// cappedParam is refused above its range on REST, and lowered to it on the other protocols.
func cappedParam(name string, code Code, description string, low, high, preset int, set func(*request, int)) Param {
	p := intParam(name, code, description, low, high, preset, set)
	strict, schema := p.parse, p.Schema
	p.Schema = func(networks []*chain.Network) *jsonschema.Schema {
		s := schema(networks)
		s.Minimum, s.Maximum = new(0.0), nil
		return s
	}
	p.parse = func(r *request, text string) error {
		if r.rest {
			return strict(r, text)
		}
		n, err := strconv.Atoi(text)
		switch {
		case n < 0 || (err != nil && !errors.Is(err, strconv.ErrRange)):
			return fmt.Errorf("%s must be >= 0", name)
		case n > high:
			n, r.capped = high, append(r.capped, name)
		case n < low:
			n = preset
		}
		set(r, n)
		return nil
	}
	return p
}

func boolParam(name string, code Code, description string, set func(*request, bool)) Param {
	return Param{
		Name: name, Code: code, Description: description,
		Schema: func([]*chain.Network) *jsonschema.Schema { return &jsonschema.Schema{Type: "boolean"} },
		parse: func(r *request, text string) error {
			value, err := strconv.ParseBool(strings.ToLower(text))
			if err != nil {
				return fmt.Errorf("%s must be true or false", name)
			}
			set(r, value)
			return nil
		},
	}
}

func walkWindowParam(code Code) Param {
	return windowParam(code, []string{"1h", "24h", "7d", "30d", "90d", "1y", "all"}, "30d")
}

var (
	hopsParam = cappedParam("hops", InvalidHops, "How far to walk: 0..4. REST refuses more; A2A and MCP lower it.", 0, 4, 2,
		func(r *request, n int) { r.walk.Hops = n })
	frontierCapParam = cappedParam("frontier_cap", InvalidFrontierCap, "The most new addresses of one hop: 1..500. REST refuses more; A2A and MCP lower it.",
		1, 500, defaultFrontierCap, func(r *request, n int) { r.walk.FrontierCap = n })
	stopAtAttributedParam = boolParam("stop_at_attributed", InvalidStopAtAttributed, "Do not go on from a labelled address.",
		func(r *request, on bool) { r.walk.StopAtAttributed = on })
	stopOnSanctionedParam = boolParam("stop_on_sanctioned", InvalidStopOnSanctioned, "Do not go on from a sanctioned address.",
		func(r *request, on bool) { r.walk.StopOnSanctioned = on })

	walkTokenParam = func() Param {
		p := requiredToken()
		p.missing = func(r *request) error {
			n := r.network()
			return fmt.Errorf("token is required; those enabled on %s are %s", n.Slug, strings.Join(n.Symbols(), ", "))
		}
		return p
	}()
)

func walk(ctx context.Context, r *request) (*Graph, error) {
	return r.drawGraph(ctx, BadRequest, r.network().Walk)
}

func graph(ctx context.Context, r *request) (*Graph, error) {
	r.walk.Hops, r.walk.FrontierCap = 2, 50
	g, err := r.drawGraph(ctx, UnknownToken, r.network().Graph)
	if err == nil && g.FrontierTruncated && g.DegradedReason == "" {
		g.DegradedReason = string(screen.FrontierCut)
	}
	return g, err
}

func (r *request) drawGraph(ctx context.Context, unknownToken Code, run func(context.Context, screen.WalkQuery) (*screen.Graph, error)) (*Graph, error) {
	n, q := r.network(), r.walk
	q.Start, q.Window = *r.address, windowSpans[r.window]
	if q.Token = n.Token(r.token); q.Token == nil && r.token != "" {
		return nil, r.unknownToken(unknownToken, n)
	}
	g, err := run(ctx, q)
	if err != nil {
		return nil, err
	}
	answer := &Graph{
		Window: r.window, Hops: q.Hops, FrontierCap: q.FrontierCap, Capped: r.capped, FrontierTruncated: g.Truncated, Completeness: completenessOf(&g.Basis),
		Nodes: each(g.Nodes, func(node screen.Node) Node { return Node{partyOf(n, node.Party), node.Hop, node.Score, node.Stopped} }),
		Edges: each(g.Edges, func(e screen.Edge) Edge {
			t := n.TokenAt(e.Token)
			return Edge{n.Family.Format(e.Payer), n.Family.Format(e.Recipient), e.Sum.String(), t.Decimals, t.Symbol, e.Count}
		}),
	}
	if !g.Complete() {
		answer.DegradedReason = string(g.Incomplete[0])
	}
	answer.Subject, err = r.subject(ctx, n)
	return answer, err
}

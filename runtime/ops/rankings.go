package ops

import (
	"context"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Ranking is each network's leaders in one token, by organic volume.
type Ranking[T any] struct {
	Window string   `json:"window"`
	Items  []T      `json:"items" jsonschema:"Network by network, the largest first."`
	Chains []Period `json:"chains"`
}

// Place is a rank in a network's ranking.
type Place struct {
	Chain
	Rank     int    `json:"rank"`
	Token    string `json:"token"`
	Decimals uint8  `json:"decimals"`
}

// TopAddress is a leading address. Amounts are in minor units.
type TopAddress struct {
	Place
	Party
	Volume string `json:"volume" jsonschema:"What it received and paid together."`
	InOut
}

// TopRoute is a leading pair of payer and recipient.
type TopRoute struct {
	Place
	Payer     string `json:"payer"`
	Recipient string `json:"recipient"`
	Amount    string `json:"amount" jsonschema:"In minor units."`
	Count     uint64 `json:"count"`
}

func (r *Ranking[T]) partial() bool {
	return slices.ContainsFunc(r.Chains, func(p Period) bool { return p.UnavailableReason != "" })
}

var perChainParam = intParam("per_chain", InvalidPerChain, "How many places for each network.", 1, screen.MaxPlaces, 10, func(r *request, n int) { r.perChain = n })

func rank[S, T any](ctx context.Context, r *request, of func(*store.TokenRanking) []S, render func(*screen.Network, Place, *S) T) (*Ranking[T], error) {
	ranking := &Ranking[T]{Window: r.window, Items: []T{}}
	return ranking, r.eachWindow(ctx, func(n *screen.Network, period Period, w *screen.Window) {
		if ranking.Chains = append(ranking.Chains, period); w == nil {
			return
		}
		t := n.Token(r.token)
		leaders := of(&w.Tokens[slices.Index(n.Tokens, t)])
		for i := range min(len(leaders), r.perChain) {
			ranking.Items = append(ranking.Items, render(n, Place{chainOf(n), i + 1, t.Symbol, t.Decimals}, &leaders[i]))
		}
	})
}

func topAddresses(ctx context.Context, r *request) (*Ranking[TopAddress], error) {
	return rank(ctx, r, func(t *store.TokenRanking) []store.Leader { return t.Addresses }, func(n *screen.Network, place Place, l *store.Leader) TopAddress {
		return TopAddress{place, partyOf(n, n.Party(l.Address)), l.Volume().String(), InOut{l.In.Sum.String(), l.Out.Sum.String(), l.In.Count, l.Out.Count}}
	})
}

func topRoutes(ctx context.Context, r *request) (*Ranking[TopRoute], error) {
	return rank(ctx, r, func(t *store.TokenRanking) []store.Route { return t.Routes }, func(n *screen.Network, place Place, route *store.Route) TopRoute {
		return TopRoute{place, n.Family.Format(route.Payer), n.Family.Format(route.Recipient), route.Sum.String(), route.Count}
	})
}

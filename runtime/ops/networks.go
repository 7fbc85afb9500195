package ops

import (
	"context"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// NetworkList is the served networks, in the order of the spec.
type NetworkList struct {
	Items []Network `json:"items"`
}

// Network is a served network.
type Network struct {
	Name    string  `json:"name"`
	Slug    string  `json:"slug"`
	ChainID int64   `json:"chain_id"`
	CAIP2   string  `json:"caip2"`
	Tokens  []Token `json:"tokens"`
}

// Token is an enabled token.
type Token struct {
	Symbol   string `json:"symbol"`
	Address  string `json:"address"`
	Decimals uint8  `json:"decimals"`
	Currency string `json:"currency"`
	Issuer   string `json:"issuer"`
}

func tokenOf(n *screen.Network, t *chain.Token) Token {
	return Token{t.Symbol, n.Family.Format(t.Address), t.Decimals, t.Currency, t.Issuer}
}

func networks(_ context.Context, r *request) (*NetworkList, error) {
	return &NetworkList{each(r.Networks, func(n *screen.Network) Network {
		return Network{n.Name, n.Slug, n.ID, n.CAIP2, each(n.Tokens, func(t *chain.Token) Token { return tokenOf(n, t) })}
	})}, nil
}

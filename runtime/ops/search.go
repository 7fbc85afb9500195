package ops

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// SearchResult is what a text could mean.
type SearchResult struct {
	Query        string          `json:"query"`
	Addresses    []FoundAddress  `json:"addresses"`
	Transactions []ChainTransfer `json:"transactions" jsonschema:"The transfers of the transaction."`
	Tokens       []FoundToken    `json:"tokens"`
	Labels       []Party         `json:"labels"`

	unsearched bool
}

// FoundAddress is an address of a served network.
type FoundAddress struct {
	Party
	ChainsWithData []int64 `json:"chains_with_data"`
}

// FoundToken is an enabled token.
type FoundToken struct {
	Chain
	Token
}

func (s *SearchResult) partial() bool { return s.unsearched }

const maxLabels = 20

var queryParam = func() Param {
	p := requiredToken()
	p.Name, p.Code, p.Description = "q", InvalidQuery, "2 to 64 characters, or a whole transaction id."
	p.parse = func(r *request, text string) error {
		if tx, err := chain.ParseTx(text); err == nil {
			r.tx = &tx
		} else if n := utf8.RuneCountInString(text); n < 2 || n > 64 {
			return errors.New("q must be 2..64 characters, or a whole transaction id")
		}
		r.query = text
		return nil
	}
	return p
}()

func search(ctx context.Context, r *request) (*SearchResult, error) {
	s := &SearchResult{Query: r.query, Addresses: []FoundAddress{}, Transactions: []ChainTransfer{}, Tokens: []FoundToken{}, Labels: []Party{}}
	networks := r.fitting()
	ofFamily := func(family chain.Family) *screen.Network {
		if i := slices.IndexFunc(networks, func(n *screen.Network) bool { return n.Family == family }); i >= 0 {
			return networks[i]
		}
		return nil
	}
	if r.tx != nil {
		v, err := verify(ctx, r)
		if err != nil {
			return nil, err
		}
		s.Transactions, s.unsearched = v.Transfers, v.partial()
	}
	if family, address, err := chain.ParseAddress(r.query); err == nil && ofFamily(family) != nil {
		n := ofFamily(family)
		ids, err := r.chainsWithData(ctx, family, address)
		if err != nil {
			return nil, err
		}
		s.Addresses = append(s.Addresses, FoundAddress{partyOf(n, n.Party(address)), ids})
	}
	for _, n := range networks {
		for _, t := range n.Tokens {
			if n.Token(r.query) == t || strings.Contains(strings.ToLower(t.Symbol+" "+t.Issuer), strings.ToLower(r.query)) {
				s.Tokens = append(s.Tokens, FoundToken{chainOf(n), tokenOf(n, t)})
			}
		}
	}
	set := r.Labels.Set()
	if set == nil {
		s.unsearched = true
		return s, nil
	}
	// Some of those found may be of networks that are not served.
	for _, label := range set.Search(r.query, 10*maxLabels) {
		if n := ofFamily(label.Family); n != nil && len(s.Labels) < maxLabels {
			party := n.Party(label.Address)
			party.Label = &label
			s.Labels = append(s.Labels, partyOf(n, party))
		}
	}
	return s, nil
}

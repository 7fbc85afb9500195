package ops

import (
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// request is a call with its arguments parsed. A field is zero where its parameter was left out.
type request struct {
	*Scope
	op   *Operation
	rest bool
	body []byte

	// chain is the network that the call names, and family the one that its addresses imply.
	chain            *screen.Network
	family           chain.Family
	payer, recipient *chain.Address
	tx               *chain.TxID
	token            string
	block            uint64
	finality         string
	cursor           *cursor
	newer            bool
	limit            int
}

const baseID = 8453

// fitting lists the served networks of the family that the call's addresses imply, or all.
func (r *request) fitting() []*screen.Network {
	if r.chain != nil {
		return []*screen.Network{r.chain}
	}
	return slices.DeleteFunc(slices.Clone(r.Networks), func(n *screen.Network) bool { return r.family != "" && n.Family != r.family })
}

// network is the one that the call is about: Base if it fits, else the first that does.
func (r *request) network() *screen.Network {
	fitting := r.fitting()
	return fitting[max(slices.IndexFunc(fitting, func(n *screen.Network) bool { return n.ID == baseID }), 0)]
}

// tokens is the one that the call names, or all of the network's.
func (r *request) tokens(n *screen.Network) ([]*chain.Token, error) {
	if r.token == "" {
		return n.Tokens, nil
	}
	if t := n.Token(r.token); t != nil {
		return []*chain.Token{t}, nil
	}
	return nil, Refuse(UnknownToken, "token %q is not enabled on %s; use one of %s", r.token, n.Slug, strings.Join(n.Symbols(), ", "))
}

func slugs(networks []*screen.Network) string {
	names := make([]string, len(networks))
	for i, n := range networks {
		names[i] = n.Slug
	}
	return strings.Join(names, ", ")
}

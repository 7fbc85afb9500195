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
	newer, dirGiven  bool
	limit            int
	address          *chain.Address
	action           chain.Action
	status, query    string
	window           string
	days, perChain   int
	walk             screen.WalkQuery
	// capped names the arguments that were lowered to their limits.
	capped []string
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
	return nil, r.unknownToken(UnknownToken, n)
}

// holders lists the fitting networks on which the token that the call names, if any, is enabled.
func (r *request) holders() ([]*screen.Network, error) {
	networks := slices.DeleteFunc(r.fitting(), func(n *screen.Network) bool { return r.token != "" && n.Token(r.token) == nil })
	if len(networks) == 0 {
		return nil, r.unknownToken(UnknownToken, r.fitting()...)
	}
	return networks, nil
}

func (r *request) unknownToken(code Code, networks ...*screen.Network) error {
	var symbols []string
	for _, n := range networks {
		symbols = append(symbols, n.Symbols()...)
	}
	slices.Sort(symbols)
	return Refuse(code, "unknown token %q: it is not enabled on %s; use one of %s", r.token, slugs(networks), strings.Join(slices.Compact(symbols), ", "))
}

func slugs(networks []*screen.Network) string {
	names := make([]string, len(networks))
	for i, n := range networks {
		names[i] = n.Slug
	}
	return strings.Join(names, ", ")
}

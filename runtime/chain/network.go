package chain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Network is a chain with the tokens enabled on it.
type Network struct {
	Name      string
	Slug      string
	ID        int64
	CAIP2     string
	Family    Family
	BlockTime time.Duration
	// Aliases are further names that `chain` accepts.
	Aliases []string
	Tokens  []*Token
}

// Token is a stablecoin on one network.
type Token struct {
	Symbol   string
	Address  Address
	Decimals uint8
	// Currency is the ISO 4217 code of the peg.
	Currency string
	Issuer   string
	// FirstBlock is at or before the contract's creation; 0 if unknown.
	FirstBlock uint64
	// Freeze lists the ways in which the contract logs a freeze. Empty means that we do not know.
	Freeze []FreezeScheme
	// Multisig is the owner wallet whose proposals are on chain, or zero.
	Multisig Address
	// SilentSupply is set where mints and burns emit Issue and Redeem, and no Transfer.
	SilentSupply bool
}

// Forms lists every spelling of the network that Matches accepts.
func (n *Network) Forms() []string {
	return append([]string{n.Slug, strconv.FormatInt(n.ID, 10), n.CAIP2}, n.Aliases...)
}

// Matches reports whether text is the network's id, slug, CAIP-2 id or alias.
func (n *Network) Matches(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(n.Forms(), func(form string) bool { return strings.EqualFold(form, text) })
}

// TokenAt returns the enabled token with that contract or mint, or nil.
func (n *Network) TokenAt(address Address) *Token {
	for _, t := range n.Tokens {
		if t.Address == address {
			return t
		}
	}
	return nil
}

// Token returns the enabled token with that symbol or address, or nil.
func (n *Network) Token(text string) *Token {
	text = strings.TrimSpace(text)
	for _, t := range n.Tokens {
		if strings.EqualFold(t.Symbol, text) {
			return t
		}
	}
	if family, address, err := ParseAddress(text); err == nil && family == n.Family {
		return n.TokenAt(address)
	}
	return nil
}

// Symbols lists the enabled tokens.
func (n *Network) Symbols() []string {
	symbols := make([]string, len(n.Tokens))
	for i, t := range n.Tokens {
		symbols[i] = t.Symbol
	}
	return symbols
}

// Spec picks a network of the registry, or defines a further EVM network, and enables tokens on it.
type Spec struct {
	Name string `json:"name"`
	// ChainID defines a network that the registry lacks.
	ChainID int64 `json:"chainID,omitempty"`
	// Tokens are symbols of the registry. None means all of the network's.
	Tokens       []string    `json:"tokens,omitempty"`
	CustomTokens []TokenSpec `json:"customTokens,omitempty"`
}

// TokenSpec defines a token.
type TokenSpec struct {
	Symbol   string `json:"symbol"`
	Address  string `json:"address"`
	Decimals uint8  `json:"decimals"`
	// Currency defaults to USD.
	Currency   string         `json:"currency,omitempty"`
	Issuer     string         `json:"issuer,omitempty"`
	FirstBlock uint64         `json:"firstBlock,omitempty"`
	Freeze     []FreezeScheme `json:"freeze,omitempty"`
}

// customBlockTime is assumed of a network outside the registry. It sets only the default poll interval.
const customBlockTime = 2 * time.Second

// Resolve builds the network. An error begins with the field at fault.
func (s Spec) Resolve() (*Network, error) {
	n, err := s.base()
	if err != nil {
		return nil, err
	}
	if len(s.Tokens) > 0 {
		known := *n
		n.Tokens = nil
		for i, symbol := range s.Tokens {
			t := known.Token(symbol)
			if t == nil {
				return nil, fmt.Errorf("tokens[%d]: %q is not known on %s; use one of [%s], or define it under customTokens",
					i, symbol, n.Slug, strings.Join(known.Symbols(), " "))
			}
			if !slices.Contains(n.Tokens, t) {
				n.Tokens = append(n.Tokens, t)
			}
		}
	}
	for i, spec := range s.CustomTokens {
		t, err := spec.resolve(n.Family)
		if err != nil {
			return nil, fmt.Errorf("customTokens[%d].%w", i, err)
		}
		if n.Token(t.Symbol) != nil || n.TokenAt(t.Address) != nil {
			return nil, fmt.Errorf("customTokens[%d]: the symbol or address of %s is already enabled on %s", i, t.Symbol, n.Slug)
		}
		n.Tokens = append(n.Tokens, t)
	}
	if len(n.Tokens) == 0 {
		return nil, fmt.Errorf("customTokens: %s has no built-in tokens, so define at least one", n.Slug)
	}
	return n, nil
}

func (s Spec) base() (*Network, error) {
	if known := Known(s.Name); known != nil {
		if s.ChainID != 0 && s.ChainID != known.ID {
			return nil, fmt.Errorf("chainID: %s has id %d; leave chainID out", known.Slug, known.ID)
		}
		n := *known
		n.Tokens = slices.Clone(known.Tokens)
		return &n, nil
	}
	if s.ChainID <= 0 {
		return nil, fmt.Errorf("name: %q is no built-in network; give chainID to define an EVM network", s.Name)
	}
	id := strconv.FormatInt(s.ChainID, 10)
	if known := Known(id); known != nil {
		return nil, fmt.Errorf("chainID: %s is the id of %s; use that name", id, known.Slug)
	}
	return &Network{Name: s.Name, Slug: s.Name, ID: s.ChainID, CAIP2: "eip155:" + id, Family: EVM, BlockTime: customBlockTime}, nil
}

func (s TokenSpec) resolve(family Family) (*Token, error) {
	got, address, err := ParseAddress(s.Address)
	if err != nil {
		return nil, fmt.Errorf("address: %w", err)
	}
	if got != family {
		return nil, fmt.Errorf("address: it fits %s, and the network is %s", got.Title(), family.Title())
	}
	freeze := s.Freeze
	if family == Solana {
		freeze = []FreezeScheme{SPLFreeze}
	} else if slices.Contains(freeze, SPLFreeze) {
		return nil, fmt.Errorf("freeze: %s is Solana's way of freezing", SPLFreeze)
	}
	return &Token{
		Symbol: s.Symbol, Address: address, Decimals: s.Decimals, Currency: cmp.Or(s.Currency, "USD"),
		Issuer: cmp.Or(s.Issuer, s.Symbol), FirstBlock: s.FirstBlock, Freeze: freeze,
	}, nil
}

// ResolveAll builds each network, in order.
func ResolveAll(specs []Spec) ([]*Network, error) {
	networks := make([]*Network, len(specs))
	for i, spec := range specs {
		n, err := spec.Resolve()
		if err != nil {
			return nil, fmt.Errorf("networks[%d].%w", i, err)
		}
		if slices.ContainsFunc(networks[:i], func(other *Network) bool { return other.ID == n.ID }) {
			return nil, fmt.Errorf("networks[%d]: chain id %d is listed twice", i, n.ID)
		}
		networks[i] = n
	}
	return networks, nil
}

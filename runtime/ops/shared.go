package ops

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// The parts that several answers have.

// Completeness says what an answer may lack.
type Completeness struct {
	HistoryFrom       *time.Time      `json:"history_from" jsonschema:"The start of the kept history; null if it has none."`
	IncompleteReasons []screen.Reason `json:"incomplete_reasons" jsonschema:"Why evidence is missing; empty if none is."`
	CoverageStatus    string          `json:"coverage_status,omitempty" jsonschema:"On Solana, how much of the address's history has been read: pending, partial or complete."`
}

func completenessOf(b *screen.Basis) Completeness {
	return Completeness{timeOrNull(b.HistoryFrom.Time), orEmpty(b.Incomplete), string(b.Coverage)}
}

func (c *Completeness) partial() bool { return len(c.IncompleteReasons) > 0 }

// Subject is the address that an answer is about.
type Subject struct {
	Address        string  `json:"address"`
	ChainID        int64   `json:"chain_id"`
	ChainSource    string  `json:"chain_source" jsonschema:"How the network was chosen: explicit, default or address_form."`
	ChainsWithData []int64 `json:"chains_with_data" jsonschema:"The served networks on which the address has transfers."`
}

func (r *request) subject(ctx context.Context, n *screen.Network) (s Subject, err error) {
	s = Subject{Address: n.Family.Format(*r.address), ChainID: n.ID, ChainSource: "address_form"}
	if r.chain != nil {
		s.ChainSource = "explicit"
	} else if n.Family == chain.EVM {
		s.ChainSource = "default"
	}
	s.ChainsWithData, err = r.chainsWithData(ctx, n.Family, *r.address)
	return s, err
}

func (s *Scope) chainsWithData(ctx context.Context, family chain.Family, address chain.Address) ([]int64, error) {
	ids := []int64{}
	for _, n := range s.Networks {
		if n.Family != family {
			continue
		}
		seen, err := n.HasSeen(ctx, address)
		if err != nil {
			return nil, err
		}
		if seen {
			ids = append(ids, n.ID)
		}
	}
	return ids, nil
}

// Checked is what a verdict rests on. A clean one claims no more.
type Checked struct {
	Lists        []string `json:"lists"`
	LabelSources []string `json:"label_sources"`
	Tokens       []string `json:"tokens"`
	Hops         int      `json:"hops" jsonschema:"How far back every inflow was followed."`
	AsOfBlock    *uint64  `json:"as_of_block"`
}

// Verdict is what every verdict carries.
type Verdict struct {
	Completeness
	Checked    Checked   `json:"checked"`
	ComputedAt time.Time `json:"computed_at"`
}

func verdictOf(n *screen.Network, b *screen.Basis, hops int) Verdict {
	v := Verdict{completenessOf(b), Checked{[]string{}, orEmpty(b.LabelSources), n.Symbols(), hops, nil}, utc(time.Now().Unix())}
	if !slices.Contains(b.Incomplete, screen.ListNotLoaded) {
		v.Checked.Lists = []string{listName}
	}
	if b.AsOf.Time > 0 {
		v.Checked.AsOfBlock = &b.AsOf.Number
	}
	return v
}

// Party is an address with what the lists say of it.
type Party struct {
	Address     string   `json:"address"`
	Sanctioned  *bool    `json:"sanctioned" jsonschema:"Null if it is not on a list that is stale or not loaded."`
	Name        string   `json:"name,omitempty" jsonschema:"The sanctioned party, where the list gives it."`
	Programmes  []string `json:"programmes,omitempty" jsonschema:"OFAC's programme codes, where the list gives them."`
	Label       *string  `json:"label"`
	Category    string   `json:"label_category,omitempty"`
	LabelSource string   `json:"label_source,omitempty"`
}

func partyOf(n *screen.Network, p screen.Party) Party {
	party := Party{Address: n.Family.Format(p.Address), Sanctioned: p.Sanctioned()}
	if p.Listing != nil {
		party.Name, party.Programmes = p.Listing.Name, p.Listing.Programmes
	}
	if p.Label != nil {
		party.Label, party.Category, party.LabelSource = &p.Label.Name, p.Label.Category, p.Label.Source
	}
	return party
}

// Chain names a network in an answer that covers several.
type Chain struct {
	ChainID   int64  `json:"chain_id"`
	ChainSlug string `json:"chain_slug"`
}

func chainOf(n *screen.Network) Chain { return Chain{n.ID, n.Slug} }

// TokenRef names a token.
type TokenRef struct {
	Token        string `json:"token" jsonschema:"The symbol."`
	TokenAddress string `json:"token_address"`
}

func tokenRefOf(n *screen.Network, t *chain.Token) TokenRef {
	return TokenRef{t.Symbol, n.Family.Format(t.Address)}
}

// dollars writes a computed amount to a millionth.
func dollars(usd float64) string { return trimZeros(strconv.FormatFloat(usd, 'f', 6, 64)) }

func trimZeros(decimal string) string {
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// each renders a list, which is never null.
func each[T, U any](list []T, render func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = render(item)
	}
	return out
}

// addReasons joins what another network's evidence lacks.
func addReasons(reasons, more []screen.Reason) []screen.Reason {
	all := slices.Concat(reasons, more)
	slices.Sort(all)
	return orEmpty(slices.Compact(all))
}

package ops

import (
	"context"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// AddressSummary is what an address has moved within the kept history. Zero and self transfers are left out.
type AddressSummary struct {
	Subject
	Label     *string      `json:"label"`
	Party     Party        `json:"party"`
	FirstSeen *time.Time   `json:"first_seen"`
	LastSeen  *time.Time   `json:"last_seen"`
	Totals    []TokenTotal `json:"totals"`
	Freeze    []Freeze     `json:"freeze"`
	Completeness
}

// TokenTotal is what an address received and paid of one token, in minor units.
type TokenTotal struct {
	TokenRef
	Decimals uint8 `json:"decimals"`
	InOut
}

// InOut is both sides of an address's transfers.
type InOut struct {
	In       string `json:"in" jsonschema:"Received, in minor units."`
	Out      string `json:"out" jsonschema:"Paid, in minor units."`
	CountIn  uint64 `json:"count_in"`
	CountOut uint64 `json:"count_out"`
}

func addressSummary(ctx context.Context, r *request) (*AddressSummary, error) {
	n, answer := r.network(), &AddressSummary{Totals: []TokenTotal{}}
	err := n.Read(ctx, []chain.Address{*r.address}, func(view store.View, basis *screen.Basis) error {
		answer.Completeness = completenessOf(basis)
		return answer.addTotals(ctx, n, view, *r.address)
	})
	if err != nil {
		return nil, err
	}
	c, err := n.Compliance(ctx, []*screen.Network{n}, *r.address)
	if err != nil {
		return nil, err
	}
	answer.Freeze, _ = renderFreezes(c.Freezes)
	answer.Party, answer.IncompleteReasons = partyOf(n, c.Subject), addReasons(answer.IncompleteReasons, c.Incomplete)
	answer.Label = answer.Party.Label
	answer.Subject, err = r.subject(ctx, n)
	return answer, err
}

func (s *AddressSummary) addTotals(ctx context.Context, n *screen.Network, view store.View, address chain.Address) error {
	totals, err := view.Totals(ctx, []chain.Address{address}, view.State().Floor.Number)
	if err != nil {
		return err
	}
	var active chain.Ranges
	for _, t := range n.Tokens {
		for _, total := range totals[0] {
			if total.Token == t.Address {
				s.Totals = append(s.Totals, TokenTotal{tokenRefOf(n, t), t.Decimals, InOut{total.In.String(), total.Out.String(), total.CountIn, total.CountOut}})
				active = active.With(chain.Range{From: total.First, To: total.Last})
			}
		}
	}
	if len(active) == 0 {
		return nil
	}
	for seen, block := range map[**time.Time]uint64{&s.FirstSeen: active[0].From, &s.LastSeen: active[len(active)-1].To} {
		rows, err := view.Transfers(ctx, store.TransferQuery{Page: store.Page{Blocks: chain.Range{From: block, To: block}, Limit: 1}, Tokens: n.Tokens})
		if err != nil {
			return err
		}
		*seen = timeOrNull(rows[0].Time)
	}
	return nil
}

package ops

import (
	"context"
	"math/big"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// Compliance tells whether an address is listed or frozen.
type Compliance struct {
	Subject
	Sanctioned   *bool          `json:"sanctioned" jsonschema:"Null if it is not on a list that is stale or not loaded."`
	Name         string         `json:"name,omitempty" jsonschema:"The sanctioned party, where the list gives it."`
	Programmes   []string       `json:"programmes,omitempty"`
	Freeze       []Freeze       `json:"freeze"`
	NotFreezable []NotFreezable `json:"not_freezable"`
	Warnings
	Verdict

	unread bool
}

// Warnings are what issuers have done elsewhere, or are about to do.
type Warnings struct {
	FrozenElsewhere []Elsewhere `json:"frozen_elsewhere" jsonschema:"Freezes of the same 20 bytes on other served networks."`
	FreezeProposals []Proposal  `json:"freeze_proposals" jsonschema:"Proposals aimed at the address that have not been carried out."`
}

// Freeze is an address's status for one token.
type Freeze struct {
	TokenRef
	Status              screen.FreezeStatus `json:"status" jsonschema:"frozen, seized, clear or unknown."`
	FreezeLogBackfilled bool                `json:"freeze_log_backfilled" jsonschema:"True once the token's past freezes have all been read."`
	Coverage            string              `json:"coverage" jsonschema:"What the status rests on: freeze_log, live, partial or unknown_method."`
	FrozenUSD6          string              `json:"frozen_usd6,omitempty" jsonschema:"The frozen balance in millionths of a dollar; absent if it was not read."`
	FrozenAsOfBlock     uint64              `json:"frozen_asof_block,omitempty" jsonschema:"The block that frozen_usd6 is as of."`
	TxHash              string              `json:"tx_hash,omitempty" jsonschema:"The newest act on the address."`
}

// NotFreezable is a token that nobody can freeze.
type NotFreezable struct {
	TokenRef
	Variant string `json:"variant" jsonschema:"erc20, trc20 or spl."`
	Reason  string `json:"reason" jsonschema:"no_freeze_function or no_freeze_authority."`
}

// Elsewhere is a freeze on another network.
type Elsewhere struct {
	Chain
	TokenRef
	Status screen.FreezeStatus `json:"status"`
}

func (c *Compliance) partial() bool { return c.unread || c.Completeness.partial() }

func compliance(ctx context.Context, r *request) (*Compliance, error) {
	n := r.network()
	c, err := n.Compliance(ctx, r.Networks, *r.address)
	if err != nil {
		return nil, err
	}
	party := partyOf(n, c.Subject)
	answer := &Compliance{
		Sanctioned: party.Sanctioned, Name: party.Name, Programmes: party.Programmes,
		Warnings: warningsOf(c.Freezes, c.Elsewhere), Verdict: verdictOf(n, &c.Basis, 0),
		unread: slices.ContainsFunc(c.Freezes.Blocked(), func(f screen.TokenFreeze) bool { return f.Balance == nil }),
	}
	answer.Freeze, answer.NotFreezable = renderFreezes(c.Freezes)
	answer.Subject, err = r.subject(ctx, n)
	return answer, err
}

var variants = map[chain.Family]string{chain.EVM: "erc20", chain.Tron: "trc20", chain.Solana: "spl"}

func renderFreezes(all *screen.Freezes) ([]Freeze, []NotFreezable) {
	n, freezes, others := all.Network, []Freeze{}, []NotFreezable{}
	for _, f := range all.Tokens {
		if f.NotFreezable != "" {
			others = append(others, NotFreezable{tokenRefOf(n, f.Token), variants[n.Family], f.NotFreezable})
			continue
		}
		item := Freeze{TokenRef: tokenRefOf(n, f.Token), Status: f.Status, FreezeLogBackfilled: f.Backfilled, Coverage: f.By}
		if f.Act != nil {
			item.TxHash = n.Family.FormatTx(f.Act.Tx)
		}
		if f.Balance != nil && f.Token.Dollar() {
			millionths := exactCoins(f.Token, *f.Balance)
			millionths.Mul(millionths, big.NewRat(1e6, 1))
			item.FrozenUSD6, item.FrozenAsOfBlock = new(big.Int).Quo(millionths.Num(), millionths.Denom()).String(), all.AsOf.Number
		}
		freezes = append(freezes, item)
	}
	return freezes, others
}

func exactCoins(t *chain.Token, sum chain.Sum) *big.Rat {
	coins, _ := new(big.Rat).SetString(t.Coins(sum.String())) // it is a decimal number
	return coins
}

func warningsOf(here *screen.Freezes, elsewhere []screen.TokenFreeze) Warnings {
	return Warnings{
		each(elsewhere, func(f screen.TokenFreeze) Elsewhere {
			return Elsewhere{chainOf(f.Network), tokenRefOf(f.Network, f.Token), f.Status}
		}),
		each(here.Proposals, func(p *screen.Proposal) Proposal { return renderProposal(here.Network, p, here.AsOf.Time) }),
	}
}

package ops

import (
	"context"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// Approvals is what an address lets others spend.
type Approvals struct {
	Subject
	Band  screen.Band `json:"band" jsonschema:"critical, high, low, expired, none or unknown."`
	Items []Approval  `json:"items" jsonschema:"The gravest first."`
	Verdict
}

// Approval is an open allowance or delegate.
type Approval struct {
	Spender      string `json:"spender"`
	SpenderClass string `json:"spender_class" jsonschema:"sanctioned, adverse, service, permit2 or unknown."`
	SpenderLabel string `json:"spender_label,omitempty"`
	TokenRef
	Kind        string      `json:"kind" jsonschema:"erc20, permit2 or delegate."`
	Value       string      `json:"value" jsonschema:"In minor units."`
	ValueSource string      `json:"value_source" jsonschema:"on_chain if the value is what is left now; log if it is what was granted, of which some may be spent."`
	Unlimited   bool        `json:"unlimited"`
	Oversized   bool        `json:"oversized" jsonschema:"Limited, but a million coins or more."`
	Old         bool        `json:"old" jsonschema:"Granted more than 180 days ago."`
	Expired     bool        `json:"expired"`
	Band        screen.Band `json:"band"`
	TxHash      string      `json:"tx_hash,omitempty"`
	GrantedAt   *time.Time  `json:"granted_at"`
}

func approvals(ctx context.Context, r *request) (*Approvals, error) {
	n := r.network()
	found, err := n.Approvals(ctx, *r.address)
	if err != nil {
		return nil, err
	}
	answer := &Approvals{Band: found.Band, Verdict: verdictOf(n, &found.Basis, 0)}
	answer.Items = each(found.Open, func(a screen.Allowance) Approval {
		item := Approval{
			Spender: n.Family.Format(a.Spender), SpenderClass: a.SpenderClass(), TokenRef: tokenRefOf(n, n.TokenAt(a.Token)),
			Kind: a.Via.String(), Value: a.Amount.Dec(), ValueSource: "log", Band: a.Band, GrantedAt: timeOrNull(a.Time),
			Unlimited: a.Unlimited, Oversized: a.Oversized, Old: a.Old, Expired: a.Expired,
		}
		if a.OnChain {
			item.ValueSource = "on_chain"
		}
		if a.To.Label != nil {
			item.SpenderLabel = a.To.Label.Name
		}
		if a.Tx != (chain.TxID{}) {
			item.TxHash = n.Family.FormatTx(a.Tx)
		}
		return item
	})
	answer.Subject, err = r.subject(ctx, n)
	return answer, err
}

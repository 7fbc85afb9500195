package ops

import (
	"context"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Guide tells how each token can be frozen.
type Guide struct {
	Items []GuideItem `json:"items"`
}

// GuideItem is one token's way of freezing.
type GuideItem struct {
	Chain
	TokenRef
	Issuer    string       `json:"issuer" jsonschema:"Who can freeze or seize, where anyone can."`
	CanFreeze *bool        `json:"can_freeze" jsonschema:"Null if we do not know."`
	CanSeize  *bool        `json:"can_seize" jsonschema:"Null if we know of no event for it; the issuer may still be able to."`
	Events    []GuideEvent `json:"events"`
	Multisig  string       `json:"multisig,omitempty" jsonschema:"The owner wallet whose proposals are watched."`
	Covered   string       `json:"covered" jsonschema:"What this instance reads."`
}

// GuideEvent is an event, or on Solana an instruction, that tells of an act.
type GuideEvent struct {
	Action    string `json:"action" jsonschema:"freeze, unfreeze or seize."`
	Signature string `json:"signature"`
}

func guide(_ context.Context, r *request) (*Guide, error) {
	g := &Guide{}
	for _, n := range r.fitting() {
		for _, t := range n.Tokens {
			item := GuideItem{Chain: chainOf(n), TokenRef: tokenRefOf(n, t), Issuer: t.Issuer, Events: []GuideEvent{}}
			switch {
			case len(t.Freeze) == 0:
				item.Covered = "Nothing: its way of freezing is not known, so its status is always unknown."
			case !t.Freezable():
				item.CanFreeze, item.CanSeize, item.Covered = new(false), new(false), "Its contract has no freeze function."
			case t.HasFreezeLog():
				item.CanFreeze, item.Covered = new(true), "Every act since the token's first block."
			default:
				item.Covered = "The token accounts' present state, where the mint has a freeze authority, and the acts in the history that was read."
			}
			for _, scheme := range t.Freeze {
				for _, e := range scheme.Events() {
					if item.Events = append(item.Events, GuideEvent{e.Action.String(), e.Signature}); e.Action == chain.Seize {
						item.CanSeize = new(true)
					}
				}
			}
			if !t.Multisig.IsZero() {
				item.Multisig = n.Family.Format(t.Multisig)
			}
			g.Items = append(g.Items, item)
		}
	}
	return g, nil
}

package ops

import (
	"context"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Verification is a transaction's stablecoin transfers.
type Verification struct {
	Found     *bool           `json:"found" jsonschema:"False if no network's kept history has it; null if a network could not be searched."`
	Transfers []ChainTransfer `json:"transfers"`
	Searched  []ChainCoverage `json:"searched" jsonschema:"The networks whose transaction ids have that form."`
}

// ChainTransfer is a transfer with its network.
type ChainTransfer struct {
	Chain
	Transfer
}

// ChainCoverage is how complete one network's part of an answer is.
type ChainCoverage struct {
	Chain
	Completeness
}

func (v *Verification) partial() bool { return v.Found == nil }

// maxTxTransfers is more than a block's gas pays for.
const maxTxTransfers = 10_000

func verify(ctx context.Context, r *request) (*Verification, error) {
	v := &Verification{Found: new(false), Transfers: []ChainTransfer{}, Searched: []ChainCoverage{}}
	for _, n := range r.fitting() {
		if !r.tx.Fits(n.Family) {
			continue
		}
		var rows []chain.Transfer
		var basis screen.Basis
		lastFinal := chain.Since(0).To
		err := n.Read(ctx, nil, func(view store.View, b *screen.Basis) (err error) {
			if basis = *b; n.Demand == nil {
				lastFinal = view.State().Final.Number
			}
			rows, err = view.Transfers(ctx, store.TransferQuery{Page: store.Page{Blocks: chain.Since(0), Ascending: true, Limit: maxTxTransfers}, Tokens: n.Tokens, Tx: r.tx})
			return err
		})
		if err != nil {
			return nil, err
		}
		if n.Demand != nil && len(rows) == 0 {
			var read bool
			if rows, read = n.ReadTransaction(ctx, *r.tx); read {
				basis.Incomplete = nil
			}
		}
		for _, t := range renderTransfers(n, lastFinal, rows) {
			v.Transfers = append(v.Transfers, ChainTransfer{chainOf(n), t})
		}
		if v.Searched = append(v.Searched, ChainCoverage{chainOf(n), completenessOf(&basis)}); !basis.Complete() {
			v.Found = nil
		}
	}
	if len(v.Transfers) > 0 {
		v.Found = new(true)
	}
	return v, nil
}

package evm

import (
	"context"
	"fmt"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// readWord calls a contract at the head, and gives the first word of its answer.
func (s *Source) readWord(ctx context.Context, contract chain.Address, signature string, args ...Word) (value uint256.Int, err error) {
	err = s.pool.Do(ctx, "call", func(e *rpc.Endpoint) error {
		return e.Call(ctx, contractCall(e, contract, signature, args, 1, func(answer []byte) error {
			value.SetBytes32(answer)
			return nil
		}))
	})
	return value, err
}

// Frozen asks the token's contract whether the address is frozen now.
func (s *Source) Frozen(ctx context.Context, t *chain.Token, address chain.Address) (bool, error) {
	// A token that changed its way of freezing lists the present one first.
	getter := t.Freeze[0].Getter()
	if getter == "" {
		return false, fmt.Errorf("the contract of %s does not tell who is frozen", t.Symbol)
	}
	value, err := s.readWord(ctx, t.Address, getter, Word(address))
	return !value.IsZero(), err
}

// Balance reads what the address holds now.
func (s *Source) Balance(ctx context.Context, t *chain.Token, address chain.Address) (uint256.Int, error) {
	return s.readWord(ctx, t.Address, "balanceOf(address)", Word(address))
}

// Allowance reads what is left of an approval.
func (s *Source) Allowance(ctx context.Context, a *chain.Approval) (uint256.Int, error) {
	if a.Via == chain.Permit2 {
		return s.readWord(ctx, chain.Permit2Contract, "allowance(address,address,address)", Word(a.Owner), Word(a.Token), Word(a.Spender))
	}
	return s.readWord(ctx, a.Token, "allowance(address,address)", Word(a.Owner), Word(a.Spender))
}

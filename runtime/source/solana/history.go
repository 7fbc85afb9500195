package solana

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

const (
	// pageSize is the most signatures that a node gives in one call.
	pageSize = 1000
	// maxPages ends the listing of an account whose transactions nearly all failed.
	maxPages = 10
)

// TokenAccounts implements source.AddressReader.
func (s *Source) TokenAccounts(ctx context.Context, owner chain.Address, atLeast uint64) (accounts []chain.Address, err error) {
	err = s.pool.Do(ctx, "accounts", func(e *rpc.Endpoint) error {
		if err := s.spend(ctx, holdingCalls); err != nil {
			return err
		}
		holdings, err := s.holdings(ctx, e, owner, atLeast)
		if err != nil {
			return err
		}
		if accounts, err = s.associatedAccounts(ctx, e, owner); err != nil {
			return err
		}
		for _, h := range holdings {
			if !slices.Contains(accounts, h.Account) {
				accounts = append(accounts, h.Account)
			}
		}
		return nil
	})
	return accounts, err
}

func (s *Source) associatedAccounts(ctx context.Context, e *rpc.Endpoint, owner chain.Address) (accounts []chain.Address, err error) {
	for _, t := range s.network.Tokens {
		m, err := s.knownMint(ctx, e, t.Address)
		if err != nil {
			return nil, err
		}
		for _, program := range programs {
			if m.program == program || m.program == "" {
				accounts = append(accounts, AssociatedAccount(owner, t.Address, program))
			}
		}
	}
	return accounts, nil
}

// Mentions implements source.AddressReader.
func (s *Source) Mentions(ctx context.Context, accounts []chain.Address, slots chain.Range, limit int) (source.Listing, error) {
	listing := source.Listing{Blocks: map[chain.TxID]uint64{}}
	err := s.pool.Do(ctx, "signatures", func(e *rpc.Endpoint) error {
		cursors := make([]*cursor, len(accounts))
		for i, a := range accounts {
			cursors[i] = &cursor{account: a, atLeast: slots.To}
		}
		ranOut := false
		for page := 0; len(cursors) > 0; page++ {
			if listing.Cut = page == maxPages; listing.Cut {
				return nil
			}
			if err := s.turnPages(ctx, e, cursors, slots, &listing); err != nil {
				return err
			}
			if listing.Cut = len(listing.Blocks) > limit; listing.Cut {
				return nil
			}
			// A short page does not end a list: some providers cap it lower than they are asked to.
			cursors = slices.DeleteFunc(cursors, func(c *cursor) bool {
				ranOut = ranOut || len(c.page) == 0
				return len(c.page) == 0 || c.page[len(c.page)-1].Slot < slots.From
			})
		}
		if !ranOut {
			return nil
		}
		// A list ends in the same way where the account's history does, and where the node's does.
		if err := s.spend(ctx, 1); err != nil {
			return err
		}
		return s.keeps(ctx, e, slots.From)
	})
	return listing, err
}

// cursor is a place in one account's signatures, which come newest first.
type cursor struct {
	account chain.Address
	before  string
	atLeast uint64
	page    []struct {
		Signature string
		Slot      uint64
		Err       any
	}
}

func (s *Source) turnPages(ctx context.Context, e *rpc.Endpoint, cursors []*cursor, slots chain.Range, listing *source.Listing) error {
	calls := make([]rpc.Call, len(cursors))
	for i, c := range cursors {
		if err := s.spend(ctx, 1); err != nil {
			return err
		}
		o := options{Commitment: finalized, MinContextSlot: c.atLeast, Limit: pageSize, Before: c.before}
		calls[i] = rpc.Call{Method: "getSignaturesForAddress", Params: []any{chain.Solana.Format(c.account), o}, Decode: into(&c.page)}
	}
	if err := s.call(ctx, e, calls...); err != nil {
		return err
	}
	for _, c := range cursors {
		for _, entry := range c.page {
			var id chain.TxID
			if err := decodeExactly(id[:], key(entry.Signature)); err != nil || entry.Slot == 0 {
				return e.Fail(rpc.Refused, "getSignaturesForAddress gave an entry without a signature or a slot")
			}
			if entry.Err == nil && slots.Has(entry.Slot) {
				listing.Blocks[id] = entry.Slot
			}
			// A node that has not seen the signature of `before` would give an empty page.
			c.before, c.atLeast = entry.Signature, max(slots.To, entry.Slot)
		}
	}
	return nil
}

// Transaction implements source.AddressReader.
func (s *Source) Transaction(ctx context.Context, id chain.TxID) (*source.Transaction, error) {
	var f *findings
	signature := chain.Solana.FormatTx(id)
	err := s.pool.Do(ctx, "transaction", func(e *rpc.Endpoint) error {
		if err := s.spend(ctx, 1); err != nil {
			return err
		}
		o := options{Commitment: finalized, Encoding: "json", Version: s.version.Load()}
		err := s.call(ctx, e, rpc.Call{Method: "getTransaction", Params: []any{signature, o}, Decode: func(d *jx.Decoder) (err error) {
			f, err = readTransaction(d, id, tokensOf(s.network.Tokens))
			return err
		}})
		if err != nil {
			return err
		}
		return s.complete(ctx, e, f)
	})
	if err != nil {
		return nil, fmt.Errorf("transaction %s: %w", signature, err)
	}
	return &f.Transaction, nil
}

package source

import (
	"context"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// AddressReader reads a network address by address, where reading every block costs too much.
// It is safe for concurrent use, and holds its calls to a budget by making callers wait.
type AddressReader interface {
	// TokenAccounts gives the owner's accounts of the enabled tokens as of a block or later, and those
	// that it would have by convention. If the address is itself a token account, it is among them.
	TokenAccounts(ctx context.Context, owner chain.Address, atLeast uint64) ([]chain.Address, error)
	// Mentions lists the successful transactions that name any of the accounts, and stops once it has
	// more than limit. With an error, the listing holds what was found all the same.
	Mentions(ctx context.Context, accounts []chain.Address, blocks chain.Range, limit int) (Listing, error)
	// Transaction reads one final transaction.
	Transaction(ctx context.Context, id chain.TxID) (*Transaction, error)
}

// Listing is the transactions that name some accounts.
type Listing struct {
	// Blocks tells where each transaction is.
	Blocks map[chain.TxID]uint64
	// Cut is set where there were too many to list.
	Cut bool
}

// Transaction is what one transaction did with the enabled tokens.
type Transaction struct {
	chain.Events
	// Accounts are the token accounts that it names, but for those that lived only within it.
	Accounts []Ownership
}

// Ownership ties a token account to one who owned it.
type Ownership struct{ Account, Owner chain.Address }

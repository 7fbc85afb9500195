package store

import "errors"

// Errors of a store that is on other machines.
var (
	// ErrUnavailable means that the database is down or behind, or holds no ledger yet.
	ErrUnavailable = errors.New("the ledger is unavailable")
	// ErrOtherWriter means that another index holds the right to write.
	ErrOtherWriter = errors.New("another index writes this ledger")
)

// Package screen reaches verdicts on addresses from the ledgers and the lists. It knows no HTTP.
package screen

import (
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Network is one network's evidence.
type Network struct {
	*chain.Network
	Ledger store.Ledger
	// Progress tells how far a state of the ledger is from complete.
	Progress func(*store.State) store.Progress
	// StaleAfter is the age of the newest indexed block past which no verdict is clean.
	StaleAfter time.Duration
}

// Sanctions gives the list in force, which is nil until it is loaded.
type Sanctions interface {
	List() *sanctions.List
	Status() link.ListStatus
}

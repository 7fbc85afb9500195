package store

import (
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Peer stands for an address in one ledger. It is a digest of at least 48 bits under a key that the ledger keeps to
// itself, so two addresses share one only by chance. A verdict may use it to rule a payer out, and never to name one.
type Peer uint64

// Link is an address's side of a transfer, as far as a store knows it without reading the row.
type Link struct {
	// Peer is the other side. It is set only where the transfer is organic.
	Peer  Peer
	Block uint64
	// Slot is the store's own, for Rows.
	Slot uint32
	// Token is a place in the query's tokens.
	Token        uint8
	Out, Organic bool
	Amount       uint256.Int
}

// Sides says which of an address's transfers are meant.
type Sides uint8

// The sides.
const (
	Received Sides = 1 << iota
	Paid
)

// Has reports whether a transfer that the address paid, or else received, is meant.
func (s Sides) Has(out bool) bool { return out && s&Paid != 0 || !out && s&Received != 0 }

// LinkQuery selects the newest links of each of some addresses. Zero and self transfers are left out.
type LinkQuery struct {
	Addresses []chain.Address
	Sides     Sides
	Blocks    chain.Range
	Tokens    []*chain.Token
	// Limit holds for each address. Which links it leaves of the block that it cuts is up to the store.
	Limit int
}

// LinkVisitor is given the links of the address at a place in the query, in no order, and whether the limit left some out.
// It may reorder them, and must neither keep them nor read through the view.
type LinkVisitor func(place int, links []Link, more bool)

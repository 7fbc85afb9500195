package store

import "github.com/scanner-operator/scanner-operator/runtime/chain"

// FlowQuery selects what each of some addresses received, or paid. Zero and self transfers are left out.
type FlowQuery struct {
	Addresses []chain.Address
	Out       bool
	Blocks    chain.Range
	Tokens    []*chain.Token
	// Limit holds for each address.
	Limit int
}

// Flow is one address's newest transfers, newest first.
type Flow struct {
	Transfers []chain.Transfer
	// More is set if the limit left some out.
	More bool
}

// Total is what an address moved of one token. Zero and self transfers are left out.
type Total struct {
	Token             chain.Address
	In, Out           chain.Sum
	CountIn, CountOut uint64
	// First and Last are blocks.
	First, Last uint64
}

// Tally is a number of transfers, and their sum.
type Tally struct {
	Count uint64
	Sum   chain.Sum
}

// Add counts a transfer.
func (t *Tally) Add(transfer *chain.Transfer) {
	t.Count++
	t.Sum.Add(&transfer.Amount)
}

// Join adds another tally.
func (t *Tally) Join(other *Tally) {
	t.Count += other.Count
	t.Sum.Join(&other.Sum)
}

// Volume is one token's transfers on one UTC day.
type Volume struct {
	// Day counts from the Unix epoch.
	Day                          int64
	Token                        chain.Address
	All, Organic, Minted, Burned Tally
}

// Add counts transfers of one kind. Zero and self transfers do not move anything.
func (v *Volume) Add(kind chain.TransferKind, move bool, tally *Tally) {
	v.All.Join(tally)
	switch {
	case kind == chain.Payment && move:
		v.Organic.Join(tally)
	case kind == chain.Mint:
		v.Minted.Join(tally)
	case kind == chain.Burn:
		v.Burned.Join(tally)
	}
}

// Join adds another's totals.
func (v *Volume) Join(other *Volume) {
	v.All.Join(&other.All)
	v.Organic.Join(&other.Organic)
	v.Minted.Join(&other.Minted)
	v.Burned.Join(&other.Burned)
}

// Ranking is the leaders of one window. Only organic transfers count.
type Ranking struct {
	// Active is the number of addresses that moved any of the tokens.
	Active uint64
	// Tokens is in the order of the call's.
	Tokens []TokenRanking
}

// TokenRanking is one token's leaders, the largest first, and equals in the order of their addresses.
type TokenRanking struct {
	Active    uint64
	Addresses []Leader
	Routes    []Route
}

// Leader is an address, ranked by what it paid and received together.
type Leader struct {
	Address chain.Address
	In, Out Tally
}

// Volume is what the address is ranked by.
func (l *Leader) Volume() chain.Sum {
	sum := l.In.Sum
	sum.Join(&l.Out.Sum)
	return sum
}

// Route is what one address paid another.
type Route struct {
	Payer, Recipient chain.Address
	Tally
}

package store

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// State says what a ledger holds. It is committed with the rows that it describes.
type State struct {
	// Started is false until the first look at the chain.
	Started bool `json:"started"`
	// Tip is the newest block followed.
	Tip chain.Header `json:"tip"`
	// Final is the newest block whose rows can no longer change.
	Final chain.Header `json:"final"`
	// Floor is the first block of the kept history. Rows below it are payments from or to listed addresses.
	Floor chain.Header `json:"floor"`
	// Pruned is the block below which nothing is left to prune.
	Pruned uint64 `json:"pruned"`
	// Lookback is the first block searched for payments from and to listed addresses.
	Lookback uint64 `json:"lookback"`
	// Covered holds the complete ranges of each stream.
	Covered map[Stream]chain.Ranges `json:"covered,omitempty"`
	// Cohorts are the listed addresses, grouped by when they were first seen on the list.
	Cohorts []Cohort `json:"cohorts,omitempty"`
	// NextCohort rises each time the cohorts are matched with a list, so it is 0 until the first.
	NextCohort int `json:"nextCohort"`
	// Revision rises with every write, and Filled with each that adds rows behind the head.
	Revision uint64 `json:"revision"`
	Filled   uint64 `json:"filled"`
	// Rewrites changes whenever acts or steps do, so that what is derived from them can be cached.
	Rewrites uint64 `json:"rewrites"`
}

// Cohort is listed addresses whose old payments are sought together.
type Cohort struct {
	ID int `json:"id"`
	// Addresses is sorted.
	Addresses []chain.Address `json:"addresses"`
	// CatchingUp is set on addresses listed after the first search, until their own has ended.
	CatchingUp bool `json:"catchingUp,omitempty"`
}

// Stream names one kind of event of one token.
type Stream string

// TransferStreams starts the name of each TransferStream.
const TransferStreams = "transfers/"

// TransferStream is a token's transfers and approvals.
func TransferStream(t *chain.Token) Stream {
	return Stream(TransferStreams + hex.EncodeToString(t.Address[:]))
}

// ActStream is a token's acts and proposals. A change to how the token freezes starts a new one.
func ActStream(t *chain.Token) Stream {
	return Stream(fmt.Sprintf("acts/%x/%s", t.Address[:], t.Freeze))
}

// CohortStream is a token's payments from and to one cohort.
func CohortStream(t *chain.Token, c Cohort) Stream {
	return Stream(fmt.Sprintf("listed/%x/%d", t.Address[:], c.ID))
}

// Clone gives a state that can be changed. Ranges and cohorts' addresses are replaced, never edited, so they are shared.
func (s *State) Clone() *State {
	c := *s
	c.Cohorts, c.Covered = slices.Clone(s.Cohorts), map[Stream]chain.Ranges{}
	maps.Copy(c.Covered, s.Covered)
	return &c
}

// Kept is the blocks of the kept history.
func (s *State) Kept() chain.Range { return chain.Since(s.Floor.Number) }

// MissingTransfers gives the blocks of the kept history in which the token's transfers are yet to be read.
func (s *State) MissingTransfers(t *chain.Token) chain.Ranges {
	return s.Covered[TransferStream(t)].Missing(chain.Range{From: max(s.Floor.Number, t.FirstBlock), To: s.Tip.Number})
}

// CompleteFrom is the first block from which all of the tokens' transfers have been read.
func (s *State) CompleteFrom(tokens []*chain.Token) uint64 {
	from := s.Floor.Number
	for _, t := range tokens {
		if missing := s.MissingTransfers(t); len(missing) > 0 {
			from = max(from, missing[len(missing)-1].To+1)
		}
	}
	return from
}

// MissingActs gives the blocks of the token's life in which its acts are yet to be read.
func (s *State) MissingActs(t *chain.Token) chain.Ranges {
	if !t.HasFreezeLog() {
		return nil
	}
	return s.Covered[ActStream(t)].Missing(chain.Range{From: t.FirstBlock, To: s.Tip.Number})
}

// MissingPayments gives the blocks before the kept history in which a cohort's payments are yet to be sought.
func (s *State) MissingPayments(t *chain.Token, c Cohort) chain.Ranges {
	return s.Covered[CohortStream(t, c)].Missing(chain.Between(max(s.Lookback, t.FirstBlock), s.Floor.Number))
}

// Listed reports whether the address is in a cohort.
func (s *State) Listed(address chain.Address) bool {
	return slices.ContainsFunc(s.Cohorts, func(c Cohort) bool { return c.Has(address) })
}

// Has reports whether the address is in the cohort.
func (c Cohort) Has(address chain.Address) bool {
	_, found := slices.BinarySearchFunc(c.Addresses, address, chain.Address.Compare)
	return found
}

package store

import (
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Progress is what a ledger's writer knows beside the State: where the chain is, and what is left to do.
type Progress struct {
	// Head, Safe and Finalized are as the nodes last gave them, at SeenAt, which is zero before the first answer.
	Head            chain.Header
	Safe, Finalized uint64
	SeenAt          time.Time
	// Planned is set once it is known what there is to read.
	Planned bool
	// Stages holds the backfills and searches that have blocks to read.
	Stages []Stage
	// Synced means that the index is at the head, and that no stage has blocks left.
	Synced bool
	// Percent is the mean of the stages' shares done.
	Percent float64
	// Left is how long the rest will take at the present pace; nil until there is a pace.
	Left *time.Duration
	// Reason is one CamelCase word on how things stand, and Advice a sentence on it, with no height or URL.
	Reason, Advice string
}

// Stage is one backfill or search.
type Stage struct {
	Name            string
	Blocks, Missing uint64
}

// CoverageStatus is how much of an address's history has been filled on demand.
type CoverageStatus string

// The statuses.
const (
	// CoveragePending means that nothing has been read yet.
	CoveragePending CoverageStatus = "pending"
	// CoveragePartial means that some of the kept history is missing, or that the last fill is too old.
	CoveragePartial CoverageStatus = "partial"
	// CoverageComplete means that the whole kept history was read, lately.
	CoverageComplete CoverageStatus = "complete"
)

// Coverage is what is known of one address on a network that is filled on demand.
type Coverage struct {
	Status CoverageStatus
	// Through is the newest slot that the last fill could see.
	Through uint64
	// Busy is set where the address has more transactions than a fill reads.
	Busy bool
}

package link

import (
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// The routes by which readers call their writer. Each takes a POST of JSON under the admin token.
const (
	// FollowPath takes a Follow, and gives a Lead.
	FollowPath = "/link/v1/follow"
	// FillPath takes a Fill, and gives a Filled.
	FillPath = "/link/v1/fill"
)

// Follow is what a reader tells its writer, a few times a second.
type Follow struct {
	// Reader is random, and lasts as long as the process.
	Reader       string `json:"reader"`
	GrantsDigest string `json:"grantsDigest"`
	// Spent is what each account has taken of its quota since the last Follow. None is told twice.
	Spent map[string]int `json:"spent,omitempty"`
}

// Lead is the writer's answer.
type Lead struct {
	// Grants is the table in force, if GrantsDigest is not the reader's.
	GrantsDigest string  `json:"grantsDigest"`
	Grants       []Grant `json:"grants,omitempty"`
	// Readers counts those that follow now, and Levels is how full each account's quota is, if at all.
	Readers int                `json:"readers"`
	Levels  map[string]float64 `json:"levels,omitempty"`
	// Networks is keyed by slug.
	Networks map[string]Standing `json:"networks"`
}

// Standing is a network's progress at a revision of its state.
type Standing struct {
	Progress store.Progress `json:"progress"`
	Revision uint64         `json:"revision"`
}

// Fill asks for addresses to be filled on demand, in an account's turn.
type Fill struct {
	Network   string          `json:"network"`
	Account   string          `json:"account,omitempty"`
	Addresses []chain.Address `json:"addresses"`
	Wait      time.Duration   `json:"wait"`
}

// Filled tells how each address stands. That holds from a revision of the state on.
type Filled struct {
	Coverage []store.Coverage `json:"coverage"`
	Revision uint64           `json:"revision"`
}

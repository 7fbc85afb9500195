// Package config holds the resolved settings of the two runtime processes: a spec with its defaults
// applied and its Secrets read. The operator writes them as JSON; `scanner serve` builds them in memory.
package config

import (
	"net/netip"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
)

// Index configures `scanner index`. It holds secrets, and is never logged.
type Index struct {
	Networks  []Network `json:"networks"`
	Sanctions Sanctions `json:"sanctions"`
	// Labels has no source where the spec names none.
	Labels     Lists      `json:"labels"`
	Screening  Screening  `json:"screening"`
	Watchlists Watchlists `json:"watchlists"`
	Backup     *Backup    `json:"backup,omitempty"`
	Restore    *Restore   `json:"restore,omitempty"`
	// ClickHouse is nil where the ledger is on the volume.
	ClickHouse *ClickHouse `json:"clickhouse,omitempty"`
	// WriterURL makes the process a reader of that index's ledger in ClickHouse.
	WriterURL string `json:"writerURL,omitempty"`
	// AdminToken authenticates the set's controller.
	AdminToken string `json:"adminToken"`
}

// Network is one network to follow.
type Network struct {
	chain.Spec
	RPC []Endpoint `json:"rpc"`
	// History is the span of transfers kept, counted back from the head. Zero keeps all from StartBlock on.
	History    time.Duration `json:"history,omitempty"`
	StartBlock uint64        `json:"startBlock,omitempty"`
	// Lookback is how far back payments from and to listed addresses are sought. Zero means all the way.
	Lookback time.Duration `json:"lookback,omitempty"`
	// StaleAfter is the age of the newest indexed block past which no verdict is clean.
	StaleAfter time.Duration `json:"staleAfter"`
	// PollInterval is the wait between looks at the head. Zero derives it from the block time.
	PollInterval time.Duration `json:"pollInterval,omitempty"`
	// EveryBlock makes Solana read every block instead of filling addresses on demand.
	EveryBlock bool `json:"everyBlock,omitempty"`
}

// Endpoint is one node of a network.
type Endpoint struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	// RequestsPerSecond caps the calls sent; each member of a batch counts. Zero means no cap.
	RequestsPerSecond int `json:"requestsPerSecond,omitempty"`
	// Guard is set under a class.
	Guard *egress.Guard `json:"guard,omitempty"`
}

// Lists says where a list comes from. All of its sources are joined.
type Lists struct {
	URLs []string `json:"urls,omitempty"`
	// Dir holds one file for each key of a mounted ConfigMap, and is watched for changes.
	Dir string `json:"dir,omitempty"`
	// Inline holds the keys of a ConfigMap that came with the manifest of `scanner serve`.
	Inline map[string][]byte `json:"inline,omitempty"`
	// Refresh is the wait between downloads.
	Refresh time.Duration `json:"refresh"`
	// Guard is set under a class.
	Guard *egress.Guard `json:"guard,omitempty"`
}

// Sanctions configures the OFAC list.
type Sanctions struct {
	Lists
	// StaleAfter is the age of the last good download past which no verdict is clean.
	StaleAfter time.Duration `json:"staleAfter"`
}

// Screening holds the thresholds of the verdicts, and what requests may spend.
type Screening struct {
	// MinUSD is the least tainted amount that is not dust.
	MinUSD float64 `json:"minUSD"`
	// MinShare is the least share of an address's inflow, from 0 to 1, that counts as exposure.
	MinShare float64 `json:"minShare"`
	// ServiceCounterparties is the number of counterparties that makes an unlabelled address a service.
	ServiceCounterparties int `json:"serviceCounterparties"`
	// ServicePassShare is the share of inflow straight from roots at which such a service passes its taint on.
	ServicePassShare float64 `json:"servicePassShare"`
	// LiveReadsPerMinute caps the contract and account reads that requests cause on each network. Zero allows none.
	LiveReadsPerMinute int `json:"liveReadsPerMinute"`
}

// DefaultScreening is what a spec gets for the fields that it leaves out.
var DefaultScreening = Screening{MinUSD: 10, MinShare: 0.01, ServiceCounterparties: 500, ServicePassShare: 0.1, LiveReadsPerMinute: 300}

// Watchlists bounds the rules, and where their webhooks may go.
type Watchlists struct {
	// MaxRules holds for each instance.
	MaxRules int `json:"maxRules"`
	// AllowedCIDRs are internal ranges that webhooks may reach all the same.
	AllowedCIDRs []netip.Prefix `json:"allowedCIDRs,omitempty"`
	// DeniedCIDRs are public ranges that they may not, such as a cluster's.
	DeniedCIDRs []netip.Prefix `json:"deniedCIDRs,omitempty"`
}

// DefaultMaxRules is the cap of a spec that sets none.
const DefaultMaxRules = 10_000

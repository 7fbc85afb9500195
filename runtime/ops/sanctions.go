package ops

import (
	"context"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// SanctionsStatus describes the list in force.
type SanctionsStatus struct {
	Source      string     `json:"source"`
	EVMCount    *int       `json:"evm_count"`
	SolanaCount *int       `json:"solana_count"`
	TronCount   *int       `json:"tron_count"`
	Total       *int       `json:"total"`
	UpdatedAt   *time.Time `json:"updated_at" jsonschema:"When the list's content last changed."`
	CheckedAt   *time.Time `json:"checked_at" jsonschema:"The last good download."`
	Stale       bool       `json:"stale" jsonschema:"True if the list is not loaded, or too old for a clean verdict."`
	Note        string     `json:"note"`
}

const listName = "ofac_sdn"

// partial keeps a stale answer out of caches too, since the clock alone made it so.
func (s *SanctionsStatus) partial() bool { return s.Stale }

func sanctionsStatus(_ context.Context, r *request) (*SanctionsStatus, error) {
	list, status := r.Sanctions.List(), r.Sanctions.Status()
	s := &SanctionsStatus{
		Source: listName, Stale: list == nil || !status.Fresh,
		Note: "Digital currency addresses on the SDN list of the US Treasury's Office of Foreign Assets Control. This is no legal advice.",
	}
	if list != nil {
		s.EVMCount, s.SolanaCount, s.TronCount = new(list.Count(chain.EVM)), new(list.Count(chain.Solana)), new(list.Count(chain.Tron))
		s.Total = new(*s.EVMCount + *s.SolanaCount + *s.TronCount)
		s.UpdatedAt, s.CheckedAt = timeOrNull(list.UpdatedAt().Unix()), timeOrNull(status.LoadedAt.Unix())
	}
	return s, nil
}

func utc(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

func timeOrNull(seconds int64) *time.Time {
	if seconds <= 0 {
		return nil
	}
	return new(utc(seconds))
}

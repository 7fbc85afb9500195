package ops

import (
	"context"
	"math"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// SyncStatus tells how far a network is indexed.
type SyncStatus struct {
	ChainID          int64       `json:"chain_id"`
	HeadBlock        *uint64     `json:"head_block"`
	SafeBlock        *uint64     `json:"safe_block"`
	FinalizedBlock   *uint64     `json:"finalized_block"`
	IndexedFrom      *uint64     `json:"indexed_from" jsonschema:"Every transfer from this block up to indexed_block is stored."`
	IndexedBlock     *uint64     `json:"indexed_block"`
	LagBlocks        *uint64     `json:"lag_blocks" jsonschema:"head_block less indexed_block."`
	FreshnessSeconds *int64      `json:"freshness_seconds" jsonschema:"The age of the newest transfer."`
	Synced           bool        `json:"synced" jsonschema:"At the head, with the list loaded and every backfill and search done."`
	State            string      `json:"state" jsonschema:"One word on how things stand, such as Synced, Backfilling or RPCFailing."`
	Percent          *float64    `json:"percent" jsonschema:"How much of the backfills and searches is done."`
	SecondsLeft      *int64      `json:"seconds_left" jsonschema:"How long the rest will take at the present pace."`
	OnDemand         bool        `json:"on_demand" jsonschema:"True where an address's history is read when it is asked about, and not block by block."`
	Backfills        []SyncStage `json:"backfills"`
	HistoryFrom      *time.Time  `json:"history_from" jsonschema:"The start of the kept history; null if it has none."`
}

// SyncStage is one backfill or search.
type SyncStage struct {
	Name       string `json:"name" jsonschema:"history, freeze_log or listed_payments."`
	Blocks     uint64 `json:"blocks"`
	BlocksLeft uint64 `json:"blocks_left"`
}

func (s *SyncStatus) partial() bool {
	return s.HeadBlock == nil || s.IndexedFrom == nil || s.FreshnessSeconds == nil || s.SecondsLeft == nil
}

func syncStatus(ctx context.Context, r *request) (*SyncStatus, error) {
	n := r.network()
	view, err := n.Ledger.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	state := view.State()
	p := n.Progress(state)
	s := &SyncStatus{ChainID: n.ID, OnDemand: n.Demand != nil, Synced: p.Synced, State: p.Reason, Backfills: []SyncStage{}, HistoryFrom: timeOrNull(state.Floor.Time)}
	if !p.SeenAt.IsZero() {
		s.HeadBlock, s.SafeBlock, s.FinalizedBlock = &p.Head.Number, &p.Safe, &p.Finalized
	}
	if state.Started {
		s.IndexedBlock = &state.Tip.Number
		if from := state.CompleteFrom(n.Tokens); from <= state.Tip.Number && !s.OnDemand {
			s.IndexedFrom = &from
		}
		if s.HeadBlock != nil {
			s.LagBlocks = new(p.Head.Number - state.Tip.Number)
		}
	}
	if p.Planned {
		s.Percent = new(math.Floor(p.Percent*10) / 10)
	}
	if p.Left != nil {
		s.SecondsLeft = new(int64(p.Left.Seconds()))
	}
	for _, stage := range p.Stages {
		s.Backfills = append(s.Backfills, SyncStage{stage.Name, stage.Blocks, stage.Missing})
	}
	newest, err := view.Transfers(ctx, store.TransferQuery{Page: store.Page{Blocks: state.Kept(), Limit: 1}, Tokens: n.Tokens})
	if len(newest) > 0 {
		s.FreshnessSeconds = new(max(time.Now().Unix()-newest[0].Time, 0))
	}
	return s, err
}

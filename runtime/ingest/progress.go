package ingest

import (
	"errors"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// problem is a part's run of failures.
type problem struct {
	err      error
	failures int
}

const (
	// lastingFailures is the run after which failures are reported: a few are everyday life.
	lastingFailures = 3
	// slowBackfill is the time left from which the endpoints are called too limited.
	slowBackfill = 48 * time.Hour
)

func (l *Loop) noteProblem(part string, err error, failures int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		delete(l.problems, part)
		return
	}
	l.problems[part] = problem{err, failures}
	if failures&(failures-1) == 0 {
		l.Log.Error(err, "trying again", "part", part, "failures", failures)
	}
}

// Rollbacks counts the rollbacks since the process started.
func (l *Loop) Rollbacks() uint64 { return l.rollbacks.Load() }

// State is what the ledger holds now.
func (l *Loop) State() *store.State { return l.state.Load() }

// Progress tells how far a state is from complete.
func (l *Loop) Progress(s *store.State) store.Progress {
	planned, newest := l.planned.Load(), l.cohortsMatch()
	// A state from before the floors or the cohorts were last set would look more complete than it is.
	now := l.state.Load()
	planned = planned && s.Floor.Number <= now.Floor.Number && s.Lookback <= now.Lookback && s.Started
	matched := newest && s.NextCohort == now.NextCohort
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.seen
	if s.Tip.Number > p.Head.Number {
		p.Head = s.Tip
	}
	p.Planned = planned
	complete := p.Planned && l.measure(s, &p)
	following := time.Since(p.SeenAt) < l.Config.StaleAfter && l.problems["head"].failures < lastingFailures
	// The tip trails the head for the moment that a fetch takes. That is not being behind.
	atHead := p.Head.Time-s.Tip.Time <= int64(max(l.Network.BlockTime, 2*l.poll).Seconds()) && (l.caughtUp.Load() || s.Tip.Number == p.Head.Number)
	p.Synced = complete && matched && following && atHead
	p.Reason, p.Advice = l.explain(&p, complete, matched)
	return p
}

// measure fills in the stages, and reports whether all are done.
func (l *Loop) measure(s *store.State, p *store.Progress) (complete bool) {
	var seconds, shares float64
	complete, paced := true, true
	for st := range stageCount {
		var all, missing chain.Ranges
		for _, n := range l.needs(s, st) {
			all = all.With(n.all)
			for _, gap := range n.missing {
				missing = missing.With(gap)
			}
		}
		if len(all) == 0 {
			continue
		}
		p.Stages = append(p.Stages, store.Stage{Name: st.String(), Blocks: all.Len(), Missing: missing.Len()})
		shares += float64(missing.Len()) / float64(all.Len())
		if pace := l.paces[st]; len(missing) > 0 {
			complete, paced = false, paced && pace.blocks > 0
			seconds += float64(missing.Len()) * pace.seconds / max(pace.blocks, 1)
		}
	}
	p.Percent = 100 * (1 - shares/float64(max(len(p.Stages), 1)))
	if paced {
		p.Left = new(time.Duration(min(seconds, 1e9)) * time.Second)
	}
	return complete
}

func (l *Loop) explain(p *store.Progress, complete, listed bool) (reason, advice string) {
	if l.paused() && !p.Synced {
		return "DiskFull", "Ingest rests because the volume is nearly full. Raise storage.size, or shorten history."
	}
	parts := []string{"head", "upkeep"}
	for _, stage := range p.Stages {
		if stage.Missing > 0 {
			parts = append(parts, stage.Name)
		}
	}
	for _, part := range parts {
		if trouble := l.problems[part]; trouble.failures >= lastingFailures && !p.Synced {
			return explainError(trouble.err)
		}
	}
	switch {
	case p.Synced:
		return "Synced", ""
	case !p.Planned:
		return "Starting", "Waiting for the first answers of the RPC endpoints."
	case p.Left != nil && *p.Left > slowBackfill:
		return "SlowBackfill", "At the endpoints' pace the backfill will take more than two days. Add an endpoint that allows " +
			"wide eth_getLogs ranges and put it first, raise requestsPerSecond, or shorten history and lookback."
	case !complete:
		return "Backfilling", "History is still being read; /v1/sync has the percent done and the time left."
	case !listed:
		return "WaitingForList", "The sanctions list is not loaded yet."
	}
	return "Behind", "The index is catching up with the head."
}

func explainError(err error) (reason, advice string) {
	_, inStore := errors.AsType[*storeError](err)
	switch {
	case inStore:
		return "StoreFailing", "The store cannot be written. Check its free space, and the index's log."
	case errors.Is(err, errFinalConflict):
		return "FinalityConflict", "The node's chain lacks a block that was final. Use a node of the right chain or, if the chain was reset, a new volume."
	case egress.Refusal(err) != nil:
		return "RPCForbidden", "An RPC endpoint is refused: " + egress.Refusal(err).Error() + "."
	case rpc.Is(err, rpc.WrongChain):
		return "WrongChain", "An RPC endpoint serves another chain, and no other answers. Correct its URL."
	case rpc.Is(err, rpc.Throttled):
		return "RPCThrottled", "The RPC endpoints refuse calls for their rate or quota. Set requestsPerSecond below the plan's limit, or add an endpoint."
	case rpc.Is(err, rpc.Behind):
		return "RPCBehind", "The RPC endpoints lack blocks that are needed. Use a node that is in sync and keeps old logs."
	}
	return "RPCFailing", "The RPC endpoints keep failing. Check their URLs and keys; the index's log has their answers."
}

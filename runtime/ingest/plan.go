package ingest

import (
	"cmp"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// stage is a kind of backfill.
type stage int

const (
	history stage = iota
	freezeLog
	listedPayments
	stageCount
)

// stageOrder leaves the older freeze log for last, since a verdict can read most tokens' frozen state live.
var stageOrder = []stage{history, listedPayments, freezeLog}

func (s stage) String() string { return [...]string{"history", "freeze_log", "listed_payments"}[s] }

// need is one stream's part in a stage.
type need struct {
	stream store.Stream
	token  *chain.Token
	acts   bool
	cohort *store.Cohort
	// all is the blocks that the stage has to read for the stream, and missing those that it has yet to.
	all     chain.Range
	missing chain.Ranges
}

// needs lists a stage's streams. Acts within the kept history are read with the transfers, in the same calls.
func (l *Loop) needs(s *store.State, st stage) (needs []need) {
	add := func(n need, blocks chain.Range) {
		n.all = blocks.Intersect(chain.Range{From: n.token.FirstBlock, To: s.Final.Number})
		n.missing = s.Covered[n.stream].Missing(n.all)
		needs = append(needs, n)
	}
	for _, t := range l.tokens {
		acts := need{stream: store.ActStream(t), token: t, acts: true}
		switch st {
		case history:
			add(need{stream: store.TransferStream(t), token: t}, s.Kept())
			if t.HasFreezeLog() {
				add(acts, s.Kept())
			}
		case freezeLog:
			if t.HasFreezeLog() {
				add(acts, chain.Between(0, s.Floor.Number))
			}
		default:
			for i, c := range s.Cohorts {
				add(need{stream: store.CohortStream(t, c), token: t, cohort: &s.Cohorts[i]}, chain.Between(s.Lookback, s.Floor.Number))
			}
		}
	}
	return needs
}

// job is a range that one backfiller reads for some streams.
type job struct {
	stage stage
	needs []need
	query source.Query
	// early marks a job that is there to show the stage's pace.
	early bool
	// seconds is its part of the time that it has run, which all jobs that run at once share.
	seconds float64
}

// plan picks the newest blocks that are missing and that no other job has, for all the streams that lack them.
func plan(st stage, needs []need, claims map[*job]bool, size uint64) *job {
	for i := range needs {
		for claim := range claims {
			if claim.stage == st {
				needs[i].missing = needs[i].missing.Without(claim.query.Blocks)
			}
		}
	}
	needs = slices.DeleteFunc(needs, func(n need) bool { return len(n.missing) == 0 })
	if len(needs) == 0 {
		return nil
	}
	newest := func(n need) chain.Range { return n.missing[len(n.missing)-1] }
	top := newest(slices.MaxFunc(needs, func(a, b need) int { return cmp.Compare(newest(a).To, newest(b).To) })).To
	j := &job{stage: st, query: source.Query{Blocks: chain.Range{From: top - min(top, size-1), To: top}}}
	for _, n := range needs {
		if gap := newest(n); gap.To == top {
			j.query.Blocks.From = max(j.query.Blocks.From, gap.From)
			j.include(n)
		} else {
			j.query.Blocks.From = max(j.query.Blocks.From, gap.To+1)
		}
	}
	return j
}

func (j *job) include(n need) {
	q := &j.query
	if n.cohort != nil && !slices.ContainsFunc(j.needs, func(other need) bool { return other.cohort == n.cohort }) {
		q.Parties = append(q.Parties, n.cohort.Addresses...)
	}
	j.needs = append(j.needs, n)
	if n.acts {
		q.Acts = append(q.Acts, n.token)
	} else if !slices.Contains(q.Transfers, n.token) {
		q.Transfers = append(q.Transfers, n.token)
	}
}

package ingest

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// keeper moves the floors, prunes below them, and keeps the cohorts equal to the list.
type keeper struct {
	*Loop
	// plannedAt is the chain's time when the floors were last found.
	plannedAt int64
	// heldBack is set if the floor would then have passed the newest final block.
	heldBack bool
}

func (k *keeper) step(ctx context.Context) (bool, error) {
	s := k.state.Load()
	if !s.Started {
		return false, nil
	}
	if k.floorsAreDue(s) {
		return true, k.moveFloors(ctx, s)
	}
	if err := k.matchCohorts(ctx); err != nil {
		return false, err
	}
	if s.Pruned >= s.Floor.Number {
		return false, nil
	}
	// The newest state decides what stays, since a search may add rows for a new cohort meanwhile.
	err := k.Ledger.Prune(ctx, chain.Between(s.Pruned, s.Floor.Number), func(t *chain.Transfer) bool {
		now := k.state.Load()
		return !t.Amount.IsZero() && (now.Listed(t.From) || now.Listed(t.To))
	})
	if err != nil {
		return false, &storeError{err}
	}
	return true, k.commit(ctx, &chain.Events{}, func(now *store.State) {
		if now.Pruned == s.Pruned {
			now.Pruned = s.Floor.Number
		}
	})
}

func (k *keeper) floorsAreDue(s *store.State) bool {
	every := time.Hour
	if k.Config.History > 0 {
		every = min(every, k.Config.History/24)
	}
	return !k.planned.Load() || k.now(s)-k.plannedAt > int64(every.Seconds()) ||
		(k.heldBack && s.Floor.Number < s.Final.Number)
}

func (k *keeper) moveFloors(ctx context.Context, s *store.State) error {
	now := k.now(s)
	floor, err := k.blockBefore(ctx, s, k.Config.History)
	if start := min(k.Config.StartBlock, s.Final.Number); err == nil && floor.Number < start {
		floor, err = k.Source.Header(ctx, start)
	}
	if err != nil {
		return err
	}
	lookback := floor
	if k.Network.Family != chain.Solana {
		if lookback, err = k.blockBefore(ctx, s, k.Config.Lookback); err != nil {
			return err
		}
	}
	err = k.commit(ctx, &chain.Events{}, func(s *store.State) {
		k.handOver(s, chain.Between(0, floor.Number))
		s.Floor, s.Lookback, s.Pruned = floor, lookback.Number, min(s.Pruned, floor.Number)
	})
	if err == nil {
		k.plannedAt, k.heldBack = now, floor.Number == s.Final.Number && (k.Config.History > 0 || floor.Number < k.Config.StartBlock)
		k.planned.Store(true)
		k.Wake()
	}
	return err
}

// handOver takes blocks out of the kept history. Pruning spares the cohorts' payments, so the blocks
// that were complete count as searched for them.
func (k *keeper) handOver(s *store.State, blocks chain.Range) {
	for _, t := range k.Network.Tokens {
		for _, complete := range s.Covered[store.TransferStream(t)] {
			for _, c := range s.Cohorts {
				stream := store.CohortStream(t, c)
				s.Covered[stream] = s.Covered[stream].With(complete.Intersect(blocks))
			}
		}
	}
	// That includes the tokens that are no longer enabled, whose rows are pruned all the same.
	for stream, covered := range s.Covered {
		if strings.HasPrefix(string(stream), store.TransferStreams) {
			s.Covered[stream] = covered.Without(blocks)
		}
	}
}

// blockBefore finds the first block that is at most so old, counted from the tip; block 0 for an age of 0.
// It is never past the newest final block.
func (k *keeper) blockBefore(ctx context.Context, s *store.State, age time.Duration) (chain.Header, error) {
	if age == 0 {
		return chain.Header{}, nil
	}
	target := k.now(s) - int64(age.Seconds())
	// Stride back from the top, since many nodes have dropped their oldest blocks.
	high, low := s.Final, s.Final
	lowAsked := low.Number
	for stride := uint64(1); low.Time >= target; stride *= 4 {
		if high = low; lowAsked == 0 {
			return low, nil
		}
		guess := uint64(time.Duration(low.Time-target) * time.Second / k.Network.BlockTime)
		lowAsked -= min(lowAsked, guess+stride)
		var err error
		if low, err = k.Source.Header(ctx, lowAsked); err != nil {
			return low, err
		}
	}
	// Interpolation is exact on a steady chain; halving in turn bounds the calls on any other.
	for round, highAsked := 0, high.Number; highAsked > low.Number+1; round++ {
		gap := highAsked - low.Number
		step := gap / 2
		if round%3 != 2 {
			step = uint64(math.Ceil(float64(gap) * float64(target-low.Time) / float64(high.Time-low.Time)))
		}
		asked := low.Number + min(max(step, 1), gap-1)
		middle, err := k.Source.Header(ctx, asked)
		if err != nil {
			return middle, err
		}
		if middle.Time >= target {
			high, highAsked = middle, asked
		} else {
			low = middle
		}
	}
	return high, nil
}

func sameSlice(a, b []chain.Address) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// cohortsMatch reports whether the list is loaded, and the cohorts hold it.
func (l *Loop) cohortsMatch() bool {
	listed, loaded := l.Listed()
	matched := l.listed.Load()
	return loaded && matched != nil && sameSlice(*matched, listed)
}

// matchCohorts drops delisted addresses from their cohorts, and makes a cohort of the newly listed.
func (k *keeper) matchCohorts(ctx context.Context) error {
	listed, loaded := k.Listed()
	if !loaded || k.cohortsMatch() {
		return nil
	}
	all := store.Cohort{Addresses: listed}
	err := k.commit(ctx, &chain.Events{}, func(s *store.State) {
		added := store.Cohort{ID: s.NextCohort, Addresses: slices.DeleteFunc(slices.Clone(listed), s.Listed), CatchingUp: len(s.Cohorts) > 0}
		for i := range s.Cohorts {
			c := &s.Cohorts[i]
			c.Addresses = slices.DeleteFunc(slices.Clone(c.Addresses), func(a chain.Address) bool { return !all.Has(a) })
			for _, t := range k.Network.Tokens {
				if len(c.Addresses) == 0 {
					delete(s.Covered, store.CohortStream(t, *c))
				}
			}
		}
		s.Cohorts = slices.DeleteFunc(s.Cohorts, func(c store.Cohort) bool { return len(c.Addresses) == 0 })
		if s.NextCohort++; len(added.Addresses) > 0 {
			s.Cohorts = append(s.Cohorts, added)
		}
		k.markCaughtUp(s)
	})
	if err == nil {
		k.listed.Store(&listed)
	}
	return err
}

func (l *Loop) markCaughtUp(s *store.State) {
	for i, c := range s.Cohorts {
		s.Cohorts[i].CatchingUp = c.CatchingUp && slices.ContainsFunc(l.tokens, func(t *chain.Token) bool { return len(s.MissingPayments(t, c)) > 0 })
	}
}

package rpc

import "testing"

// drive makes so many calls to a node with a limit, and returns the blocks that they read.
func drive(s *Span, calls int, limit uint64, kind Kind) (read uint64) {
	for range calls {
		blocks := s.Blocks()
		if blocks > limit {
			s.Failed(blocks, &Error{Kind: kind})
			continue
		}
		s.Succeeded(blocks, 0)
		s.Succeeded(1, 0) // a call at the head
		read += blocks
	}
	return read
}

func TestASpanWastesFewCallsOnALimit(t *testing.T) {
	for _, kind := range []Kind{TooLarge, Refused, Unreachable} {
		for _, limit := range []uint64{1, 5, 10, 100, 2000, 5000, 10_000, 50_000, 3_000_000} {
			if share := float64(drive(new(Span), 1000, limit, kind)) / float64(1000*limit); share < 0.85 {
				t.Errorf("kind %d, limit %d: the calls read %.2f of what they could", kind, limit, share)
			}
		}
	}
}

func TestASpanFindsARoundLimit(t *testing.T) {
	for _, limit := range []uint64{1000, 2000, 3000, 5000, 10_000, 50_000, 100_000} {
		s := new(Span)
		if drive(s, 30, limit, TooLarge); s.Blocks() != limit {
			t.Errorf("limit %d: %d blocks", limit, s.Blocks())
		}
	}
}

func TestASpanRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		limit uint64
		calls int
	}{"from an outage": {0, 8}, "when a limit is lifted": {10, forgetAfter + 8}} {
		s := new(Span)
		drive(s, 100, c.limit, Unreachable)
		if drive(s, c.calls, widestSpan, TooLarge); s.Blocks() < 1_000_000 {
			t.Errorf("%s: %d blocks", name, s.Blocks())
		}
	}
}

func TestASpanFollowsTheSizeOfAnswers(t *testing.T) {
	for results, want := range map[int]uint64{10: 512, 2000: 128, 6000: 64, 50_000: 32} {
		s := new(Span)
		if s.Succeeded(s.Blocks(), results); s.Blocks() != want {
			t.Errorf("%d results lead to %d blocks, want %d", results, s.Blocks(), want)
		}
	}
}

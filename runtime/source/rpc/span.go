package rpc

import "sync"

// Span learns how many blocks one endpoint answers in one call, for one kind of query.
type Span struct {
	mu     sync.Mutex
	blocks uint64
	// accepted and refused are the largest size that worked and the smallest that failed, lately; or 0.
	// Growth closes in on the limit between them instead of running into it.
	accepted, refused uint64
	// suspect is the size of a failure that no success as large has followed, or 0.
	suspect uint64
	// successes counts the calls near the present size since the last refusal.
	successes int
}

const (
	firstSpan = 64
	// smallAnswer is the number of results under which a range may grow; it keeps twice that below the usual limit of 10,000.
	smallAnswer = 4500
	// forgetAfter is the number of successes after which a refused size is tried again.
	forgetAfter = 64
	widestSpan  = 1 << 40
)

// Blocks is the size to ask for.
func (s *Span) Blocks() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks == 0 {
		s.blocks = firstSpan
	}
	return s.blocks
}

// Succeeded notes an answer with so many results for so many blocks.
func (s *Span) Succeeded(blocks uint64, results int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if blocks >= s.suspect {
		s.suspect = 0
	}
	// The short calls that follow the head say nothing of the limit that a backfill has met.
	if 2*blocks < s.blocks {
		return
	}
	s.accepted = max(s.accepted, blocks)
	if s.successes++; s.successes >= forgetAfter || blocks >= s.refused {
		s.refused = 0
	}
	next := 2 * blocks
	switch {
	case results > 4*smallAnswer:
		s.blocks, s.accepted = max(blocks/2, 1), 0
		return
	case results > smallAnswer:
		return
	case s.successes == forgetAfter:
		next = blocks + blocks/8 + 1 // if the limit is still there, one call finds that out
	case results < smallAnswer/8:
		next = 8 * blocks
	}
	if s.refused > 0 && next >= s.refused {
		next = (blocks + s.refused) / 2
		if round := rounded(next); round > blocks && round < s.refused {
			next = round // as providers' limits are
		} else if next < blocks+blocks/16 {
			return // too little gain to risk a call for
		}
	}
	s.blocks = min(max(s.blocks, next), widestSpan)
}

// rounded gives the nearest number with one significant digit.
func rounded(n uint64) uint64 {
	unit := uint64(1)
	for n/unit >= 10 {
		unit *= 10
	}
	return (n + unit/2) / unit * unit
}

// Failed notes an error for so many blocks. If the node asked for that, or failed before, the size
// is halved, or taken back to the last that worked where that is more.
func (s *Span) Failed(blocks uint64, err error) {
	if Is(err, Behind) || Is(err, Throttled) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	repeated := s.suspect != 0
	if s.suspect = blocks; !repeated && !Is(err, TooLarge) {
		return
	}
	if s.accepted >= blocks {
		s.accepted = 0
	}
	s.blocks, s.refused, s.successes = max(blocks/2, s.accepted, 1), blocks, 0
	if blocks == 1 {
		s.refused = 0 // the size was not the trouble
	}
}

package rpc

import "sync"

// Span learns how many blocks one endpoint answers in one call, for one kind of query.
type Span struct {
	mu     sync.Mutex
	blocks uint64
	// refused is the smallest size that failed lately, or 0. Growth closes in on it instead of running into it.
	refused   uint64
	failures  int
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
	s.failures = 0
	if s.successes++; s.successes >= forgetAfter {
		s.refused = 0
	}
	next := 2 * blocks
	switch {
	case results > 4*smallAnswer:
		s.blocks = max(blocks/2, 1)
		return
	case results > smallAnswer:
		return
	case results < smallAnswer/8 && s.successes < forgetAfter:
		next = 8 * blocks
	}
	if s.refused > 0 && next >= s.refused {
		if next = (blocks + s.refused) / 2; next < blocks+blocks/16 {
			return // too little gain to risk a call for
		}
		next = min(next, s.refused-1)
	}
	s.blocks = min(max(s.blocks, next), widestSpan)
}

// Failed notes an error for so many blocks. The size is halved if the node asked for that, or failed before.
func (s *Span) Failed(blocks uint64, err error) {
	if Is(err, Behind) || Is(err, Throttled) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failures++; s.failures > 1 || Is(err, TooLarge) {
		s.blocks, s.successes = max(blocks/2, 1), 0
		if !Is(err, Unreachable) { // an outage says nothing of the node's limits
			s.refused = blocks
		}
	}
}

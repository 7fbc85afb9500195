package devnet

import (
	"maps"
	"sync"
)

// Tap counts a simulated node's calls, of type C, and puts them to a hook that gives faults, of type F.
type Tap[C, F any] struct {
	mu    sync.Mutex
	hook  func(C) F
	calls map[string]int
}

// SetHook has every later call put to the hook first; nil removes it. The hook runs on the request's
// goroutine, so it may block, mine or reorg before the call is answered.
func (t *Tap[C, F]) SetHook(hook func(C) F) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hook = hook
}

// Calls counts the calls received by method. Each member of a batch counts.
func (t *Tap[C, F]) Calls() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.calls)
}

// ResetCalls starts the counts again.
func (t *Tap[C, F]) ResetCalls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.calls)
}

// Receive counts a call, and gives its method's count and the hook, if any.
func (t *Tap[C, F]) Receive(method string) (count int, hook func(C) F) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.calls == nil {
		t.calls = map[string]int{}
	}
	t.calls[method]++
	return t.calls[method], t.hook
}

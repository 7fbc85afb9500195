package harness

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"
)

// loadLimit ends a load that a stuck test never stops.
const loadLimit = 5 * time.Minute

// Load is steady traffic from several clients.
type Load struct {
	stop    chan struct{}
	clients sync.WaitGroup

	mu       sync.Mutex
	requests int
	failures []error
}

// StartLoad repeats each request, up to 200 times a second, until Stop.
func StartLoad(t *testing.T, requests map[string]func(context.Context) error) *Load {
	load := &Load{stop: make(chan struct{})}
	ctx, cancel := context.WithTimeout(t.Context(), loadLimit)
	t.Cleanup(func() {
		cancel()
		load.clients.Wait()
	})
	for name, request := range requests {
		load.clients.Go(func() {
			for {
				load.record(name, request(ctx))
				select {
				case <-time.After(5 * time.Millisecond):
				case <-load.stop:
					return
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return load
}

// Stop lets the requests in flight end, and returns how many were sent and the errors of those that failed.
func (l *Load) Stop() (requests int, failures []error) {
	close(l.stop)
	l.clients.Wait()
	return l.requests, l.failures
}

func (l *Load) record(name string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests++
	if err != nil {
		l.failures = append(l.failures, fmt.Errorf("%s at %s: %w", name, time.Now().Format("15:04:05.000"), err))
	}
}

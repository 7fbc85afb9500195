// Package delay spaces out the turns of a loop.
package delay

import (
	"context"
	"time"
)

// Backoff doubles from the first wait with each failure, up to the longest.
func Backoff(first, longest time.Duration, failures int) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), longest)
}

// Sleep waits, or less on a signal from wake, which may be nil. It reports whether the context lives on.
func Sleep(ctx context.Context, wait time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}

package share

import (
	"context"
	"crypto/rand"
	"sync"
	"time"
)

// Board is what the index holds for one tenant. It trusts no front, so each of its parts has a fixed bound.
type Board struct {
	epoch string

	mu       sync.Mutex
	sessions closedLog
	tallies  tallies
}

// NewBoard returns an empty board.
func NewBoard() *Board { return &Board{epoch: rand.Text()} }

// Exchange implements Exchanger, and never fails.
func (b *Board) Exchange(_ context.Context, report Report) (News, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return News{
		Epoch:    b.epoch,
		Sessions: b.sessions.exchange(report.Sessions, report.Epoch == b.epoch),
		Strains:  b.tallies.exchange(report.Uses, time.Now()),
	}, nil
}

package share

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// MaxClosed is how many of a tenant's closed MCP sessions are remembered: 64 KiB at the index. A forgotten
// session works again until it expires, which is harmless: a session grants nothing.
const MaxClosed = 1 << 13

// Sessions is the subject of closed MCP sessions.
type Sessions struct {
	// Closed holds fingerprints that the other end may lack, oldest first.
	Closed []uint64 `json:"closed,omitempty"`
	// Seen counts the entries of the board that the replica has had.
	Seen uint64 `json:"seen,omitempty"`
}

// fingerprint gives every entry the same small size, and keeps the ids themselves from the index.
func fingerprint(id string) uint64 {
	sum := sha256.Sum256([]byte(id))
	return binary.BigEndian.Uint64(sum[:])
}

// closedLog is the board's part: the newest entries of a list that only grows.
type closedLog struct {
	newest []uint64
	total  uint64
}

func (l *closedLog) exchange(told Sessions, sameEpoch bool) Sessions {
	if len(told.Closed) > 0 {
		l.add(last(told.Closed, MaxClosed))
	}
	unseen := l.total
	if sameEpoch && told.Seen <= l.total {
		unseen -= told.Seen
	}
	return Sessions{Closed: slices.Clone(last(l.newest, unseen)), Seen: l.total}
}

func (l *closedLog) add(entries []uint64) {
	held := make(map[uint64]bool, len(l.newest))
	for _, entry := range l.newest {
		held[entry] = true
	}
	for _, entry := range entries {
		if !held[entry] {
			held[entry], l.newest = true, append(l.newest, entry)
			l.total++
		}
	}
	l.newest = slices.Clone(last(l.newest, MaxClosed))
}

func last(entries []uint64, n uint64) []uint64 {
	return entries[len(entries)-int(min(n, uint64(len(entries)))):]
}

// ClosedSessions is a front's list of the sessions that clients have ended, here or on another replica.
type ClosedSessions struct {
	mu     sync.Mutex
	closed *simplelru.LRU[uint64, struct{}]
	// untold is the part of closed that the board is not known to have.
	untold map[uint64]bool
	seen   uint64
}

// NewClosedSessions returns an empty list, which also works with no exchange.
func NewClosedSessions() (*ClosedSessions, error) {
	c := &ClosedSessions{untold: map[uint64]bool{}}
	var err error
	c.closed, err = simplelru.NewLRU(MaxClosed, func(entry uint64, _ struct{}) { delete(c.untold, entry) })
	return c, err
}

// Add closes a session.
func (c *ClosedSessions) Add(id string) {
	entry := fingerprint(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed.Add(entry, struct{}{})
	c.untold[entry] = true
}

// Contains reports whether a session is known to be closed.
func (c *ClosedSessions) Contains(id string) bool {
	entry := fingerprint(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed.Contains(entry)
}

// Tell implements Member.
func (c *ClosedSessions) Tell(report *Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	report.Sessions.Seen = c.seen
	if len(c.untold) > 0 {
		report.Sessions.Closed = slices.DeleteFunc(c.closed.Keys(), func(entry uint64) bool { return !c.untold[entry] })
	}
}

// Hear implements Member. The replicas refill the board of an index that has restarted.
func (c *ClosedSessions) Hear(report Report, news News) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if news.Epoch != report.Epoch {
		for _, entry := range c.closed.Keys() {
			c.untold[entry] = true
		}
	}
	for _, entry := range slices.Concat(report.Sessions.Closed, news.Sessions.Closed) {
		c.closed.Add(entry, struct{}{})
		delete(c.untold, entry)
	}
	c.seen = news.Sessions.Seen
}

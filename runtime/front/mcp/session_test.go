package mcp

import (
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/link/share"
)

func TestSessionIDs(t *testing.T) {
	closed, err := share.NewClosedSessions()
	if err != nil {
		t.Fatal(err)
	}
	now := time.Unix(1_800_000_000, 0)
	s := &sessions{key: []byte("key"), closed: closed, now: func() time.Time { return now }}
	id, ended := s.open(), s.open()
	closed.Add(ended)
	if !s.live(id) || s.live(ended) {
		t.Fatalf("open is live: %v; closed is live: %v", s.live(id), s.live(ended))
	}
	for i := range len(id) {
		changed := []byte(id)
		changed[i] ^= 1
		if s.live(string(changed)) || s.live(id[:i]) {
			t.Errorf("live with byte %d changed or cut", i)
		}
	}
	now = now.Add(sessionLife)
	if s.live(id) {
		t.Error("live past its expiry")
	}
}

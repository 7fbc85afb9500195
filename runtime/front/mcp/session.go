package mcp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// sessionLife ends a session that was never closed. Its client then initializes again.
	sessionLife = 30 * 24 * time.Hour
	// maxClosed bounds the list of closed sessions at about 4 MiB.
	maxClosed = 1 << 14
)

// ClosedSessions remembers the sessions that clients have ended. It is the only state of the endpoint.
// Replicas that are given one shared list all refuse a session that any of them closed.
type ClosedSessions interface {
	Add(id string)
	Contains(id string) bool
}

// NewClosedList returns a list in memory that forgets its oldest entries. A forgotten session
// works again until it expires, which is harmless: a session grants nothing.
func NewClosedList() (ClosedSessions, error) {
	ids, err := lru.New[string, struct{}](maxClosed)
	return closedList{ids}, err
}

type closedList struct{ *lru.Cache[string, struct{}] }

func (l closedList) Add(id string) { l.Cache.Add(id, struct{}{}) }

// sessions issues and checks ids of the form expiry.nonce.signature.
type sessions struct {
	key    []byte
	closed ClosedSessions
	now    func() time.Time
}

func (s *sessions) open() string {
	return s.sign(strconv.FormatInt(s.now().Add(sessionLife).Unix(), 10) + "." + rand.Text())
}

func (s *sessions) live(id string) bool {
	end := strings.LastIndexByte(id, '.')
	if end < 0 || !hmac.Equal([]byte(id), []byte(s.sign(id[:end]))) {
		return false
	}
	field, _, _ := strings.Cut(id, ".")
	expiry, err := strconv.ParseInt(field, 10, 64)
	return err == nil && s.now().Unix() < expiry && !s.closed.Contains(id)
}

func (s *sessions) sign(claim string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

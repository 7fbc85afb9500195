package mcp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"time"
)

// sessionLife ends a session that was never closed. Its client then initializes again.
const sessionLife = 30 * 24 * time.Hour

// ClosedSessions remembers the sessions that clients have ended. It is the only state of the endpoint.
type ClosedSessions interface {
	Add(id string)
	Contains(id string) bool
}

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

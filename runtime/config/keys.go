package config

import (
	"crypto/sha256"
	"encoding/hex"
)

// Keys are the settings that come from an instance's own Secrets.
type Keys struct {
	// Required closes every operation to callers with no service key, even if no key is usable.
	Required bool `json:"required,omitempty"`
	// Named is set where the spec names a service key, usable or not.
	Named bool `json:"named,omitempty"`
	// Service holds the usable ones.
	Service []ServiceKey `json:"service,omitempty"`
	// Signing is the seed of an Ed25519 key, or empty.
	Signing []byte `json:"signing,omitempty"`
}

// ServiceKey is what a front knows of a bearer key.
type ServiceKey struct {
	Name string `json:"name"`
	// Hash is HashKey of the key.
	Hash      string `json:"hash"`
	PerMinute int    `json:"perMinute"`
	Burst     int    `json:"burst"`
}

// HashKey gives the form in which a front knows a service key.
func HashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

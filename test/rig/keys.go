package rig

import (
	"bytes"
	"crypto/ed25519"
	"strconv"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// Key is a service key for WithKeys.
const Key = "rig-service-key-0123456789"

// SigningKey is the key that WithSigning gives an instance.
var SigningKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))

// WithKeys is an Options.Front that admits these service keys, each with a limit that no test meets.
// Send one as Do(method, path, body, "Authorization", "Bearer "+key).
func WithKeys(keys ...string) func(*config.Front) {
	return func(cfg *config.Front) {
		cfg.Keys.Named = true
		for _, key := range keys {
			cfg.Keys.Service = append(cfg.Keys.Service, config.ServiceKey{
				Name: "key-" + strconv.Itoa(len(cfg.Keys.Service)), Hash: config.HashKey(key), PerMinute: 6_000_000, Burst: 1_000_000,
			})
		}
	}
}

// WithSigning is an Options.Front that signs with SigningKey.
func WithSigning(cfg *config.Front) { cfg.Keys.Signing = SigningKey.Seed() }

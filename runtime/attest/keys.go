package attest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

var base64url = base64.RawURLEncoding.Strict()

// ParsePrivateKey reads an Ed25519 key in PKCS#8, as PEM or DER. Its error quotes nothing of the input.
func ParsePrivateKey(data []byte) (ed25519.PrivateKey, error) {
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	parsed, err := x509.ParsePKCS8PrivateKey(data)
	key, ok := parsed.(ed25519.PrivateKey)
	if err != nil || !ok {
		return nil, errors.New("must be an Ed25519 private key in PKCS#8, as `openssl genpkey -algorithm ed25519` writes it")
	}
	return key, nil
}

// PublicKey is an Ed25519 public key.
type PublicKey ed25519.PublicKey

// PublicOf gives a private key's public half.
func PublicOf(key ed25519.PrivateKey) PublicKey { return PublicKey(key[ed25519.SeedSize:]) }

// ParsePublicKey reads the form that String writes, padded or not.
func ParsePublicKey(text string) (PublicKey, error) {
	key, err := base64url.DecodeString(strings.TrimRight(strings.TrimSpace(text), "="))
	if err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("must be the 32 bytes of an Ed25519 public key, in base64url")
	}
	return key, nil
}

// String is the raw key in base64url, which is also the x of its JWK.
func (k PublicKey) String() string { return base64url.EncodeToString(k) }

// ID is the key's RFC 7638 thumbprint.
func (k PublicKey) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, `{"crv":"Ed25519","kty":"OKP","x":%q}`, k.String()))
	return base64url.EncodeToString(sum[:])
}

// JWK is the key as RFC 8037 publishes it.
func (k PublicKey) JWK() map[string]string {
	return map[string]string{"kty": "OKP", "crv": "Ed25519", "alg": algorithm, "use": "sig", "kid": k.ID(), "x": k.String()}
}

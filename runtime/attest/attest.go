// Package attest signs JSON answers and checks their signatures: Ed25519 over the RFC 8785 form.
package attest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	algorithm        = "EdDSA"
	canonicalization = "RFC8785"
)

// Attested is an answer with its signature.
type Attested struct {
	Body        json.RawMessage `json:"body" jsonschema:"The answer."`
	Attestation Attestation     `json:"attestation"`
}

// Attestation names its key and does not hold it, so that no reader can take the key from the signer's own word.
type Attestation struct {
	Algorithm        string `json:"alg" jsonschema:"EdDSA, with an Ed25519 key."`
	Canonicalization string `json:"canonicalization" jsonschema:"RFC8785."`
	KeyID            string `json:"key_id" jsonschema:"The key's kid in /.well-known/jwks.json."`
	Signature        string `json:"signature" jsonschema:"Over the canonical form of body, in base64url."`
}

// Sign attests a JSON value.
func Sign(key ed25519.PrivateKey, body []byte) (Attested, error) {
	signed, err := canonical(body)
	if err != nil {
		return Attested{}, err
	}
	signature := base64url.EncodeToString(ed25519.Sign(key, signed))
	return Attested{signed, Attestation{algorithm, canonicalization, PublicOf(key).ID(), signature}}, nil
}

// Encode writes the body as the very bytes that were signed, which encoding/json would escape anew.
func (a Attested) Encode() ([]byte, error) { return strict.Marshal(a) }

// Decode reads JSON that holds an attestation. It refuses a member that is repeated, unknown or in another
// letter case, since the next reader might take that one for the signed one.
func Decode(data []byte, into any) error {
	return strict.Unmarshal(data, into, strict.RejectUnknownMembers(true))
}

// Verify returns nil if the key signed the body, and otherwise says why not.
func (a Attested) Verify(key PublicKey) error {
	switch {
	case a.Attestation.Algorithm != algorithm || a.Attestation.Canonicalization != canonicalization:
		return fmt.Errorf("alg must be %s, and canonicalization %s", algorithm, canonicalization)
	case a.Attestation.KeyID != key.ID():
		return fmt.Errorf("it names the key %.64q, and was checked against %q", a.Attestation.KeyID, key.ID())
	}
	signed, err := canonical(a.Body)
	if err != nil {
		return fmt.Errorf("the body has no canonical form: %w", err)
	}
	signature, err := base64url.DecodeString(a.Attestation.Signature)
	if err != nil || !ed25519.Verify(ed25519.PublicKey(key), signed, signature) || !exactNumbers(a.Body) {
		return errors.New("the signature does not match the body")
	}
	return nil
}

func canonical(body []byte) ([]byte, error) {
	value := jsontext.Value(bytes.Clone(body))
	err := value.Canonicalize()
	return value, err
}

// exactNumbers reports whether the canonical form keeps every digit of every number. RFC 8785 rounds
// to a double, so a change to the last digit of a long fraction could otherwise go unnoticed.
func exactNumbers(body []byte) bool {
	for d := jsontext.NewDecoder(bytes.NewReader(body)); ; {
		token, err := d.ReadToken()
		if err != nil { // the body is known to be valid, so this is its end
			return true
		}
		if token.Kind() != '0' {
			continue
		}
		value, err := strconv.ParseFloat(token.String(), 64)
		if err != nil || digits(token.String()) != digits(strconv.FormatFloat(value, 'e', -1, 64)) {
			return false
		}
	}
}

// digits gives a number's significant digits.
func digits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
}

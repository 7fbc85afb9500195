package discovery

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"github.com/scanner-operator/scanner-operator/runtime/attest"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

// The members that A2A 1.0 defines, of the objects to which our card adds others.
var (
	cardMembers = []string{
		"name", "description", "supportedInterfaces", "provider", "version", "documentationUrl", "capabilities",
		"securitySchemes", "securityRequirements", "defaultInputModes", "defaultOutputModes", "skills", "iconUrl",
	}
	skillMembers  = []string{"id", "name", "description", "tags", "examples", "inputModes", "outputModes", "securityRequirements"}
	schemeMembers = []string{"httpAuthSecurityScheme"}
)

func keySet(s *site.Site) object {
	return object{"keys": []any{attest.PublicOf(ed25519.NewKeyFromSeed(s.Config.Keys.Signing)).JWK()}}
}

// signedAgentCard signs twice, since the official SDKs disagree on what is signed. Go's takes the card as it
// is served. JavaScript's takes only the members that A2A defines, less all that is empty.
// Ed25519 is deterministic, so replicas still agree on the ETag.
func signedAgentCard(s *site.Site) ([]byte, error) {
	card := agentCard(s)
	whole, err := encode(card)
	if err != nil || !s.Signs() {
		return whole, err
	}
	standard, err := standardPart(whole)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(s.Config.Keys.Signing)
	signer, err := a2acrypto.NewSigner(a2acrypto.SignerConfig{PrivateKey: key, KeyID: attest.PublicOf(key).ID(), JWKSURL: s.URL(site.KeySetPath)})
	if err != nil {
		return nil, err
	}
	var signatures []any
	for _, payload := range [][]byte{whole, standard} {
		signature, err := signer.Sign(context.Background(), payload)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	card["signatures"] = signatures
	return encode(card)
}

func standardPart(whole []byte) ([]byte, error) {
	var card object
	if err := json.Unmarshal(whole, &card); err != nil {
		return nil, err
	}
	keepOnly(card, cardMembers)
	skills, _ := card["skills"].([]any)
	for _, skill := range skills {
		keepOnly(skill, skillMembers)
	}
	schemes, _ := card["securitySchemes"].(object)
	for _, scheme := range schemes {
		keepOnly(scheme, schemeMembers)
	}
	return encode(withoutEmpty(card))
}

func keepOnly(value any, names []string) {
	members, _ := value.(object)
	maps.DeleteFunc(members, func(name string, _ any) bool { return !slices.Contains(names, name) })
}

// withoutEmpty drops nulls, empty strings, and the lists and objects that have nothing else. It gives nil if nothing is left.
func withoutEmpty(value any) any {
	switch v := value.(type) {
	case string:
		if v == "" {
			return nil
		}
	case []any:
		var kept []any
		for _, item := range v {
			if item = withoutEmpty(item); item != nil {
				kept = append(kept, item)
			}
		}
		if value = kept; len(kept) == 0 {
			return nil
		}
	case object:
		for name, member := range v {
			if v[name] = withoutEmpty(member); v[name] == nil {
				delete(v, name)
			}
		}
		if len(v) == 0 {
			return nil
		}
	}
	return value
}

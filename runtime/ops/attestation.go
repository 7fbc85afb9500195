package ops

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/attest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const verifyAttestationName = "verify-attestation"

func attestationRows() []*Operation {
	// A front answers this row itself, through Signing. An index has no key of the instance to offer.
	keyless := func(_ context.Context, r *request) (*Validity, error) { return verifyAttestation(r.body, nil) }
	return []*Operation{row(keyless, Operation{
		Name: verifyAttestationName, Method: http.MethodPost, Path: "/v1/verify-attestation",
		Input: reflect.TypeFor[Claim](), InputExample: exampleClaim, Title: "Check a signed answer", Tags: []string{"attestation"},
		Description: "Tells whether an answer that was fetched with attest=true is unchanged, and was signed by this instance or by public_key.",
	})}
}

// Claim is a signed answer to check.
type Claim struct {
	attest.Attested
	PublicKey *string `json:"public_key,omitempty" jsonschema:"Raw Ed25519 in base64url. If omitted: the instance's own."`
}

// Validity is the outcome of that check.
type Validity struct {
	Valid  bool   `json:"valid"`
	Reason string `json:"reason,omitempty" jsonschema:"Why it is not valid."`
}

// exampleClaim is signed by the key of all zeros, which is nobody's.
func exampleClaim([]*chain.Network) any {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	claim := Claim{PublicKey: new(attest.PublicOf(key).String())}
	claim.Attested, _ = attest.Sign(key, []byte(`{"tier":"none"}`)) // the body is JSON
	return claim
}

func verifyAttestation(body []byte, key attest.PublicKey) (*Validity, error) {
	var claim Claim
	err := attest.Decode(body, &claim)
	if err == nil && (claim.Body == nil || claim.Attestation == attest.Attestation{}) {
		err = errors.New("body and attestation are both required")
	}
	if err != nil {
		return nil, Refuse(InvalidBody, `send the {"body": …, "attestation": …} that attest=true gave: %.200v`, err)
	}
	if claim.PublicKey != nil {
		if key, err = attest.ParsePublicKey(*claim.PublicKey); err != nil {
			return nil, Refuse(InvalidPublicKey, "public_key %v", err)
		}
	} else if key == nil {
		return nil, Refuse(NoKey, "this instance has no signing key; give the signer's as public_key")
	}
	validity := &Validity{Valid: true}
	if why := claim.Verify(key); why != nil {
		validity = &Validity{Reason: why.Error()}
	}
	return validity, nil
}

// attestParam is read by Signing, and never reaches a handler.
var attestParam = Param{
	Name: "attest", Code: BadRequest, RESTOnly: true,
	Description: "If true, the answer comes signed, as {body, attestation}. An instance with no signing key refuses with no_key.",
	Schema:      func([]*chain.Network) *jsonschema.Schema { return &jsonschema.Schema{Type: "boolean"} },
	parse:       func(*request, string) error { return Refuse(NoKey, "only a front can sign an answer") },
}

// Attestable reports whether the operation's answer can be signed.
func (op *Operation) Attestable() bool {
	return slices.ContainsFunc(op.Params, func(p Param) bool { return p.Name == attestParam.Name })
}

// Signing adds to a Caller the part of the table that needs the instance's key, which never reaches the index.
// seed is empty where the instance has none.
func Signing(next Caller, seed []byte) Caller {
	s := &signer{Caller: next}
	if len(seed) > 0 {
		s.private = ed25519.NewKeyFromSeed(seed)
		s.public = attest.PublicOf(s.private)
	}
	return s
}

type signer struct {
	Caller
	private ed25519.PrivateKey
	public  attest.PublicKey
}

func (s *signer) Call(ctx context.Context, call Call) (answer Answer, err error) {
	if call.Op == verifyAttestationName {
		validity, err := verifyAttestation(call.Body, s.public)
		if err != nil {
			return answer, err
		}
		body, err := json.Marshal(validity)
		return Answer{Body: body, Status: http.StatusOK}, err
	}
	text, given := call.Args[attestParam.Name]
	if !given {
		return s.Caller.Call(ctx, call)
	}
	wanted, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return answer, Refuse(attestParam.Code, "attest must be true or false")
	} else if wanted && s.private == nil {
		return answer, Refuse(NoKey, "this instance has no signing key; leave attest out, or have its owner set spec.signingKeyRef")
	}
	call.Args = maps.Clone(call.Args)
	delete(call.Args, attestParam.Name)
	if answer, err = s.Caller.Call(ctx, call); err != nil || !wanted {
		return answer, err
	}
	attested, err := attest.Sign(s.private, answer.Body)
	if err != nil {
		return Answer{}, err
	}
	answer.Body, err = attested.Encode()
	return answer, err
}

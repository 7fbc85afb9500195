package attest

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The key of RFC 8037, appendix A.
var key = ed25519.NewKeyFromSeed(must(base64url.DecodeString("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A")))

func valid(file []byte) bool {
	var a Attested
	return Decode(file, &a) == nil && a.Verify(PublicOf(key)) == nil
}

func TestKeyForms(t *testing.T) {
	const x, thumbprint = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo", "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"
	if public := must(ParsePublicKey(x + "=\n")); PublicOf(key).String() != x || public.ID() != thumbprint {
		t.Errorf("the key is %s, with the id %s", PublicOf(key), public.ID())
	}
	der := must(x509.MarshalPKCS8PrivateKey(key))
	for _, form := range [][]byte{der, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})} {
		if !key.Equal(must(ParsePrivateKey(form))) {
			t.Error("another key came back")
		}
	}
	for _, form := range [][]byte{nil, key.Seed(), must(x509.MarshalPKCS8PrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))} {
		if _, err := ParsePrivateKey(form); err == nil {
			t.Errorf("%x was taken for a key", form)
		}
	}
}

func TestTheSignatureIsOverTheCanonicalForm(t *testing.T) {
	a := must(Sign(key, []byte(`{"b": [1.50, 1e21, "\u003c\u00e9"], "a": null}`)))
	const want = `{"a":null,"b":[1.5,1e+21,"<é"]}`
	if !ed25519.Verify(key.Public().(ed25519.PublicKey), []byte(want), must(base64url.DecodeString(a.Attestation.Signature))) ||
		!bytes.Contains(must(a.Encode()), []byte(want)) {
		t.Errorf("got %s", must(a.Encode()))
	}
	for body, want := range map[string]bool{
		`{ "b": [15e-1, 1000000000000000000000, "\u003cé"], "a": null }`: true,
		`{"a":1,"a":null,"b":[1.5,1e+21,"<é"]}`:                          false,
		`{"a":null,"b":[1.5,1000000000000000000001,"<é"]}`:               false,
	} {
		if a.Body = []byte(body); (a.Verify(PublicOf(key)) == nil) != want {
			t.Errorf("%s: want valid to be %v", body, want)
		}
	}
}

func TestOneChangedByteFails(t *testing.T) {
	file := must(must(Sign(key, []byte(`{"tier":"low","fraction":0.30000000000000004,"name":"é"}`))).Encode())
	if !valid(file) {
		t.Fatalf("%s is not valid", file)
	}
	for i, original := range file {
		changed := bytes.Clone(file)
		for b := range 256 {
			if changed[i] = byte(b); changed[i] != original && valid(changed) {
				t.Errorf("still valid: %s", changed)
			}
		}
	}
}

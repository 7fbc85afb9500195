package main

import (
	"bytes"
	"crypto/ed25519"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/attest"
)

func TestVerifyTrustsOnlyTheKeyThatItIsGiven(t *testing.T) {
	keyOf := func(seed byte) ed25519.PrivateKey {
		return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	}
	signedBy := func(key ed25519.PrivateKey) string {
		attested, err := attest.Sign(key, []byte(`{"tier":"high"}`))
		if err != nil {
			t.Fatal(err)
		}
		data, err := attested.Encode()
		if err != nil {
			t.Fatal(err)
		}
		return `{"public_key":"` + attest.PublicOf(key).String() + `",` + string(data[1:])
	}
	good, trust := signedBy(keyOf(1)), []string{"--public-key", attest.PublicOf(keyOf(1)).String()}
	for _, c := range []struct {
		file    string
		flags   []string
		problem string
	}{
		{good, trust, ""},
		{good, nil, `"public-key" not set`},
		{good, []string{"--public-key", "abc"}, "base64url"},
		{signedBy(keyOf(2)), trust, "it names the key"},
		{strings.Replace(good, "high", "none", 1), trust, "does not match"},
		{`{"tier":"high"}`, trust, "no attested answer"},
	} {
		path := filepath.Join(t.TempDir(), "answer.json")
		if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, source := range []string{path, "-"} {
			cmd := verifyCommand()
			cmd.SetArgs(append([]string{source}, c.flags...))
			cmd.SetIn(strings.NewReader(c.file))
			cmd.SetOut(io.Discard)
			cmd.SetErr(io.Discard)
			if err := cmd.Execute(); (err == nil) != (c.problem == "") || (err != nil && !strings.Contains(err.Error(), c.problem)) {
				t.Errorf("%s from %s: got %v, want %q", c.file, source, err, c.problem)
			}
		}
	}
}

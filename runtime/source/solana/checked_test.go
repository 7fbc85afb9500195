package solana

import (
	"bytes"
	"testing"

	"github.com/go-faster/jx"
)

func FuzzCheckedAgreesWithJx(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,20 , 3],"b":null,"c\u0064":"x\"]\\","e":{"f":[{"g":"}"}],"h":-1.5e3}}`, " [ true,\n\"\" ,[ ],{ } ,null] ", `7`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if raw, err := jx.DecodeBytes(text).Raw(); err == nil {
			agree(t, bytes.TrimSpace(raw))
		}
	})
}

// agree reads a value both ways, and then each of its parts.
func agree(t *testing.T, raw []byte) {
	if got := (&checked{text: raw}).raw(); !bytes.Equal(got, raw) {
		t.Fatalf("%s was passed as %s", raw, got)
	}
	var got, want [][]byte
	ours, theirs := &checked{text: raw}, jx.DecodeBytes(raw)
	part := func(name []byte) error {
		value, err := theirs.Raw()
		want = append(want, name, bytes.TrimSpace(value))
		return err
	}
	var ourErr, theirErr error
	switch theirs.Next() {
	case jx.Object:
		ourErr = ours.members(func(name []byte) error { got = append(got, name, ours.raw()); return nil })
		theirErr = members(theirs, part)
	case jx.Array:
		ourErr = ours.elements(func(*checked) error { got = append(got, nil, ours.raw()); return nil })
		theirErr = theirs.Arr(func(*jx.Decoder) error { return part(nil) })
	default:
		if n, err := ours.index(); err == nil {
			if want, err := theirs.Int(); err != nil || n != want {
				t.Fatalf("%s was read as %d", raw, n)
			}
		}
	}
	if (ourErr == nil) != (theirErr == nil) || !bytes.Equal(bytes.Join(got, []byte{0}), bytes.Join(want, []byte{0})) {
		t.Fatalf("%s has the parts %q (%v), want %q (%v)", raw, got, ourErr, want, theirErr)
	}
	for i := 1; i < len(want); i += 2 {
		agree(t, want[i])
	}
}

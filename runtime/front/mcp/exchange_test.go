package mcp

import (
	"encoding/json"
	"testing"

	"github.com/go-faster/jx"
)

func FuzzAnAnswerIsQuotedAsAnEncoderWould(f *testing.F) {
	for _, seed := range []string{"", `"""`, `\\`, "a\n\t\x00\x7f<é\u2028\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		answer, err := json.Marshal(map[string]string{text: text})
		want := jx.Writer{Buf: []byte("before")}
		want.ByteStr(answer)
		if got := appendQuoted([]byte("before"), answer); err != nil || string(got) != want.String() {
			t.Errorf("got %s, want %s: %v", got, want.Buf, err)
		}
	})
}

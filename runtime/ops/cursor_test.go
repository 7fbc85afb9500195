package ops

import (
	"math"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

func FuzzCursor(f *testing.F) {
	op := Find("get-recent-transactions")
	parse := func(text string) (*cursor, error) {
		r := &request{op: op}
		err := cursorParam.parse(r, text)
		return r.cursor, err
	}
	for _, block := range []uint64{0, math.MaxInt32, math.MaxUint32 + 1, math.MaxInt64} {
		want := cursor{listOf(op), -1, 1e9, chain.Position{Block: block, Index: math.MaxUint32, Tie: math.MaxUint64}}
		if got, err := parse(*want.text()); err != nil || *got != want {
			f.Errorf("%+v came back as %+v, %v", want, got, err)
		}
		f.Add(*want.text())
	}
	f.Add(*cursor{List: listOf(op), Position: chain.Position{Block: math.MaxUint64}}.text())
	f.Add(*cursor{List: listOf(Find("list-freeze-acts"))}.text())
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(text)
		if err != nil {
			return
		}
		if again, err := parse(*c.text()); err != nil || *again != *c || c.List != listOf(op) || c.Position.Block > math.MaxInt64 {
			t.Errorf("%q was taken for %+v", text, c)
		}
	})
}

package chain

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/holiman/uint256"
)

func TestCoins(t *testing.T) {
	for _, c := range []struct {
		minor    string
		decimals uint8
		want     string
	}{
		{"0", 6, "0"}, {"1", 6, "0.000001"}, {"100000", 6, "0.1"}, {"1000000", 6, "1"}, {"10500000", 6, "10.5"}, {"100", 0, "100"},
		{"1000000000000000001", 18, "1.000000000000000001"},
	} {
		if got := (&Token{Decimals: c.decimals}).Coins(c.minor); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func FuzzSumsAreExact(f *testing.F) {
	largest := bytes.Repeat([]byte{0xff}, 32)
	f.Add(largest, largest, uint8(18))
	f.Add(largest, []byte{1}, uint8(0))
	f.Add([]byte{}, []byte{7}, uint8(6))
	f.Fuzz(func(t *testing.T, first, second []byte, decimals uint8) {
		a, b := new(uint256.Int).SetBytes(first), new(uint256.Int).SetBytes(second)
		var pair, sum Sum
		pair.Add(a)
		pair.Add(b)
		sum.Join(&pair)
		sum.Join(&pair)
		want := new(big.Int).Add(a.ToBig(), b.ToBig())
		if want.Lsh(want, 1); sum.String() != want.String() || sum.Compare(&pair) != want.Sign() {
			t.Fatalf("twice %s and %s is %s", a, b, sum)
		}

		token := &Token{Decimals: decimals % 37}
		exact := new(big.Rat).SetFrac(want, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(token.Decimals)), nil))
		text := token.Coins(sum.String())
		if coins, ok := new(big.Rat).SetString(text); !ok || coins.Cmp(exact) != 0 || strings.Contains(text, ".") && strings.HasSuffix(text, "0") {
			t.Errorf("%s with %d decimals is written %s", sum, token.Decimals, text)
		}
		if units, _ := exact.Float64(); math.Abs(token.Units(sum)-units) > units*1e-14 {
			t.Errorf("%s counts as %v", text, token.Units(sum))
		}

		for _, amount := range []*uint256.Int{a, a, b, b} {
			sum.Sub(amount)
		}
		if !sum.IsZero() {
			t.Errorf("%s is left", sum)
		}
	})
}

package chain

import (
	"cmp"
	"math"
	"math/big"
	"strings"

	"github.com/holiman/uint256"
)

// Sum is an exact total of amounts. It has 320 bits, so that 2^64 of the largest amounts do not wrap it.
type Sum struct {
	Low  uint256.Int
	High uint64
}

// Add adds an amount.
func (s *Sum) Add(amount *uint256.Int) {
	if _, carry := s.Low.AddOverflow(&s.Low, amount); carry {
		s.High++
	}
}

// Sub takes away an amount that was added before.
func (s *Sum) Sub(amount *uint256.Int) {
	if _, borrow := s.Low.SubOverflow(&s.Low, amount); borrow {
		s.High--
	}
}

// Join adds another total.
func (s *Sum) Join(other *Sum) {
	s.Add(&other.Low)
	s.High += other.High
}

// Compare orders totals.
func (s *Sum) Compare(other *Sum) int {
	return cmp.Or(cmp.Compare(s.High, other.High), s.Low.Cmp(&other.Low))
}

// IsZero reports whether nothing was added.
func (s *Sum) IsZero() bool { return *s == Sum{} }

// String is the total in decimal.
func (s Sum) String() string {
	if s.High == 0 {
		return s.Low.Dec()
	}
	high := new(big.Int).SetUint64(s.High)
	return high.Lsh(high, 256).Add(high, s.Low.ToBig()).String()
}

// Units is the total in whole coins, rounded. It is for shares and thresholds, never for an amount in an answer.
func (t *Token) Units(s Sum) float64 {
	return (s.Low.Float64() + math.Ldexp(float64(s.High), 256)) / math.Pow10(int(t.Decimals))
}

// Coins writes an amount of minor units as an exact decimal number of whole coins.
func (t *Token) Coins(minor string) string {
	decimals := int(t.Decimals)
	if len(minor) <= decimals {
		minor = strings.Repeat("0", decimals+1-len(minor)) + minor
	}
	whole, fraction := minor[:len(minor)-decimals], strings.TrimRight(minor[len(minor)-decimals:], "0")
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// Dollar reports whether the token is pegged to the US dollar.
func (t *Token) Dollar() bool { return t.Currency == "USD" }

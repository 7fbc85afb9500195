package store

import (
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// SortedOnce sorts the rows in place, and drops repeats.
func SortedOnce(rows []chain.Transfer) []chain.Transfer {
	for i := 1; i < len(rows); i++ {
		if rows[i-1].Compare(&rows[i]) >= 0 {
			slices.SortFunc(rows, func(a, b chain.Transfer) int { return a.Compare(&b) })
			return slices.CompactFunc(rows, func(a, b chain.Transfer) bool { return a.Compare(&b) == 0 })
		}
	}
	return rows
}

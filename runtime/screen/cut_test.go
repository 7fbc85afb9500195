package screen_test

import (
	"fmt"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
)

func TestAFindingAtTwoHopsOutlastsACutAtTheThird(t *testing.T) {
	n, middle, side := ethereum(), who("middle"), who("side")
	// Dust makes no service, and these have more of it together than one verdict holds.
	const dusty, inflows = 40, 6400
	for i := range dusty {
		payer := who(fmt.Sprint("dusty ", i))
		logs := []devnet.Log{micro(root, payer, 1)}
		for range inflows {
			logs = append(logs, micro(funder, payer, 1))
		}
		n.Mine(append(logs, micro(payer, side, 1))...)
	}
	n.Mine(micro(root, middle, 1000e6), micro(middle, alice, 1000e6), micro(side, alice, 1))
	synced(t, n).Await(about(alice, "exposure"), "incomplete_reasons", "[frontier_cut]").Want("exposure", "indirect")
}

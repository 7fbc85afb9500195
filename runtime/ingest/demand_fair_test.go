package ingest

import (
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
)

func TestAFloodOfFillsNeitherShedsNorOvertakesAnotherTenants(t *testing.T) {
	cores, d := fair.New(1), NewDemand(nil, nil)
	a, b := cores.Tenant(), cores.Tenant()
	queue := func(asker *fair.Tenant, n int) {
		for range n {
			d.enqueue(&fill{asker: asker, askedAt: time.Now(), done: make(chan struct{})}, len(d.queue))
		}
	}
	queue(b, 3)
	queue(a, 10*maxQueued)
	for turn := range 6 {
		if got := d.pop().asker; (got == b) != (turn%2 == 1) {
			t.Fatalf("turn %d went to the wrong tenant", turn)
		}
		queue(a, maxQueued)
	}
}

package main

import (
	"slices"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

func TestPercentilesAreByNearestRank(t *testing.T) {
	var took timing
	for s := 200; s > 0; s-- {
		took = append(took, time.Duration(s)*time.Second)
	}
	for percent, want := range map[int]float64{50: 100e3, 99: 198e3, 100: 200e3} {
		if got := took.millis(percent); got != want {
			t.Errorf("p%d is %v, want %v", percent, got, want)
		}
	}
}

func TestAMixHoldsDistinctHubs(t *testing.T) {
	w := sim.Workload{Seed: 1}
	mix, hubs := w.Mix(2, 1000), 0
	for rank := range uint64(1000) {
		if i := slices.Index(mix, chain.EVM.Format(w.Address(rank))); i%sim.HubEvery == sim.HubEvery-1 {
			hubs++
		} else if rank == 0 {
			t.Error("the busiest address is missing")
		}
	}
	if hubs != len(mix)/sim.HubEvery {
		t.Errorf("%d hubs among %d addresses", hubs, len(mix))
	}
}

// A new operation would otherwise fail the benchmark only minutes into a run.
func TestEveryOperationGetsItsArguments(t *testing.T) {
	for _, op := range ops.Table() {
		for name, value := range (subject{"address", "tx"}).arguments(op) {
			if value == nil && name != "id" {
				t.Errorf("%s has no value for %s", op.Name, name)
			}
		}
	}
}

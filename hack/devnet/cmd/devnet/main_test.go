package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

func TestHistoryEndsNowAndSurvivesARestart(t *testing.T) {
	now := time.Date(2027, time.March, 1, 12, 0, 1, 0, time.UTC)
	e := newEthereum(1, now)
	head := e.node.Head()
	if age := now.Sub(head.Time); age < 0 || age >= blockTime {
		t.Errorf("the head is %v old", age)
	}
	for _, later := range []time.Duration{time.Minute, 2 * history} {
		if b, _ := newEthereum(1, now.Add(later)).node.Block(head.Number); b.Hash != head.Hash || !b.Time.Equal(head.Time) {
			t.Errorf("a restart after %v changed block %d", later, head.Number)
		}
	}

	w := httptest.NewRecorder()
	routes(e, newTron(1, now), newSolana(now)).ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/sanctions.txt", nil))
	for _, address := range listed {
		paid := slices.ContainsFunc(e.node.Transfers(), func(p devnet.Payment) bool { return p.From == address })
		if !paid || !strings.Contains(w.Body.String(), chain.EVM.Format(address)) {
			t.Errorf("%s is not on the list, or paid nobody", chain.EVM.Format(address))
		}
	}
}

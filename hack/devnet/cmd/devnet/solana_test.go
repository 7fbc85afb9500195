package main

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source/solana"
)

func TestSolanaTellsItsStory(t *testing.T) {
	now := time.Now()
	server := httptest.NewServer(routes(&liveChain{}, &liveChain{}, newSolana(now)))
	defer server.Close()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	src, err := solana.New(chain.Known("solana"), []config.Endpoint{{URL: server.URL + "/solana"}})
	must(err)
	head, err := src.Head(t.Context(), 0)
	must(err)
	if age := now.Unix() - head.Time; age < 0 || age > 2 {
		t.Errorf("the head is %d s before the time that the chain was mined to", age)
	}
	for address, frozen := range map[chain.Address]bool{solanaFrozen: true, solanaClean: false, solanaDirect: false} {
		holdings, err := src.Holdings(t.Context(), address)
		must(err)
		if len(holdings) != 1 || holdings[0].Frozen != frozen || holdings[0].Amount.IsZero() || !strings.Contains(description(), chain.Solana.Format(address)) {
			t.Errorf("%s is not printed, or holds %+v", chain.Solana.Format(address), holdings)
		}
	}
	listing, err := src.Mentions(t.Context(), []chain.Address{solanaListed}, chain.Range{To: head.Number}, 10)
	must(err)
	paid := false
	for id := range listing.Blocks {
		tx, err := src.Transaction(t.Context(), id)
		must(err)
		paid = paid || slices.ContainsFunc(tx.Transfers, func(p chain.Transfer) bool { return p.From == solanaListed && p.To == solanaDirect })
	}
	if !paid || !strings.Contains(sanctionsList(), chain.Solana.Format(solanaListed)) {
		t.Error("the listed address is not on the list, or paid nobody")
	}
}

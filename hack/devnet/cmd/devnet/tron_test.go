package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/tron"
)

func TestTronTellsItsStory(t *testing.T) {
	live, network := newTron(1, time.Now()), chain.Known("tron")
	server := httptest.NewServer(http.StripPrefix("/tron", live.node))
	defer server.Close()
	src, err := tron.New(network, []config.Endpoint{{URL: server.URL + "/tron"}})
	if err != nil {
		t.Fatal(err)
	}
	q := source.Query{Blocks: chain.Range{To: live.node.Head().Number}, Transfers: network.Tokens, Acts: network.Tokens, Parties: []chain.Address{tronListed}}
	got, err := src.Fetch(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Acts) != 1 || got.Acts[0].Subject != tronFrozen || got.Steps[0].Target != tronFrozen {
		t.Errorf("acts %+v after steps %+v", got.Acts, got.Steps)
	}
	paid := slices.ContainsFunc(got.Transfers, func(p chain.Transfer) bool { return p.To == tronDirect })
	if !paid || !strings.Contains(sanctionsList(), chain.Tron.Format(tronListed)) {
		t.Error("the listed address is not on the list, or paid nobody")
	}
}

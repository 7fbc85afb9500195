package pebble

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

func TestAMigrationThatIsCutShortGoesOn(t *testing.T) {
	defer func(usual int) { rowsAStep = usual }(rowsAStep)
	rowsAStep = 100
	options, network, random := Options{Dir: "ledger", FS: vfs.NewMem()}, chain.Known("ethereum"), rand.New(rand.NewPCG(1, 1))
	var s *Store
	open := func() *ledger {
		s = New(options)
		_, err := s.Ledger(network)
		must(t, err)
		return s.ledgers[0]
	}
	var addresses []chain.Address
	for i := range byte(20) {
		addresses = append(addresses, chain.Address{31: i + 1})
	}
	flows := func(l *ledger) []store.Flow {
		view, err := l.View(t.Context())
		must(t, err)
		defer view.Close()
		all, err := view.Flows(t.Context(), store.FlowQuery{Addresses: addresses, Blocks: chain.Since(0), Tokens: network.Tokens, Limit: 1000})
		must(t, err)
		return all
	}

	l := open()
	for round := range uint32(2) { // the second adds rows to blocks that have some
		var e chain.Events
		for i := range uint32(1000) {
			e.Transfers = append(e.Transfers, chain.Transfer{At: chain.At{Block: random.Uint64N(3000), Index: 2*i + 1 - round},
				Token: network.Tokens[i%4].Address, From: addresses[random.IntN(20)], To: addresses[random.IntN(20)], Amount: uint256.Int{1 + uint64(i)}})
		}
		must(t, l.Commit(t.Context(), &e, &store.State{}))
	}
	want := flows(l)

	// As it is after the first three of a dozen steps.
	l.Salt, l.Unposted = l.Salt+1, new(uint64(0))
	value, err := json.Marshal(l.meta)
	must(t, err)
	must(t, l.db.Set([]byte{tagMeta}, value, pebble.Sync))
	must(t, l.db.DeleteRange([]byte{tagPostings}, []byte{tagPostings + 1}, pebble.Sync))
	for range 3 {
		must(t, l.postPages(t.Context()))
	}
	if reflect.DeepEqual(flows(l), want) {
		t.Fatal("three steps are the whole migration")
	}
	must(t, s.Close())

	l = open()
	defer func() { must(t, s.Close()) }()
	if !reflect.DeepEqual(flows(l), want) || l.Unposted != nil {
		t.Error("the migrated ledger differs")
	}
}

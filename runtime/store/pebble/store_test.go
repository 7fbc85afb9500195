package pebble

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/storetest"
)

func TestSuite(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() store.Store {
		fs := vfs.NewMem()
		return func() store.Store { return New(Options{Dir: "ledger", CacheBytes: 1 << 20, FS: fs}) }
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRefusesANewerFormat(t *testing.T) {
	options, network := Options{Dir: "ledger", FS: vfs.NewMem()}, chain.Known("base")
	s := New(options)
	_, err := s.Ledger(network)
	must(t, err)
	newer, err := json.Marshal(meta{Version: formatVersion + 1, ChainID: network.ID})
	must(t, err)
	must(t, s.ledgers[0].db.Set([]byte{tagMeta}, newer, pebble.Sync))
	must(t, s.Close())

	s = New(options)
	defer func() { must(t, s.Close()) }()
	if _, err := s.Ledger(network); err == nil || !strings.Contains(err.Error(), "run the newer release") {
		t.Fatalf("got %v", err)
	}
}

// Every address is new, which is the worst case for anything kept per address.
func TestPruningLeavesNoKeyBehind(t *testing.T) {
	network := chain.Known("ethereum")
	s := New(Options{Dir: "ledger", FS: vfs.NewMem()})
	defer func() { must(t, s.Close()) }()
	l, err := s.Ledger(network)
	must(t, err)
	random := rand.NewChaCha8([32]byte{})
	var keys []int
	const span = 300
	for round := range uint64(8) {
		var e chain.Events
		for block := round * span; block < (round+1)*span; block++ {
			row := chain.Transfer{At: chain.At{Block: block, Time: int64(block) * 12}, Token: network.Tokens[0].Address, Amount: *uint256.NewInt(1)}
			for _, field := range [][]byte{row.From[12:], row.To[12:], row.Tx[:32]} {
				_, _ = random.Read(field)
			}
			e.Transfers = append(e.Transfers, row)
			e.Approvals = append(e.Approvals, chain.Approval{At: row.At, Token: row.Token, Owner: chain.Address{31: 1}, Amount: row.Amount})
		}
		must(t, l.Commit(t.Context(), &e, &store.State{}))
		must(t, l.Prune(t.Context(), chain.Between(0, round*span), func(*chain.Transfer) bool { return false }))
		count := 0
		must(t, reader{Reader: s.ledgers[0].db}.scan(t.Context(), []byte{0}, []byte{0xff}, true, func(_, _ []byte) (bool, error) {
			count++
			return true, nil
		}))
		keys = append(keys, count)
	}
	if first, last := keys[1], keys[len(keys)-1]; last > first+2 {
		t.Fatalf("the number of keys grows: %v", keys)
	}
}

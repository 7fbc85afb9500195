package pebble

import (
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

var writeFormat = flag.Bool("write-format", false, "write the synthetic ledgers under testdata; never for a format that was released")

// sample has every kind of event, and enough transfers of one payer for its postings to carry a summary.
func sample(id int64, family chain.Family) (*chain.Network, *chain.Events, *store.State) {
	address := func(n byte) (a chain.Address) {
		a[32-family.AddressSize()], a[31] = n, n
		return a
	}
	at := func(n int) chain.At {
		at := chain.At{Block: uint64(1000 + n/4), Time: int64(1_700_000_000 + n/4), Fork: chain.Fork(7 + n/4), Index: uint32(n)}
		at.Tx[0], at.Tx[family.TxSize()-1] = byte(n), 1
		return at
	}
	token := &chain.Token{Address: address(9)}
	network := &chain.Network{ID: id, Family: family, BlockTime: 12 * time.Second, Tokens: []*chain.Token{token}}
	e := &chain.Events{
		Approvals: []chain.Approval{{At: at(1), Token: token.Address, Owner: address(1), Spender: address(2), Account: address(3), Amount: uint256.Int{5}, Via: chain.Permit2, Expires: 6}},
		Acts:      []chain.Act{{At: at(2), Token: token.Address, Subject: address(1), Account: address(3), Action: chain.Seize, Amount: uint256.Int{7}}},
		Steps:     []chain.Step{{At: at(3), Token: token.Address, ID: 8, Kind: chain.Confirmed, Signer: address(2), Action: chain.Freeze, Target: address(1), Required: 3}},
	}
	for n := range 16 {
		e.Transfers = append(e.Transfers, chain.Transfer{At: at(n), Token: token.Address, From: address(1), To: address(2), Amount: uint256.Int{uint64(n), 0, 0, math.MaxUint64}})
	}
	e.Transfers[15].Kind, e.Transfers[15].To = chain.Burn, chain.Address{}
	cohort := store.Cohort{ID: 1, Addresses: []chain.Address{address(1)}, CatchingUp: true}
	return network, e, &store.State{
		Started: true, Tip: chain.Header{Number: 1003, Time: 3, Fork: 10}, Final: chain.Header{Number: 1002, Time: 2, Fork: 9}, Floor: chain.Header{Number: 900, Time: 1, Fork: 8},
		Pruned: 800, Lookback: 700, Cohorts: []store.Cohort{cohort}, NextCohort: 2, Revision: 3, Filled: 4, Rewrites: 5,
		Covered: map[store.Stream]chain.Ranges{
			store.TransferStream(token): {{From: 900, To: 1003}}, store.CohortStream(token, cohort): {{From: 700, To: 899}},
			store.ActStream(&chain.Token{Address: token.Address, Freeze: []chain.FreezeScheme{chain.SPLFreeze}}): {{To: 1003}},
		},
	}
}

func TestLedgersOfEachFormatStillOpen(t *testing.T) {
	families := map[int64]chain.Family{1: chain.EVM, -1: chain.Solana}
	if *writeFormat {
		kept := fmt.Sprint("testdata/format", formatVersion)
		must(t, os.RemoveAll(kept))
		s := New(Options{Dir: kept})
		for id, family := range families {
			network, events, state := sample(id, family)
			l, err := s.Ledger(network)
			must(t, err)
			// One part ends up in a table, and the other in the log, with postings that have to be merged.
			last := events.Transfers[15:]
			events.Transfers = events.Transfers[:15]
			must(t, l.Commit(t.Context(), events, state))
			must(t, s.ledgers[len(s.ledgers)-1].db.Flush())
			must(t, l.Commit(t.Context(), &chain.Events{Transfers: last}, state))
		}
		must(t, s.Close())
	}
	for version := 1; version <= formatVersion; version++ {
		openKept(t, fmt.Sprint("testdata/format", version), families)
	}
}

func openKept(t *testing.T, kept string, families map[int64]chain.Family) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(kept)))
	s := New(Options{Dir: dir})
	defer func() { must(t, s.Close()) }()
	for id, family := range families {
		network, events, state := sample(id, family)
		l, err := s.Ledger(network)
		must(t, err)
		expectSample(t, l, id, family)
		// Blocks are read again after an upgrade too, and what is there must count once.
		must(t, l.Commit(t.Context(), events, state))
		expectSample(t, l, id, family)
	}
}

func expectSample(t *testing.T, l store.Ledger, id int64, family chain.Family) {
	t.Helper()
	network, events, state := sample(id, family)
	ctx, all, rows := t.Context(), chain.Since(0), events.Transfers
	view, err := l.View(ctx)
	must(t, err)
	defer view.Close()
	expect := func(want any) func(any, error) {
		return func(got any, err error) {
			t.Helper()
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("chain %d: %v\n got %+v\nwant %+v", id, err, got, want)
			}
		}
	}
	expect(state)(view.State(), nil)
	expect(events.Acts)(view.Acts(ctx, all))
	expect(events.Steps)(view.Steps(ctx, all))
	expect(events.Approvals)(view.Approvals(ctx, rows[0].From, 10))
	page := store.Page{Blocks: all, Ascending: true, Limit: 100}
	expect(rows)(view.Transfers(ctx, store.TransferQuery{Page: page, Tokens: network.Tokens}))
	expect(rows)(view.Transfers(ctx, store.TransferQuery{Page: page, Tokens: network.Tokens, Payer: &rows[0].From}))
	expect(rows[:15])(view.Transfers(ctx, store.TransferQuery{Page: page, Tokens: network.Tokens, Recipient: &rows[0].To}))
	expect(rows[5:6])(view.Transfers(ctx, store.TransferQuery{Page: page, Tokens: network.Tokens, Tx: &rows[5].Tx}))
	volume := store.Volume{Day: rows[0].Time / secondsInADay, Token: rows[0].Token}
	for i := range rows[:15] {
		volume.Organic.Add(&rows[i])
	}
	volume.Burned.Add(&rows[15])
	volume.All = volume.Organic
	volume.All.Join(&volume.Burned)
	expect([]store.Volume{volume})(view.Volumes(ctx, 0))
	must(t, view.Links(ctx, store.LinkQuery{Addresses: []chain.Address{rows[0].To}, Sides: store.Received, Blocks: all, Tokens: network.Tokens, Limit: 100},
		func(_ int, links []store.Link, _ bool) {
			expect([]any{15, view.Peer(&rows[0].From)})([]any{len(links), links[0].Peer}, nil)
		}))
	total := store.Total{Token: rows[0].Token, Out: volume.All.Sum, CountOut: 16, First: 1000, Last: 1003}
	expect([][]store.Total{{total}})(view.Totals(ctx, []chain.Address{rows[0].From}, 0))
}

package solana_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/holiman/uint256"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	sim "github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/source/solana"
)

// The chains of these tests are synthetic, but for the recorded mints.
var (
	network           = chain.Known("solana")
	alice, bob, carol = sim.Account("alice"), sim.Account("bob"), sim.Account("carol")
)

const start = 1000

func newNode() *sim.Node { return sim.New(sim.Options{Slot: start}) }

func connect(t *testing.T, nodes ...*sim.Node) *solana.Source {
	var endpoints []config.Endpoint
	for _, node := range nodes {
		server := httptest.NewServer(node)
		t.Cleanup(server.Close)
		endpoints = append(endpoints, config.Endpoint{URL: server.URL})
	}
	return must(solana.New(network, endpoints))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func query(from, to uint64) source.Query {
	return source.Query{Blocks: chain.Range{From: from, To: to}, Transfers: network.Tokens}
}

func on(method string, fault sim.Fault) func(sim.Call) sim.Fault {
	return func(c sim.Call) sim.Fault {
		if c.Method == method {
			return fault
		}
		return sim.Fault{}
	}
}

func pay(amount uint64) sim.Op { return sim.Transfer(sim.USDC, alice, bob, amount) }

func TestBlocksAndTransactionsGiveTheSameEvents(t *testing.T) {
	node := newNode()
	b := node.MineTxs(
		sim.Tx{Ops: []sim.Op{sim.Mint(sim.PYUSD, alice, 90), sim.Transfer(sim.PYUSD, alice, bob, 40)}, Inner: true},
		sim.Tx{Ops: []sim.Op{pay(999)}, Failed: true},
		sim.Tx{Ops: []sim.Op{sim.Transfer(sim.Account("another mint"), alice, bob, 999), pay(7)}},
		sim.Tx{Ops: []sim.Op{sim.Approve(sim.PYUSD, alice, carol, 5), sim.Transfer(sim.PYUSD, alice, bob, 5).By(carol)}},
		sim.Tx{Ops: []sim.Op{sim.Freeze(sim.PYUSD, bob), sim.Thaw(sim.PYUSD, bob), sim.Seize(sim.PYUSD, bob, 45)}},
	)
	s := connect(t, node)
	result := must(s.Fetch(t.Context(), query(b.Slot, b.Slot)))(t)
	var got []string
	names := map[chain.Address]string{alice: "alice", bob: "bob"}
	for _, e := range result.Transfers {
		got = append(got, fmt.Sprintf("%s %s>%s %s", e.Kind, names[e.From], names[e.To], &e.Amount))
	}
	for _, e := range result.Acts {
		got = append(got, fmt.Sprintf("%s %s %s", e.Action, names[e.Subject], &e.Amount))
	}
	want := []string{
		"mint >alice 90", "transfer alice>bob 40", "transfer alice>bob 7", "transfer alice>bob 5", "burn bob> 45",
		"freeze bob 0", "unfreeze bob 0", "seize bob 45",
	}
	if !slices.Equal(got, want) || len(result.Approvals) != 1 || !result.Settled || result.Transfers[0].Time != b.Time.Unix() {
		t.Errorf("got %q in %+v", got, result)
	}
	var single chain.Events
	for _, id := range b.Txs {
		single.Append(&must(s.Transaction(t.Context(), id))(t).Events)
	}
	if !reflect.DeepEqual(single, result.Events) {
		t.Errorf("by transaction: %+v\nby block: %+v", single, result.Events)
	}
}

func TestEveryRangeOverSkippedSlots(t *testing.T) {
	node := newNode()
	var slots []uint64
	for _, gap := range []int{0, 3, 0, 0, 1, 0, 0, 2} {
		node.Skip(gap)
		slots = append(slots, node.Mine(pay(1)).Slot)
	}
	s, head := connect(t, node), node.Head().Slot
	for from := uint64(start + 1); from <= head; from++ {
		first, _ := slices.BinarySearch(slots, from)
		if h := must(s.Header(t.Context(), from))(t); h.Number != slots[first] {
			t.Errorf("the header from %d is of %d", from, h.Number)
		}
		for to := from; to <= head; to++ {
			end, _ := slices.BinarySearch(slots, to+1)
			if r := must(s.Fetch(t.Context(), query(from, to)))(t); r.Through != to || len(r.Transfers) != end-first {
				t.Errorf("%d to %d: %d transfers through %d", from, to, len(r.Transfers), r.Through)
			}
		}
	}
	if h := must(s.Header(t.Context(), 0))(t); h.Number != 0 {
		t.Errorf("the first block is %d", h.Number)
	}
}

func TestASlotIsSkippedOnlyIfTheNextBlockSaysSo(t *testing.T) {
	const lacked = start + 2
	good, bad := newNode(), newNode()
	for range 4 {
		good.Mine(pay(1))
		bad.Mine(pay(1))
	}
	always := func(f sim.Fault) func(sim.Call) sim.Fault { return func(sim.Call) sim.Fault { return f } }
	for name, hook := range map[string]func(sim.Call) sim.Fault{
		"called skipped":      always(sim.Fault{Lacks: lacked}),
		"listed, and skipped": on("getBlock", sim.Fault{Lacks: lacked}),
		"a lagging node":      always(sim.Fault{Head: lacked - 1}),
		"null":                func(c sim.Call) sim.Fault { return sim.Fault{Null: c.Method == "getBlock" && c.Slot == lacked} },
	} {
		bad.SetHook(hook)
		s := connect(t, bad)
		for _, to := range []uint64{lacked, start + 4} {
			if r := must(s.Fetch(t.Context(), query(start+1, to)))(t); r.Through != lacked-1 || len(r.Transfers) != 1 {
				t.Errorf("%s: %d transfers through %d", name, len(r.Transfers), r.Through)
			}
			if _, err := s.Fetch(t.Context(), query(lacked, to)); !rpc.Is(err, rpc.Behind) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if h, err := s.Header(t.Context(), lacked); err == nil {
			t.Errorf("%s: got the header of %d", name, h.Number)
		}
		if r := must(connect(t, bad, good).Fetch(t.Context(), query(lacked, start+4)))(t); len(r.Transfers) != 3 {
			t.Errorf("%s: %d transfers with a second endpoint", name, len(r.Transfers))
		}
	}
	bad.SetHook(on("getBlocksWithLimit", sim.Fault{Lacks: lacked}))
	if r := must(connect(t, bad).Fetch(t.Context(), query(start+1, start+4)))(t); len(r.Transfers) != 4 {
		t.Errorf("%d transfers with a block left out of the list", len(r.Transfers))
	}
}

func TestPrunedHistoryIsNamed(t *testing.T) {
	node := newNode()
	node.Prune(500)
	s := connect(t, node)
	_, headerErr := s.Header(t.Context(), 499)
	_, fetchErr := s.Fetch(t.Context(), query(10, 20))
	_, listErr := s.Mentions(t.Context(), []chain.Address{alice}, chain.Range{From: 499, To: start}, 10)
	for _, err := range []error{headerErr, fetchErr, listErr} {
		if !rpc.Is(err, rpc.Behind) || !strings.Contains(err.Error(), "keeps slots from 500 on") {
			t.Errorf("got %v", err)
		}
	}
	must(s.Header(t.Context(), 500))(t)
}

func TestAnotherClusterIsRefused(t *testing.T) {
	_, err := connect(t, sim.New(sim.Options{GenesisHash: chain.Solana.Format(alice)})).Head(t.Context(), 0)
	if !rpc.Is(err, rpc.WrongChain) {
		t.Errorf("got %v", err)
	}
}

func TestTheHeadIsFinalAndCostsTwoCalls(t *testing.T) {
	node := newNode()
	s := connect(t, node)
	head := must(s.Head(t.Context(), 0))(t)
	again := must(s.Header(t.Context(), start))(t)
	calls := node.Calls()
	final, safe, err := s.Finality(t.Context())
	if err != nil || head != (chain.Header{Number: start, Time: node.Head().Time.Unix()}) || again != head || final != head || safe != start {
		t.Errorf("head %v, header %v, final %v, safe %d: %v", head, again, final, safe, err)
	}
	if !reflect.DeepEqual(calls, map[string]int{"getGenesisHash": 1, "getSlot": 1, "getBlockTime": 1}) {
		t.Errorf("calls: %v", calls)
	}
}

func TestANewTransactionVersionIsAskedFor(t *testing.T) {
	node := newNode()
	node.SetHook(func(c sim.Call) (f sim.Fault) {
		if c.Method == "getBlock" && !strings.Contains(string(c.Params[1]), `Version":2`) {
			f.Error = &devnet.Error{Code: -32015, Message: "Transaction version (2) is not supported by the requesting client"}
		}
		return f
	})
	s := connect(t, node)
	if _, err := s.Fetch(t.Context(), query(start, start)); err == nil {
		t.Error("the refusal was taken for an empty block")
	}
	must(s.Fetch(t.Context(), query(start, start)))(t)
}

func TestHoldings(t *testing.T) {
	node, side := newNode(), sim.Account("side account")
	node.Mine(
		sim.Mint(sim.USDC, alice, 5).On(side), sim.Freeze(sim.USDC, alice).On(side), sim.Mint(sim.Account("another mint"), alice, 1),
		sim.Mint(sim.PYUSD, alice, 9), sim.Approve(sim.PYUSD, alice, bob, 3),
	)
	frozen := chain.Holding{Token: sim.USDC, Account: side, Amount: uint256.Int{5}, Frozen: true}
	delegated := chain.Holding{
		Token: sim.PYUSD, Account: sim.TokenAccount(sim.PYUSD, alice), Amount: uint256.Int{9}, Delegate: bob, Delegated: uint256.Int{3},
	}
	s := connect(t, node)
	for address, want := range map[chain.Address][]chain.Holding{alice: {frozen, delegated}, side: {frozen}, bob: nil, sim.USDC: nil} {
		slices.SortFunc(want, func(a, b chain.Holding) int { return a.Account.Compare(b.Account) })
		if got := must(s.Holdings(t.Context(), address))(t); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}

	must(s.Head(t.Context(), 0))(t)
	for name, fault := range map[string]sim.Fault{
		"null": {Null: true}, "lagging": {Head: 10}, "failing": {Status: 502},
		"cached":  {Result: json.RawMessage(`{"context":{"slot":10},"value":[]}`)},
		"no list": {Result: json.RawMessage(`{"context":{"slot":1001},"value":null}`)},
	} {
		node.SetHook(on("getTokenAccountsByOwner", fault))
		if got, err := s.Holdings(t.Context(), alice); err == nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALaggingHeadDoesNotMakeOldHoldingsCurrent(t *testing.T) {
	node := newNode()
	s := connect(t, node)
	must(s.Head(t.Context(), 0))(t)
	node.SetHook(func(sim.Call) sim.Fault { return sim.Fault{Head: 10} })
	must(s.Head(t.Context(), start))(t)
	if got, err := s.Holdings(t.Context(), alice); !rpc.Is(err, rpc.Behind) {
		t.Errorf("got %v: %v", got, err)
	}
}

func TestASpentBudgetStopsFillsAndNotHoldings(t *testing.T) {
	node := newNode()
	s, b := connect(t, node), node.Mine(pay(1))
	s.FillBudget = rate.NewLimiter(0, 0)
	if _, err := s.Transaction(t.Context(), b.Txs[0]); !rpc.Is(err, rpc.Throttled) || node.Calls()["getTransaction"] > 0 {
		t.Errorf("past the budget: %v after %v", err, node.Calls())
	}
	if got := must(s.Holdings(t.Context(), bob))(t); len(got) != 1 {
		t.Errorf("holdings: %v", got)
	}
}

func TestANodeThatDeniesTheMintHidesNoSeizure(t *testing.T) {
	node := newNode()
	s, b := connect(t, node), node.Mine(sim.Seize(sim.PYUSD, alice, 5))
	node.SetHook(on("getAccountInfo", sim.Fault{Result: json.RawMessage(`{"context":{"slot":1001},"value":null}`)}))
	if r, err := s.Fetch(t.Context(), query(b.Slot, b.Slot)); err == nil {
		t.Errorf("the block was accepted with the acts %v", r.Acts)
	}
	node.SetHook(nil)
	if r := must(s.Fetch(t.Context(), query(b.Slot, b.Slot)))(t); len(r.Acts) != 1 {
		t.Errorf("acts once the node is well: %v", r.Acts)
	}
}

func TestFreezeAuthority(t *testing.T) {
	node := newNode()
	node.DropFreezeAuthority(sim.USDT)
	s := connect(t, node)
	if !must(s.FreezeAuthority(t.Context(), network.Token("USDC")))(t) || must(s.FreezeAuthority(t.Context(), network.Token("USDT")))(t) {
		t.Error("only USDC has an authority")
	}
	if _, err := s.FreezeAuthority(t.Context(), &chain.Token{Address: alice}); err == nil {
		t.Error("a missing mint counts as one that cannot freeze")
	}
}

func TestRecordedMints(t *testing.T) {
	_, paxos, _ := chain.ParseAddress("2apBGMsS6ti9RyF5TwQTDswXBWskiJP2LD4cUEDqYJjk")
	for name, seizures := range map[string]int{"solana/mint-usdc.json": 0, "solana/mint-pyusd.json": 1} {
		var answer struct{ Result json.RawMessage }
		if err := json.Unmarshal(recorded.Read(t, name), &answer); err != nil {
			t.Fatal(err)
		}
		node := newNode()
		node.SetHook(on("getAccountInfo", sim.Fault{Result: answer.Result}))
		s, b := connect(t, node), node.Mine(sim.Burn(sim.PYUSD, alice, 1).By(paxos))
		tx := must(s.Transaction(t.Context(), b.Txs[0]))(t)
		if !must(s.FreezeAuthority(t.Context(), network.Tokens[0]))(t) || len(tx.Acts) != seizures {
			t.Errorf("%s: no freeze authority, or %d seizures", name, len(tx.Acts))
		}
	}
}

func TestTheBudgetOfFillsGrowsWithTheEndpointsRate(t *testing.T) {
	for perSecond, want := range map[int]rate.Limit{0: 10, 5: 10, 200: 100} {
		s, err := solana.New(network, []config.Endpoint{{URL: "http://127.0.0.1", RequestsPerSecond: perSecond}})
		if err != nil || s.FillBudget.Limit() != want {
			t.Errorf("%d requests a second: %+v, %v", perSecond, s, err)
		}
	}
}

package ingest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/holiman/uint256"

	sim "github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// demandPayment is a transfer without its index, which the story cannot know.
type demandPayment struct {
	tx              chain.TxID
	slot            uint64
	time            int64
	token, from, to chain.Address
	amount          uint256.Int
}

// demandStory mines synthetic payments among the people, and counts those that succeed. There are few amounts, so
// that one slot holds payments that differ only in their transaction.
func demandStory(node *sim.Node, random *rand.Rand, people []chain.Address) map[demandPayment]int {
	truth := map[demandPayment]int{}
	for range 30 {
		node.Skip(random.IntN(3))
		txs, payments := make([]sim.Tx, 1+random.IntN(4)), map[int][]demandPayment{}
		for i := range txs {
			txs[i] = sim.Tx{Inner: random.IntN(2) == 0, Failed: random.IntN(6) == 0}
			for range 1 + random.IntN(2) {
				p := demandPayment{
					token: []chain.Address{sim.USDC, sim.PYUSD}[random.IntN(2)], amount: uint256.Int{1 + random.Uint64N(2)},
					from: people[random.IntN(len(people))], to: people[random.IntN(len(people))],
				}
				op := sim.Transfer(p.token, p.from, p.to, p.amount.Uint64())
				if random.IntN(4) == 0 {
					op = op.Into(sim.Account(fmt.Sprint("a second account ", p.token, p.to)))
				}
				if txs[i].Ops = append(txs[i].Ops, op); !txs[i].Failed {
					payments[i] = append(payments[i], p)
				}
			}
		}
		b := node.MineTxs(txs...)
		for i, list := range payments {
			for _, p := range list {
				p.tx, p.slot, p.time = b.Txs[i], b.Slot, b.Time.Unix()
				truth[p]++
			}
		}
	}
	return truth
}

func (r *demandRig) expectStory(truth map[demandPayment]int) []chain.Transfer {
	r.Helper()
	transfers, got := r.transfers(), map[demandPayment]int{}
	for _, t := range transfers {
		got[demandPayment{t.Tx, t.Block, t.Time, t.Token, t.From, t.To, t.Amount}]++
	}
	if !maps.Equal(got, truth) {
		r.Fatalf("the ledger has %d distinct payments, which are not the story's %d", len(got), len(truth))
	}
	return transfers
}

func (r *demandRig) totals(people []chain.Address) [][]store.Total {
	view, err := r.ledger.View(r.Context())
	r.must(err)
	defer view.Close()
	totals, err := view.Totals(r.Context(), people, 0)
	r.must(err)
	for _, byToken := range totals {
		slices.SortFunc(byToken, func(a, b store.Total) int { return a.Token.Compare(b.Token) })
	}
	return totals
}

// demandFaults spoils calls in turn, in each of the ways that a node admits to or that can be found out.
func demandFaults(c sim.Call) (f sim.Fault) {
	switch {
	case c.Method == "getBlock" && c.Count%7 == 0:
		f.Lacks = c.Slot
	case c.Method == "getSignaturesForAddress" && c.Count%61 == 0:
		f.Head = 5
	case c.Count%41 == 0 && c.Method != "getSignaturesForAddress":
		f.Null = true
	}
	return f
}

func TestDemandAndEveryBlockBothEqualTheChain(t *testing.T) {
	people := []chain.Address{demandOwner, demandOther, sim.Account("third")}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			byBlock, byAddress := demandNew(t), demandNew(t)
			node := byBlock.node
			byBlock.config.EveryBlock, byBlock.config.StartBlock, byAddress.node = true, node.Head().Slot+1, node
			truth := demandStory(node, rand.New(rand.NewPCG(seed, 0)), people)
			node.SetHook(demandFaults)
			byBlock.start()
			byBlock.await("the index", func() bool { return byBlock.loop.Progress(byBlock.loop.State()).Synced })
			want := byBlock.expectStory(truth)

			byAddress.start()
			// The second round has forgotten what was read, as after a restart, and stores it all again.
			for range 2 {
				byAddress.await("complete coverage", func() bool {
					byAddress.pass(50 * time.Second)
					return !slices.ContainsFunc(byAddress.demand.Cover(t.Context(), people, demandWait), func(c store.Coverage) bool {
						return c.Status != store.CoverageComplete
					})
				})
				if got := byAddress.expectStory(truth); !slices.Equal(got, want) || !reflect.DeepEqual(byAddress.totals(people), byBlock.totals(people)) {
					t.Errorf("rows equal: %v; totals by address %v, and by block %v", slices.Equal(got, want), byAddress.totals(people), byBlock.totals(people))
				}
				byAddress.startDemand()
			}
		})
	}
}

func TestDemandFollowsAnAccountThatChangesHands(t *testing.T) {
	r := demandNew(t)
	account, first, last := sim.Account("handed over"), sim.Account("first"), sim.Account("last")
	r.node.Mine(sim.Mint(sim.USDC, first, 5).On(account), sim.HandOver(sim.USDC, first, demandOwner).On(account))
	r.node.Mine(demandPay(2).Into(account))
	r.node.Mine(sim.HandOver(sim.USDC, demandOwner, last).On(account))
	r.start()
	r.expect(demandOwner, store.CoverageComplete)
	r.expectAmounts(2, 5, 5, 7)
}

func TestDemandCallsAnOwnerOfTooManyAccountsBusy(t *testing.T) {
	r := demandNew(t)
	for i := range 100 {
		r.node.Mine(demandPay(1).Into(sim.Account(fmt.Sprint("account ", i))))
	}
	r.start()
	if got := r.expect(demandOwner, store.CoveragePartial); !got.Busy || r.node.Calls()["getSignaturesForAddress"] > 2*65 {
		t.Errorf("coverage is %+v after %v", got, r.node.Calls())
	}
}

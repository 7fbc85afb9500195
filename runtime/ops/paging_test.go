package ops_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// feed mines blocks on two networks at the same times, so that only the cursor's ties can order their rows.
type feed struct {
	*rig.Rig
	eth, tron *rig.Network
	now       time.Time
	id        uint64
	// txs holds each list's transactions, oldest first.
	txs map[string][]string
}

const (
	transfers = "/v1/transfers?token=USDT"
	acts      = "/v1/freezes/acts?kind=freeze"
	proposals = "/v1/freezes/proposals?status=pending"
)

func (f *feed) mine() {
	f.now = f.now.Add(time.Second)
	for _, on := range []struct {
		*rig.Network
		family chain.Family
		issuer devnet.Issuer
		wallet devnet.Multisig
	}{{f.eth, chain.EVM, devnet.Tether, devnet.TetherWallet}, {f.tron, chain.Tron, devnet.TetherIndexed, devnet.TronWallet}} {
		var logs []devnet.Log
		for range 2 {
			f.id++
			logs = append(logs, on.Pay(alice, bob, 1), on.issuer.Freeze(on.Token("USDT"), bob))
			logs = append(logs, on.wallet.Submit(f.id, root, on.Token("USDT"), devnet.Calldata("addBlackList(address)", devnet.Hash(alice)))...)
		}
		for i, tx := range on.MineAt(f.now, logs...).Txs {
			if list := []string{transfers, acts, proposals}[i%3]; list != transfers || on.family == chain.EVM {
				f.txs[list] = append(f.txs[list], on.family.FormatTx(chain.TxID(append(tx[:], make([]byte, 32)...))))
			}
		}
	}
}

// read follows next_cursor to the end, and has blocks arrive after each of the first pages. It gives the rows oldest first.
func (f *feed) read(list, dir, cursor string) (txs []string, newer string) {
	for page := 0; cursor != "&cursor=null"; page++ {
		reply := f.Get(list + "&limit=3&dir=" + dir + cursor)
		rows := strings.Fields(strings.Trim(reply.Field("items.*.tx_hash"), "[]"))
		if slices.Reverse(rows); dir == "newer" {
			txs = append(txs, rows...)
		} else {
			txs = append(rows, txs...)
		}
		if page == 0 {
			newer = reply.Field("newer_cursor")
		}
		if cursor = "&cursor=" + reply.Field("next_cursor"); reply.Field("items") == "absent" {
			return []string{reply.String()}, ""
		}
		if page < 2 && cursor != "&cursor=null" {
			f.mine()
			f.AwaitSync()
		}
	}
	return txs, newer
}

func TestCursorsHoldWhileBlocksArrive(t *testing.T) {
	for _, list := range []string{transfers, acts, proposals} {
		now := time.Now()
		f := &feed{eth: rig.NewNetworkAt(now, "ethereum", "USDT"), tron: rig.NewNetworkAt(now, "tron", "USDT"), now: now, txs: map[string][]string{}}
		f.eth.SetFinality(2)
		for range 5 {
			f.mine()
		}
		f.Rig = rig.Synced(t, rig.Options{Networks: []*rig.Network{f.eth, f.tron}})

		before := len(f.txs[list])
		older, newer := f.read(list, "older", "")
		if want := f.txs[list][:before]; !slices.Equal(older, want) {
			t.Errorf("%s, older:\n%q, want\n%q", list, older, want)
		}
		if since, _ := f.read(list, "newer", "&cursor="+newer); !slices.Equal(since, f.txs[list][before:]) {
			t.Errorf("%s, since the first page:\n%q, want\n%q", list, since, f.txs[list][before:])
		}
		if all, _ := f.read(list, "newer", ""); !slices.Equal(all, f.txs[list]) {
			t.Errorf("%s, from the oldest:\n%q, want\n%q", list, all, f.txs[list])
		}
		if list == proposals {
			wantRefusal(t, f.Get(fmt.Sprintf("%s&tx=%s&cursor=%s", list, older[0], newer)), "invalid_cursor", "tx")
		}
	}
}

func TestACursorOutlivesItsRow(t *testing.T) {
	n := rig.NewNetwork("ethereum", "USDT")
	n.SetFinality(5)
	n.Mine(n.Pay(alice, bob, 1))
	n.Mine(n.Pay(alice, bob, 2))
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{n}})
	cursor := r.Get("/v1/transfers?limit=1").Field("next_cursor")
	n.Reorg(1, nil, []devnet.Log{n.Pay(alice, bob, 3)})
	r.AwaitSync()
	r.Get("/v1/transfers?cursor="+cursor).Want("items.*.usd_amount", "[1]")
	r.Get("/v1/transfers?dir=newer&cursor="+cursor).Want("items.*.usd_amount", "[3]")
}

func TestAProposalLimitOutOfRangeMeans100(t *testing.T) {
	n := rig.NewNetwork("ethereum", "USDT")
	for id := range uint64(101) {
		n.Mine(devnet.TetherWallet.Submit(id, root, devnet.USDT, devnet.Calldata("addBlackList(address)", devnet.Hash(alice)))...)
	}
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{n}})
	for limit, items := range map[int]int{-1: 100, 0: 100, 1: 1, 500: 101, 501: 100} {
		r.Get(fmt.Sprint("/v1/freezes/proposals?limit=", limit)).Want("items.#", items)
	}
}

package devnet

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

var payer, payee, spender = Account("payer"), Account("payee"), Account("spender")

type wireBlock struct {
	Number, Timestamp, LogsBloom string
	Hash, ParentHash             Hash
}

type wireLog struct{ BlockNumber, BlockTimestamp, LogIndex, Data string }

func post(n *Node, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	r, _ := http.NewRequest(http.MethodPost, "/", strings.NewReader(body)) //nolint:noctx // it never leaves the process
	n.ServeHTTP(w, r)
	return w
}

func try[T any](t *testing.T, n *Node, method string, params ...any) (T, *Error) {
	t.Helper()
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	var answer struct {
		Result T
		Error  *Error
	}
	if err := json.Unmarshal(post(n, string(body)).Body.Bytes(), &answer); err != nil {
		t.Fatal(err)
	}
	return answer.Result, answer.Error
}

func ask[T any](t *testing.T, n *Node, method string, params ...any) T {
	t.Helper()
	result, err := try[T](t, n, method, params...)
	if err != nil {
		t.Fatalf("%s %v: %v", method, params, err)
	}
	return result
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func span(from, to quantity) object { return object{"fromBlock": from, "toBlock": to} }

func pay(dollars uint64) Log { return Transfer(USDT, payer, payee, Dollars(dollars)) }

func TestEarlyBlocksAreLinkedAndTimed(t *testing.T) {
	for _, head := range []uint64{3, 21_000_000, 1 << 33} {
		n := New(Options{Head: head})
		n.MineEmpty(2)
		for _, number := range []uint64{1, head / 2, head, head + 1, head + 2} {
			b := ask[wireBlock](t, n, "eth_getBlockByNumber", quantity(number), false)
			parent := ask[wireBlock](t, n, "eth_getBlockByHash", b.ParentHash, false)
			equal(t, "parent", parent.Number, fmt.Sprintf("0x%x", number-1))
			if parent.Timestamp > b.Timestamp || parent.Timestamp < fmt.Sprintf("0x%x", earliest.Unix()) {
				t.Errorf("block %d has time %s after %s", number, b.Timestamp, parent.Timestamp)
			}
		}
		equal(t, "past the head", ask[*wireBlock](t, n, "eth_getBlockByNumber", quantity(head+3), false), nil)
		equal(t, "unknown hash", ask[*wireBlock](t, n, "eth_getBlockByHash", Keccak("x"), false), nil)
	}
}

func TestTagsAndReorg(t *testing.T) {
	start := time.Unix(1_700_000_000, 0)
	n := New(Options{Head: 100, HeadTime: start, BlockTime: 250 * time.Millisecond, ChainID: 42161})
	n.MineEmpty(7)
	old := n.Mine(pay(1))
	equal(t, "time", old.Time.Sub(start), 2*time.Second)
	n.SetFinality(8)
	for tag, want := range map[string]string{"latest": "0x6c", "safe": "0x68", "finalized": "0x64"} {
		equal(t, tag, ask[wireBlock](t, n, "eth_getBlockByNumber", tag, false).Number, want)
	}
	n.Reorg(2, nil, nil, []Log{pay(2), old.Logs[0]})
	equal(t, "head", ask[string](t, n, "eth_blockNumber"), "0x6d")
	if b, _ := n.Block(old.Number); b.Hash == old.Hash || len(b.Logs) > 0 {
		t.Error("the dropped block is still canonical")
	}
	equal(t, "orphan's logs", len(ask[[]wireLog](t, n, "eth_getLogs", object{"blockHash": old.Hash})), 1)
	equal(t, "truth", n.Transfers(USDT)[1:], []Payment{{USDT, payer, payee, *Dollars(1), 109, 1, old.Txs[0], n.Head().Time}})
}

func TestLogFiltersAndLimits(t *testing.T) {
	n := New(Options{MaxRange: 3, MaxResults: 3, NoLogTimestamps: true})
	n.Mine(pay(1), Transfer(USDC, payee, payer, Dollars(1)), Tether.Freeze(USDT, payer))
	n.Mine(pay(2))
	n.MineEmpty(2)
	usdt, usdc := chain.EVM.Format(USDT), chain.EVM.Format(USDC)
	for want, f := range map[string]object{
		"012": {"address": []string{usdt, usdc}, "topics": []any{}},
		"02":  {"address": usdt},
		"01":  {"topics": []any{nil, nil}},
		"1":   {"topics": []any{transferTopic, nil, []Hash{Hash(payer), Hash(spender)}}},
		"":    {"topics": []any{approvalTopic}},
	} {
		f["fromBlock"], f["toBlock"] = "earliest", "0x1"
		var got strings.Builder
		for _, l := range ask[[]wireLog](t, n, "eth_getLogs", f) {
			got.WriteString(l.LogIndex[2:] + l.BlockTimestamp)
		}
		equal(t, fmt.Sprint(f), got.String(), want)
	}
	for want, f := range map[string]object{
		"more than 3 results": span(1, 2), "maximum block range 3": span(1, 4), "beyond current head": span(4, 5),
		"invalid block range": span(2, 1), "unknown block": {"blockHash": Hash{1}}, "invalid block number": {"fromBlock": "0x01"},
	} {
		if _, err := try[any](t, n, "eth_getLogs", f); err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("%v: got %v, want %q", f, err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	n := New(Options{})
	for range 4 {
		n.Mine(pay(1), pay(2))
	}
	inject := func(f Fault) { n.SetHook(func(Call) Fault { return f }) }

	inject(Fault{Head: 2})
	equal(t, "lagging logs", len(ask[[]wireLog](t, n, "eth_getLogs", span(1, 4))), 4)
	equal(t, "lagging block", ask[*wireBlock](t, n, "eth_getBlockByNumber", "0x3", false), nil)
	inject(Omit(func(l Log) bool { return l.Block == 2 && l.Index == 0 }))
	equal(t, "omitted", len(ask[[]wireLog](t, n, "eth_getLogs", span(1, 4))), 7)
	equal(t, "truth", len(n.Logs()), 8)
	inject(Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3"}}})
	w := post(n, `{"id":1,"method":"eth_chainId"}`)
	equal(t, "throttled", fmt.Sprint(w.Code, w.Header()["Retry-After"], w.Body), "429 [3] Too Many Requests")

	n.ResetCalls()
	n.SetHook(func(c Call) Fault {
		if c.Method == "eth_getLogs" {
			return Fault{Error: &Error{Code: -1, Message: fmt.Sprint(c.From, c.To)}}
		}
		return Fault{Null: c.Count == 2}
	})
	equal(t, "batch",
		post(n, `[{"id":1,"method":"eth_chainId"},{"id":"b","method":"eth_chainId"},{"id":3,"method":"eth_getLogs","params":[{"fromBlock":"0x2"}]}]`).Body.String(),
		`[{"jsonrpc":"2.0","id":1,"result":"0x1"},{"jsonrpc":"2.0","id":"b","result":null},{"jsonrpc":"2.0","id":3,"error":{"code":-1,"message":"2 4"}}]`)
	equal(t, "calls", n.Calls(), map[string]int{"eth_chainId": 2, "eth_getLogs": 1})
	for body, code := range map[string]string{"{": "-32700", "[]": "-32600", `{"id":1,"method":"x"}`: "-32601", `{"id":1,"method":"eth_call"}`: "-32602"} {
		if inject(Fault{}); !strings.Contains(post(n, body).Body.String(), code) {
			t.Errorf("%s did not give %s", body, code)
		}
	}
}

func TestCallsFollowTheLogs(t *testing.T) {
	n := New(Options{})
	freeze := Calldata("addBlackList(address)", Hash(payee))
	n.Mine(slices.Concat(TetherWallet.Submit(7, payer, USDT, freeze), []Log{
		pay(10), Approval(USDT, payee, spender, Dollars(5)), TransferFrom(USDT, spender, payee, payer, Dollars(2)),
		Permit2Permit(USDC, payee, spender, Dollars(4), 99, 0), Issue(USDT, Dollars(9)), Redeem(USDT, Dollars(1)),
	})...)
	n.Mine(OneTx(Tether.Freeze(USDT, payee), TetherWallet.Execute(7))...)
	n.Mine(append(Tether.Seize(USDT, payee, Dollars(8)), Permit2Lockdown(USDC, payee, spender))...)
	check := func(to chain.Address, block string, want []byte, signature string, arguments ...Hash) {
		t.Helper()
		message := object{"to": chain.EVM.Format(to), "data": hexBytes(Calldata(signature, arguments...))}
		got, err := try[hexBytes](t, n, "eth_call", message, block)
		if equal(t, signature+" at "+block, []byte(got), want); (err != nil) != (want == nil) {
			t.Errorf("%s: %v", signature, err)
		}
	}
	wallet := chain.Address(TetherWallet)
	check(USDT, "0x2", words(Word(8*dollar)), "balanceOf(address)", Hash(payee))
	check(USDT, "latest", words(Word(0)), "balanceOf(address)", Hash(payee))
	check(USDT, "latest", words(Word(8*dollar)), "balanceOf(address)", Hash(wallet))
	check(USDT, "latest", words(Word(3*dollar)), "allowance(address,address)", Hash(payee), Hash(spender))
	check(Permit2, "0x1", words(Word(4*dollar), Word(99), Word(1)), "allowance(address,address,address)", Hash(payee), Hash(USDC), Hash(spender))
	check(Permit2, "0x3", words(Word(0), Word(99), Word(1)), "allowance(address,address,address)", Hash(payee), Hash(USDC), Hash(spender))
	check(USDT, "0x1", words(Word(0)), "isBlackListed(address)", Hash(payee))
	check(USDT, "latest", words(Word(1)), "isBlackListed(address)", Hash(payee))
	check(USDC, "latest", nil, "isBlackListed(address)", Hash(payee))
	check(wallet, "latest", words(Word(3)), "required()")
	check(wallet, "latest", slices.Concat(words(Hash(USDT), Word(0), Word(128), Word(1), Word(36)), freeze, make([]byte, 28)), "transactions(uint256)", Word(7))
	equal(t, "Permit2", chain.EVM.Format(Permit2), "0x000000000022d473030f116ddee9f6b43ac78ba3")
}

// The wanted topics are the first bytes of those that the contracts emit on chain.
func TestEventLayouts(t *testing.T) {
	one := Dollars(1)
	for want, l := range map[string]Log{
		"42e16015 1 32": Tether.Freeze(USDT, payee), "d7e9ec6e 2 0": TetherIndexed.Unfreeze(USDT, payee),
		"61e6e66b 1 64": Tether.Seize(USDT, payee, one)[0], "61e6e66b 2 32": TetherIndexed.Seize(USDT, payee, one)[0],
		"406bbf2d 2 0": USDT0.Freeze(USDT, payee), "665918c9 2 0": USDT0.Unfreeze(USDT, payee), "6a2859ae 2 32": USDT0.Seize(USDT, payee, one)[0],
		"ffa4e618 2 0": Circle.Freeze(USDT, payee), "117e3210 2 0": Circle.Unfreeze(USDT, payee),
		"90811a8e 2 0": PaxosOld.Freeze(USDT, payee), "c3776b47 2 0": PaxosOld.Unfreeze(USDT, payee),
		"1aa66049 2 0": Paxos.Freeze(USDT, payee), "150465b0 2 0": Paxos.Unfreeze(USDT, payee), "fc5960f1 2 0": Paxos.Seize(USDT, payee, one)[0],
		"cf3473b8 2 32": TUSD.Freeze(USDT, payee), "fa8f1497 2 32": TUSD.Seize(USDT, payee, one)[0],
		"51d18786 3 0": USD1.Freeze(USDT, payee), "4f3ab9ff 3 0": USD1.Unfreeze(USDT, payee),
		"ae7f60c1 1 32": RLUSD.Freeze(USDT, payee), "0c18efbd 1 32": RLUSD.Unfreeze(USDT, payee),
		"cb8241ad 1 32": Issue(USDT, one), "702d5967 1 32": Redeem(USDT, one), "8c5be1e5 3 32": Approval(USDT, payer, payee, one),
		"c0ba8fe4 2 0": TetherWallet.Submit(1, payer, USDT, nil)[0], "4a504a94 3 0": TetherWallet.Confirm(1, payer),
		"f6a31715 3 0": TetherWallet.Revoke(1, payer), "33e13ecb 2 0": TetherWallet.Execute(1), "526441bb 2 0": TetherWallet.Fail(1),
		"da9fa7c1 4 64": Permit2Approval(USDT, payer, payee, one, 1), "c6a377bf 4 96": Permit2Permit(USDT, payer, payee, one, 1, 1),
		"89b1add1 2 64": Permit2Lockdown(USDT, payer, payee),
	} {
		equal(t, "topic, topics and bytes of data", fmt.Sprintf("%x %d %d", l.Topics[0][:4], len(l.Topics), len(l.Data)), want)
	}
}

func TestReplay(t *testing.T) {
	n, err := Replay(recorded.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "finalized", n.Finalized(), ReplayLast)
	equal(t, "logs", len(ask[[]wireLog](t, n, "eth_getLogs", span(0, ReplayLast))), 4188)
	var sum uint64
	for _, p := range n.Transfers(USDT) {
		sum += p.Amount.Uint64()
	}
	equal(t, "USDT, its sum and USDC", fmt.Sprint(len(n.Transfers(USDT)), sum, len(n.Transfers(USDC))), "92 1675641655756 84")

	var want struct {
		LogsBloom    string
		Hash         Hash
		Transactions []struct{}
	}
	if err := json.Unmarshal(recorded.Read(t, "ethereum/run/14000000.json.gz"), &want); err != nil {
		t.Fatal(err)
	}
	b := ask[wireBlock](t, n, "eth_getBlockByNumber", quantity(ReplayFirst), false)
	equal(t, "hash", b.Hash, want.Hash)
	equal(t, "bloom", b.LogsBloom, want.LogsBloom)
	equal(t, "parent", ask[wireBlock](t, n, "eth_getBlockByHash", b.ParentHash, false).Number, "0xd59f7f")
	receipts := ask[[]struct{ Logs []wireLog }](t, n, "eth_getBlockReceipts", b.Hash)
	equal(t, "receipts", len(receipts), len(want.Transactions))
	equal(t, "a log's time", receipts[0].Logs[0].BlockTimestamp, "0x61e0aeeb")
}

func TestTrafficIsSeededAndHeavyTailed(t *testing.T) {
	traffic := NewTraffic(1, 100_000)
	logs := traffic.Next(10_000)
	equal(t, "the same seed", NewTraffic(1, 100_000).Next(10), logs[:10])
	if reflect.DeepEqual(NewTraffic(2, 100_000).Next(10), logs[:10]) {
		t.Error("another seed gave the same traffic")
	}
	sent := map[Hash]int{}
	for _, l := range logs {
		sent[l.Topics[1]]++
	}
	if hub := sent[Hash(traffic.Account(0))]; hub < 500 || len(sent) < 2000 {
		t.Errorf("the hub sent %d transfers, among %d payers", hub, len(sent))
	}
}

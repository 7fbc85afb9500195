package tron

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

var (
	network    = chain.Known("tron")
	alice, bob = devnet.Account("alice"), devnet.Account("bob")
)

func open(t *testing.T, endpoints ...config.Endpoint) *evm.Source {
	t.Helper()
	s, err := New(network, endpoints)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// synthetic makes a chain with each kind of event, among logs that only move the index on.
func synthetic(opts devnet.Options) *devnet.Node {
	node, usdt, other := devnet.NewTron(opts), devnet.TronUSDT, devnet.Account("another contract")
	pay := func(dollars uint64) devnet.Log { return devnet.Transfer(usdt, alice, bob, devnet.Dollars(dollars)) }
	node.Mine(devnet.Raw(other, []byte{1}), pay(1), devnet.Approval(usdt, alice, bob, devnet.Dollars(9)))
	node.MineEmpty(1)
	node.Mine(devnet.TronWallet.Submit(1, bob, usdt, devnet.Calldata("addBlackList(address)", devnet.Hash(alice)))...)
	node.Mine(append(devnet.OneTx(devnet.Transfer(other, alice, bob, devnet.Dollars(7)), pay(2), pay(2)), devnet.TetherIndexed.Freeze(usdt, alice), pay(3))...)
	return node
}

func recheck() source.Query {
	q := nodetest.Everything(network, 1, 4)
	q.Recheck = true
	return q
}

func on(node *devnet.Node, method string, hook func(devnet.Call) devnet.Fault) {
	node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method != method {
			return devnet.Fault{}
		}
		return hook(c)
	})
}

func TestInfosGiveTheFiltersRowsWhenTheFilterGivesNone(t *testing.T) {
	node := synthetic(devnet.Options{MaxRange: 2})
	src := open(t, nodetest.Serve(t, node)...)
	want := nodetest.ReadAll(t, src, nodetest.Everything(network, 1, 4), 0)
	if want.Len() != 8 || node.Calls()[devnet.TronInfos] != 0 {
		t.Fatalf("%d events after calls %v", want.Len(), node.Calls())
	}
	on(node, "eth_getLogs", func(devnet.Call) devnet.Fault { return devnet.Omit(func(devnet.Log) bool { return true }) })
	got := nodetest.ReadAll(t, src, recheck(), 0)
	if !slices.Equal(got.Transfers, want.Transfers) || !slices.Equal(got.Approvals, want.Approvals) || !slices.Equal(got.Acts, want.Acts) || !slices.Equal(got.Steps, want.Steps) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestURLFormsAndKeyHeaders(t *testing.T) {
	for given, base := range map[string]string{
		"": "", "/": "", "/jsonrpc": "", "/jsonrpc/": "", "/KEY": "/KEY", "/KEY/": "/KEY", "/v1/KEY/jsonrpc": "/v1/KEY", "/a%2Fb": "/a%2Fb",
	} {
		node, seen := synthetic(devnet.Options{}), map[string]bool{}
		endpoint := nodetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen[r.RequestURI+" "+r.Header.Get("TRON-PRO-API-KEY")] = true
			node.ServeHTTP(w, r)
		}))[0]
		endpoint.URL, endpoint.Headers = endpoint.URL+given+"?k=1", map[string]string{"TRON-PRO-API-KEY": "secret"}
		nodetest.ReadAll(t, open(t, endpoint), recheck(), 0)
		if want := map[string]bool{base + "/jsonrpc?k=1 secret": true, base + "/" + devnet.TronInfos + "?k=1 secret": true}; !maps.Equal(seen, want) {
			t.Errorf("%q led to %v", given, seen)
		}
	}
}

func TestTheFilterDoesWithoutAWalletAPI(t *testing.T) {
	for _, fault := range []devnet.Fault{
		{Status: http.StatusNotFound},
		{Status: http.StatusForbidden},
		{Error: &devnet.Error{Message: "this API is closed because this node is a lite fullnode"}},
		{Body: `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"invalid request"}}`},
	} {
		node := synthetic(devnet.Options{})
		on(node, devnet.TronInfos, func(devnet.Call) devnet.Fault { return fault })
		src := open(t, nodetest.Serve(t, node)...)
		for range 2 {
			nodetest.SameTransfers(t, nodetest.ReadAll(t, src, recheck(), 0).Transfers, node.Transfers(devnet.TronUSDT))
		}
		if calls := node.Calls()[devnet.TronInfos]; calls != 1 {
			t.Errorf("%+v: %d calls of the wallet API", fault, calls)
		}
	}
}

func TestNoInfosForABlockWithTransactionsIsNotAnEmptyBlock(t *testing.T) {
	for _, fault := range []devnet.Fault{{Head: 2}, {Null: true}} {
		node := synthetic(devnet.Options{})
		on(node, devnet.TronInfos, func(devnet.Call) devnet.Fault { return fault })
		nodetest.SameTransfers(t, nodetest.ReadAll(t, open(t, nodetest.Serve(t, node)...), recheck(), 0).Transfers, node.Transfers(devnet.TronUSDT))
	}
}

func TestALaggingNodesSilenceIsAnError(t *testing.T) {
	node := synthetic(devnet.Options{})
	node.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{Head: 3} })
	for _, q := range []source.Query{recheck(), nodetest.Everything(network, 1, 4)} {
		if _, err := open(t, nodetest.Serve(t, node)...).Fetch(t.Context(), q); !rpc.Is(err, rpc.Behind) {
			t.Error(err)
		}
	}
}

func TestTheRateLimiterInsideHTTP200IsWaitedOut(t *testing.T) {
	for _, method := range []string{devnet.TronInfos, "eth_getBlockByNumber"} {
		node := synthetic(devnet.Options{})
		on(node, method, func(c devnet.Call) devnet.Fault {
			if c.Count > 1 {
				return devnet.Fault{}
			}
			return devnet.Fault{Body: `{"Error":"class java.lang.IllegalAccessException : lack of computing resources"}`}
		})
		nodetest.SameTransfers(t, nodetest.ReadAll(t, open(t, nodetest.Serve(t, node)...), recheck(), 0).Transfers, node.Transfers(devnet.TronUSDT))
		if calls := node.Calls(); calls["eth_getLogs"] != 0 {
			t.Errorf("%s: the infos were given up: %v", method, calls)
		}
	}
}

func TestFinalIsSolidified(t *testing.T) {
	node := devnet.NewTron(devnet.Options{Head: 1000, Finality: 19})
	src := open(t, nodetest.Serve(t, node)...)
	for walletCalls := range 2 {
		final, safe, err := src.Finality(t.Context())
		if err != nil || final.Number != 981 || safe != 981 || node.Calls()[devnet.TronSolidified] != walletCalls {
			t.Errorf("final %+v, safe %d, %v after calls %v", final, safe, err, node.Calls())
		}
		on(node, "eth_getBlockByNumber", func(c devnet.Call) devnet.Fault {
			if string(c.Params[0]) != `"finalized"` {
				return devnet.Fault{}
			}
			return devnet.Fault{Error: &devnet.Error{Code: -32602, Message: "invalid block number"}}
		})
	}
}

func TestSyntheticFailedTransactionsGiveNoRowsAndStillCount(t *testing.T) {
	log := fmt.Sprintf(`"log":[{"address":"%x","topics":["%s","%x"]}]`, devnet.TronUSDT[12:], devnet.Keccak("AddedBlackList(address)").String()[2:], alice[:])
	var infos []json.RawMessage
	for i, outcome := range []string{`"receipt":{"result":"REVERT"}`, `"result":"FAILED","receipt":{}`, `"receipt":{"result":"SUCCESS"}`} {
		infos = append(infos, fmt.Appendf(nil, `{%s,%s,"blockNumber":5,"id":"%064x"}`, log, outcome, i+1))
	}
	acts := readCanned(t, 5, nodetest.Canned{"eth_getBlockByNumber": nodetest.Header(5, evm.Word{1}.String()), "gettransactioninfobyblocknum": infos}).Acts
	if len(acts) != 1 || acts[0].Index != 2 || acts[0].Tx[31] != 3 || acts[0].Subject != alice {
		t.Errorf("%+v", acts)
	}
}

func FuzzInfos(f *testing.F) {
	f.Add([]byte(`[{"id":"` + strings.Repeat("1", 64) + `","blockNumber":5,"receipt":{"result":"SUCCESS"},"log":[{},{"topics":[],"data":"00"}]},{"log":[{}]}]`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		next := uint32(0)
		r := &infoReader{visit: func(l *evm.Log) error {
			if l.Index < next || l.Tx == (chain.TxID{}) || l.Time != 0 || l.Fork != 0 {
				t.Fatalf("%+v after %d logs", l, next)
			}
			next = l.Index + 1
			return nil
		}}
		_ = jx.DecodeBytes(answer).Arr(r.read)
	})
}

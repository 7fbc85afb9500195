package index_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func metricsOf(t *testing.T, r *rig.Rig) string {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(r.Running.Collector())
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, family := range families {
		for _, m := range family.GetMetric() {
			out.WriteString(family.GetName())
			for _, label := range m.GetLabel() {
				out.WriteString(" " + label.GetValue())
			}
			fmt.Fprintln(&out, " =", m.GetGauge().GetValue()+m.GetCounter().GetValue())
		}
	}
	return out.String()
}

func TestBrokenNetworksStallNoOther(t *testing.T) {
	sound, hanging := rig.NewNetwork("ethereum", "USDT"), rig.NewNetwork("base", "USDC")
	refusing, mistaken := rig.NewNetwork("tron", "USDT"), rig.NewNetwork("optimism", "USDC")
	hanging.SetHook(func(devnet.Call) devnet.Fault {
		<-t.Context().Done()
		return devnet.Fault{}
	})
	refusing.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{Status: http.StatusInternalServerError} })
	mistaken.Node = devnet.New(devnet.Options{ChainID: 5})
	r := rig.Start(t, rig.Options{Networks: []*rig.Network{hanging, refusing, mistaken, sound}})
	r.Await("/v1/sync?chain=tron", "state", "RPCFailing")
	r.Await("/v1/sync?chain=optimism", "state", "WrongChain")
	for i := range 3 {
		sound.Mine(sound.Pay(alice, bob, 1))
		r.AwaitSync(sound)
		r.Get("/v1/transfers?chain=ethereum").Want("items.#", i+1, "incomplete_reasons", "[]")
	}
	r.Get("/ready").Want("status", "ready")
	metrics := metricsOf(t, r)
	for _, line := range []string{"scanner_synced ethereum = 1", "scanner_synced base = 0", "scanner_sanctions_fresh = 1", "scanner_rpc_failures_total 0 ethereum = 0"} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("no %q in\n%s", line, metrics)
		}
	}
}

// echoes are the ways in which a failing node gives its caller's secrets back.
var echoes = map[string]func(w http.ResponseWriter, secrets string){
	"in a JSON-RPC error": func(w http.ResponseWriter, secrets string) {
		_ = json.NewEncoder(w).Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "error": devnet.Error{Code: -32000, Message: "bad key " + secrets, Data: secrets}})
	},
	"in a refusal": func(w http.ResponseWriter, secrets string) {
		http.Error(w, "denied: "+secrets, http.StatusUnauthorized)
	},
	"in a page": func(w http.ResponseWriter, secrets string) {
		_, _ = fmt.Fprintf(w, "<html>%s</html>", strings.ToUpper(secrets))
	},
	"as the result": func(w http.ResponseWriter, secrets string) {
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":%q}`, secrets)
	},
	"by hanging up": func(http.ResponseWriter, string) { panic(http.ErrAbortHandler) },
}

func TestNoKeyOfAnEndpointIsEverShown(t *testing.T) {
	keys := []string{"pathkey0123456789", "querykey0123456789", "headerkey0123456789", "password0123456789"}
	for name, echo := range echoes {
		t.Run(name, func(t *testing.T) {
			networks := []*rig.Network{rig.NewNetwork("ethereum", "USDT"), rig.NewNetwork("tron", "USDT"), rig.NewNetwork("solana", "USDC")}
			// These make the requests below read the nodes too.
			networks[0].Mine(devnet.Tether.Freeze(devnet.USDT, alice), devnet.Approval(devnet.USDT, alice, bob, devnet.Dollars(1)))
			var broken atomic.Bool
			var urls []string
			for _, node := range []http.Handler{networks[0].Node, networks[1].Node, networks[2].Solana} {
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if _, password, _ := r.BasicAuth(); broken.Load() {
						echo(w, strings.Join([]string{r.RequestURI, r.Header.Get("X-Key"), password}, " "))
					} else {
						node.ServeHTTP(w, r)
					}
				}))
				t.Cleanup(server.Close)
				urls = append(urls, fmt.Sprintf("http://user:%s@%s/v2/%s?key=%s", keys[3], server.Listener.Addr(), keys[0], keys[1]))
			}
			r := rig.Synced(t, rig.Options{Networks: networks, Link: true, Index: func(c *config.Index) {
				for i, url := range urls {
					c.Networks[i].RPC = []config.Endpoint{{URL: url, Headers: map[string]string{"X-Key": keys[2]}}}
				}
			}})
			broken.Store(true)
			shown := everythingShown(t, r)
			if !strings.Contains(r.Log(), "trying again") {
				t.Errorf("the failures were not logged: %s", r.Log())
			}
			for line := range strings.Lines(strings.ToLower(shown)) {
				for _, key := range keys {
					if strings.Contains(line, key[:10]) {
						t.Errorf("%s is shown: %.600s", key, line)
					}
				}
			}
		})
	}
}

func everythingShown(t *testing.T, r *rig.Rig) string {
	for _, n := range r.Networks {
		r.Await("/v1/sync?chain="+n.Config.Name, "synced", false)
	}
	subjects := map[string]string{"ethereum": chain.EVM.Format(alice), "tron": chain.Tron.Format(alice), "solana": chain.Solana.Format(solana.Account("alice"))}
	answers := make(chan string)
	var calls int
	// All at once, since each may wait for a node.
	for slug, address := range subjects {
		args := map[string]string{"chain": slug, "address": address, "token": map[bool]string{true: "USDC", false: "USDT"}[slug == "solana"],
			"q": address, "tx": chain.Solana.FormatTx(chain.TxID{1, 63: 1})}
		for _, op := range ops.Table() {
			calls++
			go func() {
				answer, err := r.Caller.Call(t.Context(), ops.Call{Op: op.Name, Args: args, REST: true})
				answers <- fmt.Sprintln(string(answer.Body), err)
			}()
		}
	}
	var shown strings.Builder
	for range calls {
		shown.WriteString(<-answers)
	}
	return fmt.Sprintf("%s%+v\n%s%s", &shown, r.Running.Status(), metricsOf(t, r), r.Log())
}

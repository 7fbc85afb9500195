// Package nodetest holds what the tests of the EVM and Tron sources share.
package nodetest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source"
)

// Serve puts each node on loopback until the test ends.
func Serve(t testing.TB, nodes ...http.Handler) (endpoints []config.Endpoint) {
	for _, node := range nodes {
		server := httptest.NewServer(node)
		t.Cleanup(server.Close)
		endpoints = append(endpoints, config.Endpoint{URL: server.URL})
	}
	return endpoints
}

// Everything asks for all events of all of a network's tokens.
func Everything(network *chain.Network, from, to uint64) source.Query {
	return source.Query{Blocks: chain.Range{From: from, To: to}, Transfers: network.Tokens, Acts: network.Tokens}
}

// ReadAll fetches until the query's blocks are read. It fails the test at an error after so many.
func ReadAll(t testing.TB, src source.Source, q source.Query, allowedErrors int) (all chain.Events) {
	t.Helper()
	for !q.Blocks.Empty() {
		result, err := src.Fetch(t.Context(), q)
		if err != nil {
			if allowedErrors--; allowedErrors < 0 {
				t.Fatalf("blocks %v: %v", q.Blocks, err)
			}
			continue
		}
		if !q.Blocks.Has(result.Through) {
			t.Fatalf("blocks %v were read through %d", q.Blocks, result.Through)
		}
		all.Append(&result.Events)
		q.Blocks.From = result.Through + 1
	}
	return all
}

// SameTransfers compares what was read with the Transfer logs that a node holds.
func SameTransfers(t testing.TB, got []chain.Transfer, want []devnet.Payment) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d transfers, want %d", len(got), len(want))
	}
	for i, w := range want {
		g := got[i]
		if g.Token != w.Token || g.From != w.From || g.To != w.To || g.Amount != w.Amount ||
			g.Block != w.Block || uint64(g.Index) != w.Index || devnet.Hash(g.Tx[:32]) != w.Tx || g.Time != w.Time.Unix() || g.Fork == 0 {
			t.Fatalf("transfer %d is %+v, want %+v", i, g, w)
		}
	}
}

// Canned is a node with one result for each method, whatever the parameters. A method of Tron's wallet API
// goes by the last part of its path. It refuses batches.
type Canned map[string]any

// ServeHTTP implements http.Handler.
func (c Canned) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if answer, ok := c[path.Base(r.URL.Path)]; ok {
		_ = json.NewEncoder(w).Encode(answer)
		return
	}
	var call struct{ Method string }
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil || c[call.Method] == nil {
		_, _ = io.WriteString(w, `{"id":null,"error":{"code":-32601,"message":"the method does not exist"}}`)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"id": 1, "result": c[call.Method]})
}

// Load decodes a recording.
func Load[T any](t testing.TB, name string) (value T) {
	t.Helper()
	if err := json.Unmarshal(recorded.Read(t, name), &value); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// Receipt is a JSON-RPC receipt, with its logs as they were recorded.
type Receipt struct{ Logs []json.RawMessage }

// LogsOf joins the receipts' logs.
func LogsOf(receipts ...Receipt) (logs []json.RawMessage) {
	for _, r := range receipts {
		logs = append(logs, r.Logs...)
	}
	return logs
}

// Header is a block for a recording that has none.
func Header(number uint64, hash string) map[string]any {
	return map[string]any{"number": "0x" + strconv.FormatUint(number, 16), "hash": hash, "timestamp": "0x60000000"}
}

type tally struct {
	Transfers, Approvals int
	Sum                  string
}

// CheckAnswer compares events with the counts and sums that were worked out for a recording.
func CheckAnswer(t testing.TB, name string, network *chain.Network, events chain.Events) {
	t.Helper()
	want, ok := Load[map[string]struct{ Tokens map[string]tally }](t, "answers.json")[name]
	if !ok {
		t.Fatalf("%s has no answer", name)
	}
	got := map[string]tally{}
	for _, token := range network.Tokens {
		var sum chain.Sum
		var n tally
		for _, transfer := range events.Transfers {
			if transfer.Token == token.Address {
				n.Transfers++
				sum.Add(&transfer.Amount)
			}
		}
		// The answers count a token's own Approval logs, and not Permit2's.
		n.Approvals = len(slices.DeleteFunc(slices.Clone(events.Approvals), func(a chain.Approval) bool {
			return a.Token != token.Address || a.Via != chain.ERC20
		}))
		if n != (tally{}) {
			n.Sum = sum.String()
			got[token.Symbol] = n
		}
	}
	if !maps.Equal(got, want.Tokens) {
		t.Errorf("%s gives %+v, want %+v", name, got, want.Tokens)
	}
	for at := range events.Places {
		if at.Time == 0 || at.Fork == 0 || at.Tx == (chain.TxID{}) {
			t.Fatalf("%s: an event has no full place: %+v", name, at)
		}
	}
}

// Compare times a source's decoding of an answer beside that of encoding/json into a T.
func Compare[T any](b *testing.B, answer []byte, decode func() error) {
	run := func(name string, decode func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(answer)))
			b.ReportAllocs()
			for b.Loop() {
				if err := decode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("source", decode)
	run("encoding-json", func() error { return json.Unmarshal(answer, new(T)) })
}

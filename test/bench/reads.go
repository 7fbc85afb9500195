package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// read is one kind of request. %s in its path is an address.
type read struct {
	name, path string
	// hubs sends it about the busiest addresses, in place of random ones.
	hubs  bool
	count int
}

var reads = []read{
	{name: "risk", path: "/v1/addresses/%s/risk", count: 1000},
	{name: "risk, the 50 busiest", path: "/v1/addresses/%s/risk", hubs: true, count: 50},
	{name: "compliance", path: "/v1/addresses/%s/compliance", count: 300},
	{name: "approvals", path: "/v1/addresses/%s/approvals", count: 300},
	{name: "walk, 4 hops", path: "/v1/addresses/%s/walk?token=USDT&hops=4", count: 100},
	{name: "walk, 4 hops, the 10 busiest", path: "/v1/addresses/%s/walk?token=USDT&hops=4", hubs: true, count: 10},
	{name: "graph", path: "/v1/addresses/%s/graph", count: 100},
	{name: "totals", path: "/v1/addresses/%s", count: 300},
	{name: "totals, the 50 busiest", path: "/v1/addresses/%s", hubs: true, count: 50},
	{name: "transfers of an address", path: "/v1/transfers?recipient=%s", count: 300},
	{name: "transfers, the 50 busiest", path: "/v1/transfers?recipient=%s", hubs: true, count: 50},
	{name: "verify", path: "/v1/verify?tx=%s000000000000000000000000", count: 300},
	{name: "daily figures", path: "/v1/stats/daily?_=%s", count: 100},
	{name: "top routes", path: "/v1/tokens/USDT/routes?window=30d&_=%s", count: 100},
}

// timing is the latencies of one kind of request, sorted.
type timing struct {
	took    []time.Duration
	unknown int
}

func (t timing) millis(quantile float64) float64 {
	return t.took[min(int(quantile*float64(len(t.took))), len(t.took)-1)].Seconds() * 1000
}

// timeReads sends each kind of request, one at a time, about addresses that it was not asked about before.
func (s *scanner) timeReads(ctx context.Context) (timings []timing, snapshot time.Duration, err error) {
	for i, r := range reads {
		addresses := s.node.Sample(uint64(10+i), r.count)
		for rank := 0; r.hubs && rank < r.count; rank++ {
			addresses[rank] = chain.EVM.Format(s.node.Address(uint64(rank)))
		}
		if strings.HasPrefix(r.path, "/v1/tokens") {
			started := time.Now()
			if err := s.Await(ctx, func() bool { _, err := send(ctx, s.url+"/v1/stats/home", "", nil); return err == nil }); err != nil {
				return nil, 0, err
			}
			snapshot = time.Since(started)
		}
		var t timing
		for _, address := range addresses {
			started := time.Now()
			body, err := send(ctx, s.url+fmt.Sprintf(r.path, address), "", nil)
			if err != nil {
				return nil, 0, err
			}
			if t.took = append(t.took, time.Since(started)); !strings.Contains(string(body), `"incomplete_reasons":[]`) && strings.Contains(string(body), "incomplete_reasons") {
				t.unknown++
			}
		}
		slices.Sort(t.took)
		timings = append(timings, t)
	}
	return timings, snapshot, nil
}

// protocolCalls is the skills, each as a REST path and as arguments.
var protocolCalls = []struct{ skill, path, arguments string }{
	{"get-sanctions-status", "/v1/sanctions?_=%s", `{"_":"%s"}`},
	{"get-recent-transactions", "/v1/transfers?payer=%s", `{"payer":"%s"}`},
	{"get-address-risk", "/v1/addresses/%s/risk", `{"address":"%s"}`},
	{"get-wallet-graph-walk", "/v1/addresses/%s/walk?token=USDT", `{"address":"%s","token":"USDT"}`},
}

// timeProtocols gives the server's CPU in microseconds for one call of a skill over REST, A2A and MCP.
func (s *scanner) timeProtocols(ctx context.Context, skill, path, arguments string) (micros [3]float64, err error) {
	tool := strings.ReplaceAll(skill, "-", "_")
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	mcp := http.Header{"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool}}
	for i, call := range []func(address string) ([]byte, error){
		func(a string) ([]byte, error) { return send(ctx, s.url+fmt.Sprintf(path, a), "", nil) },
		func(a string) ([]byte, error) {
			return send(ctx, s.url+"/a2a", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"`+skill+`","params":`+arguments+`}`, a), nil)
		},
		func(a string) ([]byte, error) {
			return send(ctx, s.url+"/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`,`+meta+`}}`, a), mcp)
		},
	} {
		addresses, before, started, calls := s.node.Sample(uint64(100+i), 5000), s.CPU(), time.Now(), 0
		for ; calls < len(addresses) && time.Since(started) < 2*time.Second; calls++ {
			body, err := call(addresses[calls])
			if err == nil && (strings.Contains(string(body), `"error":`) || strings.Contains(string(body), `"isError":true`)) {
				err = fmt.Errorf("%s: %.300s", skill, body)
			}
			if err != nil {
				return micros, err
			}
		}
		micros[i] = (s.CPU() - before) * 1e6 / float64(calls)
	}
	return micros, nil
}

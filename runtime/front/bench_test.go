package front

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

type transfer struct {
	TxHash    string    `json:"tx_hash"`
	Block     int       `json:"block_number"`
	Time      time.Time `json:"block_time"`
	Payer     string    `json:"payer"`
	Recipient string    `json:"recipient"`
	Amount    string    `json:"amount"`
	Token     string    `json:"token"`
	Finality  string    `json:"finality"`
}

type page struct {
	Items []transfer `json:"items"`
}

// Benchmark25Transfers times a round trip on loopback, client included. Every case encodes the same rows on each call.
func Benchmark25Transfers(b *testing.B) {
	var rows page
	for i := range 25 {
		address := fmt.Sprintf("0x%040x", i)
		rows.Items = append(rows.Items, transfer{fmt.Sprintf("0x%064x", i), 14e6, time.Unix(16e8, 0).UTC(), address, address, "1250000", address, "final"})
	}
	caller := &fake{}
	caller.will(func(context.Context, ops.Call) (ops.Answer, error) {
		body, err := json.Marshal(rows)
		return ops.Answer{Body: body, Status: http.StatusOK}, err
	})
	cfg := settings("https://scan.example")
	cfg.RateLimits = config.RateLimits{PublicPerMinute: 1 << 30, Burst: 1 << 30}
	ours := must(newHandler(cfg, shapes(), caller, logr.Discard()))

	bare := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(rows) })
	server := sdk.NewServer(&sdk.Implementation{Name: "typed", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "get_feed"}, func(context.Context, *sdk.CallToolRequest, map[string]int) (*sdk.CallToolResult, page, error) {
		return nil, rows, nil
	})
	typed := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})

	call := sessionless(newest, "tools/call", `"name":"get_feed","arguments":{"limit":25},`)
	for _, c := range []struct {
		name               string
		handler            http.Handler
		method, path, body string
	}{
		{"bare", bare, "GET", "/", ""},
		{"REST", ours, "GET", "/v1/feed?limit=25", ""},
		{"A2A-method", ours, "POST", "/a2a", request("get-feed", `{"limit":25}`)},
		{"A2A-message", ours, "POST", "/a2a", sendMessage(feedPart)},
		{"SDK-typed", typed, "POST", "/mcp", call},
		{"MCP", ours, "POST", "/mcp", call},
	} {
		b.Run(c.name, func(b *testing.B) {
			server := httptest.NewServer(c.handler)
			defer server.Close()
			header := http.Header{
				"Content-Type": {"application/json"}, "Accept": {"*/*"}, "A2a-Version": {"1.0"},
				"Mcp-Protocol-Version": {newest}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"get_feed"},
			}
			for b.Loop() {
				req := must(http.NewRequestWithContext(b.Context(), c.method, server.URL+c.path, strings.NewReader(c.body)))
				req.Header = header
				resp, err := server.Client().Do(req)
				if err != nil {
					b.Fatal(err)
				}
				n, _ := io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
				if n < 25*300 {
					b.Fatalf("status %d with only %d bytes", resp.StatusCode, n)
				}
			}
		})
	}
}

package calls

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	// childVariable holds the address on which this program is to be the baselines' server.
	childVariable = "SCANNER_BENCH_BASELINE"
	// pagesFile holds the scanner's answers, which the baselines serve by their numbers.
	pagesFile = "pages.json"
	toolName  = "get_recent_transactions"
)

// Child serves the baselines and never returns, if Measure started this process for that. Call it first in main.
func Child() {
	if address := os.Getenv(childVariable); address != "" {
		fmt.Fprintln(os.Stderr, serveBaselines(address))
		os.Exit(1)
	}
}

func serveBaselines(address string) error {
	data, err := os.ReadFile(pagesFile)
	if err != nil {
		return err
	}
	var encoded []json.RawMessage
	if err := json.Unmarshal(data, &encoded); err != nil {
		return err
	}
	pages := make([]ops.TransferPage, len(encoded))
	if err := json.Unmarshal(data, &pages); err != nil {
		return err
	}
	serve := func(body func(n int) []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.URL.RawQuery) // every answer is checked
			answer := body(n)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
			_, _ = w.Write(answer)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("/bytes", serve(func(n int) []byte { return encoded[n] }))
	mux.Handle("/rows", serve(func(n int) []byte {
		answer, _ := json.Marshal(&pages[n])
		return answer
	}))
	mux.Handle("/mcp", typedTool(pages))
	return http.ListenAndServe(address, mux)
}

func typedTool(pages []ops.TransferPage) http.Handler {
	type arguments struct {
		Page int `json:"page"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "typed", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: toolName}, func(_ context.Context, _ *sdk.CallToolRequest, in arguments) (*sdk.CallToolResult, *ops.TransferPage, error) {
		return nil, &pages[in.Page], nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
}

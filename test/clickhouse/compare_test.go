package clickhouse_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// clocks matches the fields that tell when an index did something, and nothing of the chain.
var clocks = regexp.MustCompile(`"(checked_at|computed_at|updated_at|freshness_seconds)":("[^"]*"|[\d.]+)`)

// basic is the query that every address gets. ADDRESS and TX are filled in.
var basic = map[string]string{
	"verify-transaction": "tx=TX", "search": "q=ADDRESS", "get-recent-transactions": "limit=200", "get-wallet-graph-walk": "token=USDT",
}

// variants are queries that make an operation read more, or otherwise, than it does by default. Every fourth address gets them.
var variants = map[string][]string{
	"get-recent-transactions": {"payer=ADDRESS&limit=100", "recipient=ADDRESS&token=DAI", "recipient=ADDRESS&finality=final&limit=100", "tx=TX"},
	"get-wallet-graph-walk":   {"hops=4&window=all&token=USDT", "hops=2&frontier_cap=3&token=DAI"},
	"list-freeze-acts":        {"address=ADDRESS"},
	"get-stats-overview":      {"window=7d"},
	"list-top-addresses":      {"window=30d&per_chain=50"},
	"list-top-routes":         {"window=30d&per_chain=50"},
}

// compareEveryRead asks both instances each read of the operation table about each address, and follows every cursor.
func (w *world) compareEveryRead(addresses []chain.Address) {
	w.t.Helper()
	for _, r := range []*rig.Rig{w.pebble, w.clickhouse} {
		r.AwaitSync()
		r.Await("/v1/transfers?finality=final&limit=1", "items.0.block_number", w.network.Finalized())
	}
	transfers, asked := w.network.Transfers(), map[string]bool{}
	for i, a := range addresses {
		tx := transfers[len(transfers)-1-i*len(transfers)/len(addresses)].Tx.String()
		fill := strings.NewReplacer("{address}", hex(a), "ADDRESS", hex(a), "TX", tx, "{token}", "USDT")
		for _, op := range ops.Table() {
			if op.Writes {
				continue
			}
			queries := []string{basic[op.Name]}
			if i%4 == 0 {
				queries = append(queries, variants[op.Name]...)
			}
			for _, query := range queries {
				if path := fill.Replace(op.Path + "?" + query); !asked[path] {
					asked[path] = true
					w.comparePages(op, path, addresses[:4])
				}
			}
		}
	}
	w.t.Logf("%d reads were compared, on %d transfers", len(asked), len(transfers))
}

func (w *world) comparePages(op *ops.Operation, path string, addresses []chain.Address) {
	w.t.Helper()
	var body any
	if op.Name == "screen-addresses" {
		var batch []string
		for _, a := range addresses {
			batch = append(batch, hex(a))
		}
		body = map[string]any{"addresses": batch}
	} else if op.Method == http.MethodPost {
		body = op.InputExample(nil)
	}
	for page := path; ; {
		want, got := w.answer(w.pebble, op, page, body), w.answer(w.clickhouse, op, page, body)
		if a, b := clocks.ReplaceAllString(string(want.Body), ""), clocks.ReplaceAllString(string(got.Body), ""); a != b {
			same := 0
			for same < min(len(a), len(b)) && a[same] == b[same] {
				same++
			}
			same = max(same-100, 0)
			w.t.Errorf("%s differs from byte %d:\n    Pebble %.300s\nClickHouse %.300s", page, same, a[same:], b[same:])
			return
		}
		cursor := want.Field("next_cursor")
		if cursor == "null" || cursor == "absent" {
			return
		}
		page = path + "&cursor=" + url.QueryEscape(cursor)
	}
}

var putOff = regexp.MustCompile(`"incomplete_reasons":\["|"code":"(timeout|not_ready)"`)

// answer waits for what an instance builds in the background, and asks again where a crowded machine ran out of time.
func (w *world) answer(r *rig.Rig, op *ops.Operation, path string, body any) (reply *rig.Reply) {
	w.t.Helper()
	rig.Eventually(w.t, "an answer to "+path, func() bool {
		reply = r.Do(op.Method, path, body, "Authorization", "Bearer "+rig.Key)
		return reply.Status != http.StatusAccepted && !putOff.Match(reply.Body)
	})
	if reply.Status != http.StatusOK {
		w.t.Errorf("refused: %v", reply)
	}
	return reply
}

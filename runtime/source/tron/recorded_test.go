package tron

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
)

// readCanned reads one block: from its infos if the node has them, and otherwise by the filter.
func readCanned(t *testing.T, block uint64, node nodetest.Canned) chain.Events {
	t.Helper()
	node["eth_chainId"] = "0x2b6653dc"
	q := nodetest.Everything(network, block, block)
	q.Recheck = node["gettransactioninfobyblocknum"] != nil
	return nodetest.ReadAll(t, open(t, nodetest.Serve(t, node)...), q, 0)
}

func TestRecordedBlockGivesTheSameRowByBothRoutes(t *testing.T) {
	const block, receipts, infos = 67325788, "tron/67325788-jsonrpc-receipts.json", "tron/67325788-txinfo.json"
	header := nodetest.Load[json.RawMessage](t, "tron/67325788-jsonrpc-block.json")
	filtered := readCanned(t, block, nodetest.Canned{"eth_getBlockByNumber": header, "eth_getLogs": nodetest.LogsOf(nodetest.Load[[]nodetest.Receipt](t, receipts)...)})
	rechecked := readCanned(t, block, nodetest.Canned{"eth_getBlockByNumber": header, "gettransactioninfobyblocknum": nodetest.Load[json.RawMessage](t, infos)})
	nodetest.CheckAnswer(t, receipts, network, filtered)
	nodetest.CheckAnswer(t, infos, network, rechecked)
	if !slices.Equal(filtered.Transfers, rechecked.Transfers) {
		t.Errorf("%+v by the filter, and %+v from the infos", filtered.Transfers, rechecked.Transfers)
	}
}

func TestRecordedSwap(t *testing.T) {
	const block, name = 77641497, "tron/txinfo-swap.json"
	nodetest.CheckAnswer(t, name, network, readCanned(t, block, nodetest.Canned{
		"eth_getBlockByNumber":         nodetest.Header(block, evm.Word{1}.String()),
		"gettransactioninfobyblocknum": []json.RawMessage{nodetest.Load[json.RawMessage](t, name)},
	}))
}

func TestRecordedFreezes(t *testing.T) {
	var got []string
	for _, e := range nodetest.Load[[]struct {
		RPCLog, BlockHeader json.RawMessage
		TronGridEvent       struct {
			Block  uint64 `json:"block_number"`
			Millis int64  `json:"block_timestamp"`
			Tx     string `json:"transaction_id"`
		}
	}](t, "tron/usdt-freeze-events.json") {
		grid := e.TronGridEvent
		for _, act := range readCanned(t, grid.Block, nodetest.Canned{"eth_getBlockByNumber": e.BlockHeader, "eth_getLogs": []json.RawMessage{e.RPCLog}}).Acts {
			got = append(got, fmt.Sprintf("%s %s %s at %d", act.Action, chain.Tron.Format(act.Subject), act.Amount.Dec(), act.Block))
			if act.Time*1000 != grid.Millis || chain.Tron.FormatTx(act.Tx) != grid.Tx {
				t.Errorf("%+v, and TronGrid has %+v", act, grid)
			}
		}
	}
	want := []string{
		"freeze TTkHW4ak7CQYHsYXuCuuQUJYyAdb7RkycE 0 at 87507992",
		"seize THvX6FFfKK6ZsVB4ArtYTFR4SSMU2S11Gu 480325649852 at 87367039",
		"unfreeze TMk5ji4vTGZG8E1RnKEYvaK6kgNobLSTtE 0 at 87507716",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

package evm

import (
	"cmp"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
)

// readRecording serves logs as they were recorded, and checks what the source makes of them.
func readRecording(t *testing.T, name string, network *chain.Network, node nodetest.Canned, from, to uint64) chain.Events {
	t.Helper()
	node["eth_chainId"] = network.ID
	q := nodetest.Everything(network, from, to)
	q.Recheck = node["eth_getBlockReceipts"] != nil
	src := open(t, network, node)
	src.Receipts = BlockReceipts
	events := nodetest.ReadAll(t, src, q, 0)
	nodetest.CheckAnswer(t, name, network, events)
	return events
}

func TestRecordedBlocksByFilterAndByReceipts(t *testing.T) {
	for _, c := range []struct {
		network, suffix string
		block           uint64
	}{{"ethereum", ".gz", 11098450}, {"ethereum", ".gz", 15753009}, {"ethereum", ".gz", 18000000}, {"arbitrum", "", 150000000}} {
		name, network := fmt.Sprintf("%s/%d-receipts.json%s", c.network, c.block, c.suffix), chain.Known(c.network)
		header := nodetest.Load[json.RawMessage](t, strings.Replace(name, "receipts", "block", 1))
		logs, receipts := nodetest.LogsOf(nodetest.Load[[]nodetest.Receipt](t, name)...), nodetest.Load[json.RawMessage](t, name)
		filtered := readRecording(t, name, network, nodetest.Canned{"eth_getBlockByNumber": header, "eth_getLogs": logs}, c.block, c.block)
		rechecked := readRecording(t, name, network, nodetest.Canned{"eth_getBlockByNumber": header, "eth_getBlockReceipts": receipts}, c.block, c.block)
		if !slices.Equal(filtered.Transfers, rechecked.Transfers) || !slices.Equal(filtered.Approvals, rechecked.Approvals) {
			t.Errorf("%s: the two routes give different rows", name)
		}
	}
}

func TestRecordedGetLogs(t *testing.T) {
	const name = "ethereum/18000000-getlogs.json.gz"
	batch := nodetest.Load[[]struct{ Result json.RawMessage }](t, name)
	readRecording(t, name, ethereum, nodetest.Canned{"eth_getBlockByNumber": batch[0].Result, "eth_getLogs": batch[1].Result}, 18000000, 18000000)
}

func TestRecordedArbitrumReceipt(t *testing.T) {
	const name, block = "arbitrum/receipt-usdt-transfer.json", 0x150db7d1
	receipt := nodetest.Load[struct {
		Result struct {
			nodetest.Receipt
			BlockHash string
		}
	}](t, name).Result
	node := nodetest.Canned{"eth_getBlockByNumber": nodetest.Header(block, receipt.BlockHash), "eth_getLogs": receipt.Logs}
	readRecording(t, name, chain.Known("arbitrum"), node, block, block)
}

func TestRecordedRun(t *testing.T) {
	node, err := devnet.Replay(recorded.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	src := open(t, ethereum, node)
	var each chain.Events
	for block := uint64(devnet.ReplayFirst); block <= devnet.ReplayLast; block++ {
		events := nodetest.ReadAll(t, src, nodetest.Everything(ethereum, block, block), 0)
		nodetest.CheckAnswer(t, fmt.Sprintf("ethereum/run/%d.json.gz", block), ethereum, events)
		each.Append(&events)
	}
	if all := nodetest.ReadAll(t, src, nodetest.Everything(ethereum, 0, devnet.ReplayLast), 0); !slices.Equal(all.Transfers, each.Transfers) {
		t.Errorf("%d transfers in one range, and %d block by block", len(all.Transfers), len(each.Transfers))
	}
}

func TestRecordedMultisigIsNotTethers(t *testing.T) {
	const name, block = "ethereum/12610174-multisig.json.gz", 12610174
	node := nodetest.Canned{"eth_getBlockByNumber": nodetest.Load[json.RawMessage](t, name)}
	var logs []json.RawMessage
	for _, tx := range nodetest.Load[struct {
		Transactions []struct{ Receipt nodetest.Receipt }
	}](t, name).Transactions {
		logs = append(logs, tx.Receipt.Logs...)
	}
	node["eth_getLogs"] = logs
	if steps := readRecording(t, name, ethereum, node, block, block).Steps; len(steps) != 0 {
		t.Errorf("another wallet's steps were taken for Tether's: %+v", steps)
	}

	// Were that wallet the token's owner, its real logs would be read.
	owned, token := *ethereum, *ethereum.Token("USDT")
	token.Multisig = address(t, "0x715cdda5e9ad30a0ced14940f9997ee611496de6")
	owned.Tokens, node["eth_call"] = []*chain.Token{&token}, "0x"+strings.Repeat(devnet.Word(2).String()[2:], 5)
	steps := nodetest.ReadAll(t, open(t, &owned, node), nodetest.Everything(&owned, block, block), 0).Steps
	if len(steps) != 2 || steps[0].Kind != chain.Submitted || steps[0].ID != 2487 || steps[1].Kind != chain.Confirmed || steps[1].Signer.IsZero() {
		t.Errorf("steps: %+v", steps)
	}
}

func lines(t *testing.T, name string) (rows []map[string]any) {
	d := json.NewDecoder(recorded.Open(t, name))
	d.UseNumber()
	for d.More() {
		var row map[string]any
		if err := d.Decode(&row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestRecordedExportEqualsItsOwnTransfers(t *testing.T) {
	const name = "ethereum/17173049-17173050-logs.ndjson.gz"
	logs := lines(t, name)
	for _, l := range logs {
		l["logIndex"], l["transactionHash"] = l["log_index"], l["transaction_hash"]
		l["blockNumber"], l["blockHash"], l["blockTimestamp"] = l["block_number"], l["block_hash"], l["block_timestamp"]
	}
	var got, want []string
	for _, p := range readRecording(t, name, ethereum, nodetest.Canned{"eth_getLogs": logs}, 17173049, 17173050).Transfers {
		got = append(got, fmt.Sprintln(p.Block, p.Index, p.Time, chain.EVM.FormatTx(p.Tx), hexAddress(p.From), hexAddress(p.To), p.Amount.Dec()))
	}
	for _, p := range lines(t, strings.Replace(name, "logs", "token_transfers", 1)) {
		if ethereum.Token(fmt.Sprint(p["token_address"])) != nil {
			want = append(want, fmt.Sprintln(p["block_number"], p["log_index"], p["block_timestamp"], p["transaction_hash"], p["from_address"], p["to_address"], p["value"]))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRecordedRollups(t *testing.T) {
	for slug, block := range map[string]uint64{"optimism": 107353722, "base": 2000000} {
		name := fmt.Sprintf("%s/%d-native.json.gz", slug, block)
		recording := nodetest.Load[struct {
			Hash     string
			Ethereum struct {
				Transactions []struct {
					Receipt struct{ Logs []map[string]any }
				}
			}
		}](t, name)
		var logs []map[string]any
		for _, tx := range recording.Ethereum.Transactions {
			for _, l := range tx.Receipt.Logs {
				// This form has decimal strings, and leaves out zeros.
				l["blockNumber"], l["logIndex"] = block, json.Number(fmt.Sprint(cmp.Or(l["logIndex"], "0")))
				logs = append(logs, l)
			}
		}
		readRecording(t, name, chain.Known(slug), nodetest.Canned{"eth_getBlockByNumber": nodetest.Header(block, recording.Hash), "eth_getLogs": logs}, block, block)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The calldata, signers and times are recorded; the logs around them are synthetic.
func TestRecordedTetherProposals(t *testing.T) {
	rows := must(csv.NewReader(recorded.Open(t, "freezes/tether-multisig-proposals-excerpt.csv")).ReadAll())
	actions := map[string]chain.Action{"addBlackList": chain.Freeze, "removeBlackList": chain.Unfreeze, "destroyBlackFunds": chain.Seize}
	counts := map[chain.Action]int{}
	for _, row := range rows[1:] {
		column := func(name string) string { return row[slices.Index(rows[0], name)] }
		number := func(name string) uint64 { return must(strconv.ParseUint(column(name), 10, 64)) }
		network := chain.Known(strings.Replace(column("chain"), "eth", "ethereum", 1))
		id, usdt := number("tx_id"), network.Token("USDT")
		wallet, node := devnet.Multisig(usdt.Multisig), devnet.New(devnet.Options{ChainID: network.ID, Required: number("required")})
		node.MineAt(must(time.Parse(time.RFC3339, column("submitted_at"))),
			wallet.Submit(id, address(t, column("submitter")), address(t, column("destination")), must(hex.DecodeString(column("raw_data")[2:])))...)
		node.MineAt(must(time.Parse(time.RFC3339, column("executed_at"))), devnet.OneTx(wallet.Confirm(id, address(t, column("executor"))), wallet.Execute(id))...)

		steps := nodetest.ReadAll(t, open(t, network, node), nodetest.Everything(network, 1, 2), 0).Steps
		if len(steps) != 4 {
			t.Fatalf("proposal %d has steps %+v", id, steps)
		}
		first, last := steps[0], steps[3]
		if first.ID != id || first.Token != usdt.Address || first.Action != actions[column("function")] || network.Family.Format(first.Target) != column("target") ||
			uint64(first.Required) != number("required") || network.Family.Format(steps[1].Signer) != column("submitter") ||
			last.Kind != chain.Executed || uint64(last.Time-first.Time) != number("delay_seconds") {
			t.Errorf("proposal %d has steps %+v", id, steps)
		}
		counts[first.Action]++
	}
	if counts[chain.Freeze] != 7 || counts[chain.Seize] != 2 || counts[chain.Unfreeze] != 1 {
		t.Errorf("actions: %v", counts)
	}
}

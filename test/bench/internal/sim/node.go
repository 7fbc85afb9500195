package sim

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Node serves a workload, and its sanctions list, with as little CPU as it can: it shares the cores with what it feeds.
// The devnet's node holds every log as a value, which takes too long and too much memory at these sizes.
type Node struct {
	Workload
	Calls atomic.Int64
	// ServedLast is set once the last block's logs have been asked for.
	ServedLast atomic.Bool
	// Hidden is the number of newest blocks that have yet to be mined.
	Hidden atomic.Uint64
}

func (n *Node) head() uint64 { return n.LastBlock() - n.Hidden.Load() }

// The token's contract, and its event.
const (
	USDT          = "0xdac17f958d2ee523a2206206994597c13d831ec7"
	transferTopic = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"
)

type call struct {
	ID     json.RawMessage
	Method string
	Params []json.RawMessage
}

var answers = sync.Pool{New: func() any { return new([]byte) }}

func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		_, _ = io.WriteString(w, strings.Join(n.Listed(), "\n")+"\n")
		return
	}
	body, _ := io.ReadAll(r.Body)
	batch := bytes.HasPrefix(body, []byte("["))
	if !batch {
		body = []byte("[" + string(body) + "]")
	}
	var calls []call
	if err := json.Unmarshal(body, &calls); err != nil || len(calls) == 0 {
		http.Error(w, "no JSON-RPC call", http.StatusBadRequest)
		return
	}
	n.Calls.Add(int64(len(calls)))
	kept, _ := answers.Get().(*[]byte)
	defer answers.Put(kept)
	out := (*kept)[:0]
	out = append(out, '[')
	for _, c := range calls {
		out = append(n.answer(fmt.Appendf(out, `{"jsonrpc":"2.0","id":%s,"result":`, c.ID), c), "},"...)
	}
	if out[len(out)-1], *kept = ']', out; !batch {
		out = out[1 : len(out)-1]
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(out)))
	_, _ = w.Write(out)
}

func (n *Node) answer(out []byte, c call) []byte {
	switch c.Method {
	case "eth_chainId":
		return append(out, `"0x1"`...)
	case "eth_blockNumber":
		return fmt.Appendf(out, `"0x%x"`, n.head())
	case "eth_getBlockByNumber":
		if block := n.number(strings.Trim(string(c.Params[0]), `"`)); block <= n.head() {
			return fmt.Appendf(out, `{"number":"0x%x","hash":"%s","parentHash":"%s","timestamp":"0x%x","transactions":[]}`,
				block, blockHash(block), blockHash(block-1), n.TimeOf(block))
		}
	case "eth_getLogs":
		return n.logs(out, c.Params[0])
	}
	return append(out, "null"...)
}

func (n *Node) number(tag string) uint64 {
	if number, err := strconv.ParseUint(tag, 0, 64); err == nil {
		return number
	}
	return n.head()
}

// blockHash starts with the block's number, so that a call by hash needs no table.
func blockHash(block uint64) string {
	return fmt.Sprintf("0x%016x%016x%016x%016x", block, mix(block), mix(block+1), mix(block+2))
}

func (n *Node) logs(out, params []byte) []byte {
	var filter struct {
		FromBlock, ToBlock, BlockHash string
		Topics                        []json.RawMessage
	}
	// Searches for listed addresses' payments lie before the first transfer, so only those for all transfers find any.
	if json.Unmarshal(params, &filter) != nil || len(filter.Topics) != 1 || !bytes.Contains(filter.Topics[0], []byte(transferTopic)) {
		return append(out, "[]"...)
	}
	if filter.BlockHash != "" {
		filter.FromBlock, filter.ToBlock = filter.BlockHash[:18], filter.BlockHash[:18]
	}
	out = append(out, '[')
	for block := max(n.number(filter.FromBlock), FirstBlock); block <= min(n.number(filter.ToBlock), n.head()); block++ {
		if block == n.LastBlock() {
			n.ServedLast.Store(true)
		}
		place := fmt.Sprintf(`","blockNumber":"0x%x","blockHash":"%s","blockTimestamp":"0x%x","transactionHash":"0x`, block, blockHash(block), n.TimeOf(block))
		n.Payments(block, func(index int, p *Payment) {
			from, to, amount := n.Address(p.From), n.Address(p.To), chain.Address{}
			binary.BigEndian.PutUint64(amount[24:], p.Amount)
			out = hex.AppendEncode(append(out, `{"address":"`+USDT+`","topics":["`+transferTopic+`","0x`...), from[:])
			out = hex.AppendEncode(append(out, `","0x`...), to[:])
			out = hex.AppendEncode(append(out, `"],"data":"0x`...), amount[:])
			out = hex.AppendEncode(append(out, place...), p.Tx[:])
			out = strconv.AppendInt(append(out, `","transactionIndex":"0x`...), int64(index), 16)
			out = strconv.AppendInt(append(out, `","logIndex":"0x`...), int64(index), 16)
			out = append(out, `","removed":false},`...)
		})
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']')
}

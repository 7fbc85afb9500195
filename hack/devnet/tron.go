package devnet

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Tether's contracts on Tron. That token logs its freezes as TetherIndexed does.
var (
	TronUSDT   = chain.Known("tron").Token("USDT").Address
	TronWallet = Multisig(chain.Known("tron").Token("USDT").Multisig)
)

// The methods of Tron's wallet API, as a hook and Calls name them.
const (
	TronInfos      = "wallet/gettransactioninfobyblocknum"
	TronSolidified = "walletsolidity/getnowblock"
)

// NewTron makes a node that answers as java-tron does: JSON-RPC on any path that ends in /jsonrpc, and the
// wallet API beside it. It has Tron's chain id, 3 s blocks and a threshold of 2 unless the options say otherwise.
func NewTron(opts Options) *Node {
	opts.ChainID = cmp.Or(opts.ChainID, chain.Known("tron").ID)
	opts.BlockTime = cmp.Or(opts.BlockTime, 3*time.Second)
	opts.Required = cmp.Or(opts.Required, 2)
	n := New(opts)
	n.tron = true
	return n
}

func (n *Node) serveWallet(w http.ResponseWriter, r *http.Request) {
	var req request
	var body struct{ Num uint64 }
	switch {
	case strings.HasSuffix(r.URL.Path, "/"+TronSolidified):
		req.Method = TronSolidified
	case !strings.HasSuffix(r.URL.Path, "/"+TronInfos):
		http.NotFound(w, r)
		return
	case json.NewDecoder(r.Body).Decode(&body) != nil:
		_, _ = io.WriteString(w, `{"Error":"the body is not JSON"}`)
		return
	default:
		req = request{Method: TronInfos, Params: []json.RawMessage{fmt.Appendf(nil, `"%#x"`, body.Num)}}
	}
	fault := n.consult(req, r.Header)
	maps.Copy(w.Header(), fault.Header)
	w.WriteHeader(cmp.Or(fault.Status, http.StatusOK))
	var answer any
	switch a := n.answerer(fault); {
	case fault.Body != "" || fault.Status != 0 && fault.Error == nil:
		_, _ = io.WriteString(w, cmp.Or(fault.Body, http.StatusText(fault.Status)))
		return
	case fault.Error != nil:
		answer = object{"Error": fault.Error.Message}
	case fault.Null || req.Method == TronInfos && body.Num == 0:
		answer = object{}
	case req.Method == TronInfos:
		answer = a.infos(a.block(body.Num))
	default:
		b := a.block(a.below(a.finality))
		answer = object{"blockID": bare(b.Hash[:]), "block_header": object{"raw_data": object{"number": b.Number, "timestamp": b.Time.UnixMilli()}}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// infos is empty for a block that the node lacks, and leaves out empty members, as protobuf's JSON does.
func (a answerer) infos(b *Block) []object {
	infos := []object{}
	if b == nil {
		return infos
	}
	logs := map[Hash][]object{}
	for _, l := range a.logsOf(b) {
		topics := make([]string, len(l.Topics))
		for i := range topics {
			topics[i] = bare(l.Topics[i][:])
		}
		entry := object{"address": bare(l.Address[12:])}
		if len(topics) > 0 {
			entry["topics"] = topics
		}
		if len(l.Data) > 0 {
			entry["data"] = bare(l.Data)
		}
		logs[l.Tx] = append(logs[l.Tx], entry)
	}
	for _, tx := range b.Txs {
		info := object{"id": bare(tx[:]), "blockNumber": b.Number, "blockTimeStamp": b.Time.UnixMilli(), "receipt": object{"result": "SUCCESS"}}
		if logs[tx] != nil {
			info["log"] = logs[tx]
		}
		infos = append(infos, info)
	}
	return infos
}

func bare(b []byte) string { return hex.EncodeToString(b) }

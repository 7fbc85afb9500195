package devnet

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"strconv"
)

type object = map[string]any

func header(b *Block, full bool) object {
	txs := make([]any, len(b.Txs))
	for i, tx := range b.Txs {
		if txs[i] = tx; full {
			txs[i] = object{"hash": tx, "blockHash": b.Hash, "blockNumber": quantity(b.Number), "transactionIndex": quantity(i)}
		}
	}
	return object{
		"number": quantity(b.Number), "hash": b.Hash, "parentHash": b.Parent, "timestamp": quantity(b.Time.Unix()),
		"logsBloom": bloom(b.Logs), "transactions": txs,
	}
}

// bloom is the yellow paper's filter: three bits for each address and topic.
func bloom(logs []Log) hexBytes {
	filter := make(hexBytes, 256)
	add := func(value []byte) {
		h := Keccak(string(value))
		for i := 0; i < 6; i += 2 {
			bit := binary.BigEndian.Uint16(h[i:]) % 2048
			filter[255-bit/8] |= 1 << (bit % 8)
		}
	}
	for _, l := range logs {
		add(l.Address[12:])
		for _, topic := range l.Topics {
			add(topic[:])
		}
	}
	return filter
}

func (a answerer) receipts(b *Block) []object {
	logs := map[Hash][]json.RawMessage{}
	for _, l := range a.logsOf(b) {
		logs[l.Tx] = append(logs[l.Tx], a.appendLog(nil, b, &l))
	}
	receipts := make([]object, len(b.Txs))
	for i, tx := range b.Txs {
		receipts[i] = object{
			"transactionHash": tx, "transactionIndex": quantity(i), "blockHash": b.Hash, "blockNumber": quantity(b.Number),
			"status": quantity(1), "logs": append([]json.RawMessage{}, logs[tx]...),
		}
	}
	return receipts
}

// appendLog encodes by hand, so that the node is not what limits a benchmark.
func (a answerer) appendLog(out []byte, b *Block, l *Log) []byte {
	out = appendHex(out, `{"address":`, l.Address[12:])
	out = append(out, `,"topics":[`...)
	for i := range l.Topics {
		out = appendHex(out, ","[:min(i, 1)], l.Topics[i][:])
	}
	out = appendHex(out, `],"data":`, l.Data)
	out = appendQuantity(out, `,"blockNumber":`, l.Block)
	out = appendHex(out, `,"transactionHash":`, l.Tx[:])
	out = appendQuantity(out, `,"transactionIndex":`, l.TxIndex)
	out = appendHex(out, `,"blockHash":`, b.Hash[:])
	if !a.node.opts.NoLogTimestamps {
		out = appendQuantity(out, `,"blockTimestamp":`, uint64(b.Time.Unix()))
	}
	out = appendQuantity(out, `,"logIndex":`, l.Index)
	return append(out, `,"removed":false}`...)
}

func appendHex(out []byte, before string, value []byte) []byte {
	return append(hex.AppendEncode(append(append(out, before...), `"0x`...), value), '"')
}

func appendQuantity(out []byte, before string, value uint64) []byte {
	return append(strconv.AppendUint(append(append(out, before...), `"0x`...), value, 16), '"')
}

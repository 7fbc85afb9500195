package tron

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// receipts is an evm.Receipts. Infos do not depend on the index behind eth_getLogs, which misses logs.
// They hold no block hash, so the logs go without a time too, and get both from the header.
func receipts(ctx context.Context, e *rpc.Endpoint, block uint64, visit func(*evm.Log) error) error {
	const method = "wallet/gettransactioninfobyblocknum"
	r := &infoReader{visit: visit}
	err := wallet(ctx, e, method, fmt.Appendf(nil, `{"num":%d}`, block), func(d *jx.Decoder) error {
		if d.Next() == jx.Object {
			return readObject(e, method, d, func(d *jx.Decoder, _ []byte) error { return d.Skip() })
		}
		return d.Arr(r.read)
	})
	if err != nil || r.infos > 0 {
		return err
	}
	// A node that lacks the block answers as for an empty one.
	return e.Call(ctx, rpc.Call{Method: "eth_getBlockByNumber", Params: []any{fmt.Sprintf("%#x", block), false}, Decode: func(d *jx.Decoder) error {
		return d.ObjBytes(at(func(d *jx.Decoder) error {
			return d.Arr(func(*jx.Decoder) error {
				return e.Fail(rpc.Behind, "%s: the node lacks the transactions of block %d", method, block)
			})
		}, "transactions"))
	}})
}

// DecodeInfos visits the logs of the successful transactions in an answer of gettransactioninfobyblocknum.
func DecodeInfos(answer []byte, visit func(*evm.Log) error) error {
	return jx.DecodeBytes(answer).Arr((&infoReader{visit: visit}).read)
}

// infoReader reads the transaction infos of one block, in order.
type infoReader struct {
	visit   func(*evm.Log) error
	decoder evm.LogDecoder
	infos   int
	// index counts every log of the block, a failed transaction's too, as JSON-RPC's logIndex does.
	index uint32

	// Members come in any order, so a transaction's logs wait for its end.
	logs   []evm.Log
	tx     chain.TxID
	block  uint64
	failed bool
}

func (r *infoReader) read(d *jx.Decoder) error {
	r.logs, r.tx, r.block, r.failed = r.logs[:0], chain.TxID{}, 0, false
	r.infos++
	if err := d.ObjBytes(r.member); err != nil || r.failed || len(r.logs) == 0 {
		return err
	}
	if r.tx == (chain.TxID{}) {
		return errors.New("a transaction info lacks its id")
	}
	for i := range r.logs {
		l := &r.logs[i]
		l.At = chain.At{Block: r.block, Index: l.Index, Tx: r.tx}
		if err := r.visit(l); err != nil {
			return err
		}
	}
	return nil
}

func (r *infoReader) member(d *jx.Decoder, key []byte) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	switch string(key) {
	case "id":
		return evm.ReadHex(d, r.tx[:32])
	case "blockNumber":
		r.block, err = d.UInt64()
		return err
	case "log":
		return d.Arr(r.log)
	case "result":
		return r.result(d)
	case "receipt":
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if string(key) == "result" {
				return r.result(d)
			}
			return d.Skip()
		})
	}
	return d.Skip()
}

func (r *infoReader) log(d *jx.Decoder) error {
	err := r.decoder.Decode(d)
	r.decoder.Index = r.index
	r.logs, r.index = append(r.logs, r.decoder.Log), r.index+1
	return err
}

func (r *infoReader) result(d *jx.Decoder) error {
	text, err := d.StrBytes()
	// An info's own result has the second spelling, and the receipt's the first.
	r.failed = r.failed || string(text) != "SUCCESS" && string(text) != "SUCESS" //nolint:misspell // as the protocol spells it
	return err
}

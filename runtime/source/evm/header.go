package evm

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

type header struct {
	chain.Header
	hash Word
}

func (h *header) decode(d *jx.Decoder) error {
	found := 0
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "number":
			h.Number, err = readQuantity(d)
		case "timestamp":
			var n uint64
			n, err = readQuantity(d)
			h.Time = unixSeconds(n)
		case "hash":
			err = ReadHex(d, h.hash[:])
			h.Fork = chain.ForkOf(h.hash[:])
		case "parentHash":
			var parent Word
			err = ReadHex(d, parent[:])
			h.ParentFork = chain.ForkOf(parent[:])
			return err
		default:
			return d.Skip()
		}
		found++
		return err
	})
	if err == nil && found != 3 {
		return errors.New("a block lacks its number, time or hash")
	}
	return err
}

func tagged(ctx context.Context, e *rpc.Endpoint, tag string) (chain.Header, error) {
	var h header
	err := e.Call(ctx, rpc.Call{Method: "eth_getBlockByNumber", Params: []any{tag, false}, Decode: h.decode})
	return h.Header, err
}

func headers(ctx context.Context, e *rpc.Endpoint, numbers ...uint64) ([]header, error) {
	found := make([]header, len(numbers))
	calls := make([]rpc.Call, len(numbers))
	for i, number := range numbers {
		calls[i] = rpc.Call{Method: "eth_getBlockByNumber", Params: []any{quantity(number), false}, Decode: func(d *jx.Decoder) error {
			if err := found[i].decode(d); err != nil || found[i].Number == number {
				return err
			}
			return fmt.Errorf("block %d came for block %d", found[i].Number, number)
		}}
	}
	return found, e.CallAll(ctx, calls)
}

// addTimes reads the times of the blocks whose logs came without.
func addTimes(ctx context.Context, e *rpc.Endpoint, events *chain.Events) error {
	var numbers []uint64
	place := map[uint64]int{}
	for at := range events.Places {
		if at.Time != 0 {
			continue
		}
		if _, known := place[at.Block]; !known {
			place[at.Block] = len(numbers)
			numbers = append(numbers, at.Block)
		}
	}
	found, err := headers(ctx, e, numbers...)
	if err != nil || len(found) == 0 {
		return err
	}
	for at := range events.Places {
		if i, needed := place[at.Block]; needed {
			if at.Fork != 0 && at.Fork != found[i].Fork {
				return e.Fail(rpc.Behind, "block %d changed while it was read", at.Block)
			}
			at.Time, at.Fork = found[i].Time, found[i].Fork
		}
	}
	return nil
}

package evm

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// Receipts visits every log of a block. A log may come without its time and fork.
type Receipts func(ctx context.Context, e *rpc.Endpoint, block uint64, visit func(*Log) error) error

// BlockReceipts is Receipts by eth_getBlockReceipts.
func BlockReceipts(ctx context.Context, e *rpc.Endpoint, block uint64, visit func(*Log) error) error {
	return e.Call(ctx, rpc.Call{Method: "eth_getBlockReceipts", Params: []any{quantity(block)}, Decode: func(d *jx.Decoder) error {
		return d.Arr(func(d *jx.Decoder) error {
			return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
				if string(key) != "logs" || d.Next() == jx.Null {
					return d.Skip()
				}
				return eachLog(d, visit)
			})
		})
	}})
}

// An endpoint is left to the log filter for so long after it refused receipts, or could not be reached for them.
const (
	afterRefusal = time.Hour
	afterOutage  = time.Minute
)

// byReceipts does a recheck from receipts, which hold the logs that a node's filter index misses.
// It reports false where the filter has to do.
func (s *Source) byReceipts(ctx context.Context, f *fetch) (bool, error) {
	f.mu.Lock()
	resting := time.Now().Before(f.noReceiptsUntil)
	f.mu.Unlock()
	if !f.query.Recheck || f.query.Parties != nil || s.Receipts == nil || resting {
		return false, nil
	}
	started := time.Now()
	for block := f.query.Blocks.From; block <= f.result.Through; block++ {
		_, err := persist(func() (struct{}, error) {
			return struct{}{}, s.Receipts(ctx, f.Endpoint, block, func(l *Log) error {
				if l.Block != block {
					return fmt.Errorf("a log of block %d came for block %d", l.Block, block)
				}
				return f.read(l, &f.result.Events)
			})
		})
		if ctx.Err() != nil || rpc.Is(err, rpc.Throttled) {
			return false, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			f.result.Events = chain.Events{}
			f.restReceipts(err)
			return false, nil
		}
		if time.Since(started) >= source.EnoughTime {
			f.result.Through = block
		}
	}
	return true, nil
}

func (n *node) restReceipts(err error) {
	// A node that lacks a block's receipts may have pruned them, and still have those of later blocks.
	if rpc.Is(err, rpc.Behind) {
		return
	}
	rest := afterRefusal
	if rpc.Is(err, rpc.Unreachable) {
		rest = afterOutage
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.noReceiptsUntil = time.Now().Add(rest)
}

package evm

import (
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

// retryReceipts is how long an endpoint that refused receipts is left to the log filter.
const retryReceipts = time.Hour

// byReceipts does a recheck from receipts, which hold the logs that a node's filter index misses.
// It reports false where the filter has to do.
func (s *Source) byReceipts(ctx context.Context, f *fetch) (bool, error) {
	f.mu.Lock()
	refusedAt := f.noReceiptsAt
	f.mu.Unlock()
	if !f.query.Recheck || s.Receipts == nil || time.Since(refusedAt) < retryReceipts {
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
		if rpc.Is(err, rpc.Refused) || rpc.Is(err, rpc.TooLarge) || rpc.Is(err, rpc.Unreachable) {
			f.mu.Lock()
			f.noReceiptsAt, f.result.Events = time.Now(), chain.Events{}
			f.mu.Unlock()
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if time.Since(started) >= source.EnoughTime {
			f.result.Through = block
		}
	}
	return true, nil
}

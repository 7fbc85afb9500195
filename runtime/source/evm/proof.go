package evm

import (
	"context"
	"time"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// A node that lacks part of a range may answer with what it has and no error, and behind a balancer
// no other call is sure to reach the same node. So an answer counts only as far as it proves itself:
//
//   - A log proves that the node had its block, and so all before it.
//   - A few blocks after the last log are asked for by hash, which a node that lacks them must refuse.
//   - A long run without logs has no proof. It is asked for again, after a call by hash that exposes a
//     lagging node; and many times over, where one has been exposed.
const (
	shortTail     = 4
	doubtedRounds = 10
	doubtLasts    = 10 * time.Minute
)

// readProven reads blocks, and returns the last of them up to which nothing can be missing.
func (f *fetch) readProven(ctx context.Context, filter filter, blocks chain.Range) (through uint64, logs int, err error) {
	a, err := persist(func() (answer, error) { return f.logs(ctx, filter, blocks) })
	if err != nil {
		return 0, 0, err
	}
	tail := blocks
	if a.logs > 0 {
		tail.From = a.lastBlock + 1
		// The next call covers the tail at no cost.
		if tail.Empty() || a.cut || blocks.To < f.result.Through {
			return a.lastBlock, a.logs, nil
		}
	}
	if tail.Len() <= shortTail {
		return tail.To, a.logs, f.readByHash(ctx, filter, tail)
	}
	through, err = f.confirmEmpty(ctx, filter, tail)
	return through, a.logs, err
}

func (f *fetch) readByHash(ctx context.Context, filter filter, blocks chain.Range) error {
	for number := blocks.From; number <= blocks.To; number++ {
		hash, err := f.hashOf(ctx, number)
		if err != nil {
			return err
		}
		filter.BlockHash = hash
		if _, err := persist(func() (answer, error) { return f.logs(ctx, filter, chain.Range{From: number, To: number}) }); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetch) hashOf(ctx context.Context, number uint64) (*Word, error) {
	found, err := persist(func() ([]header, error) {
		found, err := headers(ctx, f.Endpoint, number)
		return found, f.doubtIfBehind(number, err)
	})
	return &found[0].hash, err
}

// confirmEmpty asks again for blocks that came back empty, and returns how far they are now known.
func (f *fetch) confirmEmpty(ctx context.Context, filter filter, blocks chain.Range) (uint64, error) {
	for round := 0; round == 0 || (f.doubted && round < doubtedRounds); round++ {
		if err := f.expose(ctx, filter); err != nil {
			return 0, err
		}
		// Two calls in a row cannot both reach the lagging node of a pair that takes turns.
		for call := 0; call == 0 || (f.doubted && call < 2); call++ {
			a, err := persist(func() (answer, error) { return f.logs(ctx, filter, blocks) })
			if err != nil {
				return 0, err
			}
			if a.logs > 0 {
				f.doubt(a.lastBlock)
				return a.lastBlock, nil
			}
		}
	}
	return blocks.To, nil
}

// expose asks for the logs of the query's last block by its hash, until a node has it.
func (f *fetch) expose(ctx context.Context, filter filter) (err error) {
	last, calls := f.query.Blocks.To, 1
	if f.canary == nil {
		f.doubted = f.doubted || f.lacksLately(last)
		if f.canary, err = f.hashOf(ctx, last); err != nil {
			f.canary = nil
			return err
		}
		calls = 3
	}
	filter.BlockHash = f.canary
	for ; calls > 0 && err == nil; calls-- {
		_, err = persist(func() (struct{}, error) {
			return struct{}{}, f.doubtIfBehind(last, f.Call(ctx, rpc.Call{Method: "eth_getLogs", Params: []any{filter}, Decode: (*jx.Decoder).Skip}))
		})
	}
	return err
}

func (f *fetch) doubtIfBehind(block uint64, err error) error {
	if rpc.Is(err, rpc.Behind) {
		f.doubt(block)
	}
	return err
}

func (f *fetch) doubt(lacked uint64) {
	f.doubted = true
	f.mu.Lock()
	defer f.mu.Unlock()
	if lacked <= f.lacked || time.Since(f.lackedAt) > doubtLasts {
		f.lacked, f.lackedAt = lacked, time.Now()
	}
}

func (n *node) lacksLately(block uint64) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return block >= n.lacked && time.Since(n.lackedAt) <= doubtLasts
}

package pebble

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

type view struct {
	reader
	state *store.State
	// A walk seeks thousands of times, so these two iterators stay open.
	postingsIter, blockIter *pebble.Iterator
	// They copy their keys, which are built here.
	bounds   [2][1 + 32 + 4]byte
	blockKey [1 + 8]byte
}

// decodedState spares a view the decoding of a state that has not changed.
type decodedState struct {
	value []byte
	state *store.State
}

// View implements store.Ledger.
func (l *ledger) View(context.Context) (store.View, error) {
	v := &view{reader: reader{l.db.NewSnapshot(), l.format}, state: &store.State{}}
	err := v.get([]byte{tagState}, func(value []byte) error {
		if last := l.decoded.Load(); last != nil && bytes.Equal(last.value, value) {
			v.state = last.state
			return nil
		}
		if err := json.Unmarshal(value, v.state); err != nil {
			return err
		}
		l.decoded.Store(&decodedState{bytes.Clone(value), v.state})
		return nil
	})
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (v *view) State() *store.State { return v.state }

func (v *view) Close() {
	for _, it := range [...]*pebble.Iterator{v.postingsIter, v.blockIter} {
		if it != nil {
			_ = it.Close() // the read that met an error has returned it
		}
	}
	_ = v.Reader.Close()
}

func (v *view) Acts(ctx context.Context, blocks chain.Range) (acts []chain.Act, err error) {
	err = actTable.each(ctx, v.reader, blocks, func(a *chain.Act) { acts = append(acts, *a) })
	return acts, err
}

func admits[T comparable](filter *T, value T) bool { return filter == nil || *filter == value }

// Approvals seeks from each slot's newest approval to the next slot's, since a bot may have renewed one a million times.
func (v *view) Approvals(ctx context.Context, owner chain.Address, limit int) ([]chain.Approval, error) {
	prefix := v.approvalsOfOwner(&owner)
	it, err := v.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: prefixEnd(prefix)})
	if err != nil {
		return nil, err
	}
	var open []chain.Approval
	for ok := it.Last(); ok && len(open) < limit && ctx.Err() == nil; {
		if a := approvalTable.decode(v.format, it.Value()); !a.Amount.IsZero() {
			open = append(open, a)
		}
		ok = it.SeekLT(bytes.Clone(it.Key()[:len(it.Key())-positionSize]))
	}
	return open, errors.Join(it.Close(), ctx.Err())
}

func (v *view) Steps(ctx context.Context, blocks chain.Range) (steps []chain.Step, err error) {
	err = stepTable.each(ctx, v.reader, blocks, func(s *chain.Step) { steps = append(steps, *s) })
	return steps, err
}

func (v *view) Forks(ctx context.Context, blocks chain.Range) (map[uint64]chain.Fork, error) {
	forks := map[uint64]chain.Fork{}
	return forks, errors.Join(
		v.scanBlocks(ctx, blocks, true, func(b *block) bool { forks[b.number] = b.fork; return true }),
		actTable.each(ctx, v.reader, blocks, func(a *chain.Act) { forks[a.Block] = a.Fork }),
		approvalTable.each(ctx, v.reader, blocks, func(a *chain.Approval) { forks[a.Block] = a.Fork }),
		stepTable.each(ctx, v.reader, blocks, func(s *chain.Step) { forks[s.Block] = s.Fork }),
	)
}

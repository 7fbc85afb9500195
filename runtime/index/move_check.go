package index

import (
	"context"
	"fmt"
	"maps"
	"math"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
)

// check compares the copy with its source: each day's counts and sums, every act and step, and some owners' approvals.
func (m *move) check(ctx context.Context, source store.View) error {
	target, err := m.to.View(ctx)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := same("daily totals", source, target, func(v store.View) ([]store.Volume, error) { return v.Volumes(ctx, 0) }); err != nil {
		return err
	}
	if err := same("acts", source, target, func(v store.View) ([]chain.Act, error) { return v.Acts(ctx, chain.Since(0)) }); err != nil {
		return err
	}
	if err := same("steps", source, target, func(v store.View) ([]chain.Step, error) { return v.Steps(ctx, chain.Since(0)) }); err != nil {
		return err
	}
	owners, err := pebble.SomeOwners(ctx, source)
	for _, owner := range owners {
		if err == nil {
			err = same("approvals", source, target, func(v store.View) ([]chain.Approval, error) { return v.Approvals(ctx, owner, math.MaxInt) })
		}
	}
	return err
}

// same fails unless two views give the same items, in any order.
func same[T comparable](what string, source, target store.View, read func(store.View) ([]T, error)) error {
	var counts [2]map[T]int
	for i, view := range []store.View{source, target} {
		items, err := read(view)
		if err != nil {
			return err
		}
		counts[i] = map[T]int{}
		for _, item := range items {
			counts[i][item]++
		}
	}
	if !maps.Equal(counts[0], counts[1]) {
		return fmt.Errorf("the %s differ: %w", what, errCopyFaulty)
	}
	return nil
}

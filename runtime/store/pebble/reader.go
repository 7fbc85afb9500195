package pebble

import (
	"bytes"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// reader reads from a database or a snapshot of it.
type reader struct {
	pebble.Reader
	*format
}

// get calls use with the key's value, if there is one.
func (r reader) get(key []byte, use func(value []byte) error) error {
	value, closer, err := r.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(use(value), closer.Close())
}

// visitor is given each pair of a scan, and returns whether to go on. The bytes are its own only until it returns.
type visitor func(key, value []byte) (bool, error)

// scan visits the keys from lower up to, but without, upper.
func (r reader) scan(ctx context.Context, lower, upper []byte, ascending bool, visit visitor) error {
	it, err := r.NewIter(nil)
	if err != nil {
		return err
	}
	return errors.Join(scanWith(ctx, it, lower, upper, ascending, visit), it.Close())
}

func scanWith(ctx context.Context, it *pebble.Iterator, lower, upper []byte, ascending bool, visit visitor) error {
	if bytes.Compare(lower, upper) >= 0 {
		return nil
	}
	it.SetBounds(lower, upper)
	start, step := it.Last, it.Prev
	if ascending {
		start, step = it.First, it.Next
	}
	for ok := start(); ok; ok = step() {
		if err := ctx.Err(); err != nil {
			return err
		}
		value, err := it.ValueAndErr()
		if err != nil {
			return err
		}
		if more, err := visit(it.Key(), value); !more || err != nil {
			return err
		}
	}
	return it.Error()
}

func (r reader) scanBlocks(ctx context.Context, blocks chain.Range, ascending bool, visit func(*block) bool) error {
	return r.scan(ctx, numberKey(tagBlock, blocks.From), numberKey(tagBlock, blocks.To+1), ascending, func(key, value []byte) (bool, error) {
		b := r.openBlock(trailingNumber(key), value)
		return visit(&b), nil
	})
}

// scanPages visits the pages that overlap the blocks and hold transfers.
func (r reader) scanPages(ctx context.Context, blocks chain.Range, ascending bool, visit func(page uint64, vs volumes) (bool, error)) error {
	if blocks.Empty() {
		return nil
	}
	pages := r.pagesOf(blocks)
	return r.scan(ctx, numberKey(tagVolume, pages.From), numberKey(tagVolume, pages.To+1), ascending, func(key, value []byte) (bool, error) {
		return visit(trailingNumber(key), decodeVolumes(value))
	})
}

func (r reader) volumesOf(page uint64) (vs volumes, err error) {
	err = r.get(numberKey(tagVolume, page), func(value []byte) error {
		vs = decodeVolumes(value)
		return nil
	})
	return vs, err
}

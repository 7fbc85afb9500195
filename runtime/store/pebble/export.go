package pebble

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Has reports whether the directory holds a ledger of the network, or may.
func (s *Store) Has(network *chain.Network) bool {
	_, err := s.options.FS.Stat(filepath.Join(s.options.Dir, folderOf(network)))
	return !errors.Is(err, fs.ErrNotExist)
}

// Cursor is how far an export has come: the first block that is left, and then how many approvals of pruned history are not.
type Cursor struct{ Block, Approvals uint64 }

// Export gives every event of a view of this package, about so many at a time, and with each lot where to go on from.
// That includes the events of tokens that are no longer enabled.
func Export(ctx context.Context, of store.View, at Cursor, size int, visit func(*chain.Events, Cursor) error) error {
	r := of.(*view).reader
	for at.Block < math.MaxUint64 {
		events, end, err := r.exportBlocks(ctx, chain.Since(at.Block), size)
		if err != nil {
			return err
		}
		at.Block = end
		if err := visit(events, at); err != nil {
			return err
		}
	}
	return r.exportPruned(ctx, at, size, visit)
}

// exportBlocks reads the first of some blocks, and gives the one after them.
func (r reader) exportBlocks(ctx context.Context, blocks chain.Range, size int) (*chain.Events, uint64, error) {
	e := &chain.Events{}
	err := r.scanBlocks(ctx, blocks, true, func(b *block) bool {
		if e.Transfers = b.appendAll(e.Transfers); len(e.Transfers) >= size {
			blocks.To = b.number
		}
		return b.number < blocks.To
	})
	err = errors.Join(err, approvalTable.scan(ctx, r, blocks, func(a *chain.Approval) bool {
		if a.Block > blocks.To {
			return false
		}
		if e.Approvals = append(e.Approvals, *a); len(e.Approvals) >= size {
			blocks.To = a.Block
		}
		return true
	}))
	e.Trim(blocks.To)
	return e, blocks.To + 1, errors.Join(err,
		actTable.each(ctx, r, blocks, func(a *chain.Act) { e.Acts = append(e.Acts, *a) }),
		stepTable.each(ctx, r, blocks, func(s *chain.Step) { e.Steps = append(e.Steps, *s) }),
	)
}

// exportPruned gives the approvals that only their owners' lookup still has.
func (r reader) exportPruned(ctx context.Context, at Cursor, size int, visit func(*chain.Events, Cursor) error) error {
	var lot []chain.Approval
	var found uint64
	flush := func() error {
		events := &chain.Events{Approvals: lot}
		lot, at.Approvals = nil, found
		return visit(events, at)
	}
	err := r.scan(ctx, []byte{tagApprovalByOwner}, []byte{tagApprovalByOwner + 1}, true, func(key, value []byte) (bool, error) {
		kept := false
		err := r.get(append([]byte{tagApproval}, key[len(key)-positionSize:]...), func([]byte) error { kept = true; return nil })
		if err != nil || kept {
			return true, err
		}
		if found++; found > at.Approvals {
			lot = append(lot, approvalTable.decode(r.format, value))
		}
		if len(lot) < size {
			return true, nil
		}
		return true, flush()
	})
	if err != nil || len(lot) == 0 {
		return err
	}
	return flush()
}

// SomeOwners gives up to 256 owners of approvals in a view of this package: the first for each first byte.
func SomeOwners(ctx context.Context, of store.View) (owners []chain.Address, err error) {
	r := of.(*view).reader
	for first := range 256 {
		prefix := []byte{tagApprovalByOwner, byte(first)}
		err = errors.Join(err, r.scan(ctx, prefix, prefixEnd(prefix), true, func(_, value []byte) (bool, error) {
			owners = append(owners, approvalTable.decode(r.format, value).Owner)
			return false, nil
		}))
	}
	return owners, err
}

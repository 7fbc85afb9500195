package pebble

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"
)

// sink takes keys in ascending order, and copies what it is given.
type sink interface {
	Set(key, value []byte) error
	Merge(key, value []byte) error
}

// section writes a run of keys that overlaps no other section's.
type section func(sink) error

type pair struct{ key, value []byte }

type batchSink struct{ batch *pebble.Batch }

func (s batchSink) Set(key, value []byte) error   { return s.batch.Set(key, value, nil) }
func (s batchSink) Merge(key, value []byte) error { return s.batch.Merge(key, value, nil) }

// inBatch commits what write adds, all or nothing, through the log.
func (l *ledger) inBatch(write func(*pebble.Batch) error) error {
	batch := l.db.NewBatch()
	err := write(batch)
	if err == nil {
		err = batch.Commit(pebble.Sync)
	}
	return errors.Join(err, batch.Close())
}

// asTables commits the sections, all or nothing, as finished tables. That skips the log and the memtable,
// and the rows, whose keys overlap nothing, go straight to the level where they stay.
func (l *ledger) asTables(ctx context.Context, sections []section) error {
	paths := make([]string, len(sections))
	var group errgroup.Group
	for i, write := range sections {
		paths[i] = filepath.Join(l.staging, fmt.Sprintf("%d.sst", i))
		group.Go(func() error {
			file, err := l.options.FS.Create(paths[i], vfs.WriteCategoryUnspecified)
			if err != nil {
				return err
			}
			w := sstable.NewWriter(objstorageprovider.NewFileWritable(file), l.options.MakeWriterOptions(0, l.db.TableFormat()))
			return errors.Join(write(w), w.Close())
		})
	}
	err := group.Wait()
	if err == nil {
		err = l.db.Ingest(ctx, paths)
		select {
		case l.loaded <- struct{}{}:
		default:
		}
	}
	// Ingest leaves behind the tables that are empty, and all of them when it fails.
	for _, path := range paths {
		_ = l.options.FS.Remove(path)
	}
	return err
}

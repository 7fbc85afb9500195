// Package pebble keeps the tenant store in a Pebble database.
package pebble

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/store/pebble/pebblelog"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// Open opens the store in a directory, or makes it.
func Open(fs vfs.FS, dir string, log logr.Logger) (*tenant.Store, error) {
	db, err := pebble.Open(dir, &pebble.Options{FS: fs, Logger: pebblelog.Logger{Log: log}, FormatMajorVersion: pebble.FormatTableFormatV6, MemTableSize: 2 << 20})
	if err != nil {
		return nil, fmt.Errorf("opening the tenant store: %w", err)
	}
	return tenant.New(database{db})
}

type database struct{ db *pebble.DB }

func (d database) Close() error { return d.db.Close() }

func (d database) Checkpoint(into string) error {
	return d.db.Checkpoint(into, pebble.WithFlushedWAL())
}

func (d database) Get(key string, read func([]byte) error) error {
	value, closer, err := d.db.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(read(value), closer.Close())
}

func (d database) Write(values map[string][]byte, cleared []tenant.Span, durably bool) (err error) {
	batch := d.db.NewBatch()
	defer func() { _ = batch.Close() }()
	for key, value := range values {
		if value == nil {
			err = batch.Delete([]byte(key), nil)
		} else {
			err = batch.Set([]byte(key), value, nil)
		}
		if err != nil {
			return err
		}
	}
	for _, span := range cleared {
		if err := batch.DeleteRange([]byte(span.From), []byte(span.End), nil); err != nil {
			return err
		}
	}
	return batch.Commit(&pebble.WriteOptions{Sync: durably})
}

func (d database) Scan(span tenant.Span, visit func(string, []byte) bool) error {
	it, err := d.db.NewIter(&pebble.IterOptions{LowerBound: []byte(span.From), UpperBound: []byte(max(span.From, span.End))})
	if err != nil {
		return err
	}
	start, step := it.First, it.Next
	if span.Descending {
		start, step = it.Last, it.Prev
	}
	for ok := start(); ok && visit(string(it.Key()), it.Value()); {
		ok = step()
	}
	return it.Close()
}

// Package tenant is the index's second store: what no chain can rebuild. Keys are text, and values JSON.
package tenant

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble/pebblelog"
)

// formatVersion covers the keys of package watch too. docs/storage.md describes them.
const formatVersion = 1

const (
	keyVersion = "version"
	keyGrants  = "grants"
)

// Store is a small Pebble database.
type Store struct{ db *pebble.DB }

// Open opens the store in a directory, or makes it.
func Open(fs vfs.FS, dir string, log logr.Logger) (*Store, error) {
	db, err := pebble.Open(dir, &pebble.Options{FS: fs, Logger: pebblelog.Logger{Log: log}, FormatMajorVersion: pebble.FormatTableFormatV6, MemTableSize: 2 << 20})
	if err != nil {
		return nil, fmt.Errorf("opening the tenant store: %w", err)
	}
	s, version := &Store{db}, formatVersion
	if err = s.Get(keyVersion, &version); version > formatVersion {
		err = fmt.Errorf("the tenant store has format %d, and this release reads up to %d; run the newer release that wrote it", version, formatVersion)
	}
	if err == nil {
		err = s.Write(Changes{keyVersion: formatVersion})
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

// Checkpoint copies the store into a new folder on the same volume.
func (s *Store) Checkpoint(into string) error { return s.db.Checkpoint(into, pebble.WithFlushedWAL()) }

// Grants gives the table that was last set.
func (s *Store) Grants() (grants []link.Grant, err error) {
	err = s.Get(keyGrants, &grants)
	return grants, err
}

// SetGrants replaces the table.
func (s *Store) SetGrants(grants []link.Grant) error { return s.Write(Changes{keyGrants: grants}) }

// Get leaves into as it is if there is no such key.
func (s *Store) Get(key string, into any) error {
	value, closer, err := s.db.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(value, into), closer.Close())
}

// Changes gives keys new values. A nil value deletes its key.
type Changes map[string]any

// until is the value of a change that deletes the keys from its own up to this one.
type until string

// Clear deletes spans, after the other changes have been made.
func (c Changes) Clear(spans ...Span) {
	for _, span := range spans {
		c[span.From] = until(span.End)
	}
}

// Write makes all of the changes or none, durably.
func (s *Store) Write(changes Changes) error { return s.write(changes, pebble.Sync) }

// WriteSoon is Write for changes that a crash may undo at no loss.
func (s *Store) WriteSoon(changes Changes) error { return s.write(changes, pebble.NoSync) }

func (s *Store) write(changes Changes, options *pebble.WriteOptions) error {
	batch := s.db.NewBatch()
	defer func() { _ = batch.Close() }()
	var cleared []Span
	for key, value := range changes {
		if end, ok := value.(until); ok {
			cleared = append(cleared, Span{From: key, End: string(end)})
			continue
		}
		encoded, err := json.Marshal(value)
		if err == nil && value == nil {
			err = batch.Delete([]byte(key), nil)
		} else if err == nil {
			err = batch.Set([]byte(key), encoded, nil)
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
	return batch.Commit(options)
}

// Span is the keys from one up to, but without, another.
type Span struct {
	From, End  string
	Descending bool
}

// Prefix is the keys that start with a prefix.
func Prefix(prefix string) Span { return Span{From: prefix, End: prefix + "\xff"} }

// Scan visits the values of a span, until visit returns false.
func Scan[T any](s *Store, span Span, visit func(key string, value *T) bool) error {
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte(span.From), UpperBound: []byte(max(span.From, span.End))})
	if err != nil {
		return err
	}
	start, step := it.First, it.Next
	if span.Descending {
		start, step = it.Last, it.Prev
	}
	for ok := start(); ok; ok = step() {
		value := new(T)
		if err = json.Unmarshal(it.Value(), value); err != nil || !visit(string(it.Key()), value) {
			break
		}
	}
	return errors.Join(err, it.Close())
}

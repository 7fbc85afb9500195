// Package tenant is the index's second store: what no chain can rebuild. Keys are text, and values JSON.
package tenant

import (
	"encoding/json"
	"errors"

	"github.com/scanner-operator/scanner-operator/runtime/internal/stored"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// formatVersion covers the keys of package watch too. docs/storage.md describes them.
const formatVersion = 1

const (
	keyVersion = "version"
	keyGrants  = "grants"
)

// DB keeps a store's bytes. Package pebble has the one implementation, apart from this package because a front links
// this one, and would keep Pebble's code resident.
type DB interface {
	// Get calls read with a key's value, if there is one.
	Get(key string, read func(value []byte) error) error
	// Write sets the keys and then deletes the spans, all or none. A nil value deletes its key.
	Write(values map[string][]byte, cleared []Span, durably bool) error
	// Scan visits the values of a span, until visit returns false.
	Scan(span Span, visit func(key string, value []byte) bool) error
	Checkpoint(into string) error
	Close() error
}

// Store is a small database.
type Store struct{ db DB }

// New takes a database over, and closes it if it is of a newer format.
func New(db DB) (_ *Store, err error) {
	s, version := &Store{db}, formatVersion
	if err = s.Get(keyVersion, &version); err == nil {
		err = stored.CheckFormat("the tenant store", version, formatVersion)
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
func (s *Store) Checkpoint(into string) error { return s.db.Checkpoint(into) }

// Grants gives the table that was last set.
func (s *Store) Grants() (grants []link.Grant, err error) {
	err = s.Get(keyGrants, &grants)
	return grants, err
}

// SetGrants replaces the table.
func (s *Store) SetGrants(grants []link.Grant) error { return s.Write(Changes{keyGrants: grants}) }

// Get leaves into as it is if there is no such key.
func (s *Store) Get(key string, into any) error {
	return s.db.Get(key, func(value []byte) error { return json.Unmarshal(value, into) })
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
func (s *Store) Write(changes Changes) error { return s.write(changes, true) }

// WriteSoon is Write for changes that a crash may undo at no loss.
func (s *Store) WriteSoon(changes Changes) error { return s.write(changes, false) }

func (s *Store) write(changes Changes, durably bool) (err error) {
	values := make(map[string][]byte, len(changes))
	var cleared []Span
	for key, value := range changes {
		if end, isSpan := value.(until); isSpan {
			cleared = append(cleared, Span{From: key, End: string(end)})
		} else if value == nil {
			values[key] = nil
		} else if values[key], err = json.Marshal(value); err != nil {
			return err
		}
	}
	return s.db.Write(values, cleared, durably)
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
	var undecodable error
	err := s.db.Scan(span, func(key string, encoded []byte) bool {
		value := new(T)
		undecodable = json.Unmarshal(encoded, value)
		return undecodable == nil && visit(key, value)
	})
	return errors.Join(undecodable, err)
}

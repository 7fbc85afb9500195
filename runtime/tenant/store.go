// Package tenant is the index's second store: what no chain can rebuild.
package tenant

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble/pebblelog"
)

const formatVersion = 1

// Values are JSON.
const (
	keyVersion = "version"
	keyGrants  = "grants"
)

// Store is a small Pebble database. A write is durable when it returns.
type Store struct{ db *pebble.DB }

// Open opens the store in a directory, or makes it.
func Open(dir string, log logr.Logger) (*Store, error) {
	db, err := pebble.Open(dir, &pebble.Options{Logger: pebblelog.Logger{Log: log}, FormatMajorVersion: pebble.FormatTableFormatV6, MemTableSize: 1 << 20})
	if err != nil {
		return nil, fmt.Errorf("opening the tenant store: %w", err)
	}
	s, version := &Store{db}, formatVersion
	if err = s.get(keyVersion, &version); version > formatVersion {
		err = fmt.Errorf("the tenant store has format %d, and this release reads up to %d; run the newer release that wrote it", version, formatVersion)
	}
	if err == nil {
		err = s.set(keyVersion, formatVersion)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

// Grants gives the table that was last set.
func (s *Store) Grants() (grants []link.Grant, err error) {
	err = s.get(keyGrants, &grants)
	return grants, err
}

// SetGrants replaces the table.
func (s *Store) SetGrants(grants []link.Grant) error { return s.set(keyGrants, grants) }

// get leaves into as it is if there is no such key.
func (s *Store) get(key string, into any) error {
	value, closer, err := s.db.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(value, into), closer.Close())
}

func (s *Store) set(key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.db.Set([]byte(key), encoded, pebble.Sync)
}

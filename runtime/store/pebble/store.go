// Package pebble keeps each network's ledger in a Pebble database of its own, on a local volume.
package pebble

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble/pebblelog"
)

// Options configure a Store.
type Options struct {
	Dir string
	// CacheBytes is shared by all networks.
	CacheBytes int64
	// FS is the file system; nil means the operating system's.
	FS  vfs.FS
	Log logr.Logger
}

// Store is a store.Store on Pebble.
type Store struct {
	options Options
	cache   *pebble.Cache
	ledgers []*ledger

	// life ends the ledgers' background work.
	life       context.Context //nolint:containedctx // it lasts as long as the store
	end        context.CancelFunc
	background sync.WaitGroup
}

// New makes a store in a directory. Nothing is read until a ledger is opened.
func New(options Options) *Store {
	if options.FS == nil {
		options.FS = vfs.Default
	}
	s := &Store{options: options, cache: pebble.NewCache(options.CacheBytes)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

type ledger struct {
	*format
	db      *pebble.DB
	options *pebble.Options
	folder  string
	// staging is where a bulk load builds its tables.
	staging string
	// writing is held by each write, since writes read what they change.
	writing sync.Mutex
	decoded atomic.Pointer[decodedState]
	// loaded signals a bulk load.
	loaded chan struct{}
}

func folderOf(network *chain.Network) string { return "chain" + strconv.FormatInt(network.ID, 10) }

// Ledger implements store.Store.
func (s *Store) Ledger(network *chain.Network) (store.Ledger, error) {
	folder := folderOf(network)
	dir := filepath.Join(s.options.Dir, folder)
	l := &ledger{folder: folder, options: s.pebbleOptions(network), staging: filepath.Join(dir, "staging"), loaded: make(chan struct{}, 1)}
	var err error
	if l.db, err = pebble.Open(dir, l.options); err == nil {
		s.ledgers = append(s.ledgers, l)
		err = l.prepare(network)
	}
	if err == nil && (l.Version < formatVersion || l.Unposted != nil) {
		s.options.Log.Info("Migrating the ledger", "network", network.Slug, "format", formatVersion)
		err = l.migrate(s.life)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the ledger of %s: %w", network.Slug, err)
	}
	s.background.Go(func() { l.settle(s.life) })
	return l, nil
}

func (s *Store) pebbleOptions(network *chain.Network) *pebble.Options {
	o := &pebble.Options{
		Cache: s.cache, FS: s.options.FS, Merger: postingsMerger, Logger: pebblelog.Logger{Log: s.options.Log.WithValues("network", network.Slug)},
		FormatMajorVersion: pebble.FormatTableFormatV6,
		MemTableSize:       4 << 20,
		// Each bulk load adds a sublevel across all addresses. Letting several gather before they are
		// merged saves most of the rewriting, and costs a read a few more seeks.
		L0CompactionThreshold: 12,
		L0StopWritesThreshold: 40,
		// One level fewer, for the merge after a backfill to pass through.
		LBaseMaxBytes: 256 << 20,
		// Pruning frees space only once it is flushed, and on a full disk no other write comes to cause that.
		FlushDelayDeleteRange: 10 * time.Second,
	}
	// Hashes and addresses do not compress, and everything else is already packed.
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	o.TargetFileSizes[0], o.Levels[0].BlockSize = 8<<20, 8<<10
	o.EnsureDefaults()
	return o
}

func (l *ledger) prepare(network *chain.Network) error {
	m := newMeta(network)
	err := reader{Reader: l.db}.get([]byte{tagMeta}, func(value []byte) error { return json.Unmarshal(value, &m) })
	if err != nil {
		return err
	}
	if l.format, err = formatFor(m, network); err != nil {
		return err
	}
	value, err := json.Marshal(l.meta)
	if err != nil {
		return err
	}
	return errors.Join(l.db.Set([]byte{tagMeta}, value, pebble.Sync), l.options.FS.RemoveAll(l.staging), l.options.FS.MkdirAll(l.staging, 0o770))
}

// Checkpoint copies each open ledger into a folder on the same volume, mostly as hard links.
func (s *Store) Checkpoint(into string) (err error) {
	for _, l := range s.ledgers {
		err = errors.Join(err, l.db.Checkpoint(filepath.Join(into, l.folder), pebble.WithFlushedWAL()))
	}
	return err
}

// Compact merges each ledger's indexes now, which shows what work a backfill has left.
func (s *Store) Compact(ctx context.Context) (err error) {
	for _, l := range s.ledgers {
		err = errors.Join(err, l.merge(ctx))
	}
	return err
}

// Close implements store.Store.
func (s *Store) Close() (err error) {
	s.end()
	s.background.Wait()
	for _, l := range s.ledgers {
		err = errors.Join(err, l.db.Close())
	}
	s.cache.Unref()
	return err
}

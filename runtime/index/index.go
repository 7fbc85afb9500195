// Package index puts the index together: the stores, the lists, one ingest loop for each network, and its port.
// A reader is an index with no loop and no volume, which answers from another's ledger in ClickHouse.
package index

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/labels"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store/clickhouse"
)

// Index follows a set's networks and answers for its tenants.
type Index struct {
	adminHash string
	log       logr.Logger
	dir       string
	// clickHouse is set where the ledgers are there.
	clickHouse *clickhouse.Store
	// reader is set on a reader, and volume on any other index.
	reader *reader
	volume
	readers   readers
	sanctions *sanctions.Keeper
	labels    *labels.Keeper
	// labelled is whether the spec names any labels.
	labelled bool
	screener *screen.Screener
	networks []*network

	granting sync.Mutex
	grants   atomic.Pointer[grantTable]
	accounts accounts
	cores    *fair.Cores
	// strangers is the door of all requests that have no grant.
	strangers *door
}

// Open opens the stores under a directory. It uses the network only to restore an empty one.
func Open(ctx context.Context, cfg config.Index, dir string, log logr.Logger) (*Index, error) {
	specs := make([]chain.Spec, len(cfg.Networks))
	for i, n := range cfg.Networks {
		specs[i] = n.Spec
	}
	networks, err := chain.ResolveAll(specs)
	if err != nil {
		return nil, err
	}
	x := &Index{log: log, dir: dir, cores: fair.New(runtime.GOMAXPROCS(0)), strangers: newDoor()}
	if cfg.AdminToken != "" {
		x.adminHash = link.HashCredential(cfg.AdminToken)
	}
	if cfg.WriterURL != "" {
		err = x.openReader(ctx, cfg, networks)
	} else {
		err = x.openWriter(ctx, cfg, networks)
	}
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// open opens what a writer and a reader both have.
func (x *Index) open(ctx context.Context, cfg config.Index, networks []*chain.Network) (err error) {
	if x.sanctions, err = sanctions.Open(cfg.Sanctions, filepath.Join(x.dir, listsFolder), x.log.WithName("sanctions")); err != nil {
		return err
	}
	if x.labels, err = labels.Open(cfg.Labels, filepath.Join(x.dir, listsFolder), x.log.WithName("labels")); err != nil {
		return err
	}
	x.labelled = len(cfg.Labels.URLs)+len(cfg.Labels.Inline) > 0 || cfg.Labels.Dir != ""
	x.screener = screen.New(cfg.Screening, x.sanctions, x.labels)
	for i, n := range networks {
		opened, err := x.openNetwork(ctx, n, cfg.Networks[i])
		if err != nil {
			return fmt.Errorf("networks[%d]: %w", i, err)
		}
		x.networks = append(x.networks, opened)
	}
	return nil
}

// Run follows the chains and the lists until the context ends.
func (x *Index) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { x.sanctions.Run(ctx) })
	wg.Go(func() { x.labels.Run(ctx) })
	if x.reader != nil {
		wg.Go(func() { x.reader.run(ctx) })
	} else {
		x.startWriter(ctx, &wg)
	}
	for _, n := range x.networks {
		wg.Go(func() { n.run(ctx) })
	}
	wg.Wait()
}

// Close closes the stores. Call it once Run and all calls have returned.
func (x *Index) Close() (err error) {
	if x.screener != nil {
		x.screener.Close()
	}
	if x.clickHouse != nil {
		err = x.clickHouse.Close()
	}
	if x.tenants != nil {
		err = errors.Join(err, x.ledgers.Close(), x.tenants.Close())
	}
	return err
}

// Status is what the controller is told.
func (x *Index) Status() link.Status {
	status := link.Status{GrantsDigest: x.grants.Load().digest, Sanctions: x.sanctions.Status()}
	if x.reader == nil {
		status.DiskFull, status.Orphans = x.diskFull(), x.watcher.Orphans()
	}
	if x.backups != nil {
		status.Backup = new(x.backups.Status())
	}
	if x.labelled {
		status.Labels = new(x.labels.Status())
	}
	for _, n := range x.networks {
		// The first network that is in trouble speaks for all.
		if n.remote != nil && (status.Ledger == nil || status.Ledger.Available) {
			status.Ledger = new(n.remote.status())
		}
		if n.loop != nil {
			p := n.Progress(n.loop.State())
			status.Networks = append(status.Networks, link.NetworkStatus{Name: n.Slug, Synced: p.Synced, Reason: p.Reason, Message: p.Advice})
		}
	}
	return status
}

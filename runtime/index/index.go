// Package index puts the index together: the stores, the lists, one ingest loop for each network, and its port.
package index

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/backup"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/labels"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
	tenantpebble "github.com/scanner-operator/scanner-operator/runtime/tenant/pebble"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
)

// Index follows a set's networks and answers for its tenants.
type Index struct {
	adminHash string
	log       logr.Logger
	dir       string
	disk      *disk
	backups   *backup.Schedule
	ledgers   *pebble.Store
	tenants   *tenant.Store
	sanctions *sanctions.Keeper
	labels    *labels.Keeper
	// labelled is whether the spec names any labels.
	labelled bool
	watcher  *watch.Watcher
	screener *screen.Screener
	networks []*network

	granting sync.Mutex
	grants   atomic.Pointer[grantTable]
	accounts accounts
	cores    *fair.Cores
	// strangers is the door of all requests that have no grant.
	strangers *door
}

// maxCache is the ledgers' cache where the memory limit allows it. The system's page cache does the rest.
const maxCache = 96 << 20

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
	x := &Index{log: log, dir: dir, disk: &disk{dir: dir, usage: vfs.Default.GetDiskUsage, log: log}}
	x.cores, x.strangers = fair.New(runtime.GOMAXPROCS(0)), newDoor()
	restored, err := x.restore(ctx, cfg.Restore)
	if err != nil {
		return nil, fmt.Errorf("restoring: %w", err)
	}
	if cfg.AdminToken != "" {
		x.adminHash = link.HashCredential(cfg.AdminToken)
	}
	if x.tenants, err = tenantpebble.Open(vfs.Default, filepath.Join(dir, tenantsFolder), log); err != nil {
		return nil, err
	}
	x.ledgers = pebble.New(pebble.Options{Dir: filepath.Join(dir, ledgerFolder), CacheBytes: min(debug.SetMemoryLimit(-1)/6, maxCache), Log: log})
	if restored {
		// Those grants were for another set's instances, whose webhooks must not fire from here.
		err = x.tenants.SetGrants(nil)
	}
	if err = errors.Join(err, x.open(ctx, cfg, networks, dir), x.openBackups(cfg.Backup)); err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

func (x *Index) open(ctx context.Context, cfg config.Index, networks []*chain.Network, dir string) (err error) {
	if x.sanctions, err = sanctions.Open(cfg.Sanctions, filepath.Join(dir, listsFolder), x.log.WithName("sanctions")); err != nil {
		return err
	}
	if x.labels, err = labels.Open(cfg.Labels, filepath.Join(dir, listsFolder), x.log.WithName("labels")); err != nil {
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
	if x.watcher, err = watch.Open(x.tenants, cfg.Watchlists, x.log.WithName("watch")); err != nil {
		return err
	}
	grants, err := x.tenants.Grants()
	x.admit(grants)
	return err
}

// Run follows the chains and the lists until the context ends.
func (x *Index) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { x.sanctions.Run(ctx) })
	wg.Go(func() { x.labels.Run(ctx) })
	x.disk.measure()
	wg.Go(func() { x.disk.watch(ctx) })
	if x.backups != nil {
		wg.Go(func() { x.backups.Run(ctx) })
	}
	var feeds []watch.Feed
	for _, n := range x.networks {
		wg.Go(func() { n.run(ctx) })
		feeds = append(feeds, watch.Feed{Network: n.Network, Changed: n.loop.Changed})
	}
	wg.Go(func() { x.watcher.Run(ctx, x.sanctions, feeds) })
	wg.Wait()
}

// Close closes the stores. Call it once Run and all calls have returned.
func (x *Index) Close() error {
	if x.screener != nil {
		x.screener.Close()
	}
	return errors.Join(x.ledgers.Close(), x.tenants.Close())
}

// Status is what the controller is told.
func (x *Index) Status() link.Status {
	status := link.Status{GrantsDigest: x.grants.Load().digest, Sanctions: x.sanctions.Status()}
	status.DiskFull, status.Orphans = x.disk.full.Load(), x.watcher.Orphans()
	if x.backups != nil {
		status.Backup = new(x.backups.Status())
	}
	if x.labelled {
		status.Labels = new(x.labels.Status())
	}
	for _, n := range x.networks {
		p := n.loop.Progress(n.loop.State())
		status.Networks = append(status.Networks, link.NetworkStatus{Name: n.Slug, Synced: p.Synced, Reason: p.Reason, Message: p.Advice})
	}
	return status
}

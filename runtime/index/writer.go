package index

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/natefinch/atomic"

	"github.com/scanner-operator/scanner-operator/runtime/backup"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/clickhouse"
	"github.com/scanner-operator/scanner-operator/runtime/store/pebble"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
	tenantpebble "github.com/scanner-operator/scanner-operator/runtime/tenant/pebble"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
)

// volume is what an index keeps on its own disk, and a reader lacks.
type volume struct {
	disk    *disk
	backups *backup.Schedule
	tenants *tenant.Store
	watcher *watch.Watcher
	// With ClickHouse, ledgers are opened only to be moved there, under opening.
	ledgers *pebble.Store
	opening sync.Mutex
}

const (
	// maxCache is the ledgers' cache where the memory limit allows it. The system's page cache does the rest.
	maxCache = 96 << 20
	// writerFile holds the id by which ClickHouse knows this volume's index.
	writerFile = "writer-id"
)

func (x *Index) openWriter(ctx context.Context, cfg config.Index, networks []*chain.Network) error {
	x.disk = &disk{dir: x.dir, usage: vfs.Default.GetDiskUsage, log: x.log}
	restored, err := x.restore(ctx, cfg.Restore)
	if err != nil {
		return fmt.Errorf("restoring: %w", err)
	}
	tenants, err := tenantpebble.Open(vfs.Default, filepath.Join(x.dir, tenantsFolder), x.log)
	if err != nil {
		return err
	}
	x.tenants = tenants
	x.ledgers = pebble.New(pebble.Options{Dir: filepath.Join(x.dir, ledgerFolder), CacheBytes: min(debug.SetMemoryLimit(-1)/6, maxCache), Log: x.log})
	if restored {
		// Those grants were for another set's instances, whose webhooks must not fire from here.
		if err := x.tenants.SetGrants(nil); err != nil {
			return err
		}
	}
	if cfg.ClickHouse != nil {
		id, err := writerID(filepath.Join(x.dir, writerFile))
		if err != nil {
			return err
		}
		x.clickHouse = clickhouse.New(clickhouse.Options{Config: *cfg.ClickHouse, Writer: id, Log: x.log.WithName("clickhouse")})
	}
	if err := x.open(ctx, cfg, networks); err != nil {
		return err
	}
	if x.watcher, err = watch.Open(x.tenants, cfg.Watchlists, x.log.WithName("watch")); err != nil {
		return err
	}
	grants, err := x.tenants.Grants()
	x.admit(grants)
	return errors.Join(err, x.openBackups(cfg.Backup))
}

func writerID(path string) (string, error) {
	stored, err := os.ReadFile(path)
	if id := strings.TrimSpace(string(stored)); id != "" || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return id, err
	}
	id := rand.Text()
	return id, atomic.WriteFile(path, strings.NewReader(id+"\n"))
}

// diskFull reports whether ingest rests for lack of space, which it need not where it writes to ClickHouse.
func (x *Index) diskFull() bool { return x.clickHouse == nil && x.disk.full.Load() }

func (x *Index) openLocal(network *chain.Network) (store.Ledger, error) {
	x.opening.Lock()
	defer x.opening.Unlock()
	return x.ledgers.Ledger(network)
}

func (x *Index) startWriter(ctx context.Context, wg *sync.WaitGroup) {
	x.disk.measure()
	wg.Go(func() { x.disk.watch(ctx) })
	if x.backups != nil {
		wg.Go(func() { x.backups.Run(ctx) })
	}
	var feeds []watch.Feed
	for _, n := range x.networks {
		feeds = append(feeds, watch.Feed{Network: n.Network, Changed: n.loop.Changed})
	}
	wg.Go(func() { x.watcher.Run(ctx, x.sanctions, feeds) })
}

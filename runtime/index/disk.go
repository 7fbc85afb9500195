package index

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"
)

// disk stops ingest while there is still room for compactions, pruning and watchlist writes.
type disk struct {
	dir   string
	usage func(dir string) (vfs.DiskUsage, error)
	log   logr.Logger

	free, size atomic.Uint64
	full       atomic.Bool
}

// reserve is the free space under which ingest rests.
func reserve(size uint64) uint64 { return min(max(size/20, 256<<20), 4<<30, size/4) }

func (d *disk) watch(ctx context.Context) {
	// A backfill writes some tens of megabytes a second.
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			d.measure()
		}
	}
}

func (d *disk) measure() {
	usage, err := d.usage(d.dir)
	if err != nil {
		return // the stores' own errors tell what is wrong with the volume
	}
	d.free.Store(usage.AvailBytes)
	d.size.Store(usage.TotalBytes)
	least := reserve(usage.TotalBytes)
	if d.full.Load() {
		least += least / 4 // so that the condition does not flap
	}
	if full := usage.AvailBytes < least; d.full.Swap(full) != full {
		d.log.Info("free space crossed the reserve", "ingestPaused", full, "freeBytes", usage.AvailBytes)
	}
}

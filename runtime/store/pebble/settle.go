package pebble

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// settleAfter is how long after a bulk load the next is no longer expected.
	settleAfter = 3 * time.Second
	// settleFrom is the size below which layers cost a read little.
	settleFrom = 8 << 20
)

// settle merges the indexes once a backfill has ended. Each bulk load leaves a layer across all addresses, and a read
// pays a seek for each. Pebble by itself would leave a dozen for good.
func (l *ledger) settle(ctx context.Context) {
	for resting := time.After(settleAfter); ; {
		select {
		case <-ctx.Done():
			return
		case <-l.loaded:
			resting = time.After(settleAfter)
		case <-resting:
			if err := l.mergeIfGrown(ctx); err != nil && ctx.Err() == nil {
				l.options.Logger.Errorf("merging the indexes: %v", err)
			}
		}
	}
}

// mergeIfGrown waits until the ledger is half as large again as after the last merge, so merges cost a fixed share of loading.
func (l *ledger) mergeIfGrown(ctx context.Context) error {
	var merged uint64
	err := reader{Reader: l.db}.get([]byte{tagMerged}, func(value []byte) error { merged = readWide(value); return nil })
	if err != nil || l.size() < max(merged+merged/2, settleFrom) {
		return err
	}
	return l.merge(ctx)
}

func (l *ledger) size() uint64 { return uint64(l.db.Metrics().Total().TablesSize) }

// merge makes each index one sorted run, in small pieces. Rows are loaded where they stay, so it leaves them alone.
func (l *ledger) merge(ctx context.Context) (err error) {
	for _, tag := range []byte{tagPostings, tagTx} {
		err = errors.Join(err, l.db.Compact(ctx, []byte{tag}, append([]byte{tag}, bytes.Repeat([]byte{0xff}, 64)...), true))
	}
	if err != nil {
		return err
	}
	return l.db.Set([]byte{tagMerged}, appendWide(nil, l.size(), 8), pebble.Sync)
}

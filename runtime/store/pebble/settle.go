package pebble

import (
	"bytes"
	"context"
	"errors"
	"time"
)

const (
	// settleAfter is how long after a bulk load the next is no longer expected.
	settleAfter = 3 * time.Second
	// settleShare makes a merge wait until loads have added one part in this many, so merges cost a fixed share of loading.
	settleShare = 3
)

// settle merges the indexes once a backfill has ended. Each bulk load leaves a layer across all addresses, and a read
// pays a seek for each. Pebble by itself would leave a dozen for good.
func (l *ledger) settle(ctx context.Context) {
	var settled uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.loaded:
		}
		for resting := false; !resting; {
			select {
			case <-ctx.Done():
				return
			case <-l.loaded:
			case <-time.After(settleAfter):
				resting = true
			}
		}
		total := l.db.Metrics().Total()
		if (total.TableBytesIngested-settled)*settleShare < uint64(total.TablesSize) {
			continue
		}
		settled = total.TableBytesIngested
		if err := l.compact(ctx); err != nil && ctx.Err() == nil {
			l.options.Logger.Errorf("merging the indexes: %v", err)
		}
	}
}

// compact merges each index into one sorted run. Rows are loaded where they stay, so it leaves them alone.
func (l *ledger) compact(ctx context.Context) (err error) {
	for _, tag := range []byte{tagPostings, tagTx} {
		// In slices, so that closing the ledger never waits long, and the volume needs little room to spare.
		for first := 0; first < 256 && err == nil; first += 16 {
			err = errors.Join(ctx.Err(), l.db.Compact(ctx, []byte{tag, byte(first)}, append([]byte{tag, byte(first + 15)}, bytes.Repeat([]byte{0xff}, 64)...), false))
		}
	}
	return err
}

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

// compact merges each index into one sorted run, in small pieces. Rows are loaded where they stay, so it leaves them alone.
func (l *ledger) compact(ctx context.Context) (err error) {
	for _, tag := range []byte{tagPostings, tagTx} {
		err = errors.Join(err, l.db.Compact(ctx, []byte{tag}, append([]byte{tag}, bytes.Repeat([]byte{0xff}, 64)...), true))
	}
	return err
}

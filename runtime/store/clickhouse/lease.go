package clickhouse

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// An epoch is a term, which rises with each start, then random bits that keep apart two who start at once, then room to count.
const (
	termShift   = 44
	randomShift = 28
)

// A writer that was replaced stays out: its caller's state no longer describes the rows.
var errFenced = fmt.Errorf("%w: it took over from this one, which must be restarted to write again", store.ErrOtherWriter)

// writer is what only a writing ledger uses.
type writer struct {
	// writing is held through each write, since writes read what they change. It guards spoiled.
	writing lock
	// spoiled is set once a batch after the published one has been tried.
	spoiled bool
	// publishing is held while a watermark is made and inserted. It guards doubts.
	publishing lock
	doubts     uint64

	counter atomic.Uint64
	fenced  atomic.Bool
	// slots is the sum of the shards' weights.
	slots uint64
	// quorum is set while every shard has two replicas to take an insert.
	quorum atomic.Bool
	// queues is set if the server has asynchronous inserts. They wait for a timer, or are answered before they are stored.
	queues atomic.Bool
}

// claim takes the lease, and voids whatever earlier writers have not published.
func (l *ledger) claim(ctx context.Context) error {
	last, age, err := l.newest(ctx, 0)
	if isAbsent(err) || err == nil && last == nil {
		if err = l.create(ctx); err == nil {
			last, age, err = l.newest(ctx, 0)
		}
	}
	if err != nil {
		return err
	}
	if last != nil && last.Writer != l.options.Writer && age <= l.timing.lease {
		return fmt.Errorf("%w: its lease lapses %s after it stops", store.ErrOtherWriter, l.timing.lease)
	}
	if err := l.inspect(ctx); err != nil {
		return err
	}
	w := &watermark{PartitionBits: partitionBits(l.network), State: json.RawMessage("{}")}
	if last != nil {
		w = last
	}
	w.Epoch = (max(w.Version, l.counter.Load())>>termShift+1)<<termShift | rand.Uint64N(1<<(termShift-randomShift))<<randomShift //nolint:gosec // no secret
	w.addVoid(void{Batches: chain.Between(w.Batch+1, w.Epoch), Blocks: chain.Since(0)})
	w.Format, w.Writer, w.Version, w.Batch = formatVersion, l.options.Writer, w.Epoch, w.Epoch
	l.counter.Store(w.Epoch)
	l.doubts = w.Doubts
	if err := w.decodeState(nil, false); err != nil {
		return err
	}
	if err := l.insertWatermark(ctx, w); err != nil {
		return err
	}
	l.current.Store(w)
	return l.confirm(ctx)
}

// inspect refuses a profile that would give old results, and learns the server's settings and the cluster's shape.
func (l *ledger) inspect(ctx context.Context) error {
	// A server refuses a request that names a setting which it lacks, so these cannot go with every request.
	rows, err := l.client.query(ctx, "name", anyWidth, request{sql: "FROM system.settings WHERE " +
		"name = 'async_insert' OR name = 'use_query_cache' AND value = '1'"})
	if err != nil {
		return err
	}
	for _, name := range rows {
		if string(name) != "async_insert" {
			return fmt.Errorf("the profile of ClickHouse's user changes %s, which must have its default", name)
		}
		l.queues.Store(true)
	}
	if l.slots = 1; l.cluster == "" {
		return nil
	}
	rows, err = l.client.query(ctx, "toUInt64(sum(shard_weight))", 8, request{sql: "FROM system.clusters WHERE replica_num = 1 AND cluster = '" + l.cluster + "'"})
	if err != nil {
		return err
	}
	for _, r := range rows {
		l.slots = r.uint64()
	}
	if l.slots == 0 || l.slots > 256 {
		return fmt.Errorf("the weights of the cluster's shards add up to %d, and must to between 1 and 256", l.slots)
	}
	return l.seekQuorum(ctx)
}

// replicas starts a query about a table on one replica of each shard.
func (s *schema) replicas(t table) string {
	return fmt.Sprintf("FROM cluster('%s', system, replicas) WHERE database = '%s' AND table = '%s%s_local'", s.cluster, s.database, s.prefix, definitions[t].name)
}

func (l *ledger) seekQuorum(ctx context.Context) error {
	if l.cluster == "" || l.quorum.Load() {
		return nil
	}
	rows, err := l.client.query(ctx, "toUInt64(min(active_replicas))", 8, request{sql: l.replicas(sides), limit: l.timing.answer})
	l.quorum.Store(len(rows) == 1 && rows[0].uint64() >= 2)
	return err
}

// insert makes one try. A quorum keeps the rows readable when a server is lost; no answer's truth rests on it.
func (l *ledger) insert(ctx context.Context, into string, rows []byte, limit time.Duration) error {
	r := request{sql: "INSERT INTO " + into + " FORMAT RowBinary", rows: rows, limit: limit, settings: url.Values{"insert_quorum": {"0"}}}
	if l.quorum.Load() {
		r.settings = url.Values{"insert_quorum": {"2"}, "insert_quorum_timeout": {fmt.Sprint(3000 + len(rows)>>13)}}
	}
	if l.queues.Load() {
		r.settings.Set("async_insert", "0")
	}
	_, err := l.client.send(ctx, r)
	if errors.Is(err, store.ErrUnavailable) {
		l.quorum.Store(false)
	}
	return err
}

// insertWatermark may repeat the insert, since the same watermark twice is the same as once.
func (l *ledger) insertWatermark(ctx context.Context, w *watermark) error {
	body, err := json.Marshal(w)
	if err != nil {
		return err
	}
	rows := append(binary.AppendUvarint(appendUint64([]byte{0}, w.Version), uint64(len(body))), body...)
	return l.client.retry(ctx, func(bool) error {
		return l.insert(ctx, l.quoted("watermark")+" (shard, version, body)", rows, 3*l.timing.answer)
	})
}

// publish inserts a changed watermark. If that fails the next is made from the one before, which takes the change back.
func (l *ledger) publish(ctx context.Context, change func(*watermark)) error {
	return l.publishing.hold(ctx, func() error {
		if l.fenced.Load() {
			return errFenced
		}
		last := l.current.Load()
		w := last.clone()
		change(w)
		w.Version, w.Doubts = l.counter.Add(1), l.doubts
		if err := w.decodeState(last, false); err != nil {
			return err
		}
		if err := l.insertWatermark(ctx, w); err != nil {
			if w.Batch != last.Batch {
				l.doubts++
			}
			return err
		}
		// The write stands even if this look fails: only another writer's watermark hides it.
		if err := l.confirm(ctx); errors.Is(err, store.ErrOtherWriter) {
			return err
		}
		l.current.Store(w)
		return nil
	})
}

// confirm looks for a later writer's watermark.
func (l *ledger) confirm(ctx context.Context) error {
	began, own := time.Now(), l.current.Load()
	rows, err := l.client.query(ctx, "max(version)", 8, request{sql: "FROM " + l.quoted("watermark"), limit: l.timing.answer})
	if err != nil {
		return err
	}
	var version uint64
	for _, r := range rows {
		version = r.uint64()
	}
	switch {
	case version > l.counter.Load():
		l.fenced.Store(true)
		return errFenced
	case version < own.Epoch:
		l.client.turn.Add(1)
		return errBehind
	}
	return l.vouch(ctx, began)
}

func (l *ledger) heartbeat(ctx context.Context) error {
	if err := l.ready(ctx); err != nil {
		return err
	}
	return errors.Join(l.publish(ctx, func(*watermark) {}), l.seekQuorum(ctx))
}

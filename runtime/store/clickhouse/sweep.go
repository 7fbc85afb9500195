package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const voidsAtOnce = 200

// sweeper deletes the rows of voids that no view can lack any more, and then takes those off the list.
type sweeper struct {
	*ledger
	// due is the voids at hand. Their deletion was asked for at ordered.
	due     []void
	ordered time.Time
}

func (s *sweeper) step(ctx context.Context) error {
	if err := s.ready(ctx); err != nil {
		return err
	}
	// A deletion rewrites whole parts, so one is given a grace to end, and to gather voids for the next.
	order := time.Since(s.ordered) > s.timing.grace
	if order {
		s.due = slices.DeleteFunc(s.current.Load().clone().Voids, func(v void) bool { return time.Since(time.Unix(v.Time+1, 0)) < s.timing.grace })
		s.due = s.due[:min(len(s.due), voidsAtOnce)]
	}
	if len(s.due) == 0 {
		return nil
	}
	done, failures := true, error(nil)
	for t := range tables {
		condition := s.condition(t)
		if condition == "" {
			continue
		}
		gone, err := s.gone(ctx, t, condition)
		if err == nil && !gone && order {
			s.ordered = time.Now()
			// It is not repeated: a cluster has queued it even if it times out for a replica that is away.
			_, err = s.client.send(ctx, request{sql: "ALTER TABLE " + s.local(t) + s.onCluster() + " DELETE WHERE " + condition, limit: longestStatement})
		}
		done, failures = done && gone, errors.Join(failures, err)
	}
	if !done {
		return failures
	}
	due := s.due
	if s.due = nil; len(due) == voidsAtOnce {
		s.ordered = time.Time{}
	}
	return s.publish(ctx, func(w *watermark) {
		w.Voids = slices.DeleteFunc(w.Voids, func(v void) bool { return slices.Contains(due, v) })
	})
}

func (s *sweeper) condition(t table) string {
	var each []string
	for _, v := range s.due {
		if condition := v.condition(t); condition != "" {
			each = append(each, fmt.Sprintf("(%s AND mark < %d)", condition, max(v.Marks[t], 1)))
		}
	}
	return strings.Join(each, " OR ")
}

// gone reports whether no replica has such rows. A query reaches one replica of each shard, by chance, so it is
// repeated until all have answered.
func (s *sweeper) gone(ctx context.Context, t table, condition string) (bool, error) {
	rest := "FROM " + s.local(t) + " WHERE " + condition
	if s.cluster == "" {
		rows, err := s.client.query(ctx, "count()", 8, request{sql: rest})
		return len(rows) == 1 && rows[0].uint64() == 0, err
	}
	shards, err := s.client.query(ctx, "toUInt64(total_replicas)", 8, request{sql: s.replicas(sides)})
	if err != nil {
		return false, err
	}
	var replicas uint64
	for _, r := range shards {
		replicas += r.uint64()
	}
	ifClean := request{settings: elsewhere(nil), sql: fmt.Sprintf("%s AND absolute_delay < %d AND toUInt64(0) IN (SELECT count() %s)",
		s.replicas(t), int(maxReplicaDelay.Seconds()), rest)}
	clean := map[uint64]bool{}
	for range 32 {
		// A server shuns a replica for some minutes after it failed, so each is asked in turn.
		s.client.turn.Add(1)
		rows, err := s.client.query(ctx, "cityHash64(zookeeper_path, replica_name)", 8, ifClean)
		if err != nil || len(rows) < len(shards) {
			return false, err
		}
		for _, r := range rows {
			clean[r.uint64()] = true
		}
		if uint64(len(clean)) == replicas {
			return replicas > 0, nil
		}
	}
	return false, nil
}

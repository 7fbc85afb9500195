package clickhouse

import (
	"crypto/rand"
	"testing"

	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/storetest"
)

func TestCluster(t *testing.T) {
	cluster := chtest.StartCluster(t)
	place := func() config.ClickHouse {
		cfg := cluster.Config
		cfg.Database += rand.Text()
		return cfg
	}
	t.Run("a stale replica", func(t *testing.T) { testAStaleReplica(t, place()) })
	t.Run("a killed server", func(t *testing.T) { testAKilledServer(t, cluster, place()) })
	t.Run("suite", func(t *testing.T) {
		storetest.RunOnce(t, func(*testing.T) func() store.Store {
			cfg := place()
			return func() store.Store { return New(Options{Config: cfg, Writer: "one"}) }
		}, "ethereum")
	})
}

// Servers 1 and 3 stop fetching sides. They have the watermark, and for now too small a delay to be passed over.
func testAStaleReplica(t *testing.T, cfg config.ClickHouse) {
	t.Helper()
	l := open(t, cfg, "one")
	must(t, commit(t, l, 1, 1))
	for _, i := range []int{1, 3} {
		query(t, cfg.URLs[i], "SYSTEM STOP FETCHES "+l.local(sides))
		defer query(t, cfg.URLs[i], "SYSTEM START FETCHES "+l.local(sides))
	}
	l.quorum.Store(false)
	for n := uint64(2); n < 6; n++ {
		must(t, commit(t, l, n, n))
	}
	for _, url := range cfg.URLs {
		cfg.URLs = []string{url}
		reader := open(t, cfg, "")
		for range 4 {
			if n, err := revision(t, reader); err != nil {
				wantError(t, err, store.ErrUnavailable)
			} else if n < 1 {
				t.Fatal("the ledger is empty")
			}
		}
	}
	if _, err := chtest.Query(t.Context(), l.options.Config.URLs[1], l.proof(l.current.Load(), sides)); err == nil {
		t.Fatal("the replica was not stale")
	}
}

func testAKilledServer(t *testing.T, cluster *chtest.Cluster, cfg config.ClickHouse) {
	t.Helper()
	l, reader := open(t, cfg, "one"), open(t, cfg, "")
	reaches := func(want uint64) {
		t.Helper()
		eventually(t, "the reader", func() bool { n, err := revision(t, reader); return err == nil && n == want })
	}
	must(t, commit(t, l, 3, 1, 2, 3))
	must(t, l.Rollback(t.Context(), 3, &store.State{Revision: 2}))
	cluster.Kill(0)
	eventually(t, "a commit", func() bool { return commit(t, l, 4, 3, 4) == nil })
	reaches(4)

	sweep := &sweeper{ledger: l, due: l.current.Load().Voids[:1]}
	if gone, _ := sweep.gone(t.Context(), sides, sweep.condition(sides)); gone {
		t.Fatal("a void could leave while a replica is away")
	}
	cluster.Kill(1)
	_, err := reader.View(t.Context())
	wantError(t, err, store.ErrUnavailable)

	cluster.Start(0)
	cluster.Start(1)
	reaches(4)
	// ClickHouse 18.16 deletes nothing from a partition's newest part that had a quorum, so another must follow.
	n := uint64(4)
	eventually(t, "a commit with a quorum", func() bool {
		if l.heartbeat(t.Context()) != nil || !l.quorum.Load() || commit(t, l, n+1, n+1) != nil {
			return false
		}
		n++
		return l.quorum.Load()
	})
	sweepAll(t, l)
	reaches(n)
}

package invoke

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

type slowStore struct {
	ops.Caller
	asked   atomic.Int32
	failure error
}

func (s *slowStore) Ready(ctx context.Context) error {
	s.asked.Add(1)
	time.Sleep(time.Millisecond)
	return errors.Join(ctx.Err(), s.failure)
}

func TestProbesFloodNeitherTheIndexNorTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines atomic.Int32
		store := &slowStore{}
		invoker := New(store, funcr.New(func(_, _ string) { lines.Add(1) }, funcr.Options{}))

		gone, leave := context.WithCancel(t.Context())
		leave()
		var probes sync.WaitGroup
		probes.Go(func() { invoker.Ready(gone) })
		synctest.Wait()
		for range 100 {
			probes.Go(func() {
				if !invoker.Ready(t.Context()) {
					t.Error("not ready, because another prober left")
				}
			})
		}
		probes.Wait()
		if asked := store.asked.Load(); asked != 1 {
			t.Errorf("probes at one moment asked the store %d times", asked)
		}

		store.failure = errors.New("away")
		for range 100 {
			if invoker.Ready(t.Context()) {
				t.Fatal("ready while the store is away")
			}
		}
		if n := lines.Load(); n != 1 {
			t.Errorf("%d lines were logged within a second", n)
		}
	})
}

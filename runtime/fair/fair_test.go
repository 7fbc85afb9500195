package fair_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
)

// load is a tenant's workers. Their work is sleep on the test's clock, so nothing here depends on the machine.
type load struct {
	*fair.Tenant
	steps atomic.Int64
}

func (l *load) run(ctx context.Context, wg *sync.WaitGroup, workers int, step time.Duration) {
	l.Called()
	for range workers {
		wg.Go(func() {
			ctx, end := l.Begin(ctx)
			defer end()
			for ctx.Err() == nil {
				time.Sleep(step)
				l.steps.Add(int64(step))
			}
		})
	}
}

// coresOf gives the cores that each load gets, once things have settled.
func coresOf(loads ...*load) (cores []float64) {
	time.Sleep(3 * time.Second)
	for _, l := range loads {
		l.steps.Store(0)
	}
	time.Sleep(2 * time.Second)
	for _, l := range loads {
		cores = append(cores, time.Duration(l.steps.Load()).Seconds()/2)
	}
	return cores
}

func scene(t *testing.T, play func(t *testing.T, ctx context.Context, wg *sync.WaitGroup)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		defer wg.Wait()
		defer cancel()
		play(t, ctx, &wg)
	})
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if got < 0.9*want || got > 1.1*want {
		t.Errorf("%s: %.2f cores, want %.2f", what, got, want)
	}
}

func TestACoreIsKeptFreeOnlyWhileALighterTenantIsAbout(t *testing.T) {
	scene(t, func(t *testing.T, ctx context.Context, wg *sync.WaitGroup) {
		cores := fair.New(2)
		a, b := &load{Tenant: cores.Tenant()}, cores.Tenant()
		a.run(ctx, wg, 2, 5*time.Millisecond)
		near(t, "alone", coresOf(a)[0], 2)
		b.Called()
		near(t, "beside a light tenant", coresOf(a)[0], 0.5)
		started := time.Now()
		_, end := b.Begin(ctx)
		if end(); time.Since(started) > 0 {
			t.Errorf("the light tenant waited %v", time.Since(started))
		}
		time.Sleep(time.Minute)
		near(t, "after it has left", coresOf(a)[0], 2)
	})
}

func TestHeavyTenantsGetEqualTimeWhateverTheySend(t *testing.T) {
	for seed := range uint64(5) {
		scene(t, func(t *testing.T, ctx context.Context, wg *sync.WaitGroup) {
			cores, random := fair.New(2), rand.New(rand.NewPCG(seed, 0))
			loads := make([]*load, 2+random.IntN(3))
			for i := range loads {
				loads[i] = &load{Tenant: cores.Tenant()}
				loads[i].run(ctx, wg, 2+random.IntN(200), time.Duration(1+random.IntN(10))*time.Millisecond)
			}
			for _, got := range coresOf(loads...) {
				near(t, "an equal part", got, 2/float64(len(loads)))
			}
		})
	}
}

func TestTurnsThatTimedOutOrAreIdleHoldNoCore(t *testing.T) {
	scene(t, func(t *testing.T, ctx context.Context, wg *sync.WaitGroup) {
		cores := fair.New(2)
		a := &load{Tenant: cores.Tenant()}
		cores.Tenant().Called()
		for i := range 20 {
			brief, cancel := context.WithTimeout(ctx, time.Duration(i)*50*time.Millisecond)
			defer cancel()
			a.run(brief, wg, 10, 3*time.Millisecond)
		}
		time.Sleep(time.Second)
		idle, end := a.Begin(ctx)
		defer end()
		defer fair.Idle(idle)()
		a.run(ctx, wg, 3, 3*time.Millisecond)
		near(t, "afterwards", coresOf(a)[0], 0.5)
	})
}

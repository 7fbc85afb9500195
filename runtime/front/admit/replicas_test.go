package admit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/link/share"
)

const tick = 10 * time.Millisecond

// fleet is a tenant's replicas and its board, on a test's own clock. With no board the index is away.
type fleet struct {
	t        *testing.T
	board    *share.Board
	gates    []*Gate
	replicas []*share.Replica
	// phases are the ticks of each second at which the replicas report.
	phases []int
	random *rand.Rand
}

func newFleet(t *testing.T, size, perMinute, burst int, together bool) *fleet {
	f := &fleet{t: t, board: share.NewBoard(), random: rand.New(rand.NewPCG(1, 2))}
	for i := range size {
		f.gates = append(f.gates, newGate(t, perMinute, burst))
		f.replicas = append(f.replicas, share.NewReplica(f, f.gates[i]))
		if f.phases = append(f.phases, 0); !together {
			f.phases[i] = f.random.IntN(int(share.Interval / tick))
		}
	}
	return f
}

func (f *fleet) Exchange(ctx context.Context, report share.Report) (share.News, error) {
	if f.board == nil {
		return share.News{}, errors.New("away")
	}
	return f.board.Exchange(ctx, report)
}

// spread picks the replica that a request goes to.
type spread func(f *fleet, second int) int

var spreads = map[string]spread{
	"evenly":   func(f *fleet, _ int) int { return f.random.IntN(len(f.gates)) },
	"unevenly": func(f *fleet, _ int) int { return f.random.IntN(f.random.IntN(len(f.gates)) + 1) },
	"to one":   func(*fleet, int) int { return 0 },
	"in turns": func(f *fleet, second int) int { return second / 3 % len(f.gates) },
}

// run has one client send at a steady rate, and counts what is admitted and what is not.
func (f *fleet) run(span time.Duration, perMinute int, to spread) (admitted, refused int) {
	p, due, perSecond := f.gates[0].identify(httptest.NewRecorder(), &http.Request{RemoteAddr: someone}, API), 0.0, int(share.Interval/tick)
	for i := range int(span / tick) {
		time.Sleep(tick)
		for due += float64(perMinute) * tick.Minutes(); due >= 1; due-- {
			if _, ok := f.gates[to(f, i/perSecond)].take(p.account, p.limit); ok {
				admitted++
			} else {
				refused++
			}
		}
		for j, replica := range f.replicas {
			if i%perSecond != f.phases[j] {
				continue
			}
			if err := replica.Exchange(f.t.Context()); (err == nil) != (f.board != nil) {
				f.t.Fatalf("the exchange gave %v", err)
			}
		}
	}
	return admitted, refused
}

func TestReplicasHoldAClientToOneLimit(t *testing.T) {
	lowest, highest := 1.0, 1.0
	for _, c := range []struct{ replicas, perMinute, burst int }{
		{1, 1200, 40}, {2, 1200, 40}, {3, 1200, 40}, {10, 1200, 40}, {3, 6000, 200}, {3, 6000, 40}, {3, 600, 20}, {3, 120, 4},
	} {
		for name, to := range spreads {
			for _, together := range []bool{false, true} {
				for _, times := range []int{2, 20} {
					what := fmt.Sprintf("%+v, %d times the limit %s, reporting together: %v", c, times, name, together)
					// A replica takes up to a second to learn that the whole load has moved to it, and only its burst covers that.
					least := 0.9
					if name == "in turns" && c.burst < c.perMinute/60 {
						least = 0.85
					}
					synctest.Test(t, func(t *testing.T) {
						f := newFleet(t, c.replicas, c.perMinute, c.burst, together)
						for minute := range 2 {
							admitted, _ := f.run(time.Minute, times*c.perMinute, to)
							ratio := float64(admitted) / float64(c.perMinute)
							if lowest, highest = min(lowest, ratio), max(highest, ratio); ratio < least || ratio > 1.1 {
								t.Errorf("%s: %d admitted in minute %d", what, admitted, minute+1)
							}
						}
					})
				}
			}
		}
	}
	t.Logf("a minute's total was between %.1f%% and %.1f%% of the limit", 100*lowest, 100*highest)
}

func TestAClientWithinItsLimitIsNeverRefused(t *testing.T) {
	for name, to := range spreads {
		synctest.Test(t, func(t *testing.T) {
			if _, refused := newFleet(t, 3, 1200, 40, false).run(3*time.Minute, 1180, to); refused > 0 {
				t.Errorf("sending %s, %d were refused", name, refused)
			}
		})
	}
}

func TestEachReplicaLimitsAloneWhileTheIndexIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 3, 1200, 40, false)
		for _, step := range []struct {
			board     *share.Board
			low, high int
		}{{f.board, 1080, 1320}, {nil, 3 * 1080, 3 * 1240}, {share.NewBoard(), 1080, 1320}} {
			f.board = step.board
			if admitted, _ := f.run(time.Minute, 12000, spreads["evenly"]); admitted < step.low || admitted > step.high {
				t.Errorf("%d admitted, want %d..%d", admitted, step.low, step.high)
			}
		}
	})
}

func TestABatchsDebtReachesAReplicaThatNeverSawItsClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 2, 1200, 40, true)
		f.gates[0].ask(someone, 1000)
		f.run(2*time.Second, 0, nil)
		if code, stranger := f.gates[1].ask(someone, 1).Code, f.gates[1].ask("192.0.2.2:1", 1).Code; code != 429 || stranger != 200 {
			t.Errorf("the debtor got %d and a stranger %d", code, stranger)
		}
		f.run(50*time.Second, 0, nil)
		if code := f.gates[1].ask(someone, 1).Code; code != 200 {
			t.Errorf("with the debt paid: %d", code)
		}
	})
}

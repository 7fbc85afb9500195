package share

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
)

// index is a board that can be away, or lose its answers.
type index struct {
	board      *Board
	away, mute bool
	carried    int
}

func (x *index) Exchange(ctx context.Context, report Report) (News, error) {
	if x.away {
		return News{}, errors.New("away")
	}
	news, err := x.board.Exchange(ctx, report)
	x.carried += len(report.Sessions.Closed) + len(news.Sessions.Closed)
	if x.mute {
		return News{}, errors.New("lost")
	}
	return news, err
}

type front struct {
	*ClosedSessions
	*Replica
}

func newFront(t *testing.T, x Exchanger) front {
	t.Helper()
	closed, err := NewClosedSessions()
	if err != nil {
		t.Fatal(err)
	}
	return front{closed, NewReplica(x, closed)}
}

func exchange(fronts ...front) {
	for _, f := range fronts {
		_ = f.Exchange(context.Background())
	}
}

func (f front) want(t *testing.T, closed bool, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if f.Contains(id) != closed {
			t.Errorf("%s is closed: %v, want %v", id, !closed, closed)
		}
	}
}

func TestClosedSessionsReachEveryReplica(t *testing.T) {
	x := &index{board: NewBoard()}
	a, b := newFront(t, x), newFront(t, x)
	a.Add("one")
	b.Add("two")
	exchange(a, b, a)
	later := newFront(t, x)
	exchange(later)
	for _, f := range []front{a, b, later} {
		f.want(t, true, "one", "two")
		f.want(t, false, "three")
	}
	x.carried = 0
	if exchange(a, b, later); x.carried != 0 {
		t.Errorf("settled replicas still exchange %d entries", x.carried)
	}
}

func TestAFailedExchangeLosesNothing(t *testing.T) {
	x := &index{board: NewBoard()}
	a, b := newFront(t, x), newFront(t, x)
	exchange(a, b)
	x.away = true
	a.Add("one")
	exchange(a, b)
	a.want(t, true, "one")
	b.want(t, false, "one")
	x.away, x.mute = false, true
	exchange(a, b)
	x.mute = false
	exchange(a, b)
	b.want(t, true, "one")
	if total := x.board.sessions.total; total != 1 {
		t.Errorf("the board has %d entries for one session", total)
	}
}

func TestReplicasRefillARestartedIndex(t *testing.T) {
	x := &index{board: NewBoard()}
	a, b := newFront(t, x), newFront(t, x)
	a.Add("before")
	exchange(a, b)
	x.board = NewBoard()
	later := newFront(t, x)
	later.Add("after")
	// b's count of entries seen now fits the new board, and must not hide its one entry.
	exchange(later, b, b, later)
	b.want(t, true, "after")
	later.want(t, true, "before")
}

func TestBothEndsAreBounded(t *testing.T) {
	x := &index{board: NewBoard(), away: true}
	a, b := newFront(t, x), newFront(t, x)
	for i := range 3 * MaxClosed {
		a.Add(strconv.Itoa(i))
	}
	var report Report
	a.Tell(&report)
	if encoded, _ := json.Marshal(report); len(a.untold) != MaxClosed || len(encoded) > MaxReport {
		t.Errorf("%d entries wait, in %d bytes", len(a.untold), len(encoded))
	}
	x.away = false
	exchange(a, b)
	b.want(t, true, strconv.Itoa(2*MaxClosed), strconv.Itoa(3*MaxClosed-1))
	b.want(t, false, "0")

	flood := Report{Epoch: x.board.epoch, Sessions: Sessions{Seen: math.MaxUint64}}
	for i := range uint64(5 * MaxClosed) {
		flood.Sessions.Closed = append(flood.Sessions.Closed, i)
	}
	news, _ := x.Exchange(t.Context(), flood)
	if held := cap(x.board.sessions.newest); held > MaxClosed || len(news.Sessions.Closed) != MaxClosed {
		t.Errorf("the board holds %d entries and answers with %d", held, len(news.Sessions.Closed))
	}
}

func TestRunExchangesPeriodicallyAndOnStopping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := NewBoard()
		a, b := newFront(t, board), newFront(t, board)
		ctx, stop := context.WithCancel(t.Context())
		go a.Run(ctx, logr.Discard())
		go b.Run(t.Context(), logr.Discard())
		synctest.Wait()
		a.Add("one")
		time.Sleep(2*Interval + Interval/2)
		b.want(t, true, "one")

		a.Add("two")
		stop()
		time.Sleep(Interval)
		b.want(t, true, "two")
	})
}

// Package firstverdict measures what a hosted RPC plan means for a new user: the calls and the time until the
// first clean verdict, and the calls a day from then on.
package firstverdict

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// The chain is Ethereum at its real height, with the 2 million transfers a day that volumes are sized for.
const (
	height    = 24_000_000
	perBlock  = 280
	blockTime = 12 * time.Second
	// Of the default history only a sample is read, whose calls are multiplied.
	history = 30 * 24 * time.Hour
	sample  = 3 * time.Hour

	latency = 100 * time.Millisecond
	// paceWindow is long enough for each stage to have shown its pace.
	paceWindow = 40 * time.Second
)

// plan is a provider's limits on eth_getLogs, with an assumed rate.
type plan struct {
	name      string
	blocks    uint64
	logs      int
	perSecond int

	// The rest is what was measured.
	historyCalls, untilClean, untilSynced int64
	served                                float64
	secondsLeft                           *int64
}

// Measure prints the tables. They have no peer, so there are no rows.
func Measure(ctx context.Context, scanner string, out io.Writer) ([]target.Row, error) {
	plans := []*plan{
		{name: "Infura: 10,000 blocks, 10,000 logs", blocks: 10_000, logs: 10_000, perSecond: 10},
		{name: "Alchemy: 10,000 logs", logs: 10_000, perSecond: 5},
		{name: "publicnode: 50,000 blocks", blocks: 50_000, perSecond: 50},
	}
	var steady bytes.Buffer
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range plans {
		group.Go(func() error { return p.pace(ctx, scanner) })
	}
	group.Go(func() error {
		for _, p := range plans {
			if err := p.count(ctx, scanner); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error { return following(ctx, scanner, &steady) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	_, _ = fmt.Fprint(out, "| Plan | Calls a second: allowed | Served | Calls for history (scaled) | Other calls until clean | Until synced | "+
		"First clean verdict (derived) | Searches alone (derived) | As `/v1/sync` foretold |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, p := range plans {
		p.print(out)
	}
	_, err := fmt.Fprintf(out, "\n%s", &steady)
	return nil, err
}

func (p *plan) print(out io.Writer) {
	historyCalls, announced := p.historyCalls*int64(history/sample), "nothing"
	if p.secondsLeft != nil {
		announced = fmt.Sprintf("%.0f min", (float64(*p.secondsLeft)+paceWindow.Seconds())/60)
	}
	minutes := func(calls int64) float64 { return float64(calls) / p.served / 60 }
	_, _ = fmt.Fprintf(out, "| %s | %d | %.1f | %d | %d | %d | %.0f min | %.0f min | %s |\n", p.name, p.perSecond, p.served,
		historyCalls, p.untilClean, p.untilSynced, minutes(historyCalls+p.untilClean), minutes(p.untilSynced), announced)
}

func (p *plan) node(mined time.Duration) *devnet.Node {
	return devnet.New(devnet.Options{Head: height, HeadTime: time.Now().Add(-mined), MaxRange: p.blocks, MaxResults: p.logs})
}

// count runs the whole start at full speed, and counts its calls.
func (p *plan) count(ctx context.Context, program string) error {
	node, logs := p.node(sample), devnet.NewTraffic(1, 1000).Next(perBlock)
	for range sample / blockTime {
		node.Mine(logs...)
	}
	var forHistory, others atomic.Int64
	node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getLogs" && c.To > height {
			forHistory.Add(1)
		} else {
			others.Add(1)
		}
		return devnet.Fault{}
	})
	return serve(ctx, program, node, fmt.Sprintf("name: ethereum, history: %.0fh", sample.Hours()), func(s *scanner) error {
		if err := s.awaitClean(ctx); err != nil {
			return err
		}
		p.untilClean = others.Load()
		err := s.awaitSynced(ctx)
		p.historyCalls, p.untilSynced = forHistory.Load(), others.Load()
		return err
	})
}

// pace runs the default spec for a while against the plan's rate, on a chain without transfers.
func (p *plan) pace(ctx context.Context, program string) error {
	node, m := p.node(0), &meter{perSecond: p.perSecond}
	node.SetHook(m.admit)
	return serve(ctx, program, node, "name: ethereum", func(s *scanner) error {
		started := time.Now()
		return s.Await(ctx, func() bool {
			time.Sleep(time.Second / 4)
			now := s.progress(ctx)
			p.served, p.secondsLeft = float64(m.served.Load())/time.Since(started).Seconds(), now.SecondsLeft
			return now.Synced || time.Since(started) >= paceWindow
		})
	})
}

// meter serves so many calls in each second of the clock, and answers the rest with 429.
type meter struct {
	perSecond int
	served    atomic.Int64

	mu     sync.Mutex
	second int64
	calls  int
}

func (m *meter) admit(devnet.Call) devnet.Fault {
	time.Sleep(latency)
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now().Unix(); now != m.second {
		m.second, m.calls = now, 0
	}
	if m.calls++; m.calls > m.perSecond {
		return devnet.Fault{Status: http.StatusTooManyRequests}
	}
	m.served.Add(1)
	return devnet.Fault{}
}

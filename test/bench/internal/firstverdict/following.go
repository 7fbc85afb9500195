package firstverdict

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
)

// The clock is scaled: the scanner polls every quickPoll, and each poll finds the chain one default interval further.
const (
	quickPoll = 100 * time.Millisecond
	warmUp    = 15
	polls     = 60
)

// following prints the calls a day that keep each network up to date.
func following(ctx context.Context, program string, out io.Writer) error {
	slugs := []string{"ethereum", "optimism", "base", "bnb-chain", "arbitrum", "tron"}
	calls := make([][2]float64, len(slugs))
	group, ctx := errgroup.WithContext(ctx)
	for i, slug := range slugs {
		for column, bare := range []bool{false, true} {
			group.Go(func() (err error) {
				calls[i][column], err = callsPerDay(ctx, program, chain.Known(slug), bare)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, _ = fmt.Fprint(out, "| Following | Calls a day | Where logs lack `blockTimestamp` |\n|---|--:|--:|\n")
	for i, slug := range slugs {
		_, _ = fmt.Fprintf(out, "| %s | %.0f,000 | %.0f,000 |\n", slug, calls[i][0]/1000, calls[i][1]/1000)
	}
	return nil
}

func callsPerDay(ctx context.Context, program string, network *chain.Network, noLogTimestamps bool) (float64, error) {
	poll, newNode := ingest.DefaultPoll(network), devnet.New
	if network.Family == chain.Tron {
		newNode = devnet.NewTron
	}
	node := newNode(devnet.Options{
		ChainID: network.ID, Head: 1000, BlockTime: network.BlockTime, Finality: uint64(10 * poll / network.BlockTime), NoLogTimestamps: noLogTimestamps,
	})
	payment := devnet.Transfer(network.Tokens[0].Address, devnet.Account("payer"), devnet.Account("payee"), devnet.Dollars(1))
	var polled, counted atomic.Int64
	node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method == "eth_getBlockByNumber" && string(c.Params[0]) == `"latest"` {
			before := time.Duration(polled.Add(1)-1) * poll
			for range (before+poll)/network.BlockTime - before/network.BlockTime {
				node.Mine(payment)
			}
		}
		if n := polled.Load(); n > warmUp && n <= warmUp+polls {
			counted.Add(1)
		}
		return devnet.Fault{}
	})
	settings := fmt.Sprintf("name: %s, history: all, pollInterval: %s", network.Slug, quickPoll)
	err := serve(ctx, program, node, settings, func(s *scanner) error {
		return s.Await(ctx, func() bool { return polled.Load() > warmUp+polls })
	})
	return float64(counted.Load()) * float64(24*time.Hour) / float64(polls*poll), err
}

package main

import (
	"context"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
)

const (
	blockTime         = 2 * time.Second
	history           = 4 * time.Hour
	finality          = 32
	accounts          = 20_000
	transfersPerBlock = 3
)

// genesis ties heights, and with them hashes, to the clock. A restarted devnet thus continues the chain
// that an index has stored, instead of looking like a reorg of hours.
var genesis = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

type ethereum struct {
	node    *devnet.Node
	traffic *devnet.Traffic
}

// newEthereum mines the history up to now, with the story spread over it.
func newEthereum(seed uint64, now time.Time) *ethereum {
	start := now.Add(-history).Truncate(blockTime)
	e := &ethereum{
		traffic: devnet.NewTraffic(seed, accounts),
		node: devnet.New(devnet.Options{
			Head: uint64(start.Sub(genesis) / blockTime), HeadTime: start, BlockTime: blockTime, Finality: finality, Seed: seed,
		}),
	}
	steps := story()
	for i, logs := range steps {
		e.mineUntil(now.Add(-history * time.Duration(len(steps)-i) / time.Duration(len(steps)+1)))
		e.node.Mine(logs...)
	}
	e.mineUntil(now)
	return e
}

func (e *ethereum) mineUntil(t time.Time) {
	for !e.node.Head().Time.Add(blockTime).After(t) {
		e.node.Mine(e.traffic.Next(transfersPerBlock)...)
	}
}

func (e *ethereum) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(e.node.Head().Time.Add(blockTime))):
			e.mineUntil(time.Now())
		}
	}
}

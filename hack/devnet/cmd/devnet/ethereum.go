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

// liveChain is a node that keeps up with the clock.
type liveChain struct {
	node      *devnet.Node
	blockTime time.Duration
	traffic   func() []devnet.Log
}

func newEthereum(seed uint64, now time.Time) *liveChain {
	traffic := devnet.NewTraffic(seed, accounts)
	c := &liveChain{blockTime: blockTime, traffic: func() []devnet.Log { return traffic.Next(transfersPerBlock) }}
	return c.start(devnet.New, devnet.Options{Finality: finality, Seed: seed}, story(), now)
}

// start mines the history up to now, with the story spread over it.
func (c *liveChain) start(newNode func(devnet.Options) *devnet.Node, opts devnet.Options, story [][]devnet.Log, now time.Time) *liveChain {
	start := now.Add(-history).Truncate(c.blockTime)
	opts.Head, opts.HeadTime, opts.BlockTime = uint64(start.Sub(genesis)/c.blockTime), start, c.blockTime
	c.node = newNode(opts)
	for i, logs := range story {
		c.mineUntil(now.Add(-history * time.Duration(len(story)-i) / time.Duration(len(story)+1)))
		c.node.Mine(logs...)
	}
	c.mineUntil(now)
	return c
}

func (c *liveChain) mineUntil(t time.Time) {
	for !c.node.Head().Time.Add(c.blockTime).After(t) {
		c.node.Mine(c.traffic()...)
	}
}

func (c *liveChain) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(c.node.Head().Time.Add(c.blockTime))):
			c.mineUntil(time.Now())
		}
	}
}

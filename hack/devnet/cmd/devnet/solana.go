package main

import (
	"context"
	"fmt"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

var (
	solanaListed = solana.Account("listed")
	solanaDirect = solana.Account("direct")
	solanaFrozen = solana.Account("frozen")
	solanaClean  = solana.Account("clean")
)

// newSolana mines up to now, with the story in the last minutes.
func newSolana(now time.Time) *solana.Node {
	funder := solana.Account("funder")
	story := []solana.Op{
		solana.Transfer(solana.USDC, funder, solanaFrozen, solana.Dollars(60_000)),
		solana.Transfer(solana.USDC, funder, solanaClean, solana.Dollars(900)),
		solana.Transfer(solana.USDC, solanaListed, solanaDirect, solana.Dollars(25_000)),
		solana.Freeze(solana.USDC, solanaFrozen),
		solana.Approve(solana.USDC, solanaClean, solana.Account("router"), solana.Dollars(100)),
	}
	start := now.Add(-time.Duration(len(story)) * time.Minute).Truncate(solana.SlotTime)
	node := solana.New(solana.Options{Slot: uint64(start.Sub(genesis) / solana.SlotTime), Time: start})
	for i, op := range story {
		node.Skip(i)
		node.Mine(op)
		node.MineUntil(start.Add(time.Duration(i+1) * time.Minute))
	}
	return node
}

func runSolana(ctx context.Context, node *solana.Node) {
	for ticks := time.Tick(solana.SlotTime); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			node.MineUntil(now)
		}
	}
}

func solanaDescription() string {
	format := chain.Solana.Format
	return fmt.Sprintf("On Solana:\n  %s  listed\n  %s  paid by that address\n  %s  frozen by Circle\n  %s  got USDC, and has a delegate\n",
		format(solanaListed), format(solanaDirect), format(solanaFrozen), format(solanaClean))
}

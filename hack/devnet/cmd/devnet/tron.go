package main

import (
	"fmt"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const (
	tronBlockTime = 3 * time.Second
	// tronFinality is the 19 of 27 producers that solidify a block.
	tronFinality = 19
)

var (
	tronListed = devnet.Account("tron listed")
	tronDirect = devnet.Account("tron direct")
	tronFrozen = devnet.Account("tron frozen")
	tronClean  = devnet.Account("tron clean")
)

func newTron(seed uint64, now time.Time) *liveChain {
	// Another seed than Ethereum's gives other accounts.
	traffic := devnet.NewTraffic(^seed, accounts)
	c := &liveChain{blockTime: tronBlockTime, traffic: func() []devnet.Log {
		logs := traffic.Next(transfersPerBlock)
		for i := range logs {
			logs[i].Address = devnet.TronUSDT
		}
		return logs
	}}
	return c.start(devnet.NewTron, devnet.Options{Finality: tronFinality, Seed: seed}, tronStory(), now)
}

func tronStory() [][]devnet.Log {
	usdt, wallet, funder := devnet.TronUSDT, devnet.TronWallet, devnet.Account("tron funder")
	// Tron's wallets leave the address prefix in calldata.
	target := devnet.Hash(tronFrozen)
	target[11] = 0x41
	return [][]devnet.Log{
		{devnet.Transfer(usdt, funder, tronFrozen, devnet.Dollars(120_000)), devnet.Transfer(usdt, funder, tronClean, devnet.Dollars(700))},
		{devnet.Transfer(usdt, tronListed, tronDirect, devnet.Dollars(30_000))},
		wallet.Submit(1, signer(1), usdt, devnet.Calldata("addBlackList(address)", target)),
		devnet.OneTx(wallet.Confirm(1, signer(2)), devnet.TetherIndexed.Freeze(usdt, tronFrozen), wallet.Execute(1)),
	}
}

func tronDescription() string {
	format := chain.Tron.Format
	return fmt.Sprintf("On Tron:\n  %s  listed\n  %s  paid by that address\n  %s  frozen by Tether\n  %s  none of these\n",
		format(tronListed), format(tronDirect), format(tronFrozen), format(tronClean))
}

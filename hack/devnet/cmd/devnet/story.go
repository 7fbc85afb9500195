package main

import (
	"fmt"
	"strings"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// The accounts of the story are the same for every seed, so that docs and scripts can name them.
var (
	listed   = []chain.Address{devnet.Account("listed 1"), devnet.Account("listed 2"), devnet.Account("listed 3")}
	direct   = devnet.Account("direct")
	indirect = devnet.Account("indirect")
	dusted   = devnet.Account("dusted")
	frozen   = devnet.Account("frozen")
	seized   = devnet.Account("seized")
	released = devnet.Account("released")
	proposed = devnet.Account("proposed")
	clean    = devnet.Account("clean")
)

// story is what happens besides the traffic, one block's logs at a time.
func story() [][]devnet.Log {
	usdt, usdc, wallet := devnet.USDT, devnet.USDC, devnet.TetherWallet
	funder := devnet.Account("funder")
	pay := func(token, from, to chain.Address, dollars uint64) devnet.Log {
		return devnet.Transfer(token, from, to, devnet.Dollars(dollars))
	}
	propose := func(id uint64, account chain.Address) []devnet.Log {
		return wallet.Submit(id, signer(1), usdt, devnet.Calldata("addBlackList(address)", devnet.Hash(account)))
	}
	return [][]devnet.Log{
		{pay(usdt, funder, frozen, 250_000), pay(usdt, funder, seized, 80_000), pay(usdt, funder, proposed, 40_000)},
		{pay(usdc, funder, released, 9_000), pay(usdc, funder, clean, 1_200), pay(usdt, funder, dusted, 5_000)},
		{pay(usdt, listed[0], direct, 50_000), pay(usdc, listed[1], direct, 12_000)},
		{pay(usdt, direct, indirect, 20_000), pay(usdt, listed[2], dusted, 1)},
		propose(1, frozen),
		{wallet.Confirm(1, signer(2)), devnet.Tether.Freeze(usdt, seized), devnet.Circle.Freeze(usdc, released)},
		devnet.OneTx(wallet.Confirm(1, signer(3)), devnet.Tether.Freeze(usdt, frozen), wallet.Execute(1)),
		devnet.Tether.Seize(usdt, seized, devnet.Dollars(80_000)),
		{devnet.Circle.Unfreeze(usdc, released), devnet.Approval(usdc, clean, devnet.Account("router"), devnet.Dollars(500))},
		propose(2, proposed),
	}
}

func signer(n int) chain.Address { return devnet.Account(fmt.Sprint("signer ", n)) }

func sanctionsList() string {
	lines := []string{"# SIMULATED: these addresses are made up, and none is on a real sanctions list."}
	for _, address := range listed {
		lines = append(lines, chain.EVM.Format(address))
	}
	lines = append(lines, chain.Tron.Format(tronListed), chain.Solana.Format(solanaListed))
	return strings.Join(lines, "\n") + "\n"
}

func description() string {
	var out strings.Builder
	out.WriteString("SIMULATED data: no block, payment or listing here is real.\n" +
		"  /ethereum       JSON-RPC\n  /tron           the base of /jsonrpc and the wallet API\n" +
		"  /solana         JSON-RPC\n  /sanctions.txt  the list\nAddresses to try:\n")
	line := func(address chain.Address, role string) {
		fmt.Fprintf(&out, "  %s  %s\n", chain.EVM.Format(address), role)
	}
	for _, address := range listed {
		line(address, "listed")
	}
	line(direct, "paid by listed addresses")
	line(indirect, "paid by that address")
	line(dusted, "sent 1 USDT by a listed address")
	line(frozen, "frozen by Tether")
	line(seized, "frozen by Tether, and its balance destroyed")
	line(released, "frozen by Circle, then released")
	line(proposed, "named in an open freeze proposal")
	line(clean, "none of these")
	out.WriteString(tronDescription() + solanaDescription())
	return out.String()
}

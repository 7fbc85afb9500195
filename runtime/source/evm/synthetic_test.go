package evm

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
)

// No recording holds these events, so the logs here are SYNTHETIC. Their topics are the published
// hashes, written out, so that a wrong signature in the source cannot pass.

func topic(digits string) devnet.Hash { return devnet.Hash(must(hex.DecodeString(digits))) }

func data(words ...devnet.Hash) (b []byte) {
	for _, w := range words {
		b = append(b, w[:]...)
	}
	return b
}

func TestSyntheticActsOfEveryIssuer(t *testing.T) {
	type words = []devnet.Hash
	who, caller, amount := devnet.Hash(alice), devnet.Hash(bob), devnet.Word(77)
	for _, c := range []struct {
		network, token, topic string
		indexed, data         words
		action                chain.Action
		amount                uint64
	}{
		{"ethereum", "USDT", "42e160154868087d6bfdc0ca23d96a1c1cfa32f1b72ba9ba27b69b98a0d819dc", nil, words{who}, chain.Freeze, 0},
		{"ethereum", "USDT", "d7e9ec6e6ecd65492dce6bf513cd6867560d49544421d0783ddf06e76c24470c", nil, words{who}, chain.Unfreeze, 0},
		{"ethereum", "USDT", "61e6e66b0d6339b2980aecc6ccc0039736791f0ccde9ed512e789a7fbdd698c6", nil, words{who, amount}, chain.Seize, 77},
		{"arbitrum", "USDT0", "42e160154868087d6bfdc0ca23d96a1c1cfa32f1b72ba9ba27b69b98a0d819dc", words{who}, nil, chain.Freeze, 0},
		{"arbitrum", "USDT0", "406bbf2d8d145125adf1198d2cf8a67c66cc4bb0ab01c37dccd4f7c0aae1e7c7", words{who}, nil, chain.Freeze, 0},
		{"optimism", "USDT0", "665918c9e02eb2fd85acca3969cb054fc84c138e60ec4af22ab6ef2fd4c93c27", words{who}, nil, chain.Unfreeze, 0},
		{"optimism", "USDT0", "6a2859ae7902313752498feb80a014e6e7275fe964c79aa965db815db1c7f1e9", words{who}, words{amount}, chain.Seize, 77},
		{"base", "USDC", "ffa4e6181777692565cf28528fc88fd1516ea86b56da075235fa575af6a4b855", words{who}, nil, chain.Freeze, 0},
		{"ethereum", "EURC", "117e3210bb9aa7d9baff172026820255c6f6c30ba8999d1c2fd88e2848137c4e", words{who}, nil, chain.Unfreeze, 0},
		{"ethereum", "USDP", "90811a8edd3b3c17eeaefffc17f639cc69145d41a359c9843994dc2538203690", words{who}, nil, chain.Freeze, 0},
		{"ethereum", "USDP", "c3776b472ebf54114339eec9e4dc924e7ce307a97f5c1ee72b6d474e6e5e8b7c", words{who}, nil, chain.Unfreeze, 0},
		{"ethereum", "PYUSD", "1aa660498c83ea285bc55e4cfc00afcaa7120798db87b74f3c0d7c6e001bc392", words{who}, nil, chain.Freeze, 0},
		{"ethereum", "USDG", "150465b020dfc06a59269da94ed66db9b65a516cf4fdd5f583b0f12752339bbe", words{who}, nil, chain.Unfreeze, 0},
		{"ethereum", "PYUSD", "fc5960f1c5a5d2b60f031bf534af053b1bf7d9881989afaeb8b1d164db23aede", words{who}, nil, chain.Seize, 0},
		{"ethereum", "TUSD", "cf3473b85df1594d47b6958f29a32bea0abff9dd68296f7bf33443646793cfd8", words{who}, words{devnet.Word(1)}, chain.Freeze, 0},
		{"ethereum", "TUSD", "cf3473b85df1594d47b6958f29a32bea0abff9dd68296f7bf33443646793cfd8", words{who}, words{{}}, chain.Unfreeze, 0},
		{"ethereum", "TUSD", "fa8f14973a436f651cdc72fcb50527f364a3b92681dc7aacb0ebeed1e7fb7070", words{who}, words{amount}, chain.Seize, 77},
		{"bnb-chain", "USD1", "51d18786e9cb144f87d46e7b796309ea84c7c687d91e09c97f051eacf59bc528", words{caller, who}, nil, chain.Freeze, 0},
		{"bnb-chain", "FDUSD", "4f3ab9ff0cc4f039268532098e01239544b0420171876e36889d01c62c784c79", words{caller, who}, nil, chain.Unfreeze, 0},
		{"ethereum", "RLUSD", "ae7f60c1b8f645c3beffeb531169cbc446874bbf247698325318879ac850c346", nil, words{who}, chain.Freeze, 0},
		{"ethereum", "RLUSD", "0c18efbde61ac471ead6960a3f1097735c68ecdb685ae8e2a108c28385399a65", nil, words{who}, chain.Unfreeze, 0},
	} {
		network := chain.Known(c.network)
		token, topics := network.Token(c.token).Address, append(words{topic(c.topic)}, c.indexed...)
		// The same log means nothing from a token that has no such scheme.
		acts := readBlock(t, network, devnet.Raw(token, data(c.data...), topics...), devnet.Raw(network.Token("USDe").Address, data(c.data...), topics...)).Acts
		if len(acts) != 1 || acts[0].Token != token || acts[0].Subject != alice || acts[0].Action != c.action || acts[0].Amount.Uint64() != c.amount {
			t.Errorf("%s on %s, topic %s: %+v", c.token, c.network, c.topic, acts)
		}
	}
}

func TestSyntheticPaxosWipeTakesItsAmountFromTheBurn(t *testing.T) {
	pyusd, node := ethereum.Token("PYUSD").Address, devnet.New(devnet.Options{})
	node.Mine(devnet.OneTx(slices.Concat(
		[]devnet.Log{devnet.Transfer(pyusd, alice, chain.Address{}, uint256.NewInt(1))},
		devnet.Paxos.Seize(pyusd, alice, uint256.NewInt(500)), devnet.Paxos.Seize(pyusd, bob, uint256.NewInt(9)))...)...)
	for _, transfers := range [][]*chain.Token{ethereum.Tokens, nil} {
		q := upToHead(node)
		q.Transfers = transfers
		got := nodetest.ReadAll(t, open(t, ethereum, node), q, 0)
		if len(got.Acts) != 2 || got.Acts[0].Amount.Uint64() != 500 || got.Acts[1].Amount.Uint64() != 9 || (len(got.Transfers) == 0) != (transfers == nil) {
			t.Errorf("with the transfers of %d tokens: %+v", len(transfers), got)
		}
	}
}

func TestSyntheticSupplyChanges(t *testing.T) {
	issue, redeem := topic("cb8241adb0c3fdb35b70c24ce35c5eb0c17af7431c99f827d44a445ca624176a"), topic("702d5967f45f6513a38ffc42d6ba9bf230bd40e8f53b16363c7eb4fd2deb9a44")
	tron, zero, owner := chain.Known("tron"), chain.Address{}, chain.Address(devnet.TetherWallet)
	type row struct {
		kind     chain.TransferKind
		from, to chain.Address
		amount   uint64
	}
	check := func(events chain.Events, want ...row) {
		t.Helper()
		var got []row
		for _, p := range events.Transfers {
			got = append(got, row{p.Kind, p.From, p.To, p.Amount.Uint64()})
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	check(readBlock(t, ethereum,
		devnet.Raw(devnet.USDT, data(devnet.Word(1)), issue), devnet.Raw(devnet.USDT, data(devnet.Word(2)), redeem),
		devnet.Tether.Seize(devnet.USDT, alice, uint256.NewInt(3))[0], devnet.Transfer(devnet.USDT, alice, zero, uint256.NewInt(4)),
		devnet.Transfer(devnet.USDC, zero, bob, uint256.NewInt(5)), devnet.Transfer(devnet.USDC, bob, zero, uint256.NewInt(6))),
		row{chain.Mint, zero, owner, 1}, row{chain.Burn, owner, zero, 2}, row{chain.Burn, alice, zero, 3}, row{chain.Payment, alice, zero, 4},
		row{chain.Mint, zero, bob, 5}, row{chain.Burn, bob, zero, 6})
	// On Tron an Issue has a Transfer beside it, and a seizure has none.
	check(readBlock(t, tron,
		devnet.Raw(devnet.TronUSDT, data(devnet.Word(1)), issue), devnet.Transfer(devnet.TronUSDT, zero, bob, uint256.NewInt(1)),
		devnet.TetherIndexed.Seize(devnet.TronUSDT, alice, uint256.NewInt(3))[0]),
		row{chain.Mint, zero, bob, 1}, row{chain.Burn, alice, zero, 3})
}

func TestSyntheticApprovals(t *testing.T) {
	got := readBlock(t, ethereum,
		devnet.Approval(devnet.USDT, alice, bob, uint256.NewInt(1)),
		devnet.Permit2Approval(devnet.USDC, alice, bob, uint256.NewInt(2), 1800000000),
		devnet.Permit2Permit(devnet.USDC, alice, bob, uint256.NewInt(3), 1<<48-1, 7),
		devnet.Permit2Lockdown(devnet.USDC, alice, bob),
		devnet.Permit2Approval(devnet.Account("another token"), alice, bob, uint256.NewInt(4), 1),
	).Approvals
	for i := range got {
		got[i].At = chain.At{}
	}
	want := []chain.Approval{
		{Token: devnet.USDT, Owner: alice, Spender: bob, Amount: uint256.Int{1}},
		{Token: devnet.USDC, Owner: alice, Spender: bob, Amount: uint256.Int{2}, Via: chain.Permit2, Expires: 1800000000},
		{Token: devnet.USDC, Owner: alice, Spender: bob, Amount: uint256.Int{3}, Via: chain.Permit2, Expires: 1<<48 - 1},
		{Token: devnet.USDC, Owner: alice, Spender: bob, Via: chain.Permit2},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSelectorsAreThePublishedOnes(t *testing.T) {
	for signature, want := range map[string]string{
		"transactions(uint256)": "9ace38c2", "required()": "dc8452cd", chain.TetherFreeze.Getter(): "e47d6060",
	} {
		if got := fmt.Sprintf("%x", selectorOf(signature)); got != want {
			t.Errorf("%s has selector %s, want %s", signature, got, want)
		}
	}
}

func TestSyntheticMultisigSteps(t *testing.T) {
	wallet, id, signer := chain.Address(devnet.TetherWallet), devnet.Word(1), devnet.Hash(bob)
	logs := devnet.TetherWallet.Submit(1, bob, devnet.USDT, nil)[:1]
	if logs[0].Topics[0] != topic("c0ba8fe4b176c1714197d43b9cc6bcf797a4a7461c5fe8d0ef6e184ae7601e51") {
		t.Fatalf("Submission has topic %s", logs[0].Topics[0])
	}
	steps := readBlock(t, ethereum, append(logs,
		devnet.Raw(wallet, nil, topic("4a504a94899432a9846e1aa406dceb1bcfd538bb839071d49d1e5e23f5be30ef"), signer, id),
		devnet.Raw(wallet, nil, topic("f6a317157440607f36269043eb55f1287a5a19ba2216afeab88cd46cbcfb88e9"), signer, id),
		devnet.Raw(wallet, nil, topic("526441bb6c1aba3c9a4a6ca1d6545da9c2333c8c48343ef398eb858d72b79236"), id),
		devnet.Raw(wallet, nil, topic("33e13ecb54c3076d8e8bb8c2881800a4d972b792045ffae98fdf46df365fed75"), id))...).Steps
	for i := range steps {
		steps[i].At = chain.At{}
	}
	want := []chain.Step{
		{Kind: chain.Submitted, Required: 3}, {Kind: chain.Confirmed, Signer: bob}, {Kind: chain.Revoked, Signer: bob}, {Kind: chain.Failed}, {Kind: chain.Executed},
	}
	for i := range want {
		want[i].Token, want[i].ID = devnet.USDT, 1
	}
	if !slices.Equal(steps, want) {
		t.Errorf("got %+v, want %+v", steps, want)
	}
}

func TestSyntheticProposalCalldata(t *testing.T) {
	call := func(selector string, words ...devnet.Hash) []byte {
		return append(must(hex.DecodeString(selector)), data(words...)...)
	}
	who := devnet.Hash(alice)
	for name, c := range map[string]struct {
		to     chain.Address
		data   []byte
		action chain.Action
	}{
		"freeze":           {devnet.USDT, call("0ecb93c0", who), chain.Freeze},
		"unfreeze":         {devnet.USDT, call("e4997dc5", who), chain.Unfreeze},
		"seize":            {devnet.USDT, call("f3bdc228", who), chain.Seize},
		"a spare word":     {devnet.USDT, call("0ecb93c0", who, devnet.Hash{}), chain.Freeze},
		"issue":            {devnet.USDT, call("cc872b66", who), chain.NoAction},
		"another contract": {bob, call("0ecb93c0", who), chain.NoAction},
		"cut short":        {devnet.USDT, call("0ecb93c0", who)[:35], chain.NoAction},
	} {
		step := readBlock(t, ethereum, devnet.TetherWallet.Submit(5, bob, c.to, c.data)...).Steps[0]
		if step.Action != c.action || (step.Target == alice) != (c.action != chain.NoAction) {
			t.Errorf("%s: %+v", name, step)
		}
	}
}

func TestPartySearchFindsEachPaymentOnce(t *testing.T) {
	node, traffic := devnet.New(devnet.Options{MaxRange: 40}), devnet.NewTraffic(2, 3000)
	for range 100 {
		node.Mine(append(traffic.Next(5), devnet.Approval(devnet.USDT, traffic.Account(0), bob, uint256.NewInt(1)))...)
	}
	node.Mine(devnet.Tether.Freeze(devnet.USDT, alice))
	q := upToHead(node)
	for rank := uint64(0); rank < 2200; rank += 2 {
		q.Parties = append(q.Parties, traffic.Account(rank))
	}
	got := nodetest.ReadAll(t, open(t, ethereum, node), q, 0)
	nodetest.SameTransfers(t, got.Transfers, slices.DeleteFunc(node.Transfers(), func(p devnet.Payment) bool {
		return !slices.Contains(q.Parties, p.From) && !slices.Contains(q.Parties, p.To)
	}))
	if len(got.Approvals) != 0 || len(got.Acts) != 1 {
		t.Errorf("%d approvals and %d acts", len(got.Approvals), len(got.Acts))
	}
}

func TestAQueryForNothingCostsNoCall(t *testing.T) {
	node := busy(devnet.Options{}, 3, 1)
	result, err := open(t, ethereum, node).Fetch(t.Context(), source.Query{Blocks: chain.Range{To: 3}, Acts: []*chain.Token{ethereum.Token("DAI")}})
	if err != nil || result.Through != 3 || len(node.Calls()) != 0 {
		t.Errorf("%+v, %v after calls %v", result, err, node.Calls())
	}
}

func TestHeadersAreReadOnlyForLogsWithoutTimestamps(t *testing.T) {
	for bare, want := range map[bool]int{false: 0, true: 120} {
		node := busy(devnet.Options{NoLogTimestamps: bare}, 120, 3)
		readsAll(t, node)
		if got := node.Calls()["eth_getBlockByNumber"]; got != want {
			t.Errorf("%d headers were read, want %d", got, want)
		}
	}
}

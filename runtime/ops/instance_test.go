package ops_test

import (
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var (
	root, alice, bob = devnet.Account("root"), devnet.Account("alice"), devnet.Account("bob")
	hex              = chain.EVM.Format
	onAlice          = "/v1/addresses/" + hex(alice)
)

// instance serves a short story on one network of each family, through the link.
type instance struct {
	*rig.Rig
	eth, tron, sol *rig.Network
	// paid and acted are final, and pending is not.
	paid, acted, pending devnet.Block
	solanaTx             chain.TxID
}

func newInstance(t *testing.T) *instance {
	// The story ends at the present, and within one day.
	end := time.Now()
	x := &instance{
		eth:  rig.NewNetworkAt(end.Add(-72*time.Hour), "ethereum", "USDT", "EURC"),
		tron: rig.NewNetworkAt(end.Add(-time.Minute), "tron", "USDT"), sol: rig.NewNetwork("solana", "USDC"),
	}
	eurc := x.eth.Token("EURC")
	x.eth.MineAt(end.Add(-48*time.Hour), x.eth.Pay(bob, alice, 1000))
	x.paid = x.eth.MineAt(end, devnet.OneTx(x.eth.Pay(alice, bob, 30), devnet.Transfer(eurc, alice, bob, devnet.Dollars(5)))...)
	x.acted = x.eth.MineAt(end, devnet.OneTx(devnet.Tether.Freeze(devnet.USDT, bob), devnet.Circle.Freeze(eurc, bob))...)
	x.pending = x.eth.MineAt(end, devnet.Issue(devnet.USDT, devnet.Dollars(500)), x.eth.Pay(alice, alice, 2))
	x.eth.SetFinality(1)
	x.tron.MineAt(end, append(devnet.TetherIndexed.Seize(devnet.TronUSDT, root, devnet.Dollars(9)), x.tron.Pay(alice, bob, 7))...)
	x.solanaTx = x.sol.Solana.Mine(solana.Transfer(solana.USDC, solana.Account("alice"), solana.Account("bob"), solana.Dollars(3))).Txs[0]
	x.Rig = rig.Synced(t, rig.Options{
		Networks: []*rig.Network{x.eth, x.tron, x.sol}, Link: true,
		Sanctions: rig.Listing(hex(root)), Labels: rig.Labelling(hex(bob), "exchange"),
		Index: func(c *config.Index) { c.Sanctions.Refresh = time.Hour },
	})
	return x
}

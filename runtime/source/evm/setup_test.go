package evm

import (
	"net/http"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
)

var (
	ethereum   = chain.Known("ethereum")
	alice, bob = devnet.Account("alice"), devnet.Account("bob")
)

func open(t testing.TB, network *chain.Network, nodes ...http.Handler) *Source {
	t.Helper()
	s, err := New(network, nodetest.Serve(t, nodes...))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// upToHead asks for everything on an Ethereum node.
func upToHead(node *devnet.Node) source.Query {
	return nodetest.Everything(ethereum, 1, node.Head().Number)
}

// busy makes a node with so many transfers in each block.
func busy(opts devnet.Options, blocks, transfers int) *devnet.Node {
	node, traffic := devnet.New(opts), devnet.NewTraffic(1, 100)
	for range blocks {
		node.Mine(traffic.Next(transfers)...)
	}
	return node
}

// onLogs puts every eth_getLogs to a hook.
func onLogs(node *devnet.Node, hook func(devnet.Call) devnet.Fault) {
	node.SetHook(func(c devnet.Call) devnet.Fault {
		if c.Method != "eth_getLogs" {
			return devnet.Fault{}
		}
		return hook(c)
	})
}

// readsAll checks that a new source finds exactly the node's transfers.
func readsAll(t *testing.T, node *devnet.Node) {
	t.Helper()
	nodetest.SameTransfers(t, nodetest.ReadAll(t, open(t, ethereum, node), upToHead(node), 0).Transfers, node.Transfers())
}

// readBlock mines logs into the one block of a new node, and reads all of them.
func readBlock(t *testing.T, network *chain.Network, logs ...devnet.Log) chain.Events {
	t.Helper()
	node := devnet.New(devnet.Options{ChainID: network.ID})
	node.Mine(logs...)
	return nodetest.ReadAll(t, open(t, network, node), nodetest.Everything(network, 1, 1), 0)
}

func address(t testing.TB, text string) chain.Address {
	t.Helper()
	_, a, err := chain.ParseAddress(text)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

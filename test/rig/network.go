package rig

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const pollInterval = 20 * time.Millisecond

// Network is a simulated chain, and the index's settings for it. Change either before Start.
type Network struct {
	// Node is set on EVM networks and Tron, and Solana on Solana.
	*devnet.Node
	Solana *solana.Node
	// Config is given its one endpoint by Start.
	Config config.Network
	// Path is added to the endpoint's URL, as a provider's key is.
	Path string
}

// NewNetwork simulates a built-in network whose head is of now, with these tokens enabled, or all.
// Its blocks are final at once, and 30 days are kept.
func NewNetwork(slug string, tokens ...string) *Network {
	return NewNetworkAt(time.Now(), slug, tokens...)
}

// NewNetworkAt is NewNetwork with a head of another time, for a story that starts in the past.
func NewNetworkAt(head time.Time, slug string, tokens ...string) *Network {
	n := &Network{Config: config.Network{
		Spec: chain.Spec{Name: slug, Tokens: tokens}, History: 30 * 24 * time.Hour, StaleAfter: 5 * time.Minute, PollInterval: pollInterval,
	}}
	known := chain.Known(slug)
	options := devnet.Options{ChainID: known.ID, Head: 1000, HeadTime: head, BlockTime: known.BlockTime}
	for _, t := range known.Tokens {
		if len(tokens) == 0 || slices.Contains(tokens, t.Symbol) {
			options.Head = max(options.Head, t.FirstBlock+1000)
		}
	}
	switch known.Family {
	case chain.Solana:
		n.Solana = solana.New(solana.Options{Time: head})
	case chain.Tron:
		n.Node = devnet.NewTron(options)
	default:
		n.Node = devnet.New(options)
	}
	return n
}

// Token gives a built-in token's address on the network.
func (n *Network) Token(symbol string) chain.Address {
	return chain.Known(n.Config.Name).Token(symbol).Address
}

// Pay is a transfer of whole coins of the first token given to NewNetwork, to be mined on an EVM network or Tron.
func (n *Network) Pay(from, to chain.Address, coins uint64) devnet.Log {
	t := chain.Known(n.Config.Name).Token(n.Config.Tokens[0])
	amount := new(uint256.Int).Exp(uint256.NewInt(10), uint256.NewInt(uint64(t.Decimals)))
	return devnet.Transfer(t.Address, from, to, amount.Mul(amount, uint256.NewInt(coins)))
}

func (n *Network) head() uint64 {
	if n.Solana != nil {
		return n.Solana.Head().Slot
	}
	return n.Head().Number
}

func (n *Network) serve(t testing.TB) config.Network {
	var node http.Handler = n.Node
	if n.Solana != nil {
		node = n.Solana
	}
	cfg := n.Config
	cfg.RPC = []config.Endpoint{{URL: listen(t, node) + n.Path}}
	return cfg
}

func listen(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

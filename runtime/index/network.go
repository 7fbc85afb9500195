package index

import (
	"context"
	"slices"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/tron"
)

// network is one network's reader and writer.
type network struct {
	*screen.Network
	loop *ingest.Loop
}

func (x *Index) openNetwork(ctx context.Context, n *chain.Network, cfg config.Network) (*network, error) {
	src, err := newSource(n, cfg)
	if err != nil {
		return nil, err
	}
	ledger, err := x.ledgers.Ledger(n)
	if err != nil {
		return nil, err
	}
	loop, err := ingest.New(ctx, ingest.Options{
		Network: n, Config: cfg, Source: src, Ledger: ledger, Listed: listedOn(n, x.sanctions), Log: x.log.WithValues("network", n.Slug),
	})
	if err != nil {
		return nil, err
	}
	return &network{loop: loop, Network: &screen.Network{Network: n, Ledger: ledger, Progress: loop.Progress, StaleAfter: cfg.StaleAfter}}, nil
}

func newSource(n *chain.Network, cfg config.Network) (source.Source, error) {
	switch n.Family {
	case chain.Tron:
		return tron.New(n, cfg.RPC)
	default:
		return evm.New(n, cfg.RPC)
	}
}

func (n *network) run(ctx context.Context) { n.loop.Run(ctx) }

// listedOn gives the listed addresses that exist on a network. One key controls the same 20 bytes
// on EVM networks and on Tron, so a listing on either counts on both.
func listedOn(n *chain.Network, keeper screen.Sanctions) func() ([]chain.Address, bool) {
	var mu sync.Mutex
	var last *sanctions.List
	var addresses []chain.Address
	return func() ([]chain.Address, bool) {
		mu.Lock()
		defer mu.Unlock()
		if list := keeper.List(); list != last {
			last, addresses = list, list.Addresses(chain.Solana)
			if n.Family != chain.Solana {
				addresses = slices.Concat(list.Addresses(chain.EVM), list.Addresses(chain.Tron))
				slices.SortFunc(addresses, chain.Address.Compare)
				addresses = slices.Compact(addresses)
			}
		}
		return addresses, last != nil
	}
}

package index

import (
	"context"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/solana"
	"github.com/scanner-operator/scanner-operator/runtime/source/tron"
)

// network is one network's reader and writer.
type network struct {
	*screen.Network
	loop *ingest.Loop
	// demand is set where addresses are filled on demand.
	demand *ingest.Demand
}

func (x *Index) openNetwork(ctx context.Context, chainNetwork *chain.Network, cfg config.Network) (*network, error) {
	ledger, err := x.ledgers.Ledger(chainNetwork)
	if err != nil {
		return nil, err
	}
	n := &network{Network: x.screener.Network(chainNetwork, screen.Sources{Ledger: ledger, StaleAfter: cfg.StaleAfter})}
	options := ingest.Options{Network: chainNetwork, Config: cfg, Ledger: ledger, Listed: n.Listed, DiskFull: x.disk.full.Load, Log: x.log.WithValues("network", n.Slug)}
	var accounts *solana.Source
	if n.Family == chain.Solana {
		accounts, err = solana.New(chainNetwork, cfg.RPC)
		options.Source, n.Accounts = accounts, solanaAccounts{accounts}
	} else {
		newSource := evm.New
		if n.Family == chain.Tron {
			newSource = tron.New
		}
		var contracts *evm.Source
		contracts, err = newSource(chainNetwork, cfg.RPC)
		options.Source, n.Contracts = contracts, contracts
	}
	if err != nil {
		return nil, err
	}
	if n.loop, err = ingest.New(ctx, options); err != nil {
		return nil, err
	}
	n.Progress = n.loop.Progress
	if accounts != nil && !cfg.EveryBlock {
		n.demand = ingest.NewDemand(n.loop, accounts)
		n.Demand = n.demand
	}
	return n, nil
}

func (n *network) run(ctx context.Context) {
	var wg sync.WaitGroup
	if n.demand != nil {
		wg.Go(func() { n.demand.Run(ctx) })
	}
	n.loop.Run(ctx)
	wg.Wait()
}

type solanaAccounts struct{ *solana.Source }

func (s solanaAccounts) Transfers(ctx context.Context, id chain.TxID) ([]chain.Transfer, error) {
	tx, err := s.Transaction(ctx, id)
	if err != nil {
		return nil, err
	}
	return tx.Transfers, nil
}

package index

import (
	"context"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ingest"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/solana"
	"github.com/scanner-operator/scanner-operator/runtime/source/tron"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// network is one network's reader and writer.
type network struct {
	*screen.Network
	source source.Source
	// remote is set where the ledger is in ClickHouse.
	remote *remoteLedger
	// loop is set on the writer, and demand too where addresses are filled on demand.
	loop   *ingest.Loop
	demand *ingest.Demand
}

func (x *Index) openNetwork(ctx context.Context, chainNetwork *chain.Network, cfg config.Network) (*network, error) {
	n := &network{Network: x.screener.Network(chainNetwork, screen.Sources{StaleAfter: cfg.StaleAfter})}
	if err := n.openSource(cfg); err != nil {
		return nil, err
	}
	options := ingest.Options{Network: chainNetwork, Config: cfg, Source: n.source, Listed: n.Listed, Log: x.log.WithValues("network", n.Slug)}
	var err error
	if x.clickHouse == nil {
		if n.Ledger, err = x.ledgers.Ledger(chainNetwork); err != nil {
			return nil, err
		}
		options.Ledger, options.DiskFull = n.Ledger, x.diskFull
		if n.loop, err = ingest.New(ctx, options); err != nil {
			return nil, err
		}
		n.Progress = n.loop.Progress
	} else {
		if options.Ledger, err = x.clickHouse.Ledger(chainNetwork); err != nil {
			return nil, err
		}
		n.remote = &remoteLedger{Ledger: options.Ledger, log: options.Log}
		n.Ledger = n.remote
	}
	accounts, isSolana := n.source.(*solana.Source)
	onDemand := isSolana && !cfg.EveryBlock
	if x.reader != nil {
		if n.Progress = x.reader.progressOf(n); onDemand {
			n.Demand = relayedDemand{x, n}
		}
		return n, nil
	}
	if n.remote != nil {
		n.loop = ingest.NewUnread(options)
		n.Progress = func(s *store.State) store.Progress { return n.remote.qualify(n.loop.Progress(s)) }
		if x.ledgers.Has(chainNetwork) {
			n.remote.move.Store(&move{network: chainNetwork, to: options.Ledger, open: x.openLocal, log: options.Log})
		}
	}
	if onDemand {
		n.demand = ingest.NewDemand(n.loop, accounts)
		n.Demand = n.demand
	}
	return n, nil
}

func (n *network) openSource(cfg config.Network) error {
	if n.Family == chain.Solana {
		accounts, err := solana.New(n.Network.Network, cfg.RPC)
		n.source, n.Accounts = accounts, solanaAccounts{accounts}
		return err
	}
	newSource := evm.New
	if n.Family == chain.Tron {
		newSource = tron.New
	}
	contracts, err := newSource(n.Network.Network, cfg.RPC)
	n.source, n.Contracts = contracts, contracts
	return err
}

func (n *network) run(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	if n.remote != nil {
		wg.Go(func() { n.remote.watch(ctx) })
		n.remote.moveIn(ctx)
	}
	if n.loop == nil {
		return
	}
	if n.demand != nil {
		wg.Go(func() { n.demand.Run(ctx) })
	}
	n.loop.Run(ctx)
}

type solanaAccounts struct{ *solana.Source }

func (s solanaAccounts) Transfers(ctx context.Context, id chain.TxID) ([]chain.Transfer, error) {
	tx, err := s.Transaction(ctx, id)
	if err != nil {
		return nil, err
	}
	return tx.Transfers, nil
}

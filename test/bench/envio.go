package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing/fstest"
	"time"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

const (
	envioConfig = `name: peer
address_format: lowercase
field_selection: {transaction_fields: [hash]}
chains:
  - id: 1
    start_block: %d
    end_block: %d
    rpc: {url: %q, for: sync, initial_block_interval: 100, interval_ceiling: 100}
    contracts:
      - {name: Token, address: %q, events: [{event: "Transfer(address indexed from, address indexed to, uint256 value)"}]}
`
	envioSchema  = `type Transfer { id: ID!, height: Int!, time: Int!, hash: String!, payer: String! @index, recipient: String! @index, value: BigInt! }`
	envioHandler = `import { indexer } from "envio";

indexer.onEvent({ contract: "Token", event: "Transfer" }, async ({ event: { block, logIndex, transaction, params }, context }) => {
  context.Transfer.set({
    id: block.number + "-" + logIndex, height: block.number, time: block.timestamp, hash: transaction.hash,
    payer: params.from, recipient: params.to, value: params.value,
  });
});
`
)

// envioProject writes a project that stores what Shovel does, and uses the packages installed beside the command.
func (b *bench) envioProject(w sim.Workload, nodeURL string) (dir string, err error) {
	script, err := filepath.EvalSymlinks(b.envio)
	if err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(b.dir, "envio"); err != nil {
		return "", err
	}
	return dir, errors.Join(os.Symlink(filepath.Dir(filepath.Dir(script)), filepath.Join(dir, "node_modules")), os.CopyFS(dir, fstest.MapFS{
		"package.json":             {Data: []byte(`{"type": "module"}`)},
		"config.yaml":              {Data: fmt.Appendf(nil, envioConfig, sim.FirstBlock, w.LastBlock(), nodeURL, sim.USDT)},
		"schema.graphql":           {Data: []byte(envioSchema)},
		"src/handlers/transfer.ts": {Data: []byte(envioHandler)},
	}))
}

func (b *bench) runEnvio(ctx context.Context, db *postgres, node *sim.Node, nodeURL string) (backfill, error) {
	// Envio knows its maker's services, and listens on every interface.
	links, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		return backfill{}, errors.Join(err, errors.New("-envio needs a network namespace with loopback alone, which make bench ENVIO=1 makes"))
	}
	dir, err := b.envioProject(node.Workload, nodeURL)
	if err != nil {
		return backfill{}, err
	}
	at := db.conn.Config()
	run := func(command string) (*sim.Process, error) {
		p, err := sim.Start(ctx, dir, nil, "env", "DO_NOT_TRACK=1", "ENVIO_TUI=false", "ENVIO_HASURA=false", "ENVIO_PG_SSL_MODE=false",
			"ENVIO_PG_HOST="+at.Host, fmt.Sprint("ENVIO_PG_PORT=", at.Port), "ENVIO_PG_USER="+at.User, "ENVIO_PG_DATABASE="+at.Database,
			"ENVIO_PG_SCHEMA=public", b.envio, command)
		if err != nil {
			return nil, err
		}
		return p, p.Wait()
	}
	if _, err := run("codegen"); err != nil {
		return backfill{}, err
	}
	// It ends by itself, once it has stored the last block and built its indexes.
	started := time.Now()
	envio, err := run("start")
	if err != nil {
		return backfill{}, err
	}
	state := envio.Cmd.ProcessState
	result := backfill{wall: time.Since(started).Seconds(), cpu: (state.UserTime() + state.SystemTime()).Seconds()}
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		result.peakMiB = float64(usage.Maxrss) / 1024
	}
	_, err = db.conn.Exec(ctx, `alter table "Transfer" rename to transfer`)
	return result, err
}

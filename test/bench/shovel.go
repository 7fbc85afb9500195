package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// shovelConfig stores what the scanner does of a transfer, at Shovel's fastest batch size. A task fetches, decodes and
// stores in turn, so it takes several, each with a part of the blocks, to keep the cores busy.
func shovelConfig(database, node string, w sim.Workload, tasks int) ([]byte, error) {
	type object = map[string]any
	var columns []object
	for _, c := range [][2]string{{"log_addr", "bytea"}, {"block_time", "numeric"}, {"tx_hash", "bytea"}, {"from", "bytea"}, {"to", "bytea"}, {"value", "numeric"}} {
		columns = append(columns, object{"name": c[0], "type": c[1]})
	}
	field := func(name string) object { return object{"name": name, "column": name} }
	input := func(name, kind string) object {
		return object{"name": name, "column": name, "type": kind, "indexed": kind == "address"}
	}
	token := field("log_addr")
	token["filter_op"], token["filter_arg"] = "contains", []string{sim.USDT[2:]}
	var integrations []object
	start := func(task int) int { return sim.FirstBlock + w.Transfers/sim.PerBlock*task/tasks }
	for task := range tasks {
		integrations = append(integrations, object{
			"name": fmt.Sprintf("part_%03d", task), "enabled": true, "sources": []object{{"name": "node", "start": start(task), "stop": start(task+1) - 1}},
			"table": object{"name": "transfer", "columns": columns},
			"block": []object{field("block_time"), field("tx_hash"), token},
			"event": object{"name": "Transfer", "type": "event", "inputs": []object{input("from", "address"), input("to", "address"), input("value", "uint256")}},
		})
	}
	return json.Marshal(object{
		"pg_url":       database,
		"eth_sources":  []object{{"name": "node", "chain_id": 1, "url": node, "batch_size": 100, "concurrency": 1}},
		"integrations": integrations,
	})
}

func (b *bench) runShovel(ctx context.Context, db *postgres, node *sim.Node, nodeURL string) (backfill, error) {
	tasks := min(runtime.NumCPU(), node.Transfers/sim.PerBlock)
	config, err := shovelConfig(db.url, nodeURL, node.Workload, tasks)
	if err = errors.Join(err, os.WriteFile(filepath.Join(b.dir, "shovel.json"), config, 0o600)); err != nil {
		return backfill{}, err
	}
	started := time.Now()
	// Its heap is so small that by default a fifth of its time goes to collecting it.
	shovel, err := sim.Start(ctx, b.dir, nil, "env", "GOGC=800", b.shovel, "-config", "shovel.json", "-l", "127.0.0.1:0")
	if err != nil {
		return backfill{}, err
	}
	defer shovel.Stop()
	// Asking the database all along would slow it, so that starts only once the last range has been served.
	err = shovel.Await(ctx, func() bool {
		var done int
		return node.ServedLast.Load() && db.conn.QueryRow(ctx, "select count(*) from shovel.task_updates where num = stop").Scan(&done) == nil && done == tasks
	})
	if err == nil {
		// Sorting once costs PostgreSQL far less than inserting each row.
		_, err = db.conn.Exec(ctx, `create index on transfer ("from"); create index on transfer ("to")`)
	}
	return backfill{wall: time.Since(started).Seconds(), cpu: shovel.CPU(), peakMiB: shovel.PeakMiB()}, err
}

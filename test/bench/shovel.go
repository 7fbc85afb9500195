package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// postgres is a server of its own, with a gigabyte of buffers and fsync on.
type postgres struct {
	*sim.Process
	bin, dir, url string
}

func startPostgres(ctx context.Context, bin string) (*postgres, error) {
	// The server refuses to run as root, and another user cannot enter the benchmark's folder.
	dir, err := os.MkdirTemp("", "bench-postgres")
	if err != nil {
		return nil, err
	}
	var credential *syscall.Credential
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return nil, err
		}
		uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
		credential = &syscall.Credential{Uid: uint32(uid)}
		if err := os.Chown(dir, int(uid), -1); err != nil {
			return nil, err
		}
	}
	initdb, err := sim.Start(ctx, dir, credential, filepath.Join(bin, "initdb"), "--pgdata", "data", "--username", "postgres", "--auth", "trust")
	if err != nil {
		return nil, err
	}
	address, err := sim.FreeAddress(ctx)
	if err = errors.Join(err, initdb.Cmd.Wait()); err != nil {
		return nil, fmt.Errorf("initdb (see %s): %w", initdb.Log, err)
	}
	host, port, _ := net.SplitHostPort(address)
	p := &postgres{bin: bin, dir: dir, url: "postgres://postgres@" + address + "/postgres"}
	p.Process, err = sim.Start(ctx, dir, credential, filepath.Join(bin, "postgres"), "-D", "data", "-h", host, "-p", port, "-k", dir, "-c", "shared_buffers=1GB")
	if err != nil {
		return nil, err
	}
	return p, p.Await(ctx, func() bool { _, err := p.query(ctx, "select 1"); return err == nil })
}

func (p *postgres) close() {
	p.Stop()
	_ = os.RemoveAll(p.dir)
}

func (p *postgres) query(ctx context.Context, sql string) (string, error) {
	out, err := exec.CommandContext(ctx, filepath.Join(p.bin, "psql"), "--no-psqlrc", "--no-align", "--tuples-only", "--command", sql, p.url).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("psql: %w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// shovelConfig stores what the scanner does of a transfer, with indexes on both parties, at Shovel's fastest batch size.
func shovelConfig(database, node string, w sim.Workload) ([]byte, error) {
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
	return json.Marshal(object{
		"pg_url":      database,
		"eth_sources": []object{{"name": "node", "chain_id": 1, "url": node, "batch_size": 100, "concurrency": 1}},
		"integrations": []object{{
			"name": "transfer", "enabled": true, "sources": []object{{"name": "node", "start": sim.FirstBlock, "stop": w.LastBlock()}},
			"table": object{"name": "transfer", "columns": columns, "index": [][]string{{"from"}, {"to"}}},
			"block": []object{field("block_time"), field("tx_hash"), token},
			"event": object{"name": "Transfer", "type": "event", "inputs": []object{input("from", "address"), input("to", "address"), input("value", "uint256")}},
		}},
	})
}

// loadWithShovel measures a backfill into a new server, and checks its rows.
func loadWithShovel(ctx context.Context, program, postgresBin, dir string, w sim.Workload) (b backfill, err error) {
	db, err := startPostgres(ctx, postgresBin)
	if err != nil {
		return b, err
	}
	defer db.close()
	n := &sim.Node{Workload: w}
	upstream := httptest.NewServer(n)
	defer upstream.Close()
	config, err := shovelConfig(db.url, upstream.URL, w)
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "shovel.json"), config, 0o600)); err != nil {
		return b, err
	}
	started, idle := time.Now(), db.CPU()
	shovel, err := sim.Start(ctx, dir, nil, program, "-config", "shovel.json", "-l", "127.0.0.1:0")
	if err != nil {
		return b, err
	}
	defer shovel.Stop()
	// Asking the database all along would slow it, so that starts only once the last range has been served.
	err = shovel.Await(ctx, func() bool {
		if !n.ServedLast.Load() {
			return false
		}
		last, _ := db.query(ctx, "select max(num) from shovel.task_updates")
		return last == strconv.FormatUint(w.LastBlock(), 10)
	})
	if err != nil {
		return b, err
	}
	b = backfill{transfers: w.Transfers, wall: time.Since(started).Seconds(), cpu: shovel.CPU() + db.CPU() - idle, calls: n.Calls.Load(), peakMiB: shovel.PeakMiB()}
	figures, err := db.query(ctx, "select count(*) || ' ' || sum(value) || ' ' || pg_total_relation_size('transfer') from transfer")
	var rows int
	var sum string
	if err == nil {
		_, err = fmt.Sscan(figures, &rows, &sum, &b.bytes)
	}
	return b, errors.Join(err, check(w, "Shovel", rows, sum))
}

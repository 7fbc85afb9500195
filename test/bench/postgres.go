package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// postgres is a server of its own, with fsync on.
type postgres struct {
	*sim.Process
	conn     *pgx.Conn
	dir, url string
}

// settings suit a bulk load: the buffers hold all, and no checkpoint falls within it.
var settings = []string{"shared_buffers=2GB", "max_wal_size=8GB", "checkpoint_timeout=1h", "wal_level=minimal", "max_wal_senders=0", "maintenance_work_mem=256MB"}

// ownerOf hands the folder to another user if this one is root, as whom the server refuses to run.
func ownerOf(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid)}, os.Chown(dir, int(uid), -1)
}

func startPostgres(ctx context.Context, bin string) (_ *postgres, err error) {
	p := &postgres{}
	// Another user cannot enter the benchmark's folder.
	if p.dir, err = os.MkdirTemp("", "bench-postgres"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	owner, err := ownerOf(p.dir)
	if err != nil {
		return nil, err
	}
	initdb, err := sim.Start(ctx, p.dir, owner, filepath.Join(bin, "initdb"), "--pgdata", "data", "--username", "postgres", "--auth", "trust", "--locale", "C", "--encoding", "UTF8")
	if err != nil {
		return nil, fmt.Errorf("-postgres must name the folder of PostgreSQL's programs: %w", err)
	}
	address, err := sim.FreeAddress(ctx)
	if err = errors.Join(err, initdb.Wait()); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	p.url = "postgres://postgres@" + address + "/postgres?sslmode=disable"
	args := append([]string{"-D", "data", "-h", host, "-p", port, "-k", p.dir}, strings.Fields("-c "+strings.Join(settings, " -c "))...)
	server, err := sim.Start(ctx, p.dir, owner, filepath.Join(bin, "postgres"), args...)
	if err != nil {
		return nil, err
	}
	p.Process = server
	return p, p.Await(ctx, func() bool { p.conn, _ = pgx.Connect(ctx, p.url); return p.conn != nil })
}

func (p *postgres) close() {
	if p.conn != nil {
		_ = p.conn.Close(context.Background())
	}
	if p.Process != nil {
		p.Stop()
	}
	_ = os.RemoveAll(p.dir)
}

// checkRows compares a table with the chain, and gives its size with that of its indexes.
func (p *postgres) checkRows(ctx context.Context, w sim.Workload, who string) (bytes int64, err error) {
	var rows int
	var sum string
	if err := p.conn.QueryRow(ctx, "select count(*), sum(value)::text, pg_total_relation_size('transfer') from transfer").Scan(&rows, &sum, &bytes); err != nil {
		return 0, err
	}
	return bytes, check(w, who, rows, sum)
}

// indexer fills the table transfer from a node, and gives its clock, and its own CPU and memory.
type indexer func(ctx context.Context, db *postgres, node *sim.Node, nodeURL string) (backfill, error)

// loadWithPeer measures a backfill into a new server, and checks its rows.
func (b *bench) loadWithPeer(ctx context.Context, who string, run indexer) (backfill, error) {
	db, err := startPostgres(ctx, b.postgres)
	if err != nil {
		return backfill{}, err
	}
	defer db.close()
	node := &sim.Node{Workload: b.workload.Sized(b.base)}
	upstream := httptest.NewServer(node)
	defer upstream.Close()
	idle := db.CPU()
	result, err := run(ctx, db, node, upstream.URL)
	if err != nil {
		return result, err
	}
	result.transfers, result.calls, result.cpu = b.base, node.Calls.Load(), result.cpu+db.CPU()-idle
	result.bytes, err = db.checkRows(ctx, node.Workload, who)
	return result, err
}

// Package sqlpeer answers exposure and walks from Shovel's table in PostgreSQL, by the rules of runtime/screen, with which
// it shares no code. The server selects and sums the rows of a frontier at a time, and the client shares out taint and scores.
package sqlpeer

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// The columns are Shovel's. Reads do not depend on the write-ahead log, so the load does without it.
const schema = `
create unlogged table transfer (log_addr bytea, block_time numeric, tx_hash bytea, "from" bytea, "to" bytea, value numeric,
	ig_name text, src_name text, block_num numeric, tx_idx int, log_idx int, abi_idx int2);
create table listed (address bytea primary key)`

// preparation gives the table Shovel's two indexes, and holds all three in shared buffers.
const preparation = `
create index by_payer on transfer ("from"); create index by_recipient on transfer ("to");
create extension pg_prewarm; select pg_prewarm('transfer'), pg_prewarm('by_payer'), pg_prewarm('by_recipient');
set work_mem = '64MB'; set random_page_cost = 1.1; set jit = off; set plan_cache_mode = force_generic_plan`

// tuning replaces them by two from which every query is answered alone, in its order.
const tuning = `
drop index by_payer, by_recipient;
create index received on transfer ("to", block_num desc, log_idx desc) include ("from", value) where value > 0 and "from" <> "to";
create index paid on transfer ("from", block_num desc, log_idx desc) include ("to", value) where value > 0 and "from" <> "to";
select pg_prewarm('received'), pg_prewarm('paid')`

// Tune gives the table indexes that are made for these searches, and forgets what earlier ones found.
func (p *Peer) Tune(ctx context.Context) error {
	clear(p.services)
	_, err := p.conn.Exec(ctx, tuning)
	return err
}

// Load fills an empty database with a workload, and prepares the connection for the searches.
func Load(ctx context.Context, conn *pgx.Conn, w sim.Workload) (*Peer, error) {
	p := &Peer{conn: conn, listed: map[address]bool{}, services: map[address]*service{}}
	var listed [][]any
	for _, text := range w.Listed() {
		a, err := parse(text)
		if err != nil {
			return nil, err
		}
		if !p.listed[a] {
			p.listed[a], listed = true, append(listed, []any{a[:]})
		}
	}
	token, err := parse(sim.USDT)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, schema); err != nil {
		return nil, err
	}
	next, stop := iter.Pull(rowsOf(w, token))
	defer stop()
	columns := []string{"log_addr", "block_time", "tx_hash", "from", "to", "value", "ig_name", "src_name", "block_num", "tx_idx", "log_idx", "abi_idx"}
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"transfer"}, columns, pgx.CopyFromFunc(func() ([]any, error) { row, _ := next(); return row, nil }))
	_, listErr := conn.CopyFrom(ctx, pgx.Identifier{"listed"}, []string{"address"}, pgx.CopyFromRows(listed))
	if err := errors.Join(err, listErr); err != nil {
		return nil, err
	}
	for _, statement := range []string{`set maintenance_work_mem = '1GB'`, `vacuum (freeze, analyze)`, preparation} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func rowsOf(w sim.Workload, token address) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		more := true
		for block := uint64(sim.FirstBlock); more && block <= w.LastBlock(); block++ {
			w.Payments(block, func(i int, p *sim.Payment) {
				from, to := short(w.Address(p.From)), short(w.Address(p.To))
				more = more && yield([]any{token[:], int64(w.TimeOf(block)), p.Tx[:], from[:], to[:], int64(p.Amount), "transfer", "node", int64(block), i, i, 0})
			})
		}
	}
}

func short(a chain.Address) address { return address(a[12:]) }

// service is an address with so many counterparties that no search passes through it.
type service struct {
	// share is the part of its inflow that came from listed addresses, as it was at summed.
	share  float64
	summed time.Time
}

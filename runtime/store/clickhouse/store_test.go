package clickhouse

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/store"
	"github.com/scanner-operator/scanner-operator/runtime/store/storetest"
)

func TestSuite(t *testing.T) {
	storetest.RunOnce(t, func(t *testing.T) func() store.Store {
		t.Helper()
		cfg := chtest.Server(t)
		return func() store.Store { return New(Options{Config: cfg, Writer: "one"}) }
	}, "ethereum", "solana")
}

var (
	network = chain.Known("ethereum")
	payer   = chain.Address{31: 1}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func eventually(t *testing.T, what string, check func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !check(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// open gives a ledger with no work in the background, and which asks for the watermark at each use.
func open(t *testing.T, cfg config.ClickHouse, writer string) *ledger {
	t.Helper()
	s := New(Options{Config: cfg, Writer: writer})
	s.timing.poll, s.timing.heartbeat, s.timing.sweep, s.timing.fresh = time.Hour, time.Hour, time.Hour, 0
	t.Cleanup(func() { must(t, s.Close()) })
	l, err := s.Ledger(network)
	must(t, err)
	return l.(*ledger)
}

// events has a transfer, an approval and an act in each block.
func events(blocks ...uint64) *chain.Events {
	var e chain.Events
	for _, block := range blocks {
		at, token, one := chain.At{Block: block, Time: int64(block), Tx: chain.TxID{byte(block)}}, network.Tokens[0].Address, *uint256.NewInt(1)
		e.Transfers = append(e.Transfers, chain.Transfer{At: at, Token: token, From: payer, To: chain.Address{30: 1, 31: byte(block)}, Amount: one})
		e.Approvals = append(e.Approvals, chain.Approval{At: at, Token: token, Owner: payer, Amount: one})
		e.Acts = append(e.Acts, chain.Act{At: at, Token: token, Subject: payer})
	}
	return &e
}

// commit takes the number of blocks that the ledger then has as its revision.
func commit(t *testing.T, l *ledger, revision uint64, blocks ...uint64) error {
	t.Helper()
	return l.Commit(t.Context(), events(blocks...), &store.State{Revision: revision})
}

// revision fails the test if a table has more or fewer events than the state says.
func revision(t *testing.T, l *ledger) (uint64, error) {
	t.Helper()
	v, err := l.View(t.Context())
	if err != nil {
		return 0, err
	}
	defer v.Close()
	rows, first := v.Transfers(t.Context(), store.TransferQuery{Page: store.Page{Blocks: chain.Since(0), Limit: 1000}, Tokens: network.Tokens})
	flows, second := v.Flows(t.Context(), store.FlowQuery{Addresses: []chain.Address{payer}, Out: true, Blocks: chain.Since(0), Tokens: network.Tokens, Limit: 1000})
	acts, third := v.Acts(t.Context(), chain.Since(0))
	if err := cmp.Or(first, second, third); err != nil {
		return 0, err
	}
	if n := int(v.State().Revision); len(rows) != n || len(flows[0].Transfers) != n || len(acts) != n {
		t.Fatalf("revision %d has %d transfers, %d sides and %d acts", n, len(rows), len(flows[0].Transfers), len(acts))
	}
	return v.State().Revision, nil
}

func wantRevision(t *testing.T, l *ledger, want uint64) {
	t.Helper()
	if got, err := revision(t, l); err != nil || got != want {
		t.Fatalf("got revision %d and %v, want %d", got, err, want)
	}
}

func query(t *testing.T, url, sql string) string {
	t.Helper()
	answer, err := chtest.Query(t.Context(), url, sql)
	must(t, err)
	return answer
}

func TestRefusesNamesThatAreNotPlain(t *testing.T) {
	for _, cfg := range []config.ClickHouse{{}, {Database: "a`b"}, {Database: "a", Cluster: "b'c"}, {Database: "a/{shard}"}} {
		cfg.URLs = []string{"http://127.0.0.1"}
		if _, err := New(Options{Config: cfg}).Ledger(network); err == nil {
			t.Errorf("%+v was accepted", cfg)
		}
	}
}

func TestRefusesANewerFormat(t *testing.T) {
	cfg := chtest.Server(t)
	l := open(t, cfg, "one")
	must(t, commit(t, l, 1, 1))
	must(t, l.publish(t.Context(), func(w *watermark) { w.Format++ }))
	for _, writer := range []string{"", "one"} {
		if _, err := open(t, cfg, writer).View(t.Context()); err == nil || !strings.Contains(err.Error(), "run the newer release") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAReaderWaitsForTheWriterAndWritesNothing(t *testing.T) {
	cfg := chtest.Server(t)
	reader := open(t, cfg, "")
	_, err := reader.View(t.Context())
	wantError(t, err, store.ErrUnavailable)
	if commit(t, reader, 1, 1) == nil || query(t, cfg.URLs[0], "SELECT count() FROM system.databases WHERE name = '"+cfg.Database+"'") != "0" {
		t.Fatal("a reader wrote")
	}
	must(t, commit(t, open(t, cfg, "one"), 1, 1))
	wantRevision(t, reader, 1)
}

func TestOneWriter(t *testing.T) {
	cfg := chtest.Server(t)
	first, again, other, reader := open(t, cfg, "one"), open(t, cfg, "one"), open(t, cfg, "two"), open(t, cfg, "")
	first.timing.fresh = time.Hour
	must(t, commit(t, first, 1, 1))
	wantError(t, commit(t, other, 2, 2), store.ErrOtherWriter)

	must(t, commit(t, again, 2, 3))
	// The first has not noticed, so its rows and its watermark are inserted.
	wantError(t, commit(t, first, 3, 4, 5), store.ErrOtherWriter)
	_, err := first.View(t.Context())
	wantError(t, err, store.ErrOtherWriter)
	wantRevision(t, reader, 2)

	other.timing.lease = 0
	eventually(t, "the lease to lapse", func() bool { return commit(t, other, 3, 4) == nil })
	wantError(t, commit(t, again, 3, 6), store.ErrOtherWriter)
	wantRevision(t, reader, 3)
}

func TestAServerThatLostRowsIsUnavailable(t *testing.T) {
	cfg := chtest.Server(t)
	l := open(t, cfg, "one")
	must(t, commit(t, l, 1, 1))
	stale := l.view()
	query(t, cfg.URLs[0], "TRUNCATE TABLE "+l.name(sides))
	for _, l := range []*ledger{l, open(t, cfg, ""), open(t, cfg, "one")} {
		_, err := l.View(t.Context())
		wantError(t, err, store.ErrUnavailable)
	}
	// This is the check that each query makes on a cluster.
	_, err := stale.read(t.Context(), "block", 8, selection{table: sides, blocks: chain.Since(0), where: []string{"mark IN (" + l.proof(stale.at, sides) + ")"}})
	if !hasCode(err, codeThrowIf) {
		t.Fatalf("got %v", err)
	}
}

func TestAViewOutlastsWritesAndThenExpires(t *testing.T) {
	l := open(t, chtest.Server(t), "one")
	must(t, commit(t, l, 2, 1, 2))
	v := l.view()
	must(t, l.Rollback(t.Context(), 2, &store.State{Revision: 1}))
	must(t, commit(t, l, 3, 2, 3))
	if acts, err := v.Acts(t.Context(), chain.Since(0)); err != nil || len(acts) != 2 {
		t.Fatalf("got %d acts and %v", len(acts), err)
	}
	v.opened = v.opened.Add(-time.Hour)
	_, err := v.Acts(t.Context(), chain.Since(0))
	wantError(t, err, store.ErrUnavailable)
}

func sweepAll(t *testing.T, l *ledger) {
	t.Helper()
	l.timing.grace = time.Second
	s := &sweeper{ledger: l}
	eventually(t, "the voids to leave", func() bool {
		// A real grace is too long for a deletion to be asked for twice.
		if len(s.due) > 0 {
			s.ordered = time.Now()
		}
		return s.step(t.Context()) == nil && len(l.current.Load().Voids) == 0
	})
}

func TestVoidRowsLeaveTheDisk(t *testing.T) {
	cfg := chtest.Server(t)
	l := open(t, cfg, "one")
	for block := uint64(1); block < 12; block += 2 {
		must(t, commit(t, l, 0, block, block+1))
		must(t, l.Prune(t.Context(), chain.Between(max(block, 2)-2, block), func(row *chain.Transfer) bool { return row.Block == 3 }))
	}
	must(t, l.Rollback(t.Context(), 12, &store.State{}))
	before := len(l.current.Load().Voids)
	if must(t, (&sweeper{ledger: l}).step(t.Context())); len(l.current.Load().Voids) != before {
		t.Fatal("a void left before its grace")
	}
	sweepAll(t, l)
	// Blocks 3 and 11 are left, with all 11 acts, the approval of block 11 twice, and that of block 10.
	for table, want := range [tables]string{transfers: "2", sides: "4", lookups: "4", records: "14"} {
		if got := query(t, cfg.URLs[0], "SELECT count() FROM "+l.quoted(definitions[table].name)+" WHERE mark = 0"); got != want {
			t.Errorf("%s has %s rows, want %s", definitions[table].name, got, want)
		}
	}
	must(t, l.ready(t.Context()))
	query(t, cfg.URLs[0], "OPTIMIZE TABLE "+l.quoted("watermark")+" FINAL")
	if got := query(t, cfg.URLs[0], "SELECT count() FROM "+l.quoted("watermark")); got != "1" {
		t.Errorf("%s watermarks are left after a merge", got)
	}
}

func TestReorgsAndFailedInsertsAddNoConditions(t *testing.T) {
	cfg, faults := proxied(t, chtest.Server(t))
	l := open(t, cfg, "one")
	const first, rounds = 1<<32 - 3, 6
	must(t, commit(t, l, 1, first-1))
	var conditions []int
	for i := range uint64(rounds) {
		// Each reorg overlaps the one before, and takes back rows that came after it.
		faults.Store(losing("sides", true, 1))
		must(t, commit(t, l, i+4, first+i, first+i+1, first+i+2))
		wantRevision(t, l, i+4)
		must(t, l.Rollback(t.Context(), first+i+1, &store.State{Revision: i + 2}))
		wantRevision(t, l, i+2)
		conditions = append(conditions, len(l.current.Load().outsideVoids(sides, chain.Since(0))))
	}
	if voids := len(l.current.Load().Voids); voids < 2*rounds || conditions[rounds-1] != conditions[0] {
		t.Errorf("on the way to %d voids, queries had %v conditions", voids, conditions)
	}
}

func TestPruningInStepsLeavesOneVoid(t *testing.T) {
	l := open(t, chtest.Server(t), "one")
	e, row := &chain.Events{}, events(1).Transfers[0]
	for i := range eventsAtOnce + 500 {
		row.Block, row.Index = uint64(i/300), uint32(i)
		e.Transfers = append(e.Transfers, row)
	}
	must(t, l.Commit(t.Context(), e, &store.State{}))
	before := len(l.current.Load().Voids)
	must(t, l.Prune(t.Context(), chain.Since(0), func(row *chain.Transfer) bool { return row.Index%100 == 0 }))
	totals, err := l.view().Totals(t.Context(), []chain.Address{payer}, 0)
	must(t, err)
	if added := len(l.current.Load().Voids) - before; added != 1 || totals[0][0].CountOut != eventsAtOnce/100+5 {
		t.Fatalf("%d voids were added, and %d transfers kept", added, totals[0][0].CountOut)
	}
}

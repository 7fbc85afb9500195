package clickhouse_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/test/rig"
)

// The failures follow one another on one cluster, which is slow to start.
func TestServersFail(t *testing.T) {
	w := newWorld(t)
	// The index asks the first server first. The last is in the other shard.
	for _, victim := range []int{0, 3} {
		w.readUntilIndexed(w.network.Head().Number + 3)
		w.cluster.Kill(victim)
		answered := 0
		rig.Eventually(t, "reads to be answered without a server", func() bool { answered += w.read(); return answered >= 20 })
		t.Logf("without server %d, block %d of %d is indexed", victim, w.indexed(), w.network.Head().Number)
		w.cluster.Start(victim)
		w.readUntilIndexed(w.network.Head().Number + 3)
	}

	for _, victims := range [][]int{{2, 3}, {0, 1}} {
		for _, i := range victims {
			w.cluster.Kill(i)
		}
		w.read()
	}
	w.wantNoVerdict()
	w.cluster.Start(1)
	w.read()
	w.cluster.Start(2)
	w.read()
	w.cluster.Start(0)
	w.cluster.Start(3)
	w.readUntilIndexed(w.network.Head().Number + 3)

	w.compareEveryRead(slices.Concat(busy, idle[2:5], sinks[:1], accounts("unseen", 1)))
	w.clickhouse.Get(about(idle[7], "/risk")).Want("tier", "none", "incomplete_reasons", "[]")
}

func number(reply *rig.Reply, field string) uint64 {
	n, _ := strconv.ParseUint(reply.Field(field), 10, 64) // a field that is absent counts as 0
	return n
}

func (w *world) indexed() uint64 { return number(w.clickhouse.Get("/v1/sync"), "indexed_block") }

func (w *world) readUntilIndexed(block uint64) {
	w.t.Helper()
	rig.Eventually(w.t, "the ingest to go on", func() bool { w.read(); return w.indexed() >= block })
}

// withheld reports whether an answer says that it lacks the ledger, in one of the ways allowed.
func withheld(reply *rig.Reply) bool {
	if reply.Status != http.StatusOK {
		return slices.Contains([]string{"timeout", "not_ready"}, reply.Field("error.code"))
	}
	return !slices.Contains([]string{"[]", "absent"}, reply.Field("incomplete_reasons"))
}

func (w *world) wantNoVerdict() {
	for _, a := range append(idle[3:5:5], accounts("unseen", 1)...) {
		for skill, field := range map[string]string{"/risk": "tier", "/exposure": "exposure", "/approvals": "band"} {
			if reply := w.clickhouse.Get(about(a, skill)); !withheld(reply) || reply.Field(field) == "none" {
				w.t.Errorf("with every server down: %v", reply)
			}
		}
	}
}

// read checks answers that are known whatever block is indexed, and counts those that were not withheld.
func (w *world) read() (answered int) {
	ask := func(path string, check func(*rig.Reply)) {
		w.grow()
		switch reply := w.clickhouse.Get(path); {
		case !withheld(reply):
			check(reply)
			answered++
		case reply.Field("tier") == "none" || reply.Field("exposure") == "none":
			w.t.Errorf("clean without evidence: %v", reply)
		}
	}
	for _, a := range idle[2:6] {
		want := w.pebble.Get(about(a, "/exposure"))
		ask(about(a, "/exposure"), func(got *rig.Reply) {
			// Pebble's index too lacks evidence for a moment when the chain forks.
			if !withheld(want) {
				got.Want("exposure", want.Field("exposure"), "tainted_usd", want.Field("tainted_usd"), "inflow_usd", want.Field("inflow_usd"))
			}
		})
	}
	for _, sink := range sinks {
		// A reorg takes back no more than the blocks that are not final.
		least := max(w.indexed(), w.first+finality) - finality - w.first
		ask(about(sink, ""), func(got *rig.Reply) {
			count := number(got, "totals.0.count_in")
			if got.Want("totals.0.in", count*1e6); count < least || count > w.network.Head().Number-w.first+1 {
				w.t.Errorf("want at least %d transfers, and at most one for each block: %v", least, got)
			}
		})
		ask("/v1/transfers?limit=30&recipient="+hex(sink), func(got *rig.Reply) {
			newest, blocks := number(got, "items.0.block_number"), make([]string, 30)
			for i := range blocks {
				blocks[i] = strconv.FormatUint(newest-uint64(i), 10)
			}
			if got.Want("items.*.block_number", "["+strings.Join(blocks, " ")+"]"); newest < w.first+least {
				w.t.Errorf("the newest transfer is older than a final block: %v", got)
			}
		})
	}
	if w.t.Failed() {
		w.t.FailNow()
	}
	return answered
}

package index

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("scanner_"+name, help, labels, nil)
}

// metrics reads the index when it is scraped. Endpoints are labelled by their place in the spec, since URLs hold keys.
type metrics struct {
	*Index
	out chan<- prometheus.Metric
}

// Collector gives the index's metrics.
func (x *Index) Collector() prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		m := metrics{x, out}
		m.lists()
		m.usage()
		for _, n := range x.networks {
			m.endpoints(n)
			m.ledger(n)
		}
		if x.reader != nil {
			m.gauge(describe("writer_reachable", "1 if this reader's last call to its writer was answered."), oneIf(!x.reader.away.Load()))
			return
		}
		m.volume()
		for _, n := range x.networks {
			m.network(n)
		}
	})
}

func (m metrics) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	m.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (m metrics) counter(desc *prometheus.Desc, value uint64, labels ...string) {
	m.out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (m metrics) lists() {
	status, list := m.sanctions.Status(), m.sanctions.List()
	m.gauge(describe("sanctions_fresh", "1 if the list is loaded and not stale."), oneIf(status.Fresh))
	if list == nil {
		return
	}
	m.gauge(describe("sanctions_age_seconds", "Time since the list's last good download."), time.Since(status.LoadedAt).Seconds())
	for _, family := range []chain.Family{chain.EVM, chain.Tron, chain.Solana} {
		m.gauge(describe("sanctions_addresses", "Listed addresses.", "family"), float64(list.Count(family)), string(family))
	}
}

func (m metrics) volume() {
	m.gauge(describe("disk_free_bytes", "Free space on the index's volume."), float64(m.disk.free.Load()))
	m.gauge(describe("disk_size_bytes", "Size of the index's volume."), float64(m.disk.size.Load()))
	m.gauge(describe("ingest_paused", "1 while ingest rests because the volume is nearly full."), oneIf(m.diskFull()))
	if m.backups == nil {
		return
	}
	status := m.backups.Status()
	m.gauge(describe("backup_failed", "1 if the last backup failed."), oneIf(status.Problem != ""))
	if !status.Time.IsZero() {
		m.gauge(describe("backup_age_seconds", "Time since the last good backup began."), time.Since(status.Time).Seconds())
	}
}

func (m metrics) network(n *network) {
	state := n.loop.State()
	p := n.Progress(state)
	gauge := func(name, help string, value float64) { m.gauge(describe(name, help, "network"), value, n.Slug) }
	gauge("synced", "1 if at the head, with every backfill and search done.", oneIf(p.Synced))
	m.counter(describe("rollbacks_total", "Rollbacks of pending blocks.", "network"), n.loop.Rollbacks(), n.Slug)
	if !state.Started {
		return
	}
	gauge("head_block", "The nodes' newest block.", float64(p.Head.Number))
	gauge("indexed_block", "The newest indexed block.", float64(state.Tip.Number))
	gauge("final_block", "The newest block whose rows are final.", float64(state.Final.Number))
	gauge("indexed_age_seconds", "Age of the newest indexed block.", time.Since(time.Unix(state.Tip.Time, 0)).Seconds())
	if p.Planned {
		gauge("backfill_ratio", "Share of the backfills and searches that is done.", p.Percent/100)
	}
	if p.Left != nil {
		gauge("backfill_remaining_seconds", "Time that the backfills will still take at the present pace.", p.Left.Seconds())
	}
}

func (m metrics) ledger(n *network) {
	if n.remote != nil {
		m.gauge(describe("ledger_available", "1 if the ledger in ClickHouse can be used.", "network"), oneIf(n.remote.status().Available), n.Slug)
	}
}

func (m metrics) endpoints(n *network) {
	for i, e := range n.source.Pool().Endpoints {
		usage, place := e.Usage(), strconv.Itoa(i)
		m.counter(describe("rpc_failures_total", "RPC requests that failed.", "network", "endpoint"), usage.Failures, n.Slug, place)
		for purpose, calls := range usage.Calls {
			m.counter(describe("rpc_calls_total", "RPC calls; each member of a batch counts.", "network", "endpoint", "purpose"),
				calls, n.Slug, place, rpc.Priority(purpose).String())
		}
	}
}

package index

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	// noOperation labels a call that was refused unread, or that names no operation of the table.
	noOperation = "none"
	// answered is the one outcome that is billable.
	answered = "ok"
)

type series struct{ operation, outcome string }

// usage counts one instance's calls.
type usage struct {
	mu    sync.Mutex
	calls map[series]uint64
	units uint64
}

func (u *usage) count(op *ops.Operation, outcome string, cost int) {
	s := series{noOperation, outcome}
	if op != nil {
		s.operation = op.Name
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.calls == nil {
		u.calls = map[series]uint64{}
	}
	if u.calls[s]++; outcome == answered {
		u.units += uint64(cost)
	}
}

// read has every billable series, even at zero, since increase() misses the step by which a series appears.
func (u *usage) read() (calls map[series]uint64, units uint64) {
	calls = map[series]uint64{}
	for _, op := range ops.Table() {
		calls[series{op.Name, answered}] = 0
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.Copy(calls, u.calls)
	return calls, u.units
}

func outcomeOf(answer ops.Answer, err error) string {
	switch {
	case err == nil && answer.Status == http.StatusAccepted:
		return "building"
	case err == nil:
		return answered
	case errors.Is(err, context.Canceled):
		return "cancelled"
	}
	switch status := ops.AsError(err).Code.Status(); {
	case status == http.StatusTooManyRequests:
		return "rate_limited"
	case status < http.StatusInternalServerError:
		return "invalid"
	case status == http.StatusServiceUnavailable:
		return "unavailable"
	}
	return "error"
}

// usage avoids the labels namespace and instance, which Prometheus sets to the index's own.
func (m metrics) usage() {
	const namespaceLabel, instanceLabel = "tenant_namespace", "tenant_instance"
	requests := describe("tenant_requests_total", "Calls that reached the index.", namespaceLabel, instanceLabel, "operation", "outcome")
	billable := describe("tenant_billable_units_total", "Operations answered; each address of a batch counts.", namespaceLabel, instanceLabel)
	busy := describe("tenant_busy_seconds_total", "Time for which the tenant's requests held a core.", namespaceLabel, instanceLabel)
	for name, a := range m.accounts.list(time.Now()) {
		namespace, instance, found := strings.Cut(name, "/")
		if !found {
			namespace, instance = "", name
		}
		calls, units := a.usage.read()
		for s, count := range calls {
			m.counter(requests, count, namespace, instance, s.operation, s.outcome)
		}
		m.counter(billable, units, namespace, instance)
		m.out <- prometheus.MustNewConstMetric(busy, prometheus.CounterValue, a.cpu.Total().Seconds(), namespace, instance)
	}
}

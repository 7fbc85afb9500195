// Package monitor talks to indexes and fronts in the background: it keeps grants current, collects status and
// checks cards. Reconcilers only leave targets and pick up reports, so a hung Pod delays no one.
package monitor

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// Target is a running index and the grants that it should have.
type Target struct {
	URL        string
	AdminToken string
	// Revision identifies the index's Pod template. A report of another revision is void.
	Revision string
	Grants   []link.Grant
	Wishes
}

// Wishes are what a set's owner asks of its running index.
type Wishes struct {
	// BackupRequest is passed on until the index has answered it.
	BackupRequest string
	// Purge is passed on for as long as the index lists such an orphan.
	Purge []link.Orphaning
}

// Report is the outcome of talking to an index.
type Report struct {
	Status link.Status
	// Err is set, and Status empty, once the index has failed for longer than Options.Patience.
	Err error
}

// firstRetry is short because the first call to a new index often comes just before its Service works.
const firstRetry = 100 * time.Millisecond

// Monitor polls indexes. It is a source of the sets whose report has changed.
type Monitor struct {
	tracker[Target, Report]
	client
	options Options
}

// New returns a Monitor, which must be started before Track is called.
func New(options Options, log logr.Logger) *Monitor {
	m := &Monitor{client: newClient(options, callTimeout, log), options: options}
	m.poll = m.pollIndex
	return m
}

// String names the source in the controller's log, which would otherwise print the targets.
func (m *Monitor) String() string { return "index monitor" }

// Track has the set's index polled, and returns the latest report, or nil if there is none yet. It never blocks.
func (m *Monitor) Track(set types.NamespacedName, target Target) *Report {
	return m.track(set, target.Revision, target)
}

func (m *Monitor) pollIndex(ctx context.Context, p *poller[Target, Report]) {
	lastGood, retry := time.Now(), firstRetry
	for {
		status, err := m.exchange(ctx, p.current())
		wait := m.options.Interval
		if err == nil {
			lastGood, retry = time.Now(), firstRetry
			p.publish(Report{Status: status})
		} else {
			wait, retry = min(retry, wait), min(retry*3/2, wait)
			if time.Since(lastGood) > m.options.Patience {
				p.publish(Report{Err: err})
			}
		}
		if !delay.Sleep(ctx, wait, p.retargeted) {
			return
		}
	}
}

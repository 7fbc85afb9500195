// Package monitor talks to the indexes in the background: it keeps their grants current and collects their
// status. Reconcilers only leave targets and pick up reports, so a hung index delays no one.
package monitor

import (
	"context"
	"net"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// Target is a running index and the grants that it should have.
type Target struct {
	URL        string
	AdminToken string
	// Revision identifies the index's Pod template. A report of another revision is void.
	Revision string
	Grants   []link.Grant
}

// Report is the outcome of talking to an index.
type Report struct {
	Status link.Status
	// Err is set, and Status empty, once the index has failed for longer than Options.Patience.
	Err error
}

// Options tune a Monitor.
type Options struct {
	// Interval is the wait between polls of a healthy index.
	Interval time.Duration
	// Patience is how long an index may fail before that is reported, so that one lost call changes no status.
	Patience time.Duration
	// Dial connects to a Service. Nil means the network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// firstRetry is short because the first call to a new index often comes just before its Service works.
const firstRetry = 100 * time.Millisecond

// Monitor polls indexes. It is a source of the sets whose report has changed.
type Monitor struct {
	options Options
	http    *http.Client
	log     logr.Logger

	// launch starts a poller for as long as the controller runs.
	launch func(types.NamespacedName, *poller)

	mu      sync.Mutex
	pollers map[types.NamespacedName]*poller
}

// poller's target and report are guarded by the Monitor's mutex.
type poller struct {
	target Target
	report *Report
	wake   chan struct{}
	stop   context.CancelFunc
}

// New returns a Monitor, which must be started before Track is called.
func New(options Options, log logr.Logger) *Monitor {
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	return &Monitor{
		options: options,
		log:     log,
		pollers: map[types.NamespacedName]*poller{},
		http: &http.Client{
			Timeout: callTimeout,
			// The admin token goes to the index alone: through no proxy and after no redirect.
			// A kept connection would hang once its Pod is gone.
			Transport:     &http.Transport{DialContext: options.Dial, DisableKeepAlives: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Start implements source.Source. A controller calls it before its first reconcile.
func (m *Monitor) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.launch = func(set types.NamespacedName, p *poller) {
		polling, stop := context.WithCancel(ctx)
		p.stop = stop
		go m.poll(polling, p, func() { queue.Add(reconcile.Request{NamespacedName: set}) })
	}
	return nil
}

// String names the source in the controller's log, which would otherwise print the targets.
func (m *Monitor) String() string { return "index monitor" }

// Track has the set's index polled, and returns the latest report, or nil if there is none yet. It never blocks.
func (m *Monitor) Track(set types.NamespacedName, target Target) *Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.pollers[set]
	if p != nil && p.target.Revision != target.Revision {
		p.stop()
		p = nil
	}
	if p == nil {
		p = &poller{target: target, wake: make(chan struct{}, 1)}
		m.pollers[set] = p
		m.launch(set, p)
	} else if !reflect.DeepEqual(p.target, target) {
		p.target = target
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	return p.report
}

// Forget stops polling the set's index and drops its report.
func (m *Monitor) Forget(set types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.pollers[set]; p != nil {
		p.stop()
		delete(m.pollers, set)
	}
}

func (m *Monitor) poll(ctx context.Context, p *poller, changed func()) {
	lastGood, retry := time.Now(), firstRetry
	for {
		status, err := m.exchange(ctx, m.targetOf(p))
		wait := m.options.Interval
		if err == nil {
			lastGood, retry = time.Now(), firstRetry
			m.publish(p, Report{Status: status}, changed)
		} else {
			wait, retry = min(retry, wait), min(retry*3/2, wait)
			if time.Since(lastGood) > m.options.Patience {
				m.publish(p, Report{Err: err}, changed)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		case <-time.After(wait):
		}
	}
}

func (m *Monitor) targetOf(p *poller) Target {
	m.mu.Lock()
	defer m.mu.Unlock()
	return p.target
}

func (m *Monitor) publish(p *poller, report Report, changed func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !reflect.DeepEqual(p.report, &report) {
		p.report = &report
		changed()
	}
}

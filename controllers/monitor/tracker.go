package monitor

import (
	"context"
	"net"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Options tune a Monitor or a Cards.
type Options struct {
	// Interval is the wait between polls of a healthy target.
	Interval time.Duration
	// Patience is how long a target may fail before that is reported, so that one lost call changes no status.
	Patience time.Duration
	// Dial connects to a Service. Nil means the network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// transport goes through no proxy. It keeps no connection, which would hang once its Pod is gone.
func (o Options) transport() *http.Transport {
	if o.Dial == nil {
		o.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	return &http.Transport{DialContext: o.Dial, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}
}

// tracker gives each target of type T a goroutine of its own, so that one that hangs delays no other, and keeps
// the latest report of type R. It is a source of the resources whose report has changed.
type tracker[T, R any] struct {
	poll func(context.Context, *poller[T, R])

	mu sync.Mutex
	// launch starts a poller for as long as the controller runs.
	launch  func(types.NamespacedName, *poller[T, R])
	pollers map[types.NamespacedName]*poller[T, R]
}

type poller[T, R any] struct {
	revision string
	// retargeted signals a change of the target.
	retargeted    chan struct{}
	stop, changed func()

	mu     sync.Mutex
	target T
	report *R
}

// Start implements source.Source. A controller calls it before its first reconcile.
func (t *tracker[T, R]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pollers = map[types.NamespacedName]*poller[T, R]{}
	t.launch = func(key types.NamespacedName, p *poller[T, R]) {
		polling, stop := context.WithCancel(ctx)
		p.stop, p.changed = stop, func() { queue.Add(reconcile.Request{NamespacedName: key}) }
		go t.poll(polling, p)
	}
	return nil
}

// track starts afresh with each revision, since a report of another is void.
func (t *tracker[T, R]) track(key types.NamespacedName, revision string, target T) *R {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.pollers[key]
	if p != nil && p.revision == revision {
		return p.retarget(target)
	}
	if p != nil {
		p.stop()
	}
	p = &poller[T, R]{revision: revision, target: target, retargeted: make(chan struct{}, 1)}
	t.pollers[key] = p
	t.launch(key, p)
	return nil
}

// Forget stops polling for a resource and drops its report.
func (t *tracker[T, R]) Forget(key types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.pollers[key]; p != nil {
		p.stop()
		delete(t.pollers, key)
	}
}

func (p *poller[T, R]) retarget(target T) *R {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !reflect.DeepEqual(p.target, target) {
		p.target = target
		select {
		case p.retargeted <- struct{}{}:
		default:
		}
	}
	return p.report
}

func (p *poller[T, R]) current() T {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.target
}

func (p *poller[T, R]) publish(report R) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !reflect.DeepEqual(p.report, &report) {
		p.report = &report
		p.changed()
	}
}

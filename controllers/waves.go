package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/controllers/wave"
)

const defaultWaveSize = 10

var (
	rolloutTenants = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "scanner_rollout_tenants", Help: "Tenants that have yet to run the fleet's defaults.",
	}, []string{"state"})
	rolloutFailed = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "scanner_rollout_failed", Help: "1 for each tenant that halts the rollout.",
	}, []string{"kind", "tenant_namespace", "name"})
)

type workQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// waves paces new defaults through the fleet. Its ledger is restored from the conditions Outdated, and a tenant
// changes no Pod before its condition is stored, so the bound outlasts the process.
type waves struct {
	// released is the image that came with the operator.
	released string
	cache    client.Reader

	restoring sync.Mutex
	restored  bool

	mu     sync.Mutex
	ledger *wave.Ledger
	queues map[string]workQueue
}

func newWaves(_ context.Context, manager ctrl.Manager, options Options) (*waves, error) {
	if options.WaveSize < 0 {
		return nil, fmt.Errorf("the wave size is %d, and must not be negative", options.WaveSize)
	}
	w := &waves{released: options.RuntimeImage, cache: manager.GetClient(), queues: map[string]workQueue{}}
	w.ledger = wave.New(cmp.Or(options.WaveSize, defaultWaveSize), func(t wave.Tenant) {
		if queue := w.queues[t.Kind]; queue != nil { // a controller that has yet to start will visit everyone
			queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: t.Namespace, Name: t.Name}})
		}
	})
	w.with(func(*wave.Ledger) {}) // so that the metrics exist
	return w, manager.Add(w)
}

// Start keeps the ledger's time.
func (w *waves) Start(ctx context.Context) error {
	for ticks := time.Tick(wave.Lease / 8); ; {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticks:
			w.with(func(l *wave.Ledger) { l.Tick(now) })
		}
	}
}

// with lends the ledger, and then publishes its state.
func (w *waves) with(use func(*wave.Ledger)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.ledger.Failed()
	use(w.ledger)

	waiting, placed := w.ledger.Count()
	failed := w.ledger.Failed()
	rolloutTenants.WithLabelValues("waiting").Set(float64(waiting))
	rolloutTenants.WithLabelValues("updating").Set(float64(placed - len(failed)))
	rolloutTenants.WithLabelValues("failed").Set(float64(len(failed)))
	for _, t := range before {
		if !slices.Contains(failed, t) {
			rolloutFailed.DeleteLabelValues(t.Kind, t.Namespace, t.Name)
		}
	}
	for _, t := range failed {
		rolloutFailed.WithLabelValues(t.Kind, t.Namespace, t.Name).Set(1)
	}
}

// restore reads, once, who had a place when the last operator stopped.
func (w *waves) restore(ctx context.Context) error {
	w.restoring.Lock()
	defer w.restoring.Unlock()
	if w.restored {
		return nil
	}
	for _, list := range []client.ObjectList{&v1alpha1.ScannerInstanceList{}, &v1alpha1.ScannerNetworkSetList{}} {
		if err := w.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("find the tenants that are being updated: %w", err)
		}
		if err := meta.EachListItem(list, func(item runtime.Object) error {
			resource := item.(client.Object)
			progress := progressOf(resource)
			if state := stateOf(progress); state.Placed() && !isPrivate(resource) && !standsAside(resource) {
				if progress.ObservedGeneration != resource.GetGeneration() {
					state = wave.Excused
				}
				since := meta.FindStatusCondition(progress.Conditions, v1alpha1.ConditionOutdated).LastTransitionTime
				w.with(func(l *wave.Ledger) { l.Restore(unitOf(resource), state, since.Time, time.Now()) })
			}
			return nil
		}); err != nil {
			return err
		}
	}
	w.restored = true
	return nil
}

func (w *waves) wakeInstances(b *builder.Builder) {
	w.watch(b, v1alpha1.InstanceKind, &v1alpha1.ScannerInstance{})
}

func (w *waves) wakeSets(b *builder.Builder) {
	w.watch(b, v1alpha1.NetworkSetKind, &v1alpha1.ScannerNetworkSet{})
	// A private set goes on its instance's place.
	b.Watches(&v1alpha1.ScannerInstance{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(o client.Object) bool {
		return stateOf(progressOf(o)).Placed()
	})))
}

// watch lets the ledger wake a kind, and tells it what no pass would: of deletions, suspensions and edits.
func (w *waves) watch(b *builder.Builder, kind string, empty client.Object) {
	b.WatchesRawSource(source.Func(func(_ context.Context, queue workQueue) error {
		w.with(func(*wave.Ledger) { w.queues[kind] = queue })
		return nil
	}))
	leave := func(resource client.Object) {
		if !isPrivate(resource) {
			w.with(func(l *wave.Ledger) { l.Leave(unitOf(resource), time.Now()) })
		}
	}
	b.Watches(empty, handler.Funcs{
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ workQueue) { leave(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ workQueue) {
			if standsAside(e.ObjectNew) {
				leave(e.ObjectNew)
			} else if e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() {
				w.excuse(e.ObjectNew)
			}
		},
	})
}

func (w *waves) excuse(resource client.Object) {
	w.with(func(l *wave.Ledger) { l.Excuse(unitOf(resource), time.Now()) })
}

// unitOf gives the tenant that a resource is, or is part of.
func unitOf(resource client.Object) wave.Tenant {
	t := wave.Tenant{Kind: v1alpha1.InstanceKind, Namespace: resource.GetNamespace(), Name: resource.GetName()}
	if _, isSet := resource.(*v1alpha1.ScannerNetworkSet); isSet && !isPrivate(resource) {
		t.Kind = v1alpha1.NetworkSetKind
	}
	return t
}

func isPrivate(resource client.Object) bool {
	set, isSet := resource.(*v1alpha1.ScannerNetworkSet)
	return isSet && render.PrivateTo(set) != nil
}

// standsAside reports whether a resource is suspended or on its way out.
func standsAside(resource client.Object) bool {
	if resource.GetDeletionTimestamp() != nil {
		return true
	}
	if set, isSet := resource.(*v1alpha1.ScannerNetworkSet); isSet {
		return set.Spec.Suspend
	}
	return resource.(*v1alpha1.ScannerInstance).Spec.Suspend
}

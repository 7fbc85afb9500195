package controllers

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	defaultDiscovery = 10 * time.Second
	// kindTimeout bounds one look at a kind, so that one which cannot be listed holds up no controller.
	kindTimeout = 20 * time.Second
)

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// addOn is a source of the children of a kind whose CRD may come and go. It asks the API server's discovery,
// which needs no right, where a watch on CRDs would need a cluster-wide one.
type addOn struct {
	kind      schema.GroupVersionKind
	interval  time.Duration
	discovery discovery.ServerResourcesInterface
	cache     cache.Cache
	// owner wakes a child's parent, and parents is an empty list of their kind.
	owner   handler.EventHandler
	parents client.ObjectList
	log     logr.Logger

	// installed is set while the kind's children can be read from the cache.
	installed atomic.Bool
	informer  cache.Informer
}

func objectOf(kind schema.GroupVersionKind) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	return o
}

// String names the source in the controller's log.
func (a *addOn) String() string { return a.kind.Kind + " children" }

// Start takes the first look before the first reconcile, so that a restart of the operator changes no status.
func (a *addOn) Start(ctx context.Context, queue requestQueue) error {
	look := func() {
		if err := a.look(ctx, queue); err != nil && ctx.Err() == nil {
			a.log.Error(err, "Cannot watch a kind", "kind", a.kind.Kind)
		}
	}
	look()
	go func() {
		for ticks := time.Tick(a.interval); ; look() {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
		}
	}()
	return nil
}

// look starts or ends the watch if the kind has come or gone.
func (a *addOn) look(ctx context.Context, queue requestQueue) error {
	list, err := a.discovery.ServerResourcesForGroupVersion(a.kind.GroupVersion().String())
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	served := err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == a.kind.Kind })
	bounded, cancel := context.WithTimeout(ctx, kindTimeout)
	defer cancel()
	switch {
	case served && (a.informer == nil || a.informer.IsStopped()): // both controllers share an informer, and either may stop it
		informer, err := a.cache.GetInformer(bounded, objectOf(a.kind))
		if err != nil {
			return err
		}
		if err := (&source.Informer{Informer: informer, Handler: a.owner}).Start(ctx, queue); err != nil {
			return err
		}
		a.informer = informer
	case !served && a.informer != nil:
		a.installed.Store(false)
		a.informer = nil
		if err := a.cache.RemoveInformer(bounded, objectOf(a.kind)); err != nil {
			return err
		}
	default:
		return nil
	}
	a.installed.Store(served)
	return a.wakeParents(bounded, queue)
}

func (a *addOn) wakeParents(ctx context.Context, queue requestQueue) error {
	parents := a.parents.DeepCopyObject().(client.ObjectList)
	if err := a.cache.List(ctx, parents, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(parents, func(parent runtime.Object) error {
		queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(parent.(client.Object))})
		return nil
	})
}

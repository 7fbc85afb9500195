package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// waking turns a lookup into a handler. A lookup reads the cache alone, so it fails only as the operator stops.
func waking(lookup func(context.Context, client.Object) ([]client.ObjectKey, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		keys, err := lookup(ctx, changed)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list what depends on an object", "name", changed.GetName())
		}
		requests := make([]reconcile.Request, len(keys))
		for i, key := range keys {
			requests[i].NamespacedName = key
		}
		return requests
	})
}

func (r *reconciler) keysIn(ctx context.Context, emptyList client.ObjectList, options ...client.ListOption) (keys []client.ObjectKey, _ error) {
	list := emptyList.DeepCopyObject().(client.ObjectList)
	if err := r.client.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		keys = append(keys, client.ObjectKeyFromObject(item.(client.Object)))
		return nil
	})
	return keys, err
}

// referrers wakes the resources that name the changed object in one of the cache's indexes.
func (r *reconciler) referrers(emptyList client.ObjectList, index string) handler.EventHandler {
	return waking(func(ctx context.Context, changed client.Object) ([]client.ObjectKey, error) {
		return r.keysIn(ctx, emptyList, client.InNamespace(changed.GetNamespace()), client.MatchingFields{index: changed.GetName()})
	})
}

// everyone wakes all resources of a kind.
func (r *reconciler) everyone(emptyList client.ObjectList) handler.EventHandler {
	return waking(func(ctx context.Context, _ client.Object) ([]client.ObjectKey, error) {
		return r.keysIn(ctx, emptyList)
	})
}

// residents wakes the resources of a kind in the changed namespace.
func (r *reconciler) residents(emptyList client.ObjectList) handler.EventHandler {
	return waking(func(ctx context.Context, namespace client.Object) ([]client.ObjectKey, error) {
		return r.keysIn(ctx, emptyList, client.InNamespace(namespace.GetName()))
	})
}

// sibling wakes the one resource that the changed object names in its own namespace.
func sibling(name func(client.Object) string) handler.EventHandler {
	return waking(func(_ context.Context, changed client.Object) ([]client.ObjectKey, error) {
		return []client.ObjectKey{{Namespace: changed.GetNamespace(), Name: name(changed)}}, nil
	})
}

// setsOf lists the sets that an instance asks for, uses and is leaving. Its class's set is among them once it is in use.
func setsOf(instance *v1alpha1.ScannerInstance) (sets []client.ObjectKey) {
	if !instance.Spec.TakesClassSet() {
		sets = append(sets, instance.NetworkSetKey())
	}
	for _, name := range []string{instance.Status.NetworkSet, instance.Status.PreviousNetworkSet} {
		if key := instance.KeyOfSet(name); name != "" && !slices.Contains(sets, key) {
			sets = append(sets, key)
		}
	}
	return sets
}

// grantors adds to setsOf the set of the instance's class, which admits the instance before its status names the set.
func (r *reconciler) grantors(ctx context.Context, instance *v1alpha1.ScannerInstance) []client.ObjectKey {
	var class v1alpha1.ScannerClass
	if r.confined || !instance.Spec.TakesClassSet() || r.client.Get(ctx, client.ObjectKey{Name: string(instance.Spec.ClassName)}, &class) != nil ||
		class.Spec.NetworkSetRef == nil {
		return setsOf(instance)
	}
	return append(setsOf(instance), class.Spec.NetworkSetRef.Key())
}

// setEntries gives an instance's values in the index bySet.
func setEntries(o client.Object) (entries []string) {
	instance := o.(*v1alpha1.ScannerInstance)
	for _, key := range setsOf(instance) {
		entries = append(entries, key.String())
	}
	if instance.Spec.TakesClassSet() {
		entries = append(entries, string(instance.Spec.ClassName)) // with no slash, it is no set's key
	}
	return entries
}

// usersOf lists the instances that ask for a set, use it or are leaving it. They share memory with the cache.
func (r *reconciler) usersOf(ctx context.Context, set client.ObjectKey) (users []*v1alpha1.ScannerInstance, _ error) {
	classes, err := r.classes(ctx)
	if err != nil {
		return nil, err
	}
	entries := []string{set.String()}
	for _, class := range classes {
		if ref := class.Spec.NetworkSetRef; ref != nil && ref.Key() == set {
			entries = append(entries, class.Name)
		}
	}
	seen := map[client.ObjectKey]bool{}
	for _, entry := range entries {
		var list v1alpha1.ScannerInstanceList
		if err := r.client.List(ctx, &list, client.MatchingFields{bySet: entry}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		for i := range list.Items {
			if key := client.ObjectKeyFromObject(&list.Items[i]); !seen[key] {
				users, seen[key] = append(users, &list.Items[i]), true
			}
		}
	}
	return users, nil
}

// usersOfSet wakes the instances of the changed set.
func (r *reconciler) usersOfSet() handler.EventHandler {
	return waking(func(ctx context.Context, set client.Object) (keys []client.ObjectKey, _ error) {
		users, err := r.usersOf(ctx, client.ObjectKeyFromObject(set))
		for _, instance := range users {
			keys = append(keys, client.ObjectKeyFromObject(instance))
		}
		return keys, err
	})
}

// gather lets one pass of a set, which goes through all its instances, answer many of their changes.
const gather = 250 * time.Millisecond

// setsOfInstance wakes the sets of the changed instance.
func (r *reconciler) setsOfInstance() handler.EventHandler {
	wake := func(ctx context.Context, queue requestQueue, instances ...client.Object) {
		for _, instance := range instances {
			for _, key := range r.grantors(ctx, instance.(*v1alpha1.ScannerInstance)) {
				queue.AddAfter(reconcile.Request{NamespacedName: key}, gather)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q requestQueue) { wake(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q requestQueue) { wake(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q requestQueue) { wake(ctx, q, e.Object) },
	}
}

// setsOfNamespace wakes the sets that the instances in the changed namespace use.
func (r *reconciler) setsOfNamespace() handler.EventHandler {
	return waking(func(ctx context.Context, namespace client.Object) (keys []client.ObjectKey, _ error) {
		var list v1alpha1.ScannerInstanceList
		err := r.client.List(ctx, &list, client.InNamespace(namespace.GetName()), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			keys = append(keys, r.grantors(ctx, &list.Items[i])...)
		}
		return keys, err
	})
}

// mattersToSets passes the changes of an instance that can change a grant.
var mattersToSets = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	was, is := e.ObjectOld.(*v1alpha1.ScannerInstance), e.ObjectNew.(*v1alpha1.ScannerInstance)
	return was.UID != is.UID || was.Generation != is.Generation || !slices.Equal(setsOf(was), setsOf(is))
}}

// mattersToInstances holds back the changes of a set that no instance shows, or each new tenant would wake all the others.
var mattersToInstances = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	was, is := e.ObjectOld.(*v1alpha1.ScannerNetworkSet), e.ObjectNew.(*v1alpha1.ScannerNetworkSet)
	status := was.Status
	status.Instances, status.Readers, status.OrphanedWatchlists = is.Status.Instances, is.Status.Readers, is.Status.OrphanedWatchlists
	return was.UID != is.UID || was.Generation != is.Generation || !equality.Semantic.DeepEqual(status, is.Status) ||
		!equality.Semantic.DeepEqual(was.OwnerReferences, is.OwnerReferences) || !equality.Semantic.DeepEqual(was.Labels, is.Labels)
}}

package controllers

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// setReconciler rolls out a set's index, and has the monitor keep its grants current.
type setReconciler struct {
	reconciler
	monitor           *monitor.Monitor
	operatorNamespace string
	places            places
}

func (r *setReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &v1alpha1.ScannerNetworkSet{}
	if err := r.client.Get(ctx, request.NamespacedName, set); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || set.DeletionTimestamp != nil {
		r.children.Forget(request.NamespacedName)
		r.monitor.Forget(request.NamespacedName)
		r.places.release(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	before := set.DeepCopy()

	namespace, err := r.namespace(ctx, set.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	suspended, err := r.suspends(ctx, set)
	if err != nil {
		return ctrl.Result{}, err
	}
	markSuspended(&set.Status.Progress, suspended)

	// A running index gets its grants even while a new spec is not, or cannot be, rolled out.
	root, outcome := r.readRoot(ctx, set)
	switch {
	case outcome != nil:
	case suspended:
		outcome = cmp.Or(r.idleIndex(ctx, set), r.observeReaders(ctx, set, r.observe(ctx, set, namespace, root)))
	default:
		outcome = unlessCovered(set, cmp.Or(r.converge(ctx, set, namespace, root), r.observeReaders(ctx, set, r.observe(ctx, set, namespace, root))))
	}

	set.Spec = before.Spec // without what its class has added
	result, err := r.finish(ctx, before, set, &set.Status.Progress, outcome)
	// Storage classes and quotas are not watched, nor can a confined operator watch the labels of namespaces.
	if err == nil && (meta.IsStatusConditionFalse(set.Status.Conditions, v1alpha1.ConditionVolumeUpToDate) || r.confined && set.Spec.AllowedNamespaces != nil) {
		result.RequeueAfter = recheck
	}
	return result, err
}

// converge brings the children in line with the spec.
func (r *setReconciler) converge(ctx context.Context, set *v1alpha1.ScannerNetworkSet, namespace metav1.Object, root root) error {
	class, err := r.applyClass(ctx, set, namespace)
	if err != nil {
		return err
	}
	if _, err := resolve.Namespaces(set.Spec.AllowedNamespaces); err != nil {
		return unresolved(err)
	}
	readers, err := r.hasReaders(ctx, set)
	if err != nil {
		return err
	}
	return cmp.Or(r.syncExtras(ctx, set, &set.Status.Progress, render.IndexExtras(set, r.operatorNamespace, readers)),
		r.rollOut(ctx, set, class, namespace, root))
}

// observe leaves the grants with the monitor and publishes its latest report. It makes no call to the index.
func (r *setReconciler) observe(ctx context.Context, set *v1alpha1.ScannerNetworkSet, namespace metav1.Object, root root) error {
	key := client.ObjectKeyFromObject(set)
	grants, err := r.grantsOf(ctx, set, namespace, root)
	if err != nil {
		return err
	}
	set.Status.Instances = int32(len(grants))

	var running appsv1.StatefulSet
	ours, err := getChild(ctx, r.client, set, render.Index.Name(set.Name), &running)
	if err != nil {
		return err
	}
	connecting := waiting(v1alpha1.ReasonIndexRollingOut, "Waiting for the index's first answer.")
	if root == nil || running.Status.ReadyReplicas == 0 || !ours {
		r.monitor.Forget(key)
		publish(set, nil)
		return connecting
	}

	url := render.Index.URL(set)
	switch report := r.monitor.Track(key, monitor.Target{
		URL: url, AdminToken: root.adminToken(), Revision: running.Status.CurrentRevision, Grants: grants,
		Wishes: wishesOf(set),
	}); {
	case report == nil && readyAt(set.Status.Progress, set.Generation):
		return nil // the operator has restarted, and what it last published stands until the first poll ends
	case report == nil:
		publish(set, nil)
		return connecting
	case report.Err != nil:
		publish(set, nil)
		return waiting(v1alpha1.ReasonIndexUnreachable, "The operator cannot manage the index at %s: %v.", url, report.Err)
	default:
		publish(set, &report.Status)
		return nil
	}
}

package controllers

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// instanceReconciler rolls out an instance's front, and its private set if it has one.
type instanceReconciler struct {
	reconciler
	cards *monitor.Cards
	hosts *hosts
	mover *mover
}

func (r *instanceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	instance := &v1alpha1.ScannerInstance{}
	if err := r.client.Get(ctx, request.NamespacedName, instance); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || instance.DeletionTimestamp != nil {
		r.children.Forget(request.NamespacedName)
		r.cards.Forget(request.NamespacedName)
		r.hosts.forget(request.NamespacedName)
		r.mover.forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	before := instance.DeepCopy()
	namespace, err := r.namespace(ctx, instance.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}

	pass := r.converge
	if markSuspended(&instance.Status.Progress, instance.Spec.Suspend); instance.Spec.Suspend {
		pass = r.idle
	}
	set, outcome := pass(ctx, instance, namespace)
	outcome = cmp.Or(r.observeScale(ctx, instance), outcome)
	mirror(instance, set)
	r.observeCard(instance, outcome == nil)

	instance.Spec = before.Spec // without what its class has added
	result, err := r.finish(ctx, before, instance, &instance.Status.Progress, outcome)
	if err == nil && r.confined && instance.NetworkSetKey().Namespace != instance.Namespace {
		result.RequeueAfter = recheck // a confined operator cannot watch the labels of namespaces
	}
	return result, err
}

// converge brings the children in line with the spec, and returns the set in use, which may be empty.
func (r *instanceReconciler) converge(ctx context.Context, instance *v1alpha1.ScannerInstance, namespace metav1.Object) (*v1alpha1.ScannerNetworkSet, error) {
	class, refusal := r.applyClass(ctx, instance, namespace)
	if refusal == nil {
		refusal = r.keepsFormerHost(ctx, instance)
	}
	set, outcome := &v1alpha1.ScannerNetworkSet{}, refusal
	if refusal == nil {
		if set, outcome = r.setOf(ctx, instance, namespace); outcome == nil {
			useSet(instance, set)
		} else {
			set = &v1alpha1.ScannerNetworkSet{}
		}
	}
	switch keys, err := r.keysOf(ctx, instance); {
	case err != nil:
		outcome = err
	case outcome != nil:
		outcome = cmp.Or(r.rekey(ctx, instance, keys), outcome)
	default:
		outcome = r.rollOut(ctx, instance, class, set, keys)
		outcome = cmp.Or(outcome, r.move(ctx, instance, namespace, set, outcome == nil))
	}
	if refusal != nil {
		return set, outcome // nothing of a refused spec is applied but its keys
	}
	return set, cmp.Or(r.syncExtras(ctx, instance, &instance.Status.Progress, render.FrontExtras(instance)),
		r.expose(ctx, instance, outcome == nil), outcome)
}

// setOf writes the private set or reads the shared one. From here on the two are treated alike.
func (r *instanceReconciler) setOf(ctx context.Context, instance *v1alpha1.ScannerInstance, namespace metav1.Object) (*v1alpha1.ScannerNetworkSet, error) {
	if instance.Spec.NetworkSetRef == nil {
		set := &v1alpha1.ScannerNetworkSet{}
		return set, r.children.Apply(ctx, instance, render.PrivateSet(instance), set)
	}
	set, err := r.readSet(ctx, instance.NetworkSetKey(), namespace)
	if err != nil {
		return nil, err
	}
	if render.PrivateTo(set) != nil {
		return nil, stalled(v1alpha1.ReasonInvalidSpec,
			"spec.networkSetRef: ScannerNetworkSet %q is private to an instance; create a set of another name to share", set.Name)
	}
	return seenFrom(instance.Namespace, set), nil
}

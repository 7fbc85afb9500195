package controllers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// markSuspended keeps the condition Suspended, which is present only while it holds.
func markSuspended(progress *v1alpha1.Progress, suspend bool) {
	if suspend {
		setCondition(progress, condition(v1alpha1.ConditionSuspended, true, v1alpha1.ReasonSuspended,
			"The operator changes no child until spec.suspend is removed."))
	} else {
		meta.RemoveStatusCondition(&progress.Conditions, v1alpha1.ConditionSuspended)
	}
}

func isSuspended(progress v1alpha1.Progress) bool {
	return meta.IsStatusConditionTrue(progress.Conditions, v1alpha1.ConditionSuspended)
}

// suspends reports whether the set is suspended, itself or with the instance that owns it. A private set does not
// get that through its spec, which would take the instance's other edits along.
func (r *setReconciler) suspends(ctx context.Context, set *v1alpha1.ScannerNetworkSet) (bool, error) {
	owner := render.PrivateTo(set)
	if set.Spec.Suspend || owner == nil {
		return set.Spec.Suspend, nil
	}
	var instance v1alpha1.ScannerInstance
	err := r.client.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: owner.Name}, &instance)
	return instance.Spec.Suspend, client.IgnoreNotFound(err)
}

// idleIndex is the outcome of a suspended set, as far as its Pod goes.
func (r *setReconciler) idleIndex(ctx context.Context, set *v1alpha1.ScannerNetworkSet) error {
	var running appsv1.StatefulSet
	ours, err := getChild(ctx, r.client, set, render.Index.Name(set.Name), &running)
	if err != nil {
		return err
	}
	if !ours || running.Status.ReadyReplicas == 0 {
		return waiting(v1alpha1.ReasonSuspended, "The index is not running, and spec.suspend keeps the operator from acting.")
	}
	return nil
}

// idle is the pass of a suspended instance, which reports on what runs and writes no child. It returns the set
// that was last in use, which may be empty.
func (r *instanceReconciler) idle(ctx context.Context, instance *v1alpha1.ScannerInstance, namespace metav1.Object) (*v1alpha1.ScannerNetworkSet, error) {
	set := &v1alpha1.ScannerNetworkSet{}
	if name := instance.Status.NetworkSet; name != "" {
		used, err := r.readSet(ctx, instance.KeyOfSet(name), namespace)
		if err != nil {
			return set, err
		}
		set = seenFrom(instance.Namespace, used)
	}
	running, err := r.runningDeployment(ctx, render.Front, instance)
	if err != nil {
		return set, err
	}
	if running.Status.AvailableReplicas == 0 || !meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionReady) {
		return set, waiting(v1alpha1.ReasonSuspended, "The fronts or the index are not ready, and spec.suspend keeps the operator from acting.")
	}
	return set, nil
}

package controllers

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// rollOut brings the fronts in line with the spec, and in their turn with the fleet's defaults. The class may be nil.
func (r *instanceReconciler) rollOut(ctx context.Context, instance *v1alpha1.ScannerInstance, class *v1alpha1.ScannerClass, set *v1alpha1.ScannerNetworkSet, keys config.Keys) error {
	t, err := r.planFront(ctx, instance, class, set)
	if err != nil {
		return cmp.Or(r.rekey(ctx, instance, keys), err)
	}
	if !t.use.OwnResources {
		instance.Spec.Resources = t.use.Resources
	}
	if !t.use.OwnProxies {
		instance.Spec.TrustedProxies = t.use.TrustedProxies
	}
	outcome := r.applyFront(ctx, instance, set, keys, t.turn)
	r.stepFront(ctx, instance, set, t, outcome)
	return outcome
}

func (r *instanceReconciler) applyFront(ctx context.Context, instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet, keys config.Keys, t turn) error {
	setProblem := problemOf(instance, set)
	hold := func(why error) error { return cmp.Or(r.rekey(ctx, instance, keys), why) }
	settings, err := render.ResolveFront(instance, set, keys)
	if err != nil {
		if meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled) {
			return hold(setProblem) // the fault may be in the set's spec, and the set says where
		}
		return hold(unresolved(err))
	}
	instance.Status.URL, instance.Status.Endpoints = settings.PublicURL, render.Endpoints(settings)

	root, err := r.readRoot(ctx, set)
	// A new root changes no generation, and can be read before the set's status tells of the rollout that it causes.
	if root == nil || root.id() != set.Status.RootID {
		setProblem = cmp.Or(setProblem, err, waiting(v1alpha1.ReasonIndexRollingOut, "Waiting for the index's keys."))
	}
	if root == nil {
		return hold(setProblem)
	}
	settings.Credential, settings.SessionKey = root.credential(instance.UID), root.sessionKey(instance.UID)
	front := render.FrontOf(instance, settings, resolve.FrontWorkload(instance.Spec, t.use.Image))
	front.Workload.WithAnnotations(t.annotations)
	render.MarkReads(front, set)

	if setProblem != nil || isSuspended(set.Status.Progress) {
		if ahead, err := r.aheadOfIndex(ctx, front); err != nil || ahead {
			return hold(cmp.Or(err, setProblem,
				waiting(v1alpha1.ReasonSuspended, "The new fronts wait for ScannerNetworkSet %q, which is suspended.", set.Name)))
		}
	}
	deployment := &appsv1.Deployment{}
	if err := applyChildren(ctx, r.children, instance, front, deployment); err != nil {
		return cmp.Or(err, r.rekey(ctx, instance, keys)) // the API server may refuse the Pods' settings alone
	}
	r.waves.noteEdit(instance, t, deployment)
	if err := cmp.Or(setProblem, r.awaitDeployment(ctx, render.Front, instance, deployment)); err != nil {
		return err
	}
	return r.pruneSecrets(ctx, instance, *front.Config.Name)
}

// problemOf returns why the set does not serve its current spec, as the instance's own outcome.
func problemOf(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet) error {
	ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && set.Status.ObservedGeneration == set.Generation {
		if ready.Status != metav1.ConditionTrue {
			message := ready.Message
			if instance.Spec.NetworkSetRef != nil {
				message = fmt.Sprintf("ScannerNetworkSet %q: %s", set.Name, message)
			}
			return &notReadyError{reason: ready.Reason, message: message, stalled: meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled)}
		}
		return nil
	}
	return waiting(v1alpha1.ReasonIndexRollingOut, "Waiting for ScannerNetworkSet %q to take up its spec.", set.Name)
}

// aheadOfIndex reports whether running fronts would be replaced by ones that need something new of the index.
// A first front does not wait, so that it starts beside its index.
func (r *instanceReconciler) aheadOfIndex(ctx context.Context, front render.FrontChildren) (bool, error) {
	var running appsv1.Deployment
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: *front.Workload.Namespace, Name: *front.Workload.Name}, &running); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return running.Annotations[render.NeedsAnnotation] != front.Workload.Annotations[render.NeedsAnnotation], nil
}

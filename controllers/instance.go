package controllers

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// instanceReconciler rolls out an instance's front, and its private set if it has one.
type instanceReconciler struct {
	reconciler
	cards *monitor.Cards
}

func (r *instanceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	instance := &v1alpha1.ScannerInstance{}
	if err := r.client.Get(ctx, request.NamespacedName, instance); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || instance.DeletionTimestamp != nil {
		r.children.Forget(request.NamespacedName)
		r.cards.Forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	before := instance.DeepCopy()

	pass := r.converge
	if markSuspended(&instance.Status.Progress, instance.Spec.Suspend); instance.Spec.Suspend {
		pass = r.idle
	}
	set, outcome := pass(ctx, instance)
	outcome = cmp.Or(r.observeScale(ctx, instance), outcome)
	mirror(instance, set)
	r.observeCard(instance, outcome == nil)
	return r.finish(ctx, before, instance, &instance.Status.Progress, outcome)
}

// converge brings the children in line with the spec, and returns the set in use, which may be empty.
func (r *instanceReconciler) converge(ctx context.Context, instance *v1alpha1.ScannerInstance) (*v1alpha1.ScannerNetworkSet, error) {
	set, outcome := r.setOf(ctx, instance)
	if outcome != nil {
		set = &v1alpha1.ScannerNetworkSet{}
	}
	switch keys, err := r.keysOf(ctx, instance); {
	case err != nil:
		outcome = err
	case outcome != nil:
		outcome = cmp.Or(r.rekey(ctx, instance, keys), outcome)
	default:
		outcome = r.rollOut(ctx, instance, set, keys)
	}
	instance.Status.NetworkSet = set.Name
	return set, cmp.Or(r.syncExtras(ctx, instance, &instance.Status.Progress, render.FrontExtras(instance)),
		r.expose(ctx, instance, outcome == nil), outcome)
}

// setOf writes the private set or reads the shared one. From here on the two are treated alike.
func (r *instanceReconciler) setOf(ctx context.Context, instance *v1alpha1.ScannerInstance) (*v1alpha1.ScannerNetworkSet, error) {
	set := &v1alpha1.ScannerNetworkSet{}
	if instance.Spec.NetworkSetRef == nil {
		return set, r.children.Apply(ctx, instance, render.PrivateSet(instance), set)
	}
	name := instance.NetworkSetName()
	switch err := r.client.Get(ctx, client.ObjectKey{Namespace: instance.Namespace, Name: name}, set); {
	case apierrors.IsNotFound(err):
		return nil, waiting(v1alpha1.ReasonNetworkSetNotFound, "spec.networkSetRef: ScannerNetworkSet %q does not exist; create it", name)
	case err != nil:
		return nil, err
	case render.PrivateTo(set) != nil:
		return nil, stalled(v1alpha1.ReasonInvalidSpec,
			"spec.networkSetRef: ScannerNetworkSet %q is private to an instance; create a set of another name to share", name)
	}
	return set, nil
}

func (r *instanceReconciler) rollOut(ctx context.Context, instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet, keys config.Keys) error {
	setProblem := r.problemOf(instance, set)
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
	front := render.FrontOf(instance, settings, resolve.FrontWorkload(instance.Spec, r.runtimeImage))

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
	if err := cmp.Or(setProblem, r.awaitFront(ctx, instance, deployment)); err != nil {
		return err
	}
	return cmp.Or(r.pruneSecrets(ctx, instance, *front.Config.Name), r.prunePrivateSet(ctx, instance))
}

// problemOf returns why the set does not serve its current spec, as the instance's own outcome.
func (r *instanceReconciler) problemOf(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet) error {
	ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && set.Status.ObservedGeneration == set.Generation {
		if ready.Status != metav1.ConditionTrue {
			message := ready.Message
			if instance.Spec.NetworkSetRef != nil {
				message = fmt.Sprintf("ScannerNetworkSet %q: %s", set.Name, message)
			}
			return &notReadyError{ready.Reason, message, meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled)}
		}
		// A new operator changes the default image, and no generation with it.
		if isSuspended(set.Status.Progress) || set.Status.Image == resolve.IndexWorkload(set.Spec, r.runtimeImage).Image {
			return nil
		}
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

// prunePrivateSet deletes the set of an instance that has moved to a shared one.
func (r *instanceReconciler) prunePrivateSet(ctx context.Context, instance *v1alpha1.ScannerInstance) error {
	if instance.Spec.NetworkSetRef == nil {
		return nil
	}
	set := &v1alpha1.ScannerNetworkSet{}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(instance), set); err != nil || !metav1.IsControlledBy(set, instance) {
		return client.IgnoreNotFound(err)
	}
	return r.children.Prune(ctx, instance, v1alpha1.NetworkSetKind, set)
}

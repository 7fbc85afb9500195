package controllers

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// mover carries an instance's watchlists from one set to the next.
type mover struct{}

func newMover(ctrl.Manager, *builder.Builder, Options) *mover { return &mover{} }

func (*mover) forget(client.ObjectKey) {}

// useSet records the set that the spec now asks for.
func useSet(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet) {
	instance.Status.NetworkSet = instance.NameOfSet(client.ObjectKeyFromObject(set))
}

// move ends an instance's use of an earlier set. served says that every front now uses the given one.
func (r *instanceReconciler) move(ctx context.Context, instance *v1alpha1.ScannerInstance, _ metav1.Object, _ *v1alpha1.ScannerNetworkSet, served bool) error {
	if !served {
		return nil
	}
	return r.prunePrivateSet(ctx, instance)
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

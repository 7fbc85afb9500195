package controllers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// reconciler is what the two controllers have in common.
type reconciler struct {
	client client.Client
	// live reads past the cache, which holds no Secret's data.
	live         client.Reader
	children     *apply.Applier
	events       events.EventRecorder
	addOns       map[schema.GroupVersionKind]*addOn
	waves        *waves
	roots        roots
	requireClass bool
	// namespaces are those that a confined operator manages.
	namespaces []string
	confined   bool
}

func (r *reconciler) manages(namespace string) bool {
	return !r.confined || slices.Contains(r.namespaces, namespace)
}

// finish records the outcome in the resource's conditions, and writes the status if it differs from before.
func (r *reconciler) finish(ctx context.Context, before, resource client.Object, progress *v1alpha1.Progress, outcome error) (ctrl.Result, error) {
	first := progress.ObservedGeneration < 1
	result, retry := summarize(progress, resource.GetGeneration(), outcome)
	// A first status is left to the pass that the new children bring. In a crowd of new instances that one queues
	// behind the others' first, so no tenant's Pods wait for writes that only say that a rollout has begun.
	if r.children.Created(resource) && first || equality.Semantic.DeepEqual(before, resource) {
		return result, retry
	}
	written, err := r.children.UpdateStatus(ctx, resource)
	if err != nil {
		return ctrl.Result{}, err
	}
	if written {
		r.announce(resource, progressOf(before), *progress)
	}
	return result, retry
}

// getChild reads the named object of the parent's namespace, and reports whether it exists and is the parent's.
func getChild(ctx context.Context, from client.Reader, parent client.Object, name string, into client.Object) (bool, error) {
	err := from.Get(ctx, client.ObjectKey{Namespace: parent.GetNamespace(), Name: name}, into)
	return err == nil && metav1.IsControlledBy(into, parent), client.IgnoreNotFound(err)
}

// readSecrets gives the data of those of the named Secrets that exist.
func (r *reconciler) readSecrets(ctx context.Context, namespace string, names []string) (map[string]map[string][]byte, error) {
	secrets := map[string]map[string][]byte{}
	for _, name := range names {
		var secret corev1.Secret
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); err == nil {
			secrets[name] = secret.Data
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("read Secret %q: %w", name, err)
		}
	}
	return secrets, nil
}

// pruneSecrets deletes the parent's other Secrets. Call it only when no Pod of an earlier revision is left.
func (r *reconciler) pruneSecrets(ctx context.Context, parent client.Object, keep ...string) error {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := r.client.List(ctx, secrets, client.InNamespace(parent.GetNamespace()),
		client.MatchingFields{byOwner: string(parent.GetUID())}, client.MatchingLabels{render.ManagedByLabel: render.Manager}); err != nil {
		return err
	}
	for _, secret := range secrets.Items {
		if slices.Contains(keep, secret.Name) {
			continue
		}
		secret.TypeMeta = metadataOf("Secret").TypeMeta
		if err := r.delete(ctx, &secret); err != nil {
			return err
		}
	}
	return nil
}

// delete spares an object that has replaced the cached one.
func (r *reconciler) delete(ctx context.Context, child client.Object) error {
	return client.IgnoreNotFound(r.client.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())}))
}

package controllers

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

func (r *reconciler) namespace(ctx context.Context, name string) (*metav1.PartialObjectMetadata, error) {
	namespace := metadataOf("Namespace")
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, fmt.Errorf("read namespace %q: %w", name, err)
	}
	return namespace, nil
}

// consents reports whether instances of a namespace may use the set.
func consents(set *v1alpha1.ScannerNetworkSet, namespace metav1.Object) bool {
	return set.Namespace == namespace.GetName() || render.PrivateTo(set) == nil && admits(set.Spec.AllowedNamespaces, namespace)
}

// readSet reads a set on behalf of an instance in a namespace. One that does not consent looks like one that is missing,
// so that nobody can probe another namespace.
func (r *reconciler) readSet(ctx context.Context, key client.ObjectKey, namespace metav1.Object) (*v1alpha1.ScannerNetworkSet, error) {
	set := &v1alpha1.ScannerNetworkSet{}
	if r.manages(key.Namespace) {
		if err := r.client.Get(ctx, key, set); err == nil && consents(set, namespace) {
			return set, nil
		} else if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	if key.Namespace == namespace.GetName() {
		return nil, waiting(v1alpha1.ReasonNetworkSetNotFound, "spec.networkSetRef: ScannerNetworkSet %q does not exist; create it", key.Name)
	}
	return nil, waiting(v1alpha1.ReasonNetworkSetNotFound,
		"spec.networkSetRef: ScannerNetworkSet %q does not exist, or its allowedNamespaces do not admit this namespace", key)
}

// seenFrom keeps from another namespace what a set's status says in words, which name its Secrets, Pods and lists.
// The reasons stay.
func seenFrom(namespace string, set *v1alpha1.ScannerNetworkSet) *v1alpha1.ScannerNetworkSet {
	if set.Namespace == namespace {
		return set
	}
	for i := range set.Status.Conditions {
		if c := &set.Status.Conditions[i]; c.Status != metav1.ConditionTrue || c.Type == v1alpha1.ConditionStalled || c.Type == v1alpha1.ConditionReconciling {
			c.Message = fmt.Sprintf("The set reports %s. Its owner sees the cause.", c.Reason)
		} else {
			c.Message = fmt.Sprintf("The set reports %s.", c.Reason)
		}
	}
	for i := range set.Status.Networks {
		set.Status.Networks[i].Message = ""
	}
	return set
}

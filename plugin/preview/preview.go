// Package preview runs the operator's renderers with no cluster. It is given no Secret, so it can leak none,
// not even by a digest.
package preview

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// Children renders instances and sets, which have their namespaces.
func Children(resources []metav1.Object, operator render.Operator) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	seen := map[[3]string]bool{}
	for _, resource := range resources {
		children, err := childrenOf(resource, resources, operator)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", resource.GetNamespace(), resource.GetName(), err)
		}
		for _, child := range children {
			object, err := forReview(child)
			if err != nil {
				return nil, err
			}
			id := [3]string{object.GetKind(), object.GetNamespace(), object.GetName()}
			if seen[id] {
				return nil, fmt.Errorf("two resources would both own %s %q; rename one", object.GetKind(), object.GetName())
			}
			all, seen[id] = append(all, object), true
		}
	}
	return all, nil
}

func childrenOf(resource metav1.Object, resources []metav1.Object, operator render.Operator) ([]any, error) {
	values := resolve.Values{StandIns: true}
	if set, ok := resource.(*v1alpha1.ScannerNetworkSet); ok {
		return render.All(nil, set, values, operator)
	}
	instance := resource.(*v1alpha1.ScannerInstance)
	if instance.Spec.NetworkSetRef == nil {
		return render.All(instance, nil, values, operator)
	}
	for _, other := range resources {
		if set, ok := other.(*v1alpha1.ScannerNetworkSet); ok && set.Name == instance.NetworkSetKey().Name && set.Namespace == instance.NetworkSetKey().Namespace {
			return render.All(instance, set, values, operator)
		}
	}
	return nil, errors.New("spec.networkSetRef: the set is not in the manifests; add its file")
}

// forReview drops a Secret's data, and the owners, which have no UID yet.
func forReview(child any) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	encoded, err := json.Marshal(child)
	if err == nil {
		err = object.UnmarshalJSON(encoded)
	}
	if object.GetKind() == "Secret" {
		delete(object.Object, "data")
	}
	object.SetOwnerReferences(nil)
	return object, err
}

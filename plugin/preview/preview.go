// Package preview runs the operator's renderers with no cluster. It is given no Secret, so it can leak none,
// not even by a digest.
package preview

import (
	"cmp"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// Children renders instances and sets, which have their namespaces, under the classes beside them.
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
	switch resource := resource.(type) {
	case *v1alpha1.ScannerNetworkSet:
		set := resource.DeepCopy()
		spec, class, err := manifest.SetIn(resources, set.Spec)
		if err != nil {
			return nil, err
		}
		set.Spec, operator.RuntimeImage = spec, resolve.DefaultImage(class, operator.RuntimeImage)
		return render.All(nil, set, values, operator)
	case *v1alpha1.ScannerInstance:
		instance, class, shared, err := manifest.InstanceIn(resources, resource)
		if err != nil {
			return nil, err
		}
		if shared == nil && class != nil {
			instance.Spec.IndexResources = cmp.Or(instance.Spec.IndexResources, class.Spec.IndexResources)
		}
		operator.RuntimeImage = resolve.DefaultImage(class, operator.RuntimeImage)
		return render.All(instance, shared, values, operator)
	}
	return nil, nil // a class has no children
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

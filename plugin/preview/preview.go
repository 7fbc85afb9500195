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
	if set, ok := resource.(*v1alpha1.ScannerNetworkSet); ok {
		return render.All(nil, set, standIns(set.Spec), operator)
	}
	instance := resource.(*v1alpha1.ScannerInstance)
	if instance.Spec.NetworkSetRef == nil {
		return render.All(instance, nil, standIns(resolve.PrivateSet(instance.Spec)), operator)
	}
	for _, other := range resources {
		set, ok := other.(*v1alpha1.ScannerNetworkSet)
		if !ok || set.Name != instance.NetworkSetName() || set.Namespace != instance.Namespace {
			continue
		}
		// The set's own children come first, and are printed with the set.
		shared, err := childrenOf(set, resources, operator)
		if err != nil {
			return nil, fmt.Errorf("ScannerNetworkSet %q: %w", set.Name, err)
		}
		all, err := render.All(instance, set, standIns(set.Spec), operator)
		if err != nil {
			return nil, err
		}
		return all[len(shared):], nil
	}
	return nil, errors.New("spec.networkSetRef: the set is not in the manifests; add its file")
}

func standIns(spec v1alpha1.ScannerNetworkSetSpec) resolve.Values {
	values := resolve.Values{StandIns: true, ConfigMaps: map[string]resolve.ConfigMap{}}
	for _, name := range resolve.ConfigMapNames(spec) {
		values.ConfigMaps[name] = resolve.ConfigMap{}
	}
	return values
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

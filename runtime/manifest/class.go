package manifest

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// classIn finds the class of that name among resources or, for no name, the first default one. With no cluster there
// are no labels of namespaces, so every class admits all. It gives nil where no class applies.
func classIn(resources []metav1.Object, name v1alpha1.DNSName) (*v1alpha1.ScannerClass, error) {
	for _, o := range resources {
		if class, ok := o.(*v1alpha1.ScannerClass); ok && (class.Name == string(name) || name == "" && class.Spec.Default) {
			return class, nil
		}
	}
	if name != "" {
		return nil, fmt.Errorf("spec.className: %s is not in the manifest; add it", title(v1alpha1.ClassKind, string(name)))
	}
	return nil, nil
}

// InstanceIn gives a copy of an instance as it holds under its class, that class, and the set that it shares.
// The last two may be nil.
func InstanceIn(resources []metav1.Object, given *v1alpha1.ScannerInstance) (*v1alpha1.ScannerInstance, *v1alpha1.ScannerClass, *v1alpha1.ScannerNetworkSet, error) {
	instance := given.DeepCopy()
	class, err := classIn(resources, instance.Spec.ClassName)
	if err == nil {
		instance.Spec, _, err = resolve.InstanceIn(class, instance)
	}
	if err != nil || instance.Spec.NetworkSetRef == nil {
		return instance, class, nil, err
	}
	key := instance.NetworkSetKey()
	set, ok := inNamespace[*v1alpha1.ScannerNetworkSet](resources, key.Namespace)[key.Name]
	if !ok {
		err = fmt.Errorf("spec.networkSetRef: %s is not in the manifest; add it", title(v1alpha1.NetworkSetKind, key.Name))
	}
	return instance, class, set, err
}

// SetIn gives a set's spec as it holds under its class, and that class, which may be nil.
func SetIn(resources []metav1.Object, spec v1alpha1.ScannerNetworkSetSpec) (v1alpha1.ScannerNetworkSetSpec, *v1alpha1.ScannerClass, error) {
	class, err := classIn(resources, spec.ClassName)
	if err == nil {
		spec, _, err = resolve.SetIn(class, spec)
	}
	return spec, class, err
}

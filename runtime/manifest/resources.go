package manifest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Resources checks and returns a manifest's instances, sets and classes. It passes over the documents of other API groups.
func Resources(data []byte) ([]metav1.Object, error) {
	return parse(data, func(head metav1.TypeMeta) bool {
		// A List would hide resources, and so is refused with the other unknown kinds.
		return head.GroupVersionKind().Group == v1alpha1.GroupVersion.Group ||
			head.Kind == v1alpha1.InstanceKind || head.Kind == v1alpha1.NetworkSetKind || head.Kind == v1alpha1.ClassKind || head.Kind == "List"
	})
}

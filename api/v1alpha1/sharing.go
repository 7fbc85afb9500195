package v1alpha1

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NetworkSetRef names a ScannerNetworkSet.
type NetworkSetRef struct {
	LocalRef `json:",inline"`

	// Namespace is the set's, whose allowedNamespaces must admit the instance's. Default: the instance's.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`
}

// The values of AllowedNamespaces.From.
const (
	FromSame     = "Same"
	FromSelector = "Selector"
	FromAll      = "All"
)

// AllowedNamespaces says which namespaces may use a set or a class. A set always admits its own.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="(has(self.from) && self.from == 'Selector') == has(self.selector)",fieldPath=".selector",message="give a selector if from is Selector, and only then"
// +kubebuilder:validation:XValidation:rule="!has(self.selector) || !has(self.selector.matchExpressions) || self.selector.matchExpressions.all(e, e.operator in (has(e.values) && size(e.values) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist']))",fieldPath=".selector",message="an operator is In or NotIn with values, or Exists or DoesNotExist with none"
type AllowedNamespaces struct {
	// From is Same, Selector or All. Default: Same.
	// +kubebuilder:validation:Enum=Same;Selector;All
	// +optional
	From string `json:"from,omitempty"`

	// Selector matches the labels of namespaces. Whoever can label a namespace can thus admit it.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Quota bounds one instance. The index enforces it, so it holds whatever runs in the instance's namespace.
// +structType=atomic
type Quota struct {
	// PerMinute is the sustained rate of operations, over all the instance's clients and fronts. Default: no bound.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	PerMinute int32 `json:"perMinute,omitempty"`

	// MaxRules lowers the set's watchlists.maxRules. Default: that holds.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MaxRules int32 `json:"maxRules,omitempty"`
}

// TakesClassSet reports whether the spec leaves the choice of a set to its class.
func (s *ScannerInstanceSpec) TakesClassSet() bool {
	return s.NetworkSetRef == nil && !slices.ContainsFunc(s.Networks, func(n Network) bool { return len(n.RPC) > 0 })
}

// NetworkSetKey names the set that the spec asks for, be it shared or private. A class must have been applied.
func (i *ScannerInstance) NetworkSetKey() types.NamespacedName {
	if ref := i.Spec.NetworkSetRef; ref != nil {
		return types.NamespacedName{Namespace: cmp.Or(string(ref.Namespace), i.Namespace), Name: ref.Name}
	}
	return types.NamespacedName{Namespace: i.Namespace, Name: i.Name}
}

// NameOfSet gives the form in which the instance's status names a set.
func (i *ScannerInstance) NameOfSet(set types.NamespacedName) string {
	if set.Namespace == i.Namespace {
		return set.Name
	}
	return set.String()
}

// KeyOfSet reads what NameOfSet gave.
func (i *ScannerInstance) KeyOfSet(name string) types.NamespacedName {
	if namespace, name, foreign := strings.Cut(name, "/"); foreign {
		return types.NamespacedName{Namespace: namespace, Name: name}
	}
	return types.NamespacedName{Namespace: i.Namespace, Name: name}
}

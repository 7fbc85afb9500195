// Package v1alpha1 holds the resources of the scanner-operator.io group.
//
// The runtime binary links this package, so it imports nothing heavier than apimachinery. Specs have no
// schema defaults, which would keep GitOps tools out of sync: runtime/resolve applies them. The one exception is
// replicas, without which the scale subresource cannot be read.
// A struct that may be written as {} is atomic, or server-side apply would make it null on removing its last field.
// The schema must refuse all that the Go types cannot hold, since one such object fails the operator's whole list.
//
// +kubebuilder:object:generate=true
// +groupName=scanner-operator.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of the group.
const (
	InstanceKind   = "ScannerInstance"
	NetworkSetKind = "ScannerNetworkSet"
	ClassKind      = "ScannerClass"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "scanner-operator.io", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ScannerInstance{}, &ScannerInstanceList{}, &ScannerNetworkSet{}, &ScannerNetworkSetList{},
		&ScannerClass{}, &ScannerClassList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ScannerClass holds a provider's defaults and ceilings for instances and sets.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=scanclass
// +kubebuilder:printcolumn:name="Default",type=boolean,JSONPath=`.spec.default`
// +kubebuilder:printcolumn:name="Namespaces",type=string,JSONPath=`.spec.allowedNamespaces.from`
// +kubebuilder:printcolumn:name="Set",type=string,JSONPath=`.spec.networkSetRef.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ScannerClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ScannerClassSpec `json:"spec"`
}

// ScannerClassSpec says who may use a class, what they get and what they cannot exceed.
// +kubebuilder:validation:XValidation:rule="has(self.allowedNamespaces.from) && self.allowedNamespaces.from != 'Same'",fieldPath=".allowedNamespaces",message="a class is in no namespace; set from to Selector or All"
type ScannerClassSpec struct {
	// AllowedNamespaces are those that may use the class.
	AllowedNamespaces AllowedNamespaces `json:"allowedNamespaces"`

	// Default applies the class to every instance and set in those namespaces that names none. Of several, the oldest holds.
	// +optional
	Default bool `json:"default,omitempty"`

	// NetworkSetRef is the set of an instance that names the class, and has neither RPC endpoints nor a set of its own choice.
	// The set must admit the instance's namespace too.
	// +optional
	NetworkSetRef *ClassSetRef `json:"networkSetRef,omitempty"`

	// Image is the runtime image, which reaches instances in waves. Default: the one released with the operator.
	// +optional
	Image Image `json:"image,omitempty"`

	// AllowImages lets a spec name an image of its own, in which no limit of the class holds. Default: such an image is refused.
	// +optional
	AllowImages bool `json:"allowImages,omitempty"`

	// Resources are those of each front Pod, where the instance gives none.
	// +optional
	Resources *Resources `json:"resources,omitempty"`

	// IndexResources are those of each index, where its spec gives none.
	// +optional
	IndexResources *Resources `json:"indexResources,omitempty"`

	// TrustedProxies are those of an instance that gives none.
	// +kubebuilder:validation:MaxItems=256
	// +listType=set
	// +optional
	TrustedProxies []CIDR `json:"trustedProxies,omitzero"`

	// Expose completes the expose of an instance that names the class. No instance is exposed unasked.
	// +optional
	Expose *ClassExpose `json:"expose,omitempty"`

	// Limits are the ceilings. Default: none.
	// +optional
	Limits *ClassLimits `json:"limits,omitempty"`

	// Egress says which addresses the URLs in a spec, and webhooks, may reach. Default: public ones alone.
	// +optional
	Egress *ClassEgress `json:"egress,omitempty"`
}

// ClassSetRef names a class's set.
type ClassSetRef struct {
	LocalRef `json:",inline"`

	// Namespace is the set's.
	Namespace NamespaceName `json:"namespace"`
}

// Key names the set.
func (r *ClassSetRef) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: string(r.Namespace), Name: r.Name}
}

// ClassExpose holds the defaults of an instance's expose.
// +structType=atomic
type ClassExpose struct {
	// HostPattern gives the host name. It is {name}.{namespace}. and a domain, so no two instances get the same,
	// and no instance can take one that is meant for another.
	// +kubebuilder:validation:Pattern=`^\{name\}\.\{namespace\}(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)+$`
	// +kubebuilder:validation:MaxLength=143
	// +optional
	HostPattern string `json:"hostPattern,omitempty"`

	// Gateway takes the HTTPRoute of an instance that asks for no other route.
	// +optional
	Gateway *GatewayRef `json:"gateway,omitempty"`

	// TLS says that hosts are served over HTTPS. Default: true.
	// +optional
	TLS *bool `json:"tls,omitempty"`
}

// ClassLimits are a class's ceilings. A rate or a number of replicas above its ceiling is served at the ceiling,
// and the condition WithinLimits says so.
// +structType=atomic
type ClassLimits struct {
	// PerMinute bounds rateLimits.publicPerMinute and the perMinute of each service key.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	PerMinute int32 `json:"perMinute,omitempty"`

	// Burst bounds rateLimits.burst and the burst of each service key.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	Burst int32 `json:"burst,omitempty"`

	// Replicas bounds the front Pods of an instance, and the readers of a set.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// NetworkSets bounds the sets in a namespace, be they private or created directly. With 0, tenants can only share one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	NetworkSets *int32 `json:"networkSets,omitempty"`

	// Quota bounds each instance at its index. Where the set has a quota too, the lower holds.
	// +optional
	Quota *Quota `json:"quota,omitempty"`
}

// ClassEgress says which addresses an index may reach at a tenant's word.
// +structType=atomic
type ClassEgress struct {
	// AllowedCIDRs are internal ranges that may be reached all the same. Default: none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`

	// DeniedCIDRs are public ranges that may not be reached, such as a cluster's own. Default: none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	DeniedCIDRs []CIDR `json:"deniedCIDRs,omitempty"`
}

// ScannerClassList is a list of classes.
// +kubebuilder:object:root=true
type ScannerClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ScannerClass `json:"items"`
}

package v1alpha1

// Scheduling says where Pods may run. Its parts mean what they do in a Pod.
// +structType=atomic
type Scheduling struct {
	// NodeSelector holds labels that a node must have.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	NodeSelector map[string]LabelValue `json:"nodeSelector,omitempty"`

	// NodeAffinity holds requirements that a node must all meet.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	NodeAffinity []NodeRequirement `json:"nodeAffinity,omitempty"`

	// Tolerations are the taints that a node may have.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Tolerations []Toleration `json:"tolerations,omitempty"`

	// PriorityClassName is the PriorityClass. Default: the cluster's default class.
	// +optional
	PriorityClassName DNSName `json:"priorityClassName,omitempty"`
}

// NodeRequirement is a condition on one label of a node.
type NodeRequirement struct {
	// Key is the label.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// Operator relates the label to the values.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt
	Operator string `json:"operator"`

	// Values are empty beside Exists and DoesNotExist.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Values []LabelValue `json:"values,omitempty"`
}

// Toleration matches taints.
type Toleration struct {
	// Key is the taint's. Default: any, which needs the operator Exists.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	Key string `json:"key,omitempty"`

	// Operator is Equal, or Exists to match any value. Default: Equal.
	// +kubebuilder:validation:Enum=Equal;Exists
	// +optional
	Operator string `json:"operator,omitempty"`

	// Value is the taint's.
	// +optional
	Value LabelValue `json:"value,omitempty"`

	// Effect is the taint's. Default: any.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	// +optional
	Effect string `json:"effect,omitempty"`

	// TolerationSeconds is how long a Pod stays on a node with a NoExecute taint. Default: without end.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	TolerationSeconds *int64 `json:"tolerationSeconds,omitempty"`
}

// LabelValue is the value of a label.
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$`
// +kubebuilder:validation:MaxLength=63
type LabelValue string

// Egress says how the index reaches its RPC nodes and lists.
// +structType=atomic
type Egress struct {
	// CAConfigMapRef names a ConfigMap whose PEM certificates, under any keys, are trusted beside the public roots.
	// +optional
	CAConfigMapRef *LocalRef `json:"caConfigMapRef,omitempty"`

	// Proxy is an HTTP proxy. Webhooks do not use it. Default: none.
	// +optional
	Proxy *Proxy `json:"proxy,omitempty"`
}

// Proxy is an HTTP proxy, for both http and https URLs.
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",fieldPath=".url",message="give either url or urlFrom"
type Proxy struct {
	// URL is the proxy's address.
	// +optional
	URL URL `json:"url,omitempty"`

	// URLFrom reads the address from a Secret, as one with a password should be.
	// +optional
	URLFrom *SecretKeyRef `json:"urlFrom,omitempty"`

	// NoProxy lists the hosts, domains and ranges that are reached directly, beside .svc and .cluster.local.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9.*:/_\[\]-]+$`
	// +kubebuilder:validation:items:MaxLength=260
	// +listType=set
	// +optional
	NoProxy []string `json:"noProxy,omitempty"`
}

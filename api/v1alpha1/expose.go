package v1alpha1

// Expose routes a host name to the instance.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="!has(self.ingress) || !has(self.httpRoute)",fieldPath=".ingress",message="give either ingress or httpRoute"
// +kubebuilder:validation:XValidation:rule="!has(self.tls) || self.tls || !has(self.ingress) || !has(self.ingress.tlsSecretName)",fieldPath=".tls",message="ingress.tlsSecretName needs tls"
type Expose struct {
	// Host is the name that clients use. The cards' URLs follow from it, unless publicURL is given.
	// It stays with the instance that holds it. Default: from the class's hostPattern.
	// +optional
	Host DNSName `json:"host,omitempty"`

	// TLS says that the host is served over HTTPS. A Gateway holds the certificate in its listener. Default: true.
	// +optional
	TLS *bool `json:"tls,omitempty"`

	// Ingress creates an Ingress.
	// +optional
	Ingress *Ingress `json:"ingress,omitempty"`

	// HTTPRoute creates a Gateway API HTTPRoute. Default, without ingress: one on the class's Gateway.
	// +optional
	HTTPRoute *HTTPRoute `json:"httpRoute,omitempty"`
}

// Ingress holds the settings of an Ingress.
// +structType=atomic
type Ingress struct {
	// ClassName is the IngressClass. Default: the cluster's default class.
	// +optional
	ClassName DNSName `json:"className,omitempty"`

	// TLSSecretName holds the host's certificate. Default: the ingress controller's own.
	// +optional
	TLSSecretName DNSName `json:"tlsSecretName,omitempty"`

	// Annotations are put on the Ingress, such as cert-manager's.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// HTTPRoute holds the settings of an HTTPRoute.
type HTTPRoute struct {
	// Gateway is where the route attaches.
	Gateway GatewayRef `json:"gateway"`
}

// GatewayRef names a Gateway, whose allowedRoutes must admit the instance's namespace.
type GatewayRef struct {
	LocalRef `json:",inline"`

	// Namespace is the Gateway's. Default: the instance's.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// SectionName picks one listener. Default: all that match the host.
	// +optional
	SectionName DNSName `json:"sectionName,omitempty"`
}

// Monitoring says who scrapes the metrics.
type Monitoring struct {
	// Namespace is where Prometheus runs. The index's NetworkPolicy admits it to the metrics port. Default: monitoring.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// PodMonitor creates a PodMonitor of the Prometheus operator. Default: none.
	// +optional
	PodMonitor *PodMonitor `json:"podMonitor,omitempty"`
}

// PodMonitor holds the settings of a PodMonitor.
// +structType=atomic
type PodMonitor struct {
	// Labels are put on the PodMonitor, for a Prometheus's podMonitorSelector.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Labels map[string]LabelValue `json:"labels,omitempty"`
}

// DNSName is a lower-case DNS name, as hosts and most objects have.
// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`
// +kubebuilder:validation:MaxLength=253
type DNSName string

// NamespaceName is the name of a namespace.
// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
// +kubebuilder:validation:MaxLength=63
type NamespaceName string

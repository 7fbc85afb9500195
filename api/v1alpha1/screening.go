package v1alpha1

// Labels says where attribution lists come from, as CSV or GraphSense TagPacks. All sources are joined.
// +structType=atomic
type Labels struct {
	// URLs serve one list each.
	// +kubebuilder:validation:MaxItems=128
	// +listType=set
	// +optional
	URLs []URL `json:"urls,omitempty"`

	// ConfigMapRef names a ConfigMap that holds one list under each key. Editing it restarts nothing.
	// +optional
	ConfigMapRef *LocalRef `json:"configMapRef,omitempty"`

	// Refresh is the wait between downloads. Default: 1h.
	// +optional
	Refresh Span `json:"refresh,omitempty"`
}

// Screening holds the thresholds of the verdicts, and what requests may spend.
// +structType=atomic
type Screening struct {
	// MinUSD is the least tainted amount that is not dust. With zero, any amount counts. Default: 10.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	MinUSD *float64 `json:"minUSD,omitempty"`

	// MinSharePercent is the least share of an address's inflow that counts as indirect exposure,
	// and that makes direct exposure a high risk. Default: 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	MinSharePercent *float64 `json:"minSharePercent,omitempty"`

	// ServiceCounterparties is the number of counterparties that makes an unlabelled address a service,
	// where the exposure walk stops. Default: 500.
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	ServiceCounterparties *int32 `json:"serviceCounterparties,omitempty"`

	// ServicePassSharePercent is the share of inflow straight from roots at which such a service still passes
	// its taint on. Default: 10.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	ServicePassSharePercent *float64 `json:"servicePassSharePercent,omitempty"`

	// LiveReadsPerMinute caps the contract and account reads that requests cause on each network.
	// Zero allows none. Default: 300.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	LiveReadsPerMinute *int32 `json:"liveReadsPerMinute,omitempty"`
}

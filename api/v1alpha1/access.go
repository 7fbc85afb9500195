package v1alpha1

// Access says who may run an instance's operations.
// +kubebuilder:validation:Enum=Public;KeyRequired
type Access string

// The kinds of access. Discovery is open under both.
const (
	AccessPublic      Access = "Public"
	AccessKeyRequired Access = "KeyRequired"
)

// ServiceKey is a bearer key, which unlocks watchlists and has its own rate limit.
type ServiceKey struct {
	// Name tells the keys apart in conditions. The key's budget goes by it, and so outlasts a change of its value.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// SecretKeyRef holds the key: 16 to 512 printable ASCII characters, with no space.
	// A key that is missing or malformed admits nobody, and the condition ServiceKeysLoaded says so.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`

	// PerMinute is the sustained rate of all who hold the key. Default: rateLimits.publicPerMinute.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	PerMinute int32 `json:"perMinute,omitempty"`

	// Burst is how many requests may come at once. Default: rateLimits.burst, or two seconds of perMinute if that is more.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	Burst int32 `json:"burst,omitempty"`
}

// CIDR is a range of addresses, such as 10.0.0.0/8 or fd00::/8.
// +kubebuilder:validation:Format=cidr
// +kubebuilder:validation:MaxLength=49
type CIDR string

// Watchlists bounds the rules, and where their webhooks may go.
// +structType=atomic
type Watchlists struct {
	// MaxRules is how many rules each instance may have. Default: 10000.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MaxRules int32 `json:"maxRules,omitempty"`

	// AllowedCIDRs are internal ranges that webhooks may reach all the same. Default: none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`

	// DeniedCIDRs are public ranges that webhooks may not reach, such as a cluster's own. Default: none.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	DeniedCIDRs []CIDR `json:"deniedCIDRs,omitempty"`

	// Reattach passes orphaned watchlists to instances, as after a restore into another namespace or cluster.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=map
	// +listMapKey=from
	// +optional
	Reattach []Reattachment `json:"reattach,omitempty"`

	// Purge erases orphaned watchlists now, with their alerts and deliveries. Otherwise they expire after 30 days.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=map
	// +listMapKey=tenant
	// +optional
	Purge []Purge `json:"purge,omitempty"`
}

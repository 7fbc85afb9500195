package v1alpha1

// The conditions of a set whose ledger is in ClickHouse. A ledger that is not available brings its reason from the index.
const (
	ConditionLedgerAvailable = "LedgerAvailable"
	ConditionWriterAvailable = "WriterAvailable"

	ReasonAvailable = "Available"
)

// ClickHouse keeps the ledger in a ClickHouse that you run. Watchlists stay on the volume.
type ClickHouse struct {
	// SecretRef names a Secret with the key url, and optionally username and password. The URL is that of the
	// HTTP interface. Those of several servers are separated by commas or white space.
	SecretRef LocalRef `json:"secretRef"`

	// Database holds the tables of this set alone.
	Database Identifier `json:"database"`

	// Cluster names the shards and replicas in ClickHouse's own settings. Default: the tables are on one server.
	// +optional
	Cluster Identifier `json:"cluster,omitempty"`

	// Readers is the number of Pods that answer reads, also while the writer restarts. With 0 the writer serves alone. Default: 2.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Readers *int32 `json:"readers,omitempty"`
}

// Identifier is a name in ClickHouse that needs no quotes.
// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
// +kubebuilder:validation:MaxLength=64
type Identifier string

package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ScannerNetworkSet is a set of networks and their index, which any number of instances can share.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=scanset
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.status.instances`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$')",message="metadata.name must begin with a letter and hold at most 63 lower-case letters, digits and hyphens, since it names a Service"
type ScannerNetworkSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ScannerNetworkSetSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ScannerNetworkSetStatus `json:"status,omitzero"`
}

// ScannerNetworkSetSpec says what to index.
// +kubebuilder:validation:XValidation:rule="(has(self.storage) && has(self.storage.className) ? self.storage.className : '-') == (has(oldSelf.storage) && has(oldSelf.storage.className) ? oldSelf.storage.className : '-')",fieldPath=".storage.className",message="a volume cannot change its class"
type ScannerNetworkSetSpec struct {
	// ClassName is the ScannerClass whose defaults and ceilings apply. Default: the namespace's default class, if it has one.
	// +optional
	ClassName DNSName `json:"className,omitempty"`

	// AllowedNamespaces are those whose instances may share the set. Default: its own alone.
	// +optional
	AllowedNamespaces *AllowedNamespaces `json:"allowedNamespaces,omitempty"`

	// Quota bounds each instance that shares the set. Default: none, though heavy reads are always shared fairly.
	// +optional
	Quota *Quota `json:"quota,omitempty"`

	// Networks are the chains to index.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:XValidation:rule="has(self.rpc)",fieldPath=".rpc",message="every network needs at least one RPC endpoint"
	// +listType=map
	// +listMapKey=name
	Networks []Network `json:"networks"`

	// Sanctions says where the OFAC list comes from. Default: OFAC's own file.
	// +optional
	Sanctions *Sanctions `json:"sanctions,omitempty"`

	// Labels says where attribution lists come from. Default: no labels.
	// +optional
	Labels *Labels `json:"labels,omitempty"`

	// Screening holds the thresholds of the verdicts.
	// +optional
	Screening *Screening `json:"screening,omitempty"`

	// Watchlists bounds the rules, and where their webhooks may go.
	// +optional
	Watchlists *Watchlists `json:"watchlists,omitempty"`

	// Backup schedules copies of the ledgers and the watchlists. Default: none.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// Restore fills a new volume from a backup. Default: it starts empty.
	// +optional
	Restore *Restore `json:"restore,omitempty"`

	// Storage is the index's volume, and where its ledger is.
	// +optional
	Storage *Storage `json:"storage,omitempty"`

	// Image is the index's image. Default: the one released with the operator.
	// +optional
	Image Image `json:"image,omitempty"`

	// Resources are the index's. Default: requests of 100m CPU and 256Mi, and no limits.
	// +optional
	Resources *Resources `json:"resources,omitempty"`

	// Scheduling says where the index may run.
	// +optional
	Scheduling *Scheduling `json:"scheduling,omitempty"`

	// ImagePullSecrets hold the credentials of a private registry.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	ImagePullSecrets []LocalRef `json:"imagePullSecrets,omitempty"`

	// Egress holds a custom CA and an HTTP proxy for the index.
	// +optional
	Egress *Egress `json:"egress,omitempty"`

	// NetworkPolicy admits only fronts, the operator and monitoring to the index. Default: true.
	// +optional
	NetworkPolicy *bool `json:"networkPolicy,omitempty"`

	// Monitoring says who scrapes the metrics of the index.
	// +optional
	Monitoring Monitoring `json:"monitoring,omitzero"`

	// Suspend stops the operator from changing any child. Instances still gain and lose access.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Sanctions says where the OFAC list comes from. All sources are joined.
// +structType=atomic
type Sanctions struct {
	// URLs serve the official XML, plain or zipped, or text or JSON lists of addresses.
	// Default: OFAC's own file, unless configMapRef is given.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	// +optional
	URLs []URL `json:"urls,omitempty"`

	// ConfigMapRef names a ConfigMap that holds one list under each key. Editing it restarts nothing.
	// +optional
	ConfigMapRef *LocalRef `json:"configMapRef,omitempty"`

	// Refresh is the wait between downloads. Default: 1h.
	// +optional
	Refresh Span `json:"refresh,omitempty"`

	// StaleAfter is the age of the last good download past which no verdict is clean. Default: 48h.
	// +optional
	StaleAfter Span `json:"staleAfter,omitempty"`
}

// Storage is the index's volume, and where its ledger is.
// +structType=atomic
type Storage struct {
	// Size is a whole number of Mi, Gi or Ti. It can grow and cannot shrink.
	// Default: derived from the networks and their history, or 5Gi beside clickhouse.
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,5}(Mi|Gi|Ti)$`
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="!quantity(self).isLessThan(quantity(oldSelf))",message="a volume cannot shrink"
	// +optional
	Size string `json:"size,omitempty"`

	// ClassName is the StorageClass, and cannot change. Default: the cluster's default class.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ClassName string `json:"className,omitempty"`

	// WhenDeleted is Retain, or Delete to have the volume go with the resource, watchlists included. Default: Retain.
	// +kubebuilder:validation:Enum=Retain;Delete
	// +optional
	WhenDeleted string `json:"whenDeleted,omitempty"`

	// ClickHouse keeps the ledger in a ClickHouse that you run. Default: it is on the volume.
	// +optional
	ClickHouse *ClickHouse `json:"clickhouse,omitempty"`
}

// Image is a reference to a runtime image.
// +kubebuilder:validation:Pattern=`^\S+$`
// +kubebuilder:validation:MaxLength=512
type Image string

// Resources are a container's requests and limits. They replace the defaults as a whole.
// +structType=atomic
type Resources struct {
	// Requests are what the scheduler reserves.
	// +optional
	Requests Amounts `json:"requests,omitzero"`
	// Limits are what the container may use at most.
	// +optional
	Limits Amounts `json:"limits,omitzero"`
}

// Amounts are quantities of CPU and memory.
type Amounts struct {
	// CPU is a number of cores, such as 2 or 500m.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,9}(\.[0-9]{1,3})?m?$`
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`
	// Memory is a number of bytes, such as 512Mi or 2G.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,15}(\.[0-9]{1,3})?([KMGT]i|[kMGT]|m)?$`
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
}

// ScannerNetworkSetStatus is how the index is doing.
type ScannerNetworkSetStatus struct {
	Progress `json:",inline"`

	// Image is the image of the last finished rollout.
	// +optional
	Image string `json:"image,omitempty"`

	// RootID identifies the root Secret of the last finished rollout, and reveals nothing of it.
	// +optional
	RootID string `json:"rootID,omitempty"`

	// Backup is how backups are doing.
	// +optional
	Backup *BackupStatus `json:"backup,omitempty"`

	// OrphanedWatchlists are rules that no admitted instance has; the first 50.
	// +listType=map
	// +listMapKey=tenant
	// +optional
	OrphanedWatchlists []OrphanedWatchlist `json:"orphanedWatchlists,omitempty"`

	// Instances counts the instances that the set admits.
	// +optional
	Instances int32 `json:"instances"`

	// Readers counts the readers that serve.
	// +optional
	Readers int32 `json:"readers,omitempty"`

	// Networks is the index's last report of each network. It is empty while the index does not answer.
	// +listType=map
	// +listMapKey=name
	// +optional
	Networks []NetworkStatus `json:"networks,omitempty"`
}

// NetworkStatus is how one network is doing. Block heights are in /v1/sync, since here they would never settle.
type NetworkStatus struct {
	// Name is the network's name in the spec.
	Name string `json:"name"`
	// Synced is true at the head with all history filled.
	Synced bool `json:"synced"`
	// Reason is the state in one word.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message gives the cause and the remedy.
	// +optional
	Message string `json:"message,omitempty"`
}

// ScannerNetworkSetList is a list of sets.
// +kubebuilder:object:root=true
type ScannerNetworkSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ScannerNetworkSet `json:"items"`
}

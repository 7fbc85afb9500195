package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BackupRequestAnnotation on a set asks for a backup each time its value changes.
const BackupRequestAnnotation = "scanner-operator.io/backup-request"

// The conditions on a set's data, and their reasons.
const (
	ConditionDiskSpaceAvailable = "DiskSpaceAvailable"
	ConditionBackedUp           = "BackedUp"

	ReasonEnoughSpace  = "EnoughSpace"
	ReasonDiskFull     = "DiskFull"
	ReasonBackedUp     = "BackedUp"
	ReasonNoBackupYet  = "NoBackupYet"
	ReasonBackupFailed = "BackupFailed"
)

// Bucket is a place in S3-compatible storage.
type Bucket struct {
	// URL is the endpoint, then the bucket and an optional prefix, such as https://s3.example/backups/acme.
	// +kubebuilder:validation:Pattern=`^https?://[^\s/?#@]+/[^\s/?#]+(/[^\s?#]*)?$`
	// +kubebuilder:validation:MaxLength=1024
	URL string `json:"url"`
	// Region is the bucket's. Default: the one that the endpoint gives.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`
	// SecretRef names a Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
	SecretRef LocalRef `json:"secretRef"`
}

// Backup schedules copies of the ledgers and the watchlists.
type Backup struct {
	Bucket `json:",inline"`
	// Every is the wait between backups. Default: 24h.
	// +optional
	Every Span `json:"every,omitempty"`
	// Keep is how many of this volume's backups stay. Default: 7.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Keep int32 `json:"keep,omitempty"`
}

// Restore fills a new volume from a backup. It never touches a volume that is in use.
type Restore struct {
	Bucket `json:",inline"`
	// ID names the backup. Default: the newest.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ID string `json:"id,omitempty"`
}

// Reattachment passes an orphaned watchlist to an instance.
type Reattachment struct {
	// From is a tenant of status.orphanedWatchlists.
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +kubebuilder:validation:MaxLength=128
	From string `json:"from"`
	// To is an instance that the set admits: NAME in the set's namespace, or NAMESPACE/NAME.
	// +kubebuilder:validation:Pattern=`^([^\s/]{1,63}/)?[^\s/]{1,63}$`
	// +kubebuilder:validation:MaxLength=127
	To string `json:"to"`
}

// BackupStatus is how backups are doing.
type BackupStatus struct {
	// Request is the newest value of the annotation scanner-operator.io/backup-request that has been answered.
	// +optional
	Request string `json:"request,omitempty"`
	// ID names the last good backup.
	// +optional
	ID string `json:"id,omitempty"`
	// Time is when that began.
	// +optional
	Time metav1.Time `json:"time,omitzero"`
	// Problem is why the last attempt failed, if it did.
	// +optional
	Problem string `json:"problem,omitempty"`
}

// OrphanedWatchlist is rules that no admitted instance has.
type OrphanedWatchlist struct {
	// Tenant is the UID of the namespace that the instance was in, a slash, and its name.
	Tenant string `json:"tenant"`
	// Name is the instance's last known namespace, a slash, and its name.
	// +optional
	Name string `json:"name,omitempty"`
	// Rules counts them.
	Rules int32 `json:"rules"`
	// Since is when the instance lost its access.
	// +optional
	Since metav1.Time `json:"since,omitzero"`
	// Expires is when the list will be erased. It moves on by the time that the index is stopped.
	// +optional
	Expires metav1.Time `json:"expires,omitzero"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types. The first three follow kstatus; the others never affect Ready.
const (
	ConditionReady          = "Ready"
	ConditionReconciling    = "Reconciling"
	ConditionStalled        = "Stalled"
	ConditionSynced         = "Synced"
	ConditionSanctionsFresh = "SanctionsFresh"
	ConditionLabelsLoaded   = "LabelsLoaded"
	ConditionCardVerified   = "CardVerified"
	ConditionVolumeUpToDate = "VolumeUpToDate"

	ConditionServiceKeysLoaded = "ServiceKeysLoaded"
	ConditionSigningKeyLoaded  = "SigningKeyLoaded"
)

// Reasons of Ready, which Reconciling or Stalled repeats.
const (
	ReasonServing            = "Serving"
	ReasonIndexRollingOut    = "IndexRollingOut"
	ReasonIndexUnreachable   = "IndexUnreachable"
	ReasonFrontRollingOut    = "FrontRollingOut"
	ReasonSecretNotFound     = "SecretNotFound"
	ReasonConfigMapNotFound  = "ConfigMapNotFound"
	ReasonKeyNotFound        = "KeyNotFound"
	ReasonNetworkSetNotFound = "NetworkSetNotFound"
	ReasonNamespaceDeleted   = "NamespaceDeleted"
	ReasonRetrying           = "Retrying"
	ReasonInvalidSpec        = "InvalidSpec"
	ReasonNameConflict       = "NameConflict"
	ReasonRolloutFailed      = "RolloutFailed"
)

// Reasons of Ready that lie in a class.
const (
	ReasonClassNotFound = "ClassNotFound"
	ReasonClassRequired = "ClassRequired"
	ReasonClassForbids  = "ClassForbids"
)

// ConditionWithinLimits is present under a class, and false while a ceiling holds a field of the spec down.
const (
	ConditionWithinLimits = "WithinLimits"
	ReasonWithinLimits    = "WithinLimits"
	ReasonLowered         = "Lowered"
)

// Reasons of Ready that lie in a Pod.
const (
	ReasonPodsRefused         = "PodsRefused"
	ReasonUnschedulable       = "Unschedulable"
	ReasonImagePullFailed     = "ImagePullFailed"
	ReasonContainerNotCreated = "ContainerNotCreated"
	ReasonCrashLooping        = "CrashLooping"
)

// Condition types that are present only if the spec asks for what they describe.
const (
	ConditionSuspended = "Suspended"
	ConditionExposed   = "Exposed"
	ConditionMonitored = "Monitored"
)

// Their reasons. The first two can also be Ready's.
const (
	ReasonSuspended          = "Suspended"
	ReasonKindNotInstalled   = "KindNotInstalled"
	ReasonCreated            = "Created"
	ReasonNotCreated         = "NotCreated"
	ReasonAwaitingFronts     = "AwaitingFronts"
	ReasonAwaitingController = "AwaitingController"
	ReasonAccepted           = "Accepted"
	ReasonRouteRefused       = "RouteRefused"
)

// Reasons of the other conditions. A network that is not synced brings its own reason from the index.
const (
	ReasonSynced        = "Synced"
	ReasonNotReported   = "NotReported"
	ReasonFresh         = "Fresh"
	ReasonStale         = "Stale"
	ReasonLoaded        = "Loaded"
	ReasonNotLoaded     = "NotLoaded"
	ReasonVerified      = "Verified"
	ReasonNotChecked    = "NotChecked"
	ReasonCheckFailed   = "CheckFailed"
	ReasonRequested     = "Requested"
	ReasonChangeRefused = "ChangeRefused"
	ReasonInvalidKey    = "InvalidKey"
	ReasonNoKeys        = "NoKeys"
)

// Progress is the part of the status that both kinds have.
type Progress struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions hold Ready, Reconciling and Stalled as kstatus defines them, and the state of the index's data.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

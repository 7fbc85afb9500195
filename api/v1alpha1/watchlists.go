package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AbandonWatchlistsAnnotation on an instance ends a move without the watchlists that are left in the previous set.
// The condition WatchlistsMoved gives the value, which holds for that move alone.
const AbandonWatchlistsAnnotation = "scanner-operator.io/abandon-watchlists"

// The condition of an instance that has changed its set, and its reasons.
const (
	ConditionWatchlistsMoved = "WatchlistsMoved"

	ReasonMoving          = "Moving"
	ReasonMoved           = "Moved"
	ReasonMoveBlocked     = "MoveBlocked"
	ReasonAbandoned       = "Abandoned"
	ReasonPreviousSetGone = "PreviousSetGone"
)

// Purge names an entry of status.orphanedWatchlists.
type Purge struct {
	// Tenant is the entry's.
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +kubebuilder:validation:MaxLength=128
	Tenant string `json:"tenant"`
	// Since is the entry's too, so that the list is spared if it is taken up and orphaned again.
	Since metav1.Time `json:"since"`
}

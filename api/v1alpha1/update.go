package v1alpha1

// ConditionOutdated is present, and true, while new defaults of the operator or of a class have yet to run.
// It never affects Ready.
const ConditionOutdated = "Outdated"

// Its reasons. The last three hold a place in the wave, and are how a restarted operator knows who does.
const (
	ReasonUpdatePending  = "UpdatePending"
	ReasonUpdateHalted   = "UpdateHalted"
	ReasonUpdating       = "Updating"
	ReasonUpdatingAnyway = "UpdatingAnyway"
	ReasonUpdateFailed   = "UpdateFailed"
)

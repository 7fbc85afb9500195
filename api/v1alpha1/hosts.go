package v1alpha1

// ReasonHostConflict is the reason of Exposed and Ready where the host name is held by, or meant for, another instance.
const ReasonHostConflict = "HostConflict"

package controllers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// maxNote is the API server's limit on an Event's note, in bytes.
const maxNote = 1024

// underWay are the reasons of a false condition that need only time, and so deserve no warning.
var underWay = []string{
	v1alpha1.ReasonIndexRollingOut, v1alpha1.ReasonFrontRollingOut, v1alpha1.ReasonSuspended, v1alpha1.ReasonNamespaceDeleted,
	v1alpha1.ReasonAwaitingFronts, v1alpha1.ReasonAwaitingController, v1alpha1.ReasonNoBackupYet,
	"Starting", "Backfilling", "Behind", "WaitingForList", link.LedgerConnecting, link.LedgerMoving, // the index's own
}

// announce records an Event for each condition that has a new reason, so a settled resource has none.
func (r *reconciler) announce(resource client.Object, before, after v1alpha1.Progress) {
	for _, c := range after.Conditions {
		last := meta.FindStatusCondition(before.Conditions, c.Type)
		switch {
		case c.Type == v1alpha1.ConditionReconciling || c.Type == v1alpha1.ConditionStalled: // these repeat Ready
		case c.Status == metav1.ConditionUnknown: // Ready says why
		case last != nil && last.Reason == c.Reason && last.Status == c.Status:
		case c.Status == metav1.ConditionFalse && !slices.Contains(underWay, c.Reason):
			r.events.Eventf(resource, nil, corev1.EventTypeWarning, c.Reason, c.Type, "%s", note(c.Message))
		case c.Status == metav1.ConditionFalse, c.Type == v1alpha1.ConditionSuspended,
			last != nil && last.Status == metav1.ConditionFalse: // that all is still well is no news
			r.events.Eventf(resource, nil, corev1.EventTypeNormal, c.Reason, c.Type, "%s", note(c.Message))
		}
	}
	if isSuspended(before) && !isSuspended(after) {
		r.events.Eventf(resource, nil, corev1.EventTypeNormal, "Resumed", v1alpha1.ConditionSuspended, "The operator applies the spec again.")
	}
}

func note(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), maxNote)], "")
}

func progressOf(resource client.Object) v1alpha1.Progress {
	if set, ok := resource.(*v1alpha1.ScannerNetworkSet); ok {
		return set.Status.Progress
	}
	return resource.(*v1alpha1.ScannerInstance).Status.Progress
}

package controllers

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// recheck is the wait before another look at an obstacle that no watch covers.
const recheck = 30 * time.Second

// notReadyError is an outcome that retrying cannot help: a watch ends it. Any other error is retried with back-off.
type notReadyError struct {
	reason, message string
	// stalled is set where someone has to correct something, and not just wait or create it.
	stalled bool
	// unwatched is set where no watch tells of the end.
	unwatched bool
	// covered is set where readers serve the spec meanwhile.
	covered bool
}

func (e *notReadyError) Error() string { return e.message }

func waiting(reason, format string, args ...any) error {
	return &notReadyError{reason: reason, message: fmt.Sprintf(format, args...)}
}

func stalled(reason, format string, args ...any) error {
	return &notReadyError{reason: reason, message: fmt.Sprintf(format, args...), stalled: true}
}

// rechecked has an outcome of waiting or stalled looked at again from time to time.
func rechecked(outcome error) error {
	if problem, ok := errors.AsType[*notReadyError](outcome); ok {
		problem.unwatched = true
	}
	return outcome
}

// unresolved sorts an error of package resolve. A missing object does not stall, or a GitOps tool would fail
// a release whose Secret arrives a moment later.
func unresolved(err error) error {
	if missing, ok := errors.AsType[*resolve.MissingError](err); ok {
		return waiting(missing.Reason, "%v", err)
	}
	if _, ok := errors.AsType[*resolve.ForbiddenError](err); ok {
		return stalled(v1alpha1.ReasonClassForbids, "%v", err)
	}
	return stalled(v1alpha1.ReasonInvalidSpec, "%v", err)
}

// summarize sets the kstatus conditions from a pass's outcome, and says when to run again.
func summarize(progress *v1alpha1.Progress, generation int64, outcome error) (result ctrl.Result, retry error) {
	ready, abnormal := condition(v1alpha1.ConditionReady, true, v1alpha1.ReasonServing, "The current spec is being served."), ""
	if isSuspended(*progress) {
		ready.Reason, ready.Message = v1alpha1.ReasonSuspended, "The spec from before the suspension is being served."
	}
	if outcome != nil {
		problem, known := errors.AsType[*notReadyError](outcome)
		_, conflict := errors.AsType[*apply.ConflictError](outcome)
		switch {
		case known && problem.unwatched:
			result.RequeueAfter = recheck
		case known:
		case conflict:
			problem, result.RequeueAfter = &notReadyError{reason: v1alpha1.ReasonNameConflict, stalled: true}, recheck
		case apierrors.HasStatusCause(outcome, corev1.NamespaceTerminatingCause):
			// A namespace is emptied kind by kind, so children can go before their parent, which is next.
			problem = &notReadyError{reason: v1alpha1.ReasonNamespaceDeleted}
		case apierrors.IsInvalid(outcome):
			problem, result.RequeueAfter = &notReadyError{reason: v1alpha1.ReasonInvalidSpec, stalled: true}, recheck
		default:
			problem, retry = &notReadyError{reason: v1alpha1.ReasonRetrying}, outcome
		}
		ready, abnormal = condition(v1alpha1.ConditionReady, false, problem.reason, outcome.Error()), v1alpha1.ConditionReconciling
		if problem.stalled {
			abnormal = v1alpha1.ConditionStalled
		}
	}

	meta.SetStatusCondition(&progress.Conditions, ready)
	for _, conditionType := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if conditionType == abnormal {
			meta.SetStatusCondition(&progress.Conditions, condition(conditionType, true, ready.Reason, ready.Message))
		} else {
			meta.RemoveStatusCondition(&progress.Conditions, conditionType)
		}
	}
	progress.ObservedGeneration = generation
	for i := range progress.Conditions {
		progress.Conditions[i].ObservedGeneration = generation
	}
	return result, retry
}

// setCondition leaves observedGeneration to summarize.
func setCondition(progress *v1alpha1.Progress, c metav1.Condition) {
	meta.SetStatusCondition(&progress.Conditions, c)
}

// maxMessage is the API server's limit on a condition's message.
const maxMessage = 32768

func condition(conditionType string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: fmt.Sprintf("%.*s", maxMessage, message)}
}

// readyAt reports whether the status already says that this generation is served.
func readyAt(progress v1alpha1.Progress, generation int64) bool {
	return progress.ObservedGeneration == generation && meta.IsStatusConditionTrue(progress.Conditions, v1alpha1.ConditionReady)
}

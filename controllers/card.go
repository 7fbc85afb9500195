package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// observeCard has a served instance's cards checked, and publishes the latest verdict. It makes no call to the front.
func (r *instanceReconciler) observeCard(instance *v1alpha1.ScannerInstance, served bool) {
	key, status := client.ObjectKeyFromObject(instance), &instance.Status
	hasCard := status.Endpoints.AgentCard != "" || status.Endpoints.MCPServerCard != ""
	var verdict *monitor.Verdict
	if served && hasCard {
		standing := readyAt(status.Progress, instance.Generation)
		verdict = r.cards.Track(key, monitor.Front{
			ServiceURL: render.Front.URL(instance), PublicURL: status.URL,
			Revision: fmt.Sprintf("%s/%d/%s", instance.UID, instance.Generation, status.URL),
			Verified: standing && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionCardVerified),
		})
		if verdict == nil && standing && meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionCardVerified) != nil {
			return // what was last published stands until the first check ends, also after a restart of the operator
		}
	} else {
		r.cards.Forget(key)
	}

	if status.CardDigest = ""; verdict != nil {
		status.CardDigest = verdict.Digest
	}
	if served && !hasCard {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionCardVerified)
	} else {
		setCondition(&status.Progress, cardVerified(verdict))
	}
}

func cardVerified(verdict *monitor.Verdict) metav1.Condition {
	const kind = v1alpha1.ConditionCardVerified
	switch {
	case verdict == nil:
		return metav1.Condition{
			Type: kind, Status: metav1.ConditionUnknown,
			Reason: v1alpha1.ReasonNotChecked, Message: "The cards are checked once the instance is Ready.",
		}
	case verdict.Problem != "":
		return condition(kind, false, v1alpha1.ReasonCheckFailed, verdict.Problem+
			". Check that the operator's Pod may reach the instance's Service, and run `scanner check` for the whole report.")
	case verdict.Refused:
		return condition(kind, true, v1alpha1.ReasonVerified,
			"The cards are valid, and each interface answers. Some calls were refused for want of a key, or by the rate limit.")
	default:
		return condition(kind, true, v1alpha1.ReasonVerified, "The cards are valid, and a skill works through each interface.")
	}
}

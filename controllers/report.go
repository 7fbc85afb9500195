package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// publish puts the index's status on its set. Nil means that the index does not answer.
func publish(set *v1alpha1.ScannerNetworkSet, index *link.Status) {
	fresh := notReported(v1alpha1.ConditionSanctionsFresh)
	set.Status.Networks = nil
	if index != nil {
		fresh = sanctionsFresh(index.Sanctions)
		for _, n := range index.Networks {
			set.Status.Networks = append(set.Status.Networks, v1alpha1.NetworkStatus{
				Name: n.Name, Synced: n.Synced, Reason: n.Reason, Message: n.Message,
			})
		}
	}
	setCondition(&set.Status.Progress, synced(set.Status.Networks, resolve.NetworkNames(set.Spec.Networks)))
	setCondition(&set.Status.Progress, fresh)
	publishData(set, index)
	publishLedger(set, index)
	if resolve.HasLabels(set.Spec) {
		setCondition(&set.Status.Progress, labelsLoaded(index))
	} else {
		meta.RemoveStatusCondition(&set.Status.Conditions, v1alpha1.ConditionLabelsLoaded)
	}
}

// mirror shows an instance the state of its set's data, for the networks that it offers. The set may be empty.
func mirror(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet) {
	progress := &instance.Status.Progress
	setCondition(progress, synced(set.Status.Networks, resolve.Offered(instance.Spec, set.Spec)))

	fresh := notReported(v1alpha1.ConditionSanctionsFresh)
	setCondition(progress, *cmp.Or(meta.FindStatusCondition(set.Status.Conditions, fresh.Type), &fresh))

	for _, kind := range []string{v1alpha1.ConditionLabelsLoaded, v1alpha1.ConditionLedgerAvailable, v1alpha1.ConditionWriterAvailable} {
		if c := meta.FindStatusCondition(set.Status.Conditions, kind); c != nil {
			setCondition(progress, *c)
		} else {
			meta.RemoveStatusCondition(&progress.Conditions, kind)
		}
	}

	// The volume is the business of the set's owner alone.
	for _, kind := range []string{v1alpha1.ConditionVolumeUpToDate, v1alpha1.ConditionDiskSpaceAvailable, v1alpha1.ConditionBackedUp} {
		if c := meta.FindStatusCondition(set.Status.Conditions, kind); c != nil && metav1.IsControlledBy(set, instance) {
			setCondition(progress, *c)
		} else {
			meta.RemoveStatusCondition(&progress.Conditions, kind)
		}
	}
}

// synced takes its reason from the first of the named networks that is behind.
func synced(reported []v1alpha1.NetworkStatus, names []string) metav1.Condition {
	if len(reported) == 0 {
		return notReported(v1alpha1.ConditionSynced)
	}
	var (
		reason string
		behind []string
	)
	for _, name := range names {
		var n v1alpha1.NetworkStatus
		if i := slices.IndexFunc(reported, func(n v1alpha1.NetworkStatus) bool { return n.Name == name }); i >= 0 {
			n = reported[i]
		}
		if !n.Synced {
			n.Reason = cmp.Or(n.Reason, v1alpha1.ReasonNotReported)
			reason = cmp.Or(reason, n.Reason)
			behind = append(behind, fmt.Sprintf("%s: %s", name, cmp.Or(n.Message, n.Reason)))
		}
	}
	if len(behind) > 0 {
		return condition(v1alpha1.ConditionSynced, false, reason, strings.Join(behind, "; "))
	}
	return condition(v1alpha1.ConditionSynced, true, v1alpha1.ReasonSynced, "Every network is at its head, with its history filled.")
}

func sanctionsFresh(list link.ListStatus) metav1.Condition {
	reason, message := v1alpha1.ReasonFresh, "The sanctions list is current."
	switch {
	case !list.Loaded:
		reason, message = v1alpha1.ReasonNotLoaded, "The sanctions list has not been loaded yet."
	case !list.Fresh:
		reason, message = v1alpha1.ReasonStale, "The sanctions list is older than spec.sanctions.staleAfter."
	}
	if list.Problem != "" {
		message += " The last attempt failed: " + list.Problem
	}
	return condition(v1alpha1.ConditionSanctionsFresh, reason == v1alpha1.ReasonFresh, reason, message)
}

func labelsLoaded(index *link.Status) metav1.Condition {
	if index == nil {
		return notReported(v1alpha1.ConditionLabelsLoaded)
	}
	list := index.Labels
	if list == nil {
		unknown := notReported(v1alpha1.ConditionLabelsLoaded)
		unknown.Message = "The running index has no labels configured; see the Ready condition."
		return unknown
	}
	reason, message := v1alpha1.ReasonLoaded, "The labels are in use."
	if !list.Loaded {
		reason, message = v1alpha1.ReasonNotLoaded, "The labels have not been loaded yet."
	}
	if list.Problem != "" {
		message += " The last load reported: " + list.Problem
	}
	return condition(v1alpha1.ConditionLabelsLoaded, list.Loaded, reason, message)
}

func notReported(conditionType string) metav1.Condition {
	return metav1.Condition{
		Type: conditionType, Status: metav1.ConditionUnknown,
		Reason: v1alpha1.ReasonNotReported, Message: "The index is not answering; see the Ready condition.",
	}
}

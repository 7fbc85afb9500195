package controllers

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=delete
// +kubebuilder:rbac:groups="",resources=services,verbs=delete

// applyReaderService needs no reader to run. In a set that has served without readers, it leads to the writer until one serves.
func (r *setReconciler) applyReaderService(ctx context.Context, set *v1alpha1.ScannerNetworkSet) error {
	if resolve.Readers(set.Spec) == 0 {
		return nil
	}
	running, err := r.runningDeployment(ctx, render.Reader, set)
	if err != nil {
		return err
	}
	var service corev1.Service
	if _, err := getChild(ctx, r.client, set, render.Reader.Name(set.Name), &service); err != nil {
		return err
	}
	wanted := render.Reader.Service(set)
	if running.UID == "" && set.Status.Image != "" || render.IsDiverted(&service) && running.Status.AvailableReplicas == 0 {
		wanted = render.DivertedService(set)
	}
	return r.children.Apply(ctx, set, wanted, &corev1.Service{})
}

// applyReaders rolls the readers out behind their writer, and gives the outcome of both.
func (r *setReconciler) applyReaders(ctx context.Context, set *v1alpha1.ScannerNetworkSet, readers render.ReaderChildren, writer *appsv1.StatefulSet) error {
	ofWriter := r.awaitIndex(ctx, set, writer)
	if !onRevision(writer) {
		return ofWriter
	}
	deployment, err := r.runningDeployment(ctx, render.Reader, set)
	if err != nil {
		return err
	}
	// Until its ledger has moved, the writer answers from its volume and readers could not, so fronts must stay with it.
	if deployment.UID == "" && !meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionLedgerAvailable) {
		return cmp.Or(ofWriter, waiting(v1alpha1.ReasonIndexRollingOut, "The readers wait for the ledger; see the condition LedgerAvailable."))
	}
	deployment = &appsv1.Deployment{}
	if err := r.children.Apply(ctx, set, readers.Config, metadataOf("Secret")); err != nil {
		return err
	}
	if err := r.children.Apply(ctx, set, readers.Workload, deployment); err != nil {
		return err
	}
	ofReaders := r.awaitDeployment(ctx, render.Reader, set, deployment)
	if ofReaders != nil && reasonOf(ofReaders) != v1alpha1.ReasonIndexRollingOut && reasonOf(ofWriter) == v1alpha1.ReasonIndexRollingOut {
		return ofReaders // a fault says more than a wait
	}
	outcome, status := cmp.Or(ofWriter, ofReaders), deployment.Status
	if problem, ok := errors.AsType[*notReadyError](outcome); ok && problem.reason == v1alpha1.ReasonIndexRollingOut {
		problem.covered = status.ObservedGeneration >= deployment.Generation && status.UpdatedReplicas == status.Replicas && status.AvailableReplicas > 0
	}
	return outcome
}

// unlessCovered keeps a set Ready while one of its Pods is replaced by an equal one, and readers serve.
func unlessCovered(set *v1alpha1.ScannerNetworkSet, outcome error) error {
	if problem, ok := errors.AsType[*notReadyError](outcome); ok && problem.covered && readyAt(set.Status.Progress, set.Generation) {
		return nil
	}
	return outcome
}

// retireReaders is called once the writer serves a spec with no readers. Their Service leads to it until the last front
// has left, which a suspended one may never do. Readers kept for that long would serve a ledger that nobody writes.
func (r *setReconciler) retireReaders(ctx context.Context, set *v1alpha1.ScannerNetworkSet) error {
	var service corev1.Service
	ours, err := getChild(ctx, r.client, set, render.Reader.Name(set.Name), &service)
	if ours {
		err = r.retireService(ctx, set, &service)
	}
	if err != nil {
		return err
	}
	running, err := r.runningDeployment(ctx, render.Reader, set)
	if running.UID == "" {
		return err
	}
	return r.children.Prune(ctx, set, "Deployment", running)
}

func (r *setReconciler) retireService(ctx context.Context, set *v1alpha1.ScannerNetworkSet, service *corev1.Service) error {
	for _, fronts := range []client.ObjectList{&appsv1.DeploymentList{}, &corev1.PodList{}} {
		if callers, err := r.keysIn(ctx, fronts, client.MatchingFields{byReads: client.ObjectKeyFromObject(set).String()}); err != nil {
			return err
		} else if len(callers) > 0 {
			return r.children.Apply(ctx, set, render.DivertedService(set), &corev1.Service{})
		}
	}
	return r.children.Prune(ctx, set, "Service", service)
}

// hasReaders reports whether readers are wanted or have yet to end, so that the NetworkPolicies must know them.
func (r *setReconciler) hasReaders(ctx context.Context, set *v1alpha1.ScannerNetworkSet) (bool, error) {
	running, err := r.runningDeployment(ctx, render.Reader, set)
	if err != nil || running.UID != "" || resolve.Readers(set.Spec) > 0 {
		return true, err
	}
	pods, err := r.keysIn(ctx, &corev1.PodList{}, client.InNamespace(set.Namespace), client.MatchingFields{byParent: podKey(string(render.Reader), set.Name)})
	return len(pods) > 0, err
}

// readsEntries gives a front's values in the index byReads.
func readsEntries(front client.Object) []string {
	if set, marked := render.Reads(front); marked {
		return []string{set.String()}
	}
	return nil
}

// setLeft wakes the set whose readers' Service a front's Deployment or Pod has stopped calling.
func setLeft() handler.EventHandler {
	wake := func(queue requestQueue, front client.Object) {
		if set, marked := render.Reads(front); marked {
			queue.AddAfter(reconcile.Request{NamespacedName: set}, gather)
		}
	}
	return handler.Funcs{
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue requestQueue) { wake(queue, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue requestQueue) {
			was, _ := render.Reads(e.ObjectOld)
			if is, _ := render.Reads(e.ObjectNew); is != was {
				wake(queue, e.ObjectOld)
			}
		},
	}
}

// observeReaders counts the readers and tells of the writer, given the outcome of observe, which it passes on.
func (r *setReconciler) observeReaders(ctx context.Context, set *v1alpha1.ScannerNetworkSet, ofWriter error) error {
	switch reason := reasonOf(ofWriter); {
	case resolve.Readers(set.Spec) == 0:
		meta.RemoveStatusCondition(&set.Status.Conditions, v1alpha1.ConditionWriterAvailable)
	case ofWriter == nil:
		setCondition(&set.Status.Progress, condition(v1alpha1.ConditionWriterAvailable, true, v1alpha1.ReasonAvailable, "The writer is running."))
	case reason != "":
		setCondition(&set.Status.Progress, condition(v1alpha1.ConditionWriterAvailable, false, reason,
			"Pod "+render.Index.Name(set.Name)+"-0 does not answer. Running readers serve the ledger as it stands; new blocks, watchlists and changes of access wait."))
	}
	running, err := r.runningDeployment(ctx, render.Reader, set)
	set.Status.Readers = running.Status.AvailableReplicas
	return cmp.Or(ofWriter, err)
}

// publishLedger puts the state of ClickHouse on its set.
func publishLedger(set *v1alpha1.ScannerNetworkSet, index *link.Status) {
	ledger := notReported(v1alpha1.ConditionLedgerAvailable)
	switch {
	case resolve.ClickHouseOf(set.Spec) == nil:
		meta.RemoveStatusCondition(&set.Status.Conditions, ledger.Type)
		return
	case index == nil:
	case index.Ledger == nil:
		ledger.Message = "The running index does not use ClickHouse; see the Ready condition."
	default:
		ledger = condition(ledger.Type, index.Ledger.Available, cmp.Or(index.Ledger.Reason, ledger.Reason), index.Ledger.Message)
	}
	setCondition(&set.Status.Progress, ledger)
}

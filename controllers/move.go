package controllers

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// mover carries an instance's watchlists from one set to the next.
type mover struct{ *monitor.Moves }

func newMover(manager ctrl.Manager, b *builder.Builder, options Options) *mover {
	m := &mover{monitor.NewMoves(options.Monitor, manager.GetLogger())}
	b.WatchesRawSource(m.Moves)
	return m
}

func (m *mover) forget(instance client.ObjectKey) { m.Forget(instance) }

// useSet records the set that the spec now asks for. A third set is recorded only once the first has been left,
// so that the status names both of those that may hold watchlists.
func useSet(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet) {
	status, name := &instance.Status, instance.NameOfSet(client.ObjectKeyFromObject(set))
	if name != status.NetworkSet && (status.PreviousNetworkSet == "" || status.PreviousNetworkSet == name) {
		if status.NetworkSet, status.PreviousNetworkSet = name, status.NetworkSet; status.PreviousNetworkSet != "" {
			markMoving(instance)
		}
	}
}

func markMoving(instance *v1alpha1.ScannerInstance) {
	setCondition(&instance.Status.Progress, metav1.Condition{
		Type: v1alpha1.ConditionWatchlistsMoved, Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonMoving,
		Message: fmt.Sprintf("The watchlists follow from ScannerNetworkSet %q once every front has left it.", instance.Status.PreviousNetworkSet),
	})
}

// move ends an instance's use of an earlier set. served says that every front now uses the given one.
func (r *instanceReconciler) move(ctx context.Context, instance *v1alpha1.ScannerInstance, namespace metav1.Object, set *v1alpha1.ScannerNetworkSet, served bool) error {
	status := &instance.Status
	if err := r.recallPrivateSet(ctx, instance); err != nil || !served || status.PreviousNetworkSet == "" {
		r.mover.forget(client.ObjectKeyFromObject(instance))
		return err
	}
	end, err := r.carry(ctx, instance, namespace, set)
	if err != nil {
		return err
	}
	if end != nil {
		if err := r.prunePrivateSet(ctx, instance); err != nil {
			return err
		}
		setCondition(&status.Progress, *end)
		status.PreviousNetworkSet = ""
		useSet(instance, set)
	}
	// A move that is blocked has a condition of its own, and the instance serves meanwhile.
	if status.PreviousNetworkSet == "" || meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionWatchlistsMoved) {
		return nil
	}
	return waiting(v1alpha1.ReasonFrontRollingOut, "Waiting for the watchlists to follow from ScannerNetworkSet %q.", status.PreviousNetworkSet)
}

// carry leaves the move with the mover. Once the previous set is needed no more, it returns the condition to end on.
func (r *instanceReconciler) carry(ctx context.Context, instance *v1alpha1.ScannerInstance, namespace metav1.Object, set *v1alpha1.ScannerNetworkSet) (*metav1.Condition, error) {
	key, from := client.ObjectKeyFromObject(instance), instance.Status.PreviousNetworkSet
	say := func(holds bool, reason, format string, args ...any) *metav1.Condition {
		return new(condition(v1alpha1.ConditionWatchlistsMoved, holds, reason, fmt.Sprintf(format, append([]any{from}, args...)...)))
	}
	thisMove := fmt.Sprintf("%s@%d", from, instance.Generation)
	revision := fmt.Sprint(thisMove, instance.UID, set.UID)
	if outcome := r.mover.Latest(key, revision); outcome != nil && outcome.Done {
		return say(true, v1alpha1.ReasonMoved, "The watchlists have moved from ScannerNetworkSet %q."), nil
	}
	if instance.Annotations[v1alpha1.AbandonWatchlistsAnnotation] == thisMove {
		return say(false, v1alpha1.ReasonAbandoned, "What had not moved from ScannerNetworkSet %q was left there, as the annotation asks."), nil
	}
	old, err := r.readSet(ctx, instance.KeyOfSet(from), namespace)
	if _, gone := errors.AsType[*notReadyError](err); gone {
		return say(false, v1alpha1.ReasonPreviousSetGone, "ScannerNetworkSet %q does not exist, or no longer admits this namespace, so its watchlists stay behind. "+
			"If it comes back with them, use it again and then repeat the move."), nil
	} else if err != nil {
		return nil, err
	}

	move := monitor.Move{Tenant: tenantOf(namespace, instance.Name)}
	for target, of := range map[*monitor.Target]*v1alpha1.ScannerNetworkSet{&move.From: old, &move.To: set} {
		root, err := r.readRoot(ctx, of)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot read a set's root", "set", client.ObjectKeyFromObject(of))
			return nil, errors.New("cannot read an index's keys to move the watchlists; see the operator's log")
		}
		*target = monitor.Target{URL: render.Index.URL(of), AdminToken: root.adminToken()}
	}
	if outcome := r.mover.Track(key, revision, move); outcome != nil && !outcome.Done {
		setCondition(&instance.Status.Progress, *say(false, v1alpha1.ReasonMoveBlocked,
			"ScannerNetworkSet %q keeps the watchlists: %s. The operator keeps trying. Remove the cause, or undo the edit of the spec to change the rules. "+
				"To give them up, annotate the instance with %s=%s.", outcome.Problem, v1alpha1.AbandonWatchlistsAnnotation, thisMove))
	}
	return nil, nil //nolint:nilnil // the move goes on
}

// recallPrivateSet makes a private set that the status does not name the next to be left, since it may hold watchlists.
func (r *instanceReconciler) recallPrivateSet(ctx context.Context, instance *v1alpha1.ScannerInstance) error {
	if instance.Spec.NetworkSetRef == nil || instance.Status.PreviousNetworkSet != "" {
		return nil
	}
	// The cache spares most instances a request, but may still hold a set that was just pruned.
	for _, reader := range []client.Reader{r.client, r.live} {
		if set, err := privateSet(ctx, reader, instance); set == nil {
			return err
		}
	}
	instance.Status.PreviousNetworkSet = instance.Name
	markMoving(instance)
	return nil
}

// prunePrivateSet deletes the previous set, if it is the instance's own.
func (r *instanceReconciler) prunePrivateSet(ctx context.Context, instance *v1alpha1.ScannerInstance) error {
	set, err := privateSet(ctx, r.client, instance)
	if set == nil || instance.Status.PreviousNetworkSet != set.Name {
		return err
	}
	return r.children.Prune(ctx, instance, v1alpha1.NetworkSetKind, set)
}

// privateSet is nil if the instance has none.
func privateSet(ctx context.Context, reader client.Reader, instance *v1alpha1.ScannerInstance) (*v1alpha1.ScannerNetworkSet, error) {
	set := &v1alpha1.ScannerNetworkSet{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(instance), set); err != nil || !metav1.IsControlledBy(set, instance) || set.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return set, nil
}

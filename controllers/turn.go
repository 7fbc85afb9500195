package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/controllers/wave"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// standings word the states. They name no other tenant.
var standings = map[wave.State]struct{ reason, message string }{
	wave.Pending:  {v1alpha1.ReasonUpdatePending, "A new default image or class setting waits for its turn. Edits of the spec do not wait."},
	wave.Halted:   {v1alpha1.ReasonUpdateHalted, "A new default image or class setting is held back, since an update has failed elsewhere. Edits of the spec do not wait."},
	wave.Updating: {v1alpha1.ReasonUpdating, "A new default image or class setting is rolling out."},
	wave.Excused:  {v1alpha1.ReasonUpdatingAnyway, "A new default image or class setting is rolling out, beside an edit or an earlier fault."},
	wave.Failed:   {v1alpha1.ReasonUpdateFailed, "A new default image or class setting has failed here, which halts its rollout; see the Ready condition."},
}

// faults are the reasons that end an update before its deadline.
var faults = []string{
	v1alpha1.ReasonImagePullFailed, v1alpha1.ReasonCrashLooping, v1alpha1.ReasonContainerNotCreated, v1alpha1.ReasonRolloutFailed,
}

// ofPods are the other reasons that lie in Pods. Any further one lies in a spec or in what it refers to.
var ofPods = []string{
	v1alpha1.ReasonIndexRollingOut, v1alpha1.ReasonFrontRollingOut, v1alpha1.ReasonIndexUnreachable,
	v1alpha1.ReasonUnschedulable, v1alpha1.ReasonPodsRefused,
}

// stateOf reads back what stand has recorded.
func stateOf(progress v1alpha1.Progress) wave.State {
	if c := meta.FindStatusCondition(progress.Conditions, v1alpha1.ConditionOutdated); c != nil {
		for state, standing := range standings {
			if standing.reason == c.Reason {
				return state
			}
		}
	}
	return wave.Current
}

// stand records a state. The condition's time is that at which the place was taken, from which the deadline runs.
func stand(progress *v1alpha1.Progress, state wave.State) {
	if state == wave.Current || state.Placed() != stateOf(*progress).Placed() {
		meta.RemoveStatusCondition(&progress.Conditions, v1alpha1.ConditionOutdated)
	}
	if standing, outdated := standings[state]; outdated {
		setCondition(progress, condition(v1alpha1.ConditionOutdated, true, standing.reason, standing.message))
	}
}

func reasonOf(outcome error) string {
	if problem, ok := errors.AsType[*notReadyError](outcome); ok {
		return problem.reason
	}
	return ""
}

// turn is one workload's part in the waves, for one pass.
type turn struct {
	// use is what the pass renders: wanted if the tenant has a place, and otherwise held.
	wanted, held, use defaults
	annotations       map[string]string
	// generation is the workload's before the pass, or zero.
	generation int64
}

// outdated goes by the cache, so that no place is given up while a stale read could still undo the update.
func (t turn) outdated() bool { return !t.held.same(t.wanted) }

// plan chooses the defaults of a workload, which is empty if there is none. holder is the tenant's resource,
// and free says whether the workload may move if that has a place.
func (w *waves) plan(holder, workload client.Object, pod corev1.PodTemplateSpec, wanted defaults, newcomer string, free bool) turn {
	var running *defaults
	if workload.GetUID() != "" {
		running = new(defaultsOf(workload, pod))
	}
	state, placed := stateOf(progressOf(holder)), false
	w.with(func(l *wave.Ledger) { placed, newcomer = state.Placed() && l.Holds(unitOf(holder)), l.Safe(newcomer) })

	t := turn{wanted: wanted, held: wanted.heldAt(running, newcomer), generation: workload.GetGeneration()}
	if t.use = t.held; placed && free && t.outdated() {
		t.use = wanted
		if t.use.Proven = t.held.Image; state == wave.Failed {
			t.use.Proven = cmp.Or(t.held.Proven, t.held.Image)
		}
	}
	t.annotations = t.use.annotations(workload, running)
	return t
}

// noteEdit excuses a tenant whose workload has changed for another cause than the update, such as a Secret of its own.
func (w *waves) noteEdit(resource client.Object, t turn, applied client.Object) {
	if !t.outdated() && t.generation != 0 && applied.GetGeneration() > t.generation {
		w.excuse(resource)
	}
}

// step tells the ledger how a tenant's pass went, and records the answer.
func (r *reconciler) step(ctx context.Context, resource client.Object, progress *v1alpha1.Progress, t turn, sight wave.Sight, outcome error) {
	reason := reasonOf(outcome)
	sight.Healthy, sight.Faulty = outcome == nil, slices.Contains(faults, reason)
	if sight.Image, sight.Proven = t.wanted.Image, t.held.Proven; sight.Due || t.outdated() {
		sight.Proven = t.held.Image
	}
	switch {
	case reason != "" && !sight.Faulty && !slices.Contains(ofPods, reason):
		// A place is of no use to a spec that cannot be resolved. Of the defaults, only the proxies could be the cause.
		sight.Due, sight.Faulty = false, true
		sight.Blameless = sight.Blameless || reason != v1alpha1.ReasonInvalidSpec || slices.Equal(t.use.TrustedProxies, t.held.TrustedProxies)
	case reason == v1alpha1.ReasonPodsRefused && t.wanted.Resources == nil:
		sight.Blameless = true // the tenant's own quota has no room for a second Pod
	case reason == v1alpha1.ReasonUnschedulable, reason == v1alpha1.ReasonPodsRefused:
		sight.Faulty = stateOf(*progress) == wave.Excused // others have until their deadline for room to appear
	}
	sight.Faulty = sight.Faulty || sight.Blameless

	var state wave.State
	r.waves.with(func(l *wave.Ledger) { state = l.Step(unitOf(resource), sight, time.Now()) })
	if state == wave.Failed && stateOf(*progress) != wave.Failed {
		ctrl.LoggerFrom(ctx).Error(outcome, "An update has failed, and the rollout is halted", "image", sight.Image)
		r.events.Eventf(resource, nil, corev1.EventTypeWarning, v1alpha1.ReasonUpdateFailed, "Update", "%s", standings[state].message)
	}
	stand(progress, state)
}

// planIndex chooses the defaults of a set's index.
func (r *setReconciler) planIndex(ctx context.Context, set *v1alpha1.ScannerNetworkSet, class *v1alpha1.ScannerClass) (turn, error) {
	holder, running := client.Object(set), &appsv1.StatefulSet{}
	err := client.IgnoreNotFound(r.client.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: render.Index.Name(set.Name)}, running))
	if isPrivate(set) {
		holder = &v1alpha1.ScannerInstance{}
		err = cmp.Or(err, client.IgnoreNotFound(r.client.Get(ctx, client.ObjectKeyFromObject(set), holder)))
	}
	if err := cmp.Or(err, r.waves.restore(ctx)); err != nil {
		return turn{}, err
	}
	image := resolve.DefaultImage(class, r.waves.released)
	return r.waves.plan(holder, running, running.Spec.Template, indexDefaults(set.Spec, class, image), image, true), nil
}

// stepIndex ends a set's turn. A private set only says where it stands, for its instance to read.
func (r *setReconciler) stepIndex(ctx context.Context, set *v1alpha1.ScannerNetworkSet, t turn, outcome error) {
	progress := &set.Status.Progress
	switch {
	case !isPrivate(set):
		r.step(ctx, set, progress, t, wave.Sight{Outdated: t.outdated(), Due: t.outdated()}, outcome)
	case !t.use.same(t.wanted):
		stand(progress, wave.Pending)
	case t.outdated(), outcome != nil && stateOf(*progress) != wave.Current:
		stand(progress, wave.Updating)
	default:
		stand(progress, wave.Current)
	}
}

// frontTurn is a turn that depends on the index's.
type frontTurn struct {
	turn
	// behind holds while the index has yet to finish its own update, and free once the fronts may follow.
	behind, free bool
}

// planFront chooses the defaults of an instance's fronts.
func (r *instanceReconciler) planFront(ctx context.Context, instance *v1alpha1.ScannerInstance, class *v1alpha1.ScannerClass, set *v1alpha1.ScannerNetworkSet) (frontTurn, error) {
	running := &appsv1.Deployment{}
	wants, runs, err := r.imagesOf(ctx, set)
	if err := cmp.Or(err, r.waves.restore(ctx),
		client.IgnoreNotFound(r.client.Get(ctx, client.ObjectKey{Namespace: instance.Namespace, Name: render.Front.Name(instance.Name)}, running))); err != nil {
		return frontTurn{}, err
	}
	image := resolve.DefaultImage(class, r.waves.released)
	newcomer, settled := image, problemOf(instance, set) == nil
	// Never ahead of the index. A running front waits to see which image the index settles on.
	if set.Spec.Image == "" && wants == image && (settled || running.UID == "") {
		newcomer = runs
	}
	t := frontTurn{behind: runs != wants || stateOf(set.Status.Progress) != wave.Current}
	t.free = !t.behind && settled
	t.turn = r.waves.plan(instance, running, running.Spec.Template, frontDefaults(instance.Spec, class, image), newcomer, t.free)
	return t, nil
}

// imagesOf gives the image that a set's index should run, and the one that it has last run or is starting with.
// A new default changes no generation, so the set's conditions may not tell of it yet.
func (r *instanceReconciler) imagesOf(ctx context.Context, set *v1alpha1.ScannerNetworkSet) (wants, runs string, _ error) {
	var class *v1alpha1.ScannerClass
	if !r.confined {
		namespace, err := r.namespace(ctx, set.Namespace)
		if err != nil {
			return "", "", err
		}
		// A set without its class is not Ready, and says so itself.
		if class, err = r.classOf(ctx, namespace, set.Spec.ClassName); err != nil && reasonOf(err) == "" {
			return "", "", err
		}
	}
	wants = cmp.Or(string(set.Spec.Image), resolve.DefaultImage(class, r.waves.released))
	if set.Status.Image != "" {
		return wants, set.Status.Image, nil
	}
	var index appsv1.StatefulSet
	err := r.client.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: render.Index.Name(set.Name)}, &index)
	return wants, cmp.Or(defaultsOf(&index, index.Spec.Template).Image, wants), client.IgnoreNotFound(err)
}

// stepFront ends an instance's turn, which covers its private index.
func (r *instanceReconciler) stepFront(ctx context.Context, instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet, t frontTurn, outcome error) {
	sight := wave.Sight{Outdated: t.outdated(), Due: t.outdated() && t.free}
	index, reason := stateOf(set.Status.Progress), reasonOf(problemOf(instance, set))
	switch {
	case isSuspended(set.Status.Progress):
		sight.Blameless = t.behind
	case metav1.IsControlledBy(set, instance):
		sight.Outdated, sight.Due = sight.Outdated || index != wave.Current, sight.Due || index == wave.Pending
	default:
		sight.Blameless = reason != "" && reason != v1alpha1.ReasonIndexRollingOut && !index.Placed()
		if t.behind {
			sight.Follows = unitOf(set)
		}
	}
	if r.moveAwaitsUpdate(ctx, instance) {
		sight.Outdated, sight.Due = true, true
	}
	r.step(ctx, instance, &instance.Status.Progress, t.turn, sight, outcome)
}

// moveAwaitsUpdate reports whether a move is blocked while the private set that it leaves waits for new defaults.
// That set can take them only on its instance's place, and they may be what the move lacks.
func (r *instanceReconciler) moveAwaitsUpdate(ctx context.Context, instance *v1alpha1.ScannerInstance) bool {
	if instance.Status.PreviousNetworkSet != instance.Name || !meta.IsStatusConditionFalse(instance.Status.Conditions, v1alpha1.ConditionWatchlistsMoved) {
		return false
	}
	set, _ := privateSet(ctx, r.client, instance) // the cache fails only as the operator stops
	return set != nil && stateOf(set.Status.Progress) == wave.Pending && !isSuspended(set.Status.Progress) && problemOf(instance, set) == nil
}

// Package apply writes children by server-side apply. It never takes over another's object, and sends no request
// for a child that has not changed.
package apply

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// ConflictError says that a child's name is taken.
type ConflictError struct{ Kind, Name string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s %q exists and belongs to something else; delete it, or give this resource another name", e.Kind, e.Name)
}

// Applier writes the children of one kind of parent.
type Applier struct {
	client client.Client
	live   client.Reader
	events events.EventRecorder

	mu   sync.Mutex
	last map[client.ObjectKey]map[slot]write
}

// slot is a child's role under its parent, which has at most one current child of each kind for each component.
type slot string

func slotOf(kind string, child metav1.Object) slot {
	return slot(kind + "/" + child.GetLabels()[render.ComponentLabel])
}

// The slots that are no child's.
const (
	statusSlot   slot = "status"
	creationSlot slot = "creation"
)

// write is what an apply sent and what it left. While both still hold, another would change nothing,
// which spares us a comparer that has to know every default of the API server.
type write struct {
	digest, resourceVersion string
	uid                     types.UID
	generation              int64

	// refusal is the API server's answer, if it turned the apply down at refusedAt.
	refusal   error
	refusedAt time.Time
}

// refusalLasts spares the API server the same refused request on every pass. It has to end, since the cause
// may lie in another object, such as a quota.
const refusalLasts = 20 * time.Second

func (w write) holds(want *manifest, child client.Object) bool {
	switch {
	case w.digest != want.digest:
		return false
	case w.refusal != nil:
		return w.resourceVersion == child.GetResourceVersion() && time.Since(w.refusedAt) < refusalLasts
	case w.resourceVersion == child.GetResourceVersion():
		return true
	}
	// Most new versions are of the status alone. A generation, where the kind has one, covers all but the metadata.
	return w.generation > 0 && w.uid == child.GetUID() && w.generation == child.GetGeneration() && want.metadataIn(child)
}

// Refused reports whether the API server turned a write down, as opposed to failing at it.
func Refused(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) }

// New returns an Applier that reads from the client's cache, and from live what the cache lacks.
func New(c client.Client, live client.Reader, recorder events.EventRecorder) *Applier {
	return &Applier{client: c, live: live, events: recorder, last: map[client.ObjectKey]map[slot]write{}}
}

// Apply writes desired, an apply configuration, and fills into with the object as it then stands.
func (a *Applier) Apply(ctx context.Context, parent client.Object, desired any, into client.Object) error {
	want, err := manifestOf(desired)
	if err != nil {
		return err
	}
	key, last := client.ObjectKeyFromObject(want), a.recall(parent, slotOf(want.Kind, want))

	err = a.client.Get(ctx, key, into)
	missing := apierrors.IsNotFound(err)
	// A new child's name is nearly always free, so it is not worth a read. If this fails, the read finds out why.
	if missing && last.digest != want.digest && a.send(ctx, parent, want, want.ifAbsent(), into) == nil {
		a.remember(parent, creationSlot, write{uid: into.GetUID()})
		return nil
	}
	// The cache holds only labelled objects, and may not have seen the last write yet.
	if missing || err == nil && into.GetUID() == last.uid && into.GetGeneration() < last.generation {
		err = a.live.Get(ctx, key, into)
	}
	var found write
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("read %s %q: %w", want.Kind, want.Name, err)
	case !ours(into, want, parent):
		conflict := &ConflictError{want.Kind, want.Name}
		a.remember(parent, slotOf(want.Kind, want), write{digest: want.digest, refusal: conflict})
		return conflict
	case last.holds(want, into):
		return last.refusal
	default:
		found = written(want, into)
	}

	if err := a.send(ctx, parent, want, want.data, into); err != nil {
		err = fmt.Errorf("apply %s %q: %w", want.Kind, want.Name, err)
		if Refused(err) {
			a.remember(parent, slotOf(want.Kind, want), write{digest: want.digest, resourceVersion: found.resourceVersion, refusal: err, refusedAt: time.Now()})
		}
		return err
	}
	if last.digest == want.digest && last.refusal == nil {
		a.announceRepair(parent, want.Kind, last, found, into)
	}
	return nil
}

// send has the answer decoded straight into the child, so it comes as protobuf, and without a Secret's data.
func (a *Applier) send(ctx context.Context, parent client.Object, want *manifest, body []byte, into client.Object) error {
	into.SetNamespace(want.Namespace)
	into.SetName(want.Name)
	err := a.client.Patch(ctx, into, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(render.Manager), client.ForceOwnership)
	if err == nil {
		a.remember(parent, slotOf(want.Kind, want), written(want, into))
	}
	return err
}

func written(want *manifest, child client.Object) write {
	return write{digest: want.digest, resourceVersion: child.GetResourceVersion(), uid: child.GetUID(), generation: child.GetGeneration()}
}

// announceRepair records an Event if repeating an apply has undone another's deletion, or edit of a spec.
func (a *Applier) announceRepair(parent client.Object, kind string, last, found write, child client.Object) {
	switch {
	case found.uid == "":
		a.events.Eventf(parent, child, corev1.EventTypeWarning, "Recreated", "Repair",
			"%s %q had been deleted, and was created again.", kind, child.GetName())
	case found.generation > last.generation && child.GetGeneration() > found.generation:
		a.events.Eventf(parent, child, corev1.EventTypeWarning, "DriftReverted", "Repair",
			"An edit of %s %q was undone. Edit this resource instead, or set spec.suspend.", kind, child.GetName())
	}
}

// Created reports whether the parent has got a new child since the last call. A watch then brings another pass.
func (a *Applier) Created(parent client.Object) bool {
	created := a.recall(parent, creationSlot).uid != ""
	if created {
		a.remember(parent, creationSlot, write{})
	}
	return created
}

// UpdateStatus writes the parent's status, and reports whether it did. It does not if the parent is gone or has a
// newer version, for the watch then brings another pass. It sends nothing for a version that it has itself replaced.
func (a *Applier) UpdateStatus(ctx context.Context, parent client.Object) (bool, error) {
	version := parent.GetResourceVersion()
	if a.recall(parent, statusSlot).resourceVersion == version {
		return false, nil
	}
	switch err := a.client.Status().Update(ctx, parent, client.FieldOwner(render.Manager)); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("write the status: %w", err)
	}
	if parent.GetResourceVersion() != version {
		a.remember(parent, statusSlot, write{resourceVersion: version})
	}
	return true, nil
}

// Prune deletes the parent's child of a kind that it no longer wants. It spares one that has replaced the given one.
func (a *Applier) Prune(ctx context.Context, parent client.Object, kind string, child client.Object) error {
	a.remember(parent, slotOf(kind, child), write{})
	if child.GetDeletionTimestamp() != nil {
		return nil
	}
	switch err := a.client.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())}); {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("prune %s %q: %w", kind, child.GetName(), err)
	}
	a.events.Eventf(parent, child, corev1.EventTypeNormal, "Pruned", "Prune", "%s %q is no longer wanted, and was deleted.", kind, child.GetName())
	return nil
}

// Get reads a child. The cache holds only labelled objects, so its "not found" is checked with the API server.
func (a *Applier) Get(ctx context.Context, key client.ObjectKey, into client.Object) error {
	err := a.client.Get(ctx, key, into)
	if apierrors.IsNotFound(err) {
		return a.live.Get(ctx, key, into)
	}
	return err
}

// ours knows a child by its owner, and a claim by its labels, since one may have outlived an earlier parent.
func ours(existing, desired, parent client.Object) bool {
	if _, isClaim := existing.(*corev1.PersistentVolumeClaim); !isClaim {
		return metav1.IsControlledBy(existing, parent)
	}
	return contains(existing.GetLabels(), desired.GetLabels())
}

// Forget drops what is remembered of a deleted parent.
func (a *Applier) Forget(parent client.ObjectKey) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.last, parent)
}

func (a *Applier) recall(parent client.Object, s slot) write {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.last[client.ObjectKeyFromObject(parent)][s]
}

func (a *Applier) remember(parent client.Object, s slot, w write) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := client.ObjectKeyFromObject(parent)
	if a.last[key] == nil {
		a.last[key] = map[slot]write{}
	}
	a.last[key][s] = w
}

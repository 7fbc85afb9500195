// Package apply writes children by server-side apply. It never takes over another's object, and sends no request
// for a child that has not changed.
package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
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

// slot is a child's role under its parent, which has at most one current child of each kind.
type slot string

// write is what an apply sent and what it left. While both still hold, another would change nothing,
// which spares us a comparer that has to know every default of the API server.
type write struct {
	digest, resourceVersion string
	generation              int64

	// refusal is the API server's answer, if it turned the apply down at refusedAt.
	refusal   error
	refusedAt time.Time
}

// refusalLasts spares the API server the same refused request on every pass. It has to end, since the cause
// may lie in another object, such as a quota.
const refusalLasts = 20 * time.Second

func (w write) holds(digest string, child client.Object) bool {
	return w.digest == digest && w.resourceVersion == child.GetResourceVersion() &&
		(w.refusal == nil || time.Since(w.refusedAt) < refusalLasts)
}

// Refused reports whether the API server turned a write down, as opposed to failing at it.
func Refused(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) }

// New returns an Applier that reads from the client's cache, and from live what the cache lacks.
func New(c client.Client, live client.Reader, recorder events.EventRecorder) *Applier {
	return &Applier{client: c, live: live, events: recorder, last: map[client.ObjectKey]map[slot]write{}}
}

// Apply writes desired, an apply configuration, and fills into with the object as it then stands.
func (a *Applier) Apply(ctx context.Context, parent client.Object, desired any, into client.Object) error {
	data, err := json.Marshal(desired)
	if err != nil {
		return err
	}
	child := &unstructured.Unstructured{}
	if err := child.UnmarshalJSON(data); err != nil {
		return err
	}
	kind, digest := child.GetKind(), render.Digest(data)
	last := a.recall(parent, slot(kind))

	switch err := a.Get(ctx, client.ObjectKeyFromObject(child), into); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("read %s %q: %w", kind, child.GetName(), err)
	case !ours(into, child, parent):
		return &ConflictError{kind, child.GetName()}
	case last.holds(digest, into):
		return last.refusal
	}

	if err := a.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(child),
		client.FieldOwner(render.Manager), client.ForceOwnership); err != nil {
		err = fmt.Errorf("apply %s %q: %w", kind, child.GetName(), err)
		if Refused(err) {
			a.remember(parent, slot(kind), write{digest: digest, resourceVersion: into.GetResourceVersion(), refusal: err, refusedAt: time.Now()})
		}
		return err
	}
	a.remember(parent, slot(kind), write{digest: digest, resourceVersion: child.GetResourceVersion(), generation: child.GetGeneration()})
	if last.digest == digest && last.refusal == nil {
		a.announceRepair(parent, last, into, child)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(child.Object, into)
}

// announceRepair records an Event if repeating an apply has undone another's deletion, or edit of a spec.
func (a *Applier) announceRepair(parent client.Object, last write, found client.Object, child *unstructured.Unstructured) {
	switch {
	case found.GetUID() == "":
		a.events.Eventf(parent, child, corev1.EventTypeWarning, "Recreated", "Repair",
			"%s %q had been deleted, and was created again.", child.GetKind(), child.GetName())
	case found.GetGeneration() > last.generation && child.GetGeneration() > found.GetGeneration():
		a.events.Eventf(parent, child, corev1.EventTypeWarning, "DriftReverted", "Repair",
			"An edit of %s %q was undone. Edit this resource instead, or set spec.suspend.", child.GetKind(), child.GetName())
	}
}

// Prune deletes the parent's child of a kind that it no longer wants. It spares one that has replaced the given one.
func (a *Applier) Prune(ctx context.Context, parent client.Object, kind string, child client.Object) error {
	a.remember(parent, slot(kind), write{})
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
	return labels.SelectorFromSet(desired.GetLabels()).Matches(labels.Set(existing.GetLabels()))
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

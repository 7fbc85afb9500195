package controllers

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// setReconciler rolls out a set's index, and has the monitor keep its grants current.
type setReconciler struct {
	reconciler
	monitor           *monitor.Monitor
	operatorNamespace string
}

func (r *setReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &v1alpha1.ScannerNetworkSet{}
	if err := r.client.Get(ctx, request.NamespacedName, set); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || set.DeletionTimestamp != nil {
		r.children.Forget(request.NamespacedName)
		r.monitor.Forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	before := set.DeepCopy()

	namespace := metadataOf("Namespace")
	if err := r.client.Get(ctx, client.ObjectKey{Name: set.Namespace}, namespace); err != nil {
		return ctrl.Result{}, fmt.Errorf("read the namespace: %w", err)
	}
	suspended, err := r.suspends(ctx, set)
	if err != nil {
		return ctrl.Result{}, err
	}
	markSuspended(&set.Status.Progress, suspended)

	// A running index gets its grants even while a new spec is not, or cannot be, rolled out.
	root, outcome := r.readRoot(ctx, set)
	switch {
	case outcome != nil:
	case suspended:
		outcome = cmp.Or(r.idleIndex(ctx, set), r.observe(ctx, set, namespace, root))
	default:
		outcome = cmp.Or(r.syncExtras(ctx, set, &set.Status.Progress, render.IndexExtras(set, r.operatorNamespace)),
			r.rollOut(ctx, set, namespace, root), r.observe(ctx, set, namespace, root))
	}
	result, err := r.finish(ctx, before, set, &set.Status.Progress, outcome)
	if err == nil && meta.IsStatusConditionFalse(set.Status.Conditions, v1alpha1.ConditionVolumeUpToDate) {
		result.RequeueAfter = recheck // storage classes and quotas are not watched
	}
	return result, err
}

func (r *setReconciler) rollOut(ctx context.Context, set *v1alpha1.ScannerNetworkSet, namespace metav1.Object, root root) error {
	if err := r.releaseVolume(ctx, set); err != nil {
		return err
	}
	values, err := r.valuesOf(ctx, set)
	if err != nil {
		return err
	}
	settings, workload, err := render.ResolveIndex(set, values, r.runtimeImage)
	if err != nil {
		return unresolved(err)
	}
	if root == nil {
		// The root lets fronts start. The Service comes first, or their resolver would cache its absence.
		if err := r.children.Apply(ctx, set, render.Index.Service(set), &corev1.Service{}); err != nil {
			return err
		}
		if root, err = r.createRoot(ctx, set); err != nil {
			return err
		}
	}
	if err := r.claimVolume(ctx, set); err != nil {
		return err
	}

	settings.AdminToken = root.adminToken()
	index, statefulSet := render.IndexOf(set, namespace, settings, workload), &appsv1.StatefulSet{}
	if err := applyChildren(ctx, r.children, set, index, statefulSet); err != nil {
		return err
	}
	if err := r.awaitIndex(ctx, set, statefulSet); err != nil {
		return err
	}
	set.Status.Image, set.Status.RootID = workload.Image, root.id()
	return r.pruneSecrets(ctx, set, *index.Config.Name, rootName(set))
}

// valuesOf reads what the spec refers to, leaving out what does not exist.
func (r *setReconciler) valuesOf(ctx context.Context, set *v1alpha1.ScannerNetworkSet) (resolve.Values, error) {
	secrets, err := r.readSecrets(ctx, set.Namespace, resolve.SecretNames(set.Spec))
	values := resolve.Values{Secrets: secrets, ConfigMaps: map[string]resolve.ConfigMap{}}
	if err != nil {
		return values, err
	}
	for _, c := range resolve.ListConfigMaps(set.Spec) {
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: c.Name}, metadataOf("ConfigMap")); err == nil {
			values.ConfigMaps[c.Name] = resolve.ConfigMap{} // the index reads its content from a mount
		} else if !apierrors.IsNotFound(err) {
			return values, fmt.Errorf("read ConfigMap %q: %w", c.Name, err)
		}
	}
	if name := resolve.CAConfigMap(set.Spec); name != "" {
		var ca corev1.ConfigMap
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: name}, &ca); err == nil {
			values.ConfigMaps[name] = resolve.ConfigMap{Inline: resolve.MergeData(ca.BinaryData, ca.Data)}
		} else if !apierrors.IsNotFound(err) {
			return values, fmt.Errorf("read ConfigMap %q: %w", name, err)
		}
	}
	return values, nil
}

// observe leaves the grants with the monitor and publishes its latest report. It makes no call to the index.
func (r *setReconciler) observe(ctx context.Context, set *v1alpha1.ScannerNetworkSet, namespace metav1.Object, root root) error {
	key := client.ObjectKeyFromObject(set)
	grants, err := r.grantsOf(ctx, set, namespace.GetUID(), root)
	if err != nil {
		return err
	}
	set.Status.Instances = int32(len(grants))

	var running appsv1.StatefulSet
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: render.Index.Name(set.Name)}, &running); client.IgnoreNotFound(err) != nil {
		return err
	}
	connecting := waiting(v1alpha1.ReasonIndexRollingOut, "Waiting for the index's first answer.")
	if root == nil || running.Status.ReadyReplicas == 0 || !metav1.IsControlledBy(&running, set) {
		r.monitor.Forget(key)
		publish(set, nil)
		return connecting
	}

	url := render.Index.URL(set)
	switch report := r.monitor.Track(key, monitor.Target{
		URL: url, AdminToken: root.adminToken(), Revision: running.Status.CurrentRevision, Grants: grants,
		BackupRequest: set.Annotations[v1alpha1.BackupRequestAnnotation],
	}); {
	case report == nil && readyAt(set.Status.Progress, set.Generation):
		return nil // the operator has restarted, and what it last published stands until the first poll ends
	case report == nil:
		publish(set, nil)
		return connecting
	case report.Err != nil:
		publish(set, nil)
		return waiting(v1alpha1.ReasonIndexUnreachable, "The operator cannot manage the index at %s: %v.", url, report.Err)
	default:
		publish(set, &report.Status)
		return nil
	}
}

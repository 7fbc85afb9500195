package controllers

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// rollOut brings the index in line with the spec, and in its turn with the fleet's defaults. The class may be nil.
func (r *setReconciler) rollOut(ctx context.Context, set *v1alpha1.ScannerNetworkSet, class *v1alpha1.ScannerClass, namespace metav1.Object, root root) error {
	t, err := r.planIndex(ctx, set, class)
	if err != nil {
		return err
	}
	if !t.use.OwnResources {
		set.Spec.Resources = t.use.Resources
	}
	outcome := r.applyIndex(ctx, set, class, namespace, root, t)
	r.stepIndex(ctx, set, t, outcome)
	return outcome
}

func (r *setReconciler) applyIndex(ctx context.Context, set *v1alpha1.ScannerNetworkSet, class *v1alpha1.ScannerClass, namespace metav1.Object, root root, t turn) error {
	if err := r.releaseVolume(ctx, set); err != nil {
		return err
	}
	values, err := r.valuesOf(ctx, set)
	if err != nil {
		return err
	}
	settings, workload, err := render.ResolveIndex(set, values, t.use.Image)
	if err == nil {
		err = resolve.Confine(&settings, class)
	}
	if err != nil {
		return unresolved(err)
	}
	if err := r.applyReaderService(ctx, set); err != nil {
		return err
	}
	if root == nil {
		// The root lets fronts start. The Services come first, or their resolver would cache the absence.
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
	index.Workload.WithAnnotations(t.annotations)
	if err := applyChildren(ctx, r.children, set, index, statefulSet); err != nil {
		return err
	}
	r.waves.noteEdit(set, t, statefulSet)
	keep := []string{*index.Config.Name, rootName(set)}
	if resolve.Readers(set.Spec) > 0 {
		readers := render.ReadersOf(set, settings, workload)
		keep, err = append(keep, *readers.Config.Name), r.applyReaders(ctx, set, readers, statefulSet)
	} else if err = r.awaitIndex(ctx, set, statefulSet); err == nil {
		err = r.retireReaders(ctx, set)
	}
	if err != nil {
		return err
	}
	set.Status.Image, set.Status.RootID = workload.Image, root.id()
	return r.pruneSecrets(ctx, set, keep...)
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

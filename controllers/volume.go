package controllers

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// The operator deletes no claim, but where owner references are policed it needs that right to set one.
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=delete

// claimVolume creates the index's claim, or takes up and grows a kept one. A claim that cannot change
// gets a condition and does not hold up the index.
func (r *setReconciler) claimVolume(ctx context.Context, set *v1alpha1.ScannerNetworkSet) error {
	name, volume := render.Index.Name(set.Name), resolve.IndexVolume(set.Spec)
	var claim corev1.PersistentVolumeClaim
	err := r.children.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: name}, &claim)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read PersistentVolumeClaim %q: %w", name, err)
	}
	exists := err == nil

	// Neither of these can be taken back, though a shorter history or a re-created set may ask for it.
	if size := claim.Spec.Resources.Requests.Storage(); size.Cmp(volume.Size) > 0 {
		volume.Size = *size
	}
	if volume.ClassName == "" && claim.Spec.StorageClassName != nil {
		volume.ClassName = *claim.Spec.StorageClassName
	}

	err = r.children.Apply(ctx, set, render.Claim(set, volume), &claim)
	switch {
	case err == nil:
		setCondition(&set.Status.Progress, condition(v1alpha1.ConditionVolumeUpToDate, true, v1alpha1.ReasonRequested,
			fmt.Sprintf("PersistentVolumeClaim %q requests %s.", name, &volume.Size)))
	case exists && apply.Refused(err):
		// The lines after the first are a diff of the whole claim.
		refusal, _, _ := strings.Cut(err.Error(), "\n")
		setCondition(&set.Status.Progress, condition(v1alpha1.ConditionVolumeUpToDate, false, v1alpha1.ReasonChangeRefused,
			fmt.Sprintf("spec.storage asks for %s of class %q, and the index keeps the volume that it has: %s", &volume.Size, volume.ClassName, refusal)))
		if volume.Owned != metav1.IsControlledBy(&claim, set) {
			return r.ownVolume(ctx, set, &claim, volume.Owned)
		}
	default:
		return err
	}
	return nil
}

// releaseVolume comes before all that can fail in a rollout, so that no other fault leaves the volume to be deleted
// after the spec has said to keep it.
func (r *setReconciler) releaseVolume(ctx context.Context, set *v1alpha1.ScannerNetworkSet) error {
	var claim corev1.PersistentVolumeClaim
	if ours, err := getChild(ctx, r.client, set, render.Index.Name(set.Name), &claim); !ours || resolve.IndexVolume(set.Spec).Owned {
		return err
	}
	return r.ownVolume(ctx, set, &claim, false)
}

// ownVolume changes nothing of a claim but whether it goes with its set.
func (r *setReconciler) ownVolume(ctx context.Context, set *v1alpha1.ScannerNetworkSet, claim *corev1.PersistentVolumeClaim, owned bool) error {
	volume := resolve.Volume{Size: *claim.Spec.Resources.Requests.Storage(), ClassName: ptr.Deref(claim.Spec.StorageClassName, ""), Owned: owned}
	return r.children.Apply(ctx, set, render.Claim(set, volume), claim)
}

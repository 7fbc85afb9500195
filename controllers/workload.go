package controllers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// applyChildren writes a component, its workload last, and fills workload with the result.
func applyChildren[W any](ctx context.Context, applier *apply.Applier, parent client.Object, children render.Children[W], workload client.Object) error {
	if err := applier.Apply(ctx, parent, children.Service, &corev1.Service{}); err != nil {
		return err
	}
	if err := applier.Apply(ctx, parent, children.Config, metadataOf("Secret")); err != nil {
		return err
	}
	return applier.Apply(ctx, parent, children.Workload, workload)
}

// frontProblem returns nil once every front that answers runs the current template. A stopping Pod still answers,
// so it counts, unless this generation has been served before and the Pod cannot be an older one's.
func frontProblem(d *appsv1.Deployment, servedBefore bool) error {
	status, want := d.Status, *d.Spec.Replicas
	if status.ObservedGeneration >= d.Generation {
		if status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want {
			if !servedBefore && status.TerminatingReplicas != nil && *status.TerminatingReplicas > 0 {
				return waiting(v1alpha1.ReasonFrontRollingOut, "Waiting for the old Pods of Deployment %q to stop.", d.Name)
			}
			return nil
		}
		for _, c := range status.Conditions {
			if c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse {
				return stalled(v1alpha1.ReasonRolloutFailed, "Deployment %q: %s Check spec.image, spec.resources and its Pods' events.", d.Name, c.Message)
			}
		}
		for _, c := range status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return waiting(v1alpha1.ReasonPodsRefused, "Deployment %q cannot create a Pod: %s", d.Name, c.Message)
			}
		}
	}
	return waiting(v1alpha1.ReasonFrontRollingOut, "Waiting for the Pods of Deployment %q.", d.Name)
}

// indexProblem returns nil once the index runs the current template.
func indexProblem(s *appsv1.StatefulSet) error {
	status, want := s.Status, *s.Spec.Replicas
	if status.ObservedGeneration >= s.Generation && status.CurrentRevision == status.UpdateRevision &&
		status.UpdatedReplicas == want && status.ReadyReplicas == want {
		return nil
	}
	return waiting(v1alpha1.ReasonIndexRollingOut,
		"Waiting for Pod %s-0. If this lasts, see its events and those of the StatefulSet and the PersistentVolumeClaim %q.", s.Name, s.Name)
}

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

// deploymentProblem returns nil once every Pod that answers runs the current template. A stopping Pod still answers,
// so it counts, unless this generation has been served before and the Pod cannot be an older one's.
func deploymentProblem(d *appsv1.Deployment, rollingOut string, servedBefore bool) error {
	status, want := d.Status, *d.Spec.Replicas
	if status.ObservedGeneration >= d.Generation {
		if status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want {
			if !servedBefore && status.TerminatingReplicas != nil && *status.TerminatingReplicas > 0 {
				return waiting(rollingOut, "Waiting for the old Pods of Deployment %q to stop.", d.Name)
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
	return waiting(rollingOut, "Waiting for the Pods of Deployment %q.", d.Name)
}

// onRevision reports whether the index is between no two templates, whether or not its Pod runs.
func onRevision(s *appsv1.StatefulSet) bool {
	return s.Status.ObservedGeneration >= s.Generation && s.Status.CurrentRevision == s.Status.UpdateRevision
}

// indexProblem returns nil once the index runs the current template.
func indexProblem(s *appsv1.StatefulSet) error {
	status, want := s.Status, *s.Spec.Replicas
	if onRevision(s) && status.UpdatedReplicas == want && status.ReadyReplicas == want {
		return nil
	}
	return waiting(v1alpha1.ReasonIndexRollingOut,
		"Waiting for Pod %s-0. If this lasts, see its events and those of the StatefulSet and the PersistentVolumeClaim %q.", s.Name, s.Name)
}

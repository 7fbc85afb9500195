package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete

// podKey is the cache's byParent key of a component's Pods.
func podKey(component, parent string) string { return component + "/" + parent }

func podParent(pod client.Object) []string {
	return []string{podKey(pod.GetLabels()[render.ComponentLabel], pod.GetLabels()[render.ParentLabel])}
}

// trimPod keeps of a cached Pod only what tells why it is not ready.
func trimPod(in any) (any, error) {
	if pod, ok := in.(*corev1.Pod); ok {
		pod.ManagedFields, pod.Annotations, pod.Spec = nil, nil, corev1.PodSpec{}
	}
	return in, nil
}

// parentOfPod wakes the resource that a Pod of the component runs for.
func parentOfPod(component render.Component) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pod client.Object) []reconcile.Request {
		if pod.GetLabels()[render.ComponentLabel] != string(component) {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[render.ParentLabel]}}}
	})
}

// unreadyPods lists, by name, the component's Pods that neither serve nor stop.
func (r *reconciler) unreadyPods(ctx context.Context, component render.Component, parent client.Object) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, client.InNamespace(parent.GetNamespace()),
		client.MatchingFields{byParent: podKey(string(component), parent.GetName())}); err != nil {
		return nil, fmt.Errorf("list Pods: %w", err)
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	}), nil
}

// awaitDeployment returns nil once the fronts or the readers are rolled out, and otherwise the most telling reason why not.
func (r *reconciler) awaitDeployment(ctx context.Context, component render.Component, parent client.Object, d *appsv1.Deployment) error {
	rollingOut := v1alpha1.ReasonFrontRollingOut
	if component == render.Reader {
		rollingOut = v1alpha1.ReasonIndexRollingOut
	}
	problem, unfinished := errors.AsType[*notReadyError](deploymentProblem(d, rollingOut, readyAt(progressOf(parent), parent.GetGeneration())))
	if !unfinished {
		return nil
	}
	pods, err := r.unreadyPods(ctx, component, parent)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if cause := causeOf(&pod); cause != nil {
			cause.stalled = problem.stalled
			return cause
		}
	}
	return problem
}

// awaitIndex is awaitDeployment for the index. It also replaces a Pod that is stuck on an earlier revision,
// which a StatefulSet would wait for without end.
func (r *setReconciler) awaitIndex(ctx context.Context, set *v1alpha1.ScannerNetworkSet, s *appsv1.StatefulSet) error {
	problem := indexProblem(s)
	if problem == nil || s.Status.ObservedGeneration < s.Generation { // its revisions are not known yet
		return problem
	}
	pods, err := r.unreadyPods(ctx, render.Index, set)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if !metav1.IsControlledBy(&pod, s) {
			continue
		}
		if pod.Labels[appsv1.StatefulSetRevisionLabel] != s.Status.UpdateRevision {
			if err := r.delete(ctx, &pod); err != nil {
				return fmt.Errorf("replace Pod %q: %w", pod.Name, err)
			}
			r.events.Eventf(set, &pod, corev1.EventTypeNormal, "PodReplaced", "Replace", "Pod %s was stuck on an earlier revision, and was deleted.", pod.Name)
		} else if cause := causeOf(&pod); cause != nil {
			return cause
		}
	}
	return problem
}

// causeOf says what keeps a Pod from running, or nil if it may only need time. None of these stalls, since a node
// or a pull Secret may yet arrive. A message stays the same through the kubelet's cycle of trying and backing off,
// or the status would never settle, and it quotes no log, since a set's tenants read it too.
func causeOf(pod *corev1.Pod) *notReadyError {
	cause := func(reason, format string, args ...any) *notReadyError {
		return &notReadyError{reason: reason, message: "Pod " + pod.Name + " " + fmt.Sprintf(format, args...)}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
			return cause(v1alpha1.ReasonUnschedulable, "fits on no node; check the spec's resources, scheduling and storage: %s", c.Message)
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		var state corev1.ContainerStateWaiting
		if c.State.Waiting != nil {
			state = *c.State.Waiting
		}
		switch state.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return cause(v1alpha1.ReasonImagePullFailed,
				"cannot pull %q; check spec.image and spec.imagePullSecrets. Its events have the registry's answer.", c.Image)
		case "CreateContainerConfigError", "CreateContainerError":
			return cause(v1alpha1.ReasonContainerNotCreated, "cannot start: %s", state.Message)
		}
		if last := c.LastTerminationState.Terminated; last != nil && (state.Reason == "CrashLoopBackOff" || c.RestartCount > 1) {
			if last.Reason == "OOMKilled" {
				return cause(v1alpha1.ReasonCrashLooping, "keeps running out of memory; raise its memory limit.")
			}
			return cause(v1alpha1.ReasonCrashLooping, "keeps exiting with code %d; see kubectl logs --previous -n %s %s.",
				last.ExitCode, pod.Namespace, pod.Name)
		}
	}
	return nil
}

package render

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
)

// drainSeconds keeps a stopping Pod serving until every node has taken it out of the Service.
const drainSeconds = 3

// settleSeconds lets every node put a new Pod into the Service, which kube-proxy does up to a second after the
// Pod is ready. Until then its resource must not be Ready, nor an old Pod stop.
const settleSeconds = 2

// deployment runs Pods that keep nothing, and replaces them without dropping a request.
func (c Component) deployment(parent metav1.Object, pod *corev1ac.PodTemplateSpecApplyConfiguration, replicas int32, surge string) *appsv1ac.DeploymentApplyConfiguration {
	labels := c.Labels(parent.GetName())
	// Only the startup probe depends on what they call, so they stay in their Service while that restarts.
	pod.Spec.Containers[0].
		WithReadinessProbe(probe(healthPath, 1, 3)).
		WithLifecycle(corev1ac.Lifecycle().WithPreStop(
			corev1ac.LifecycleHandler().WithSleep(corev1ac.SleepAction().WithSeconds(drainSeconds))))
	spread(pod.Spec, labels)
	return appsv1ac.Deployment(c.Name(parent.GetName()), parent.GetNamespace()).
		WithLabels(labels).WithOwnerReferences(c.ownedBy(parent)).
		WithSpec(appsv1ac.DeploymentSpec().
			WithReplicas(replicas).WithMinReadySeconds(settleSeconds).
			// Older revisions cannot run, since their Secrets are pruned.
			WithRevisionHistoryLimit(0).
			WithSelector(selector(labels)).
			WithStrategy(appsv1ac.DeploymentStrategy().WithType(appsv1.RollingUpdateDeploymentStrategyType).
				WithRollingUpdate(appsv1ac.RollingUpdateDeployment().
					WithMaxUnavailable(intstr.FromInt32(0)).WithMaxSurge(intstr.FromString(surge)))).
			WithTemplate(pod))
}

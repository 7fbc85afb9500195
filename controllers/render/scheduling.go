package render

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// schedule says where a Pod may run.
func schedule(pod *corev1ac.PodSpecApplyConfiguration, spec v1alpha1.Scheduling) {
	pod.WithNodeSelector(plain(spec.NodeSelector))
	pod.PriorityClassName = unlessEmpty[string](spec.PriorityClassName)
	for _, t := range spec.Tolerations {
		pod.WithTolerations(&corev1ac.TolerationApplyConfiguration{
			Key: unlessEmpty[string](t.Key), Operator: unlessEmpty[corev1.TolerationOperator](t.Operator),
			Value: unlessEmpty[string](t.Value), Effect: unlessEmpty[corev1.TaintEffect](t.Effect), TolerationSeconds: t.TolerationSeconds,
		})
	}
	if len(spec.NodeAffinity) == 0 {
		return
	}
	term := corev1ac.NodeSelectorTerm()
	for _, r := range spec.NodeAffinity {
		requirement := corev1ac.NodeSelectorRequirement().WithKey(r.Key).WithOperator(corev1.NodeSelectorOperator(r.Operator))
		for _, value := range r.Values {
			requirement.WithValues(string(value))
		}
		term.WithMatchExpressions(requirement)
	}
	pod.WithAffinity(corev1ac.Affinity().WithNodeAffinity(corev1ac.NodeAffinity().
		WithRequiredDuringSchedulingIgnoredDuringExecution(corev1ac.NodeSelector().WithNodeSelectorTerms(term))))
}

// spread prefers to keep the Pods of one revision in different zones and on different nodes. It has no effect on
// a lone Pod, and is in its template all the same, or scaling from one to two would replace the one that serves.
func spread(pod *corev1ac.PodSpecApplyConfiguration, labels map[string]string) {
	pod.WithTopologySpreadConstraints(corev1ac.TopologySpreadConstraint().
		WithTopologyKey(corev1.LabelTopologyZone).WithMaxSkew(1).WithWhenUnsatisfiable(corev1.ScheduleAnyway).
		WithLabelSelector(selector(labels)).WithMatchLabelKeys(appsv1.DefaultDeploymentUniqueLabelKey))
	// A second constraint would not do: the scheduler ignores them all on a node that has no zone.
	if pod.Affinity == nil {
		pod.WithAffinity(corev1ac.Affinity())
	}
	pod.Affinity.WithPodAntiAffinity(corev1ac.PodAntiAffinity().WithPreferredDuringSchedulingIgnoredDuringExecution(
		corev1ac.WeightedPodAffinityTerm().WithWeight(100).WithPodAffinityTerm(corev1ac.PodAffinityTerm().
			WithTopologyKey(corev1.LabelHostname).
			WithLabelSelector(selector(labels)).WithMatchLabelKeys(appsv1.DefaultDeploymentUniqueLabelKey))))
}

package render

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// NeedsAnnotation on a front's Deployment identifies what the front needs of its index. A change to it has to
// wait for the index; any other change does not.
const NeedsAnnotation = "scanner-operator.io/needs-digest"

// drainSeconds keeps a stopping front serving until every node has taken it out of the Service.
const drainSeconds = 3

// settleSeconds lets every node put a new front into the Service, which kube-proxy does up to a second after the
// Pod is ready. Until then the instance must not be Ready, nor an old front stop.
const settleSeconds = 2

// FrontChildren are the objects of an instance's front.
type FrontChildren = Children[*appsv1ac.DeploymentApplyConfiguration]

// FrontOf renders an instance's front.
func FrontOf(instance *v1alpha1.ScannerInstance, settings config.Front, workload resolve.Workload) FrontChildren {
	// Only the startup probe depends on the index, so fronts stay in their Service while it restarts.
	container := Front.container(workload).
		WithReadinessProbe(probe(healthPath, 1, 3)).
		WithLifecycle(corev1ac.Lifecycle().WithPreStop(
			corev1ac.LifecycleHandler().WithSleep(corev1ac.SleepAction().WithSeconds(drainSeconds))))

	labels := Front.Labels(instance.Name)
	secret := Front.configSecret(instance, settings, workload)
	pod := Front.pod(instance, secret, workload, container)
	spread(pod.Spec, labels)
	needs := Digest([]any{settings.IndexURL, settings.Credential, settings.Networks, workload.Image})
	return FrontChildren{
		Service: Front.Service(instance),
		Config:  secret,
		Workload: appsv1ac.Deployment(Front.Name(instance.Name), instance.Namespace).
			WithLabels(labels).WithOwnerReferences(Front.ownedBy(instance)).
			WithAnnotations(map[string]string{NeedsAnnotation: needs}).
			WithSpec(appsv1ac.DeploymentSpec().
				WithReplicas(workload.Replicas).WithMinReadySeconds(settleSeconds).
				// Older revisions cannot run, since their Secrets are pruned.
				WithRevisionHistoryLimit(0).
				WithSelector(metav1ac.LabelSelector().WithMatchLabels(labels)).
				WithStrategy(appsv1ac.DeploymentStrategy().WithType(appsv1.RollingUpdateDeploymentStrategyType).
					WithRollingUpdate(appsv1ac.RollingUpdateDeployment().
						WithMaxUnavailable(intstr.FromInt32(0)).WithMaxSurge(intstr.FromString("100%")))).
				WithTemplate(pod)),
	}
}

// PrivateSet renders the set that an instance with inline networks owns.
func PrivateSet(instance *v1alpha1.ScannerInstance) any {
	return Object{
		metav1ac.TypeMeta().WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind(v1alpha1.NetworkSetKind),
		metav1ac.ObjectMeta().WithName(instance.Name).WithNamespace(instance.Namespace).
			WithLabels(Index.Labels(instance.Name)).WithOwnerReferences(Front.ownedBy(instance)),
		resolve.PrivateSet(instance.Spec),
	}
}

// Endpoints lists where a front serves each protocol.
func Endpoints(settings config.Front) v1alpha1.Endpoints {
	base := settings.PublicURL
	endpoints := v1alpha1.Endpoints{REST: base + "/v1"}
	if len(settings.A2A.Versions) > 0 {
		endpoints.A2A, endpoints.AgentCard = base+"/a2a", base+"/.well-known/agent-card.json"
	}
	if settings.MCP.Enabled {
		endpoints.MCP, endpoints.MCPServerCard = base+"/mcp", base+"/mcp/server-card"
	}
	return endpoints
}

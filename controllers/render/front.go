package render

import (
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// NeedsAnnotation on a front's Deployment identifies what the front needs of its index. A change to it has to
// wait for the index; any other change does not.
const NeedsAnnotation = "scanner-operator.io/needs-digest"

// FrontChildren are the objects of an instance's front.
type FrontChildren = Children[*appsv1ac.DeploymentApplyConfiguration]

// FrontOf renders an instance's front.
func FrontOf(instance *v1alpha1.ScannerInstance, settings config.Front, workload resolve.Workload) FrontChildren {
	secret := Front.configSecret(instance, settings, workload)
	pod := Front.pod(instance, secret, workload, Front.container(workload))
	needs := Digest([]any{settings.IndexURL, settings.Credential, settings.Networks, workload.Image})
	return FrontChildren{
		Service:  Front.Service(instance),
		Config:   secret,
		Workload: Front.deployment(instance, pod, workload.Replicas, "100%").WithAnnotations(map[string]string{NeedsAnnotation: needs}),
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

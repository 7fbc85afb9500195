package render

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// The kinds of extras. A cluster may lack the last two.
var (
	BudgetKind        = policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")
	NetworkPolicyKind = networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")
	IngressKind       = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	HTTPRouteKind     = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"}
	PodMonitorKind    = schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: "PodMonitor"}
)

// Extra is a child that a spec may or may not ask for.
type Extra struct {
	Kind schema.GroupVersionKind
	Name string
	// Object is nil if the child is not wanted.
	Object *Object
}

// Object is a child of any kind, so that none needs its project's Go module.
type Object struct {
	*metav1ac.TypeMetaApplyConfiguration
	Metadata *metav1ac.ObjectMetaApplyConfiguration `json:"metadata"`
	Spec     any                                    `json:"spec"`
}

// fields is a part of a spec whose Go type is not linked.
type fields = map[string]any

// extra is a child of the component that is not wanted if its spec is nil.
func (c Component) extra(parent metav1.Object, kind schema.GroupVersionKind, spec any) Extra {
	extra := Extra{Kind: kind, Name: c.Name(parent.GetName())}
	if spec != nil {
		extra.Object = &Object{
			metav1ac.TypeMeta().WithAPIVersion(kind.GroupVersion().String()).WithKind(kind.Kind),
			metav1ac.ObjectMeta().WithName(extra.Name).WithNamespace(parent.GetNamespace()).
				WithLabels(c.Labels(parent.GetName())).WithOwnerReferences(c.ownedBy(parent)),
			spec,
		}
	}
	return extra
}

// FrontExtras renders the extras of an instance, apart from its Routes.
func FrontExtras(instance *v1alpha1.ScannerInstance) []Extra {
	return []Extra{
		Front.extra(instance, BudgetKind, Front.budget(instance, instance.Spec.Replicas)),
		Front.podMonitor(instance, instance.Spec.Monitoring, selector(Front.Labels(instance.Name))),
	}
}

// IndexExtras renders the extras of a set. readers says whether it has any, be they wanted or on their way out.
func IndexExtras(set *v1alpha1.ScannerNetworkSet, operatorNamespace string, readers bool) []Extra {
	operator := inNamespace(operatorNamespace).WithPodSelector(selector(map[string]string{nameLabel: Manager}))
	ofIndex, ofReaders, pods := Index.isolation(set, operator), any(nil), selector(Index.Labels(set.Name))
	if readers {
		ofIndex = Index.isolation(set, operator, networkingv1ac.NetworkPolicyPeer().WithPodSelector(selector(Reader.Labels(set.Name))))
		ofReaders = Reader.isolation(set)
		delete(pods.MatchLabels, ComponentLabel)
		pods.WithMatchExpressions(metav1ac.LabelSelectorRequirement().
			WithKey(ComponentLabel).WithOperator(metav1.LabelSelectorOpIn).WithValues(string(Index), string(Reader)))
	}
	return []Extra{
		Index.extra(set, NetworkPolicyKind, ofIndex),
		Index.podMonitor(set, set.Spec.Monitoring, pods),
		Reader.extra(set, NetworkPolicyKind, ofReaders),
		Reader.extra(set, BudgetKind, Reader.budget(set, resolve.Readers(set.Spec))),
	}
}

// budget is nil for a lone Pod, which it could only protect by blocking a node's drain.
func (c Component) budget(parent metav1.Object, replicas int32) any {
	if replicas <= 1 {
		return nil
	}
	return policyv1ac.PodDisruptionBudgetSpec().
		WithSelector(selector(c.Labels(parent.GetName()))).
		WithMaxUnavailable(intstr.FromString("25%")). // rounded up, so one can always go
		WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow)
}

// isolation admits the set's fronts, and the given peers, to the component.
func (c Component) isolation(set *v1alpha1.ScannerNetworkSet, peers ...*networkingv1ac.NetworkPolicyPeerApplyConfiguration) any {
	if !resolve.Isolated(set.Spec) {
		return nil
	}
	fronts := Front.Labels(set.Name) // a private set has its instance's name
	if PrivateTo(set) == nil {
		delete(fronts, ParentLabel)
	}
	callers := append([]*networkingv1ac.NetworkPolicyPeerApplyConfiguration{networkingv1ac.NetworkPolicyPeer().WithPodSelector(selector(fronts))}, peers...)
	if others := otherNamespaces(set); others != nil {
		callers = append(callers, networkingv1ac.NetworkPolicyPeer().WithNamespaceSelector(others).WithPodSelector(selector(fronts)))
	}
	admit := func(port int32, peers ...*networkingv1ac.NetworkPolicyPeerApplyConfiguration) *networkingv1ac.NetworkPolicyIngressRuleApplyConfiguration {
		return networkingv1ac.NetworkPolicyIngressRule().WithFrom(peers...).
			WithPorts(networkingv1ac.NetworkPolicyPort().WithProtocol(corev1.ProtocolTCP).WithPort(intstr.FromInt32(port)))
	}
	return networkingv1ac.NetworkPolicySpec().
		WithPodSelector(selector(c.Labels(set.Name))).
		WithPolicyTypes(networkingv1.PolicyTypeIngress).
		WithIngress(
			admit(httpPort, callers...),
			admit(metricsPort, inNamespace(resolve.MonitoringNamespace(set.Spec.Monitoring))))
}

// otherNamespaces is nil if the set admits none but its own.
func otherNamespaces(set *v1alpha1.ScannerNetworkSet) *metav1ac.LabelSelectorApplyConfiguration {
	allowed := set.Spec.AllowedNamespaces
	if allowed == nil || PrivateTo(set) != nil || (allowed.From != v1alpha1.FromAll && allowed.From != v1alpha1.FromSelector) {
		return nil
	}
	if allowed.Selector == nil {
		return metav1ac.LabelSelector()
	}
	namespaces := selector(allowed.Selector.MatchLabels)
	for _, e := range allowed.Selector.MatchExpressions {
		namespaces.WithMatchExpressions(metav1ac.LabelSelectorRequirement().WithKey(e.Key).WithOperator(e.Operator).WithValues(e.Values...))
	}
	return namespaces
}

// inNamespace matches the Pods of a namespace, or of all if the name is empty.
func inNamespace(name string) *networkingv1ac.NetworkPolicyPeerApplyConfiguration {
	namespaces := metav1ac.LabelSelector()
	if name != "" {
		namespaces = selector(map[string]string{corev1.LabelMetadataName: name})
	}
	return networkingv1ac.NetworkPolicyPeer().WithNamespaceSelector(namespaces)
}

func (c Component) podMonitor(parent metav1.Object, monitoring v1alpha1.Monitoring, pods *metav1ac.LabelSelectorApplyConfiguration) Extra {
	if monitoring.PodMonitor == nil {
		return c.extra(parent, PodMonitorKind, nil)
	}
	own := c.Labels(parent.GetName())
	extra := c.extra(parent, PodMonitorKind, fields{
		"selector":            pods,
		"podMetricsEndpoints": []fields{{"port": "metrics"}},
	})
	labels := plain(monitoring.PodMonitor.Labels)
	maps.Copy(labels, own) // the cache finds children by these
	extra.Object.Metadata.WithLabels(labels)
	return extra
}

// PrivateTo returns the instance that owns the set, or nil if the set is shared.
func PrivateTo(set *v1alpha1.ScannerNetworkSet) *metav1.OwnerReference {
	if owner := metav1.GetControllerOf(set); owner != nil && owner.Kind == v1alpha1.InstanceKind {
		return owner
	}
	return nil
}

func selector(labels map[string]string) *metav1ac.LabelSelectorApplyConfiguration {
	return metav1ac.LabelSelector().WithMatchLabels(labels)
}

func plain(labels map[string]v1alpha1.LabelValue) map[string]string {
	converted := make(map[string]string, len(labels))
	for key, value := range labels {
		converted[key] = string(value)
	}
	return converted
}

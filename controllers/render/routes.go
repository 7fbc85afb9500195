package render

import (
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// Routes renders the extras that can expose an instance, of which at most one is wanted.
func Routes(instance *v1alpha1.ScannerInstance) []Extra {
	ingress, route := Front.extra(instance, IngressKind, nil), Front.extra(instance, HTTPRouteKind, nil)
	switch expose, service := instance.Spec.Expose, Front.Name(instance.Name); {
	case expose == nil:
	case expose.Ingress != nil:
		ingress = Front.extra(instance, IngressKind, ingressSpec(*expose, service))
		ingress.Object.Metadata.WithAnnotations(expose.Ingress.Annotations)
	case expose.HTTPRoute != nil:
		route = Front.extra(instance, HTTPRouteKind, fields{
			"parentRefs": []v1alpha1.GatewayRef{expose.HTTPRoute.Gateway},
			"hostnames":  []v1alpha1.DNSName{expose.Host},
			"rules":      []fields{{"backendRefs": []fields{{"name": service, "port": httpPort}}}},
		})
	}
	return []Extra{ingress, route}
}

func ingressSpec(expose v1alpha1.Expose, service string) *networkingv1ac.IngressSpecApplyConfiguration {
	backend := networkingv1ac.IngressBackend().WithService(
		networkingv1ac.IngressServiceBackend().WithName(service).WithPort(networkingv1ac.ServiceBackendPort().WithNumber(httpPort)))
	spec := networkingv1ac.IngressSpec().WithRules(networkingv1ac.IngressRule().WithHost(string(expose.Host)).
		WithHTTP(networkingv1ac.HTTPIngressRuleValue().WithPaths(
			networkingv1ac.HTTPIngressPath().WithPath("/").WithPathType(networkingv1.PathTypePrefix).WithBackend(backend))))
	spec.IngressClassName = unlessEmpty[string](expose.Ingress.ClassName)
	if resolve.ServesTLS(expose) {
		tls := networkingv1ac.IngressTLS().WithHosts(string(expose.Host))
		tls.SecretName = unlessEmpty[string](expose.Ingress.TLSSecretName)
		spec.WithTLS(tls)
	}
	return spec
}

// unlessEmpty leaves a field that the spec does not set to the API server.
func unlessEmpty[To, From ~string](value From) *To {
	if value == "" {
		return nil
	}
	return new(To(value))
}

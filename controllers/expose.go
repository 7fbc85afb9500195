package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// expose writes the route that the spec asks for, prunes any other, and sets the condition Exposed.
//
// An instance gets its first route only once its spec is served. An edit that exposes it and closes it to
// callers with no key thus never exposes the old, open fronts.
func (r *instanceReconciler) expose(ctx context.Context, instance *v1alpha1.ScannerInstance, served bool) error {
	progress := &instance.Status.Progress
	held := !served && !r.hadRoute(ctx, instance)

	routes := render.Routes(instance)
	writes := !held && slices.ContainsFunc(routes, func(route render.Extra) bool { return route.Object != nil && r.installed(route.Kind) })
	conflict, first := r.claimHost(ctx, instance, writes)
	if first != nil {
		return first
	}

	var written string
	for _, route := range routes {
		if conflict != "" {
			route.Object = nil // a route for its former host would serve cards that send clients, and their keys, to the holder
		}
		if route.Object != nil && held {
			setCondition(progress, exposed(false, v1alpha1.ReasonAwaitingFronts, "The route is created once the fronts serve this spec."))
			continue
		}
		var (
			child *unstructured.Unstructured
			err   error
		)
		if route.Object == nil || writes { // a kind may be installed meanwhile, and no route is written for a host that was not taken
			child, err = r.syncExtra(ctx, instance, route)
		}
		switch {
		case route.Object == nil:
		case err != nil:
			setCondition(progress, exposed(false, v1alpha1.ReasonNotCreated, "%v", err))
		case child == nil:
			err = waiting(v1alpha1.ReasonKindNotInstalled, "%s", notInstalled("spec.expose.httpRoute", route.Kind))
			setCondition(progress, exposed(false, v1alpha1.ReasonKindNotInstalled, "%v", err))
		default:
			written = string(instance.Spec.Expose.Host)
			err = observeRoute(progress, child)
		}
		first = cmp.Or(first, err)
	}
	if instance.Spec.Expose == nil {
		meta.RemoveStatusCondition(&progress.Conditions, v1alpha1.ConditionExposed)
	}
	first = cmp.Or(first, r.releaseHosts(ctx, instance, written))
	if conflict != "" {
		instance.Status.URL, instance.Status.Endpoints = "", v1alpha1.Endpoints{}
		setCondition(progress, exposed(false, v1alpha1.ReasonHostConflict, "%s", conflict))
		return cmp.Or(first, stalled(v1alpha1.ReasonHostConflict, "%s", conflict))
	}
	return first
}

// hadRoute reports whether the last pass left the instance with a route.
func (r *instanceReconciler) hadRoute(ctx context.Context, instance *v1alpha1.ScannerInstance) bool {
	switch last := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionExposed); {
	case last == nil, last.Reason == v1alpha1.ReasonAwaitingFronts, last.Reason == v1alpha1.ReasonKindNotInstalled:
		return false
	case last.Reason == v1alpha1.ReasonNotCreated, last.Reason == v1alpha1.ReasonHostConflict: // also the reasons where only an edit of a route was refused
		return slices.ContainsFunc(render.Routes(instance), func(route render.Extra) bool {
			child, key := objectOf(route.Kind), client.ObjectKey{Namespace: instance.Namespace, Name: route.Name}
			return r.installed(route.Kind) && r.client.Get(ctx, key, child) == nil && metav1.IsControlledBy(child, instance)
		})
	}
	return true
}

// routeStatus is what the operator reads of an Ingress or an HTTPRoute.
type routeStatus struct {
	LoadBalancer networkingv1.IngressLoadBalancerStatus `json:"loadBalancer"`
	Parents      []struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"parents"`
}

// observeRoute repeats the verdict of the route's own controller.
func observeRoute(progress *v1alpha1.Progress, route *unstructured.Unstructured) error {
	var read struct {
		Status routeStatus `json:"status"`
	}
	title := fmt.Sprintf("%s %q", route.GetKind(), route.GetName())
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(route.Object, &read); err != nil {
		return fmt.Errorf("read the status of %s: %w", title, err)
	}
	verdict := exposed(false, v1alpha1.ReasonAwaitingController,
		"No controller has taken up %s yet. If this lasts, check the class or the Gateway under spec.expose.", title)
	if addresses := read.Status.LoadBalancer.Ingress; len(addresses) > 0 {
		verdict = exposed(true, v1alpha1.ReasonAccepted, "%s is served at %s.", title, cmp.Or(addresses[0].Hostname, addresses[0].IP))
	}
	for _, parent := range read.Status.Parents {
		switch c := meta.FindStatusCondition(parent.Conditions, "Accepted"); {
		case c == nil || c.ObservedGeneration != route.GetGeneration():
		case c.Status == metav1.ConditionTrue:
			verdict = exposed(true, v1alpha1.ReasonAccepted, "The Gateway has accepted %s.", title)
		case c.Status == metav1.ConditionFalse:
			verdict = exposed(false, v1alpha1.ReasonRouteRefused, "The Gateway refuses %s (%s): %s", title, c.Reason, c.Message)
		}
	}
	setCondition(progress, verdict)
	return nil
}

func exposed(holds bool, reason, format string, args ...any) metav1.Condition {
	return condition(v1alpha1.ConditionExposed, holds, reason, fmt.Sprintf(format, args...))
}

package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

var routeKinds = []schema.GroupVersionKind{render.IngressKind, render.HTTPRouteKind}

// hosts keeps each host name with the instance that holds it. The routes are the record, and this is their table.
// An instance enters it before its route is written, and leaves once the API server shows the route gone, so the cache's lag plays no part.
type hosts struct {
	mu      sync.Mutex
	queue   requestQueue
	loaded  bool
	holders map[string]client.ObjectKey
	// held has two names for an instance while its route changes from one to the other.
	held    map[client.ObjectKey][]string
	waiters map[string]map[client.ObjectKey]bool
	awaited map[client.ObjectKey]string
}

func newHosts(b *builder.Builder) *hosts {
	h := &hosts{
		holders: map[string]client.ObjectKey{}, held: map[client.ObjectKey][]string{},
		waiters: map[string]map[client.ObjectKey]bool{}, awaited: map[client.ObjectKey]string{},
	}
	b.WatchesRawSource(source.Func(func(_ context.Context, queue requestQueue) error {
		h.queue = queue // sources start before any worker does
		return nil
	}))
	return h
}

// load fills the table the first time that it succeeds. Of two routes for one host, the first holds.
func (h *hosts) load(list func() ([]routed, error)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.loaded {
		return nil
	}
	routes, err := list()
	if err != nil {
		return fmt.Errorf("list the routes: %w", err)
	}
	for _, route := range routes {
		if _, taken := h.holders[route.host]; !taken {
			h.give(route.host, route.instance)
		}
	}
	h.loaded = true
	return nil
}

func (h *hosts) give(host string, instance client.ObjectKey) {
	h.holders[host], h.held[instance] = instance, append(h.held[instance], host)
}

// ask gives the host's holder if that is another instance, and then wakes this one when the holder lets go.
// With take, a free host becomes the instance's.
func (h *hosts) ask(instance client.ObjectKey, host string, take bool) (holder client.ObjectKey, taken bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endWait(instance)
	switch holder, taken = h.holders[host]; {
	case taken && holder != instance:
		if h.waiters[host] == nil {
			h.waiters[host] = map[client.ObjectKey]bool{}
		}
		h.waiters[host][instance], h.awaited[instance] = true, host
		return holder, true
	case !taken && take:
		h.give(host, instance)
	}
	return client.ObjectKey{}, false
}

func (h *hosts) endWait(instance client.ObjectKey) {
	host := h.awaited[instance]
	delete(h.awaited, instance)
	if delete(h.waiters[host], instance); len(h.waiters[host]) == 0 {
		delete(h.waiters, host)
	}
}

func (h *hosts) heldBy(instance client.ObjectKey) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.held[instance])
}

// keepOnly lets go of the instance's other hosts.
func (h *hosts) keepOnly(instance client.ObjectKey, keep []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.held[instance]
	delete(h.held, instance)
	for _, host := range held {
		if slices.Contains(keep, host) {
			h.give(host, instance)
			continue
		}
		delete(h.holders, host)
		for waiter := range h.waiters[host] {
			h.queue.Add(reconcile.Request{NamespacedName: waiter})
		}
	}
}

func (h *hosts) forget(instance client.ObjectKey) {
	h.keepOnly(instance, nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endWait(instance)
}

// claimHost says why the instance cannot have the host of its spec, or nothing. With take, a free host becomes its own.
func (r *instanceReconciler) claimHost(ctx context.Context, instance *v1alpha1.ScannerInstance, take bool) (conflict string, _ error) {
	if instance.Spec.Expose == nil {
		return "", nil
	}
	key, host := client.ObjectKeyFromObject(instance), string(instance.Spec.Expose.Host)
	if err := r.hosts.load(func() ([]routed, error) { return r.listRouted(ctx) }); err != nil || slices.Contains(r.hosts.heldBy(key), host) {
		return "", err
	}
	classes, err := r.classes(ctx)
	if err != nil {
		return "", err
	}
	if own := reservedFrom(instance, classes); own != "" {
		return fmt.Sprintf("spec.expose.host: %s is in a domain whose names a ScannerClass gives out; use %s, or a host outside it", host, own), nil
	}
	switch holder, taken := r.hosts.ask(key, host, take); {
	case !taken:
		return "", nil
	case holder.Namespace == instance.Namespace:
		return fmt.Sprintf("spec.expose.host: %s is held by ScannerInstance %q; choose another host, or have that one let go", host, holder.Name), nil
	}
	return fmt.Sprintf("spec.expose.host: %s is held by another instance; choose another host, or wait until it is free", host), nil
}

// keepsFormerHost refuses an edit that would take a routed instance to a host that it cannot have. Its fronts and
// its route then stay as they are.
func (r *instanceReconciler) keepsFormerHost(ctx context.Context, instance *v1alpha1.ScannerInstance) error {
	conflict, err := r.claimHost(ctx, instance, false)
	if conflict == "" || len(r.hosts.heldBy(client.ObjectKeyFromObject(instance))) == 0 {
		return err
	}
	setCondition(&instance.Status.Progress, exposed(false, v1alpha1.ReasonHostConflict, "%s. Its former host is still served.", conflict))
	return stalled(v1alpha1.ReasonHostConflict, "%s", conflict)
}

// reservedFrom gives the instance's own name in a class's domain, if the host that it asks for is another in that domain.
func reservedFrom(instance *v1alpha1.ScannerInstance, classes []v1alpha1.ScannerClass) (own v1alpha1.DNSName) {
	host := instance.Spec.Expose.Host
	for _, class := range classes {
		if class.Spec.Expose == nil {
			continue
		}
		pattern := class.Spec.Expose.HostPattern
		if _, domain, ok := strings.Cut(pattern, "{namespace}"); ok && strings.HasSuffix(string(host), domain) {
			if own = resolve.HostOf(pattern, instance); own == host {
				return "" // even if another class's domain holds this one's
			}
		}
	}
	return own
}

// releaseHosts lets go of the hosts that the instance has no route for. It makes no request if written is the only one.
func (r *instanceReconciler) releaseHosts(ctx context.Context, instance *v1alpha1.ScannerInstance, written string) error {
	key := client.ObjectKeyFromObject(instance)
	if !slices.ContainsFunc(r.hosts.heldBy(key), func(host string) bool { return host != written }) {
		return nil
	}
	keep := []string{written}
	for _, kind := range routeKinds {
		route := objectOf(kind)
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: render.Front.Name(key.Name)}, route); unlessAbsent(err) != nil {
			return fmt.Errorf("read the %s: %w", kind.Kind, err)
		}
		if metav1.IsControlledBy(route, instance) {
			keep = append(keep, hostOfRoute(route))
		}
	}
	r.hosts.keepOnly(key, keep)
	return nil
}

// routed is a host that an instance has a route for.
type routed struct {
	host     string
	instance client.ObjectKey
	since    metav1.Time
}

// listRouted reads the instances' routes, oldest first. It asks the API server, since the cache may not watch HTTPRoutes yet.
func (r *instanceReconciler) listRouted(ctx context.Context) (all []routed, _ error) {
	namespaces := r.namespaces
	if !r.confined {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, kind := range routeKinds {
		for _, namespace := range namespaces {
			found, err := r.routedIn(ctx, kind, namespace)
			if unlessAbsent(err) != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	slices.SortStableFunc(all, func(a, b routed) int { return a.since.Compare(b.since.Time) })
	return all, nil
}

func (r *instanceReconciler) routedIn(ctx context.Context, kind schema.GroupVersionKind, namespace string) (all []routed, _ error) {
	const pageSize = 250
	for next := ""; ; {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(kind)
		if err := r.live.List(ctx, &page, client.InNamespace(namespace), client.MatchingLabels{render.ManagedByLabel: render.Manager},
			client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, err
		}
		for _, route := range page.Items {
			owner := metav1.GetControllerOf(&route)
			if owner == nil || route.GetName() != render.Front.Name(owner.Name) {
				continue
			}
			var instance v1alpha1.ScannerInstance
			key := client.ObjectKey{Namespace: route.GetNamespace(), Name: owner.Name}
			if err := r.client.Get(ctx, key, &instance); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if instance.UID == owner.UID && instance.DeletionTimestamp == nil {
				all = append(all, routed{hostOfRoute(&route), key, route.GetCreationTimestamp()})
			}
		}
		if next = page.GetContinue(); next == "" {
			return all, nil
		}
	}
}

// unlessAbsent drops the error of an object, or a kind, that does not exist.
func unlessAbsent(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

// hostOfRoute reads the one host that render.Routes puts in an HTTPRoute or an Ingress.
func hostOfRoute(route *unstructured.Unstructured) (host string) {
	if names, _, _ := unstructured.NestedStringSlice(route.Object, "spec", "hostnames"); len(names) > 0 {
		return names[0]
	}
	if rules, _, _ := unstructured.NestedSlice(route.Object, "spec", "rules"); len(rules) > 0 {
		rule, _ := rules[0].(map[string]any)
		host, _ = rule["host"].(string)
	}
	return host
}

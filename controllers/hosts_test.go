package controllers_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

func atHost(host string) string {
	return fmt.Sprintf("%s, expose: {host: %s, ingress: {}}", behindProxy, host)
}

// losesHost waits for an instance to have the conflict, and neither a route nor a URL for that host, and returns the message.
func (w *world) losesHost(name string) string {
	w.t.Helper()
	message := w.condition(instanceKind, name, v1alpha1.ConditionExposed, metav1.ConditionFalse, v1alpha1.ReasonHostConflict).Message
	w.notReady(name, stalled, v1alpha1.ReasonHostConflict, "spec.expose.host")
	instance := get[v1alpha1.ScannerInstance](w, name)
	host := string(instance.Spec.Expose.Host)
	w.must(want(!slices.Contains(w.routedAt(host), name+"-front"), "it has a route for %s", host))
	w.must(want(!strings.Contains(instance.Status.URL+instance.Status.Endpoints.REST, host), "the status names %s", host))
	return message
}

// routedAt lists the namespace's Ingresses for a host.
func (w *world) routedAt(host string) (names []string) {
	var list networkingv1.IngressList
	w.must(admin.List(w.t.Context(), &list, client.InNamespace(w.namespace.Name)))
	for _, ingress := range list.Items {
		if ingress.Spec.Rules[0].Host == host {
			names = append(names, ingress.Name)
		}
	}
	return names
}

func TestAHostStaysWithItsHolder(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	w.install(render.HTTPRouteKind)
	stop := w.startOperator(runtimeImage)
	w.serve("older", atHost("older.example"))
	w.serve("acme", byGateway)

	w.apply(instanceKind, "older", atHost("scan.example"))
	w.must(want(strings.Contains(w.losesHost("older"), `"acme"`), "the message lacks the holder in the same namespace"))

	w.apply(instanceKind, "acme", byGateway+", suspend: true")
	stop()
	other.apply(instanceKind, "stranger", atHost("scan.example"))
	w.startOperator(runtimeImage)
	message := other.losesHost("stranger")
	w.must(want(!strings.Contains(message, "acme") && !strings.Contains(message, w.namespace.Name), "the message names the holder: %s", message))
	w.settle()
	w.losesHost("older")
	w.child(render.HTTPRouteKind, "acme-front")
	w.must(want(len(w.routedAt("older.example")) == 1 && w.startFront("older").PublicURL == "https://older.example", "the refused edit took its former host"))

	w.apply(instanceKind, "acme", inline)
	w.awaitGeneration(&appsv1.Deployment{}, "older-front", 2)
	w.startFront("older")
	w.ready("older")
	w.gone(render.HTTPRouteKind, "acme-front")
	w.must(want(slices.Equal(w.routedAt("scan.example"), []string{"older-front"}), "the waiter has no route"))
	w.must(want(get[v1alpha1.ScannerInstance](w, "older").Status.URL == "https://scan.example", "the waiter has no URL"))
}

func TestOfManyClaimsAtOnceOneHolds(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	names := []string{"a", "b", "c", "d"}
	for _, name := range names {
		w.serve(name, atHost(name+".example"))
	}
	stop()
	for _, name := range names {
		w.apply(instanceKind, name, atHost("prize.example"))
	}
	w.startOperator(runtimeImage)
	w.eventually(func() error { return want(len(w.routedAt("prize.example")) > 0, "no one has the host") })
	holder := strings.TrimSuffix(w.routedAt("prize.example")[0], "-front")
	for _, name := range names {
		if name != holder {
			w.losesHost(name)
			w.startFront(name)
		}
	}
	w.settle()
	w.must(want(slices.Equal(w.routedAt("prize.example"), []string{holder + "-front"}), "routes: %v", w.routedAt("prize.example")))

	// Envtest collects no garbage, so the deleted holder's route stays beside its heir's.
	w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerInstance](w, holder)))
	w.eventually(func() error { return want(len(w.routedAt("prize.example")) > 1, "no waiter has the host") })
	w.settle()
	w.must(want(len(w.routedAt("prize.example")) == 2, "routes: %v", w.routedAt("prize.example")))
}

func TestAClassKeepsItsDomainForTheNamesThatItGives(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.serve("early", atHost("early.hosted.example"))
	stop()
	class := &v1alpha1.ScannerClass{ObjectMeta: metav1.ObjectMeta{Name: w.namespace.Name}, Spec: v1alpha1.ScannerClassSpec{
		AllowedNamespaces: v1alpha1.AllowedNamespaces{From: v1alpha1.FromAll},
		Expose:            &v1alpha1.ClassExpose{HostPattern: "{name}.{namespace}.hosted.example"},
	}}
	w.must(admin.Create(t.Context(), class))
	t.Cleanup(func() { w.must(admin.Delete(context.Background(), class)) })
	w.startOperator(runtimeImage)

	meant := "acme." + w.namespace.Name + ".hosted.example"
	w.apply(instanceKind, "squatter", atHost(meant))
	w.losesHost("squatter")
	w.serve("acme", atHost(meant))
	w.must(want(slices.Equal(w.routedAt(meant), []string{"acme-front"}), "routes: %v", w.routedAt(meant)))
	w.must(want(len(w.routedAt("early.hosted.example")) == 1, "the class took a host from its holder"))
}

package controllers

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses;networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=podmonitors,verbs=get;list;watch;create;patch;delete

// watchAddOns has a controller watch its children of kinds that the cluster may lack.
func (r *reconciler) watchAddOns(manager ctrl.Manager, b *builder.Builder, interval time.Duration,
	parent client.Object, parents client.ObjectList, kinds ...schema.GroupVersionKind,
) error {
	cluster := rest.CopyConfig(manager.GetConfig())
	cluster.Timeout = kindTimeout
	api, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return err
	}
	r.addOns = map[schema.GroupVersionKind]*addOn{}
	for _, kind := range kinds {
		r.addOns[kind] = &addOn{
			kind: kind, interval: cmp.Or(interval, defaultDiscovery), discovery: api, cache: manager.GetCache(),
			owner:   handler.EnqueueRequestForOwner(manager.GetScheme(), manager.GetRESTMapper(), parent, handler.OnlyControllerOwner()),
			parents: parents, log: manager.GetLogger(),
		}
		b.WatchesRawSource(r.addOns[kind])
	}
	return nil
}

func (r *reconciler) installed(kind schema.GroupVersionKind) bool {
	a, isAddOn := r.addOns[kind]
	return !isAddOn || a.installed.Load()
}

func notInstalled(field string, kind schema.GroupVersionKind) string {
	return fmt.Sprintf("%s: the cluster has no %s of %s; install its CRD, or remove the field.", field, kind.Kind, kind.GroupVersion())
}

// syncExtra writes a wanted extra and returns it as it stands. It prunes any other, and then returns nil,
// as it does if the cluster lacks the kind.
func (r *reconciler) syncExtra(ctx context.Context, parent client.Object, extra render.Extra) (*unstructured.Unstructured, error) {
	if !r.installed(extra.Kind) {
		return nil, nil
	}
	child := objectOf(extra.Kind)
	if extra.Object != nil {
		return child, r.children.Apply(ctx, parent, extra.Object, child)
	}
	if ours, err := getChild(ctx, r.client, parent, extra.Name, child); !ours {
		return nil, err
	}
	return nil, r.children.Prune(ctx, parent, extra.Kind.Kind, child)
}

// syncExtras depends on nothing but the spec, so it repairs and prunes also while a rollout is held up.
// A PodMonitor has a condition of its own, since the lack of one is no reason for a set to hold up its instances.
func (r *reconciler) syncExtras(ctx context.Context, parent client.Object, progress *v1alpha1.Progress, extras []render.Extra) error {
	var first error
	for _, extra := range extras {
		_, err := r.syncExtra(ctx, parent, extra)
		first = cmp.Or(first, err)
		switch {
		case extra.Kind != render.PodMonitorKind:
		case extra.Object == nil:
			meta.RemoveStatusCondition(&progress.Conditions, v1alpha1.ConditionMonitored)
		case !r.installed(extra.Kind):
			setCondition(progress, condition(v1alpha1.ConditionMonitored, false, v1alpha1.ReasonKindNotInstalled,
				notInstalled("spec.monitoring.podMonitor", extra.Kind)))
		case err != nil:
			setCondition(progress, condition(v1alpha1.ConditionMonitored, false, v1alpha1.ReasonNotCreated, err.Error()))
		default:
			setCondition(progress, condition(v1alpha1.ConditionMonitored, true, v1alpha1.ReasonCreated,
				fmt.Sprintf("PodMonitor %q selects the Pods.", extra.Name)))
		}
	}
	return first
}

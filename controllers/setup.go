// Package controllers reconciles ScannerInstances and ScannerNetworkSets.
package controllers

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// +kubebuilder:rbac:groups=scanner-operator.io,resources=scannerinstances,verbs=get;list;watch
// +kubebuilder:rbac:groups=scanner-operator.io,resources=scannernetworksets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=scanner-operator.io,resources=scannerinstances/status;scannernetworksets/status,verbs=update
// +kubebuilder:rbac:groups=scanner-operator.io,resources=scannerinstances/finalizers;scannernetworksets/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=services;persistentvolumeclaims,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps;namespaces,verbs=get;list;watch

// Options configure the controllers.
type Options struct {
	// RuntimeImage runs wherever a spec names no image.
	RuntimeImage string
	// Namespaces confines the controllers. Empty means the whole cluster.
	Namespaces []string
	// OperatorNamespace is where the operator runs, which indexes' NetworkPolicies admit. Empty means any.
	OperatorNamespace string
	// Discovery is the wait between looks for the Gateway and Prometheus CRDs. Zero means ten seconds.
	Discovery time.Duration
	// Monitor tunes the polls of indexes, and Cards the checks of instances' cards.
	Monitor, Cards monitor.Options
}

// The cache's indexes.
const (
	bySet       = "set"
	bySecret    = "secret"
	byConfigMap = "configMap"
	byOwner     = "owner"
	byParent    = "parent"
)

const workers = 8

// NewManager returns a manager that runs both controllers. It sets the scheme and the cache of managerOptions.
func NewManager(ctx context.Context, cluster *rest.Config, managerOptions ctrl.Options, options Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	managerOptions.Scheme, managerOptions.Cache = scheme, cacheOptions()
	managerOptions.Client.Cache = &client.CacheOptions{Unstructured: true}
	confine(&managerOptions, options.Namespaces)
	manager, err := ctrl.NewManager(cluster, managerOptions)
	if err != nil {
		return nil, err
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return nil, err
	}
	return manager, errors.Join(addInstanceController(manager, options), addSetController(manager, options))
}

// cacheOptions keep the operator's memory independent of what else is in the cluster: it holds its own children,
// and little more than the names of Secrets and ConfigMaps.
func cacheOptions() cache.Options {
	all := cache.ByObject{Label: labels.Everything()}
	stripManagedFields := cache.TransformStripManagedFields()
	// kubectl keeps a copy of a Secret's data in an annotation.
	names := cache.ByObject{Label: all.Label, Transform: func(in any) (any, error) {
		if o, ok := in.(metav1.Object); ok {
			o.SetAnnotations(nil)
		}
		return stripManagedFields(in)
	}}
	return cache.Options{
		// This is the default because a kind can be named below only once its CRD is installed.
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{render.ManagedByLabel: render.Manager}),
		DefaultTransform:     stripManagedFields,
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha1.ScannerInstance{}:   all,
			&v1alpha1.ScannerNetworkSet{}: all,
			metadataOf("Namespace"):       all,
			&corev1.Pod{}:                 {Transform: trimPod},
			metadataOf("Secret"):          names,
			metadataOf("ConfigMap"):       names,
		},
	}
}

// metadataOf returns an empty object through which a core kind is read and watched as metadata only.
func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.ScannerInstance{}, bySet, func(o client.Object) []string {
			return []string{o.(*v1alpha1.ScannerInstance).NetworkSetName()}
		}),
		indexer.IndexField(ctx, &v1alpha1.ScannerInstance{}, bySecret, func(o client.Object) []string {
			return resolve.KeySecretNames(o.(*v1alpha1.ScannerInstance).Spec)
		}),
		indexer.IndexField(ctx, &v1alpha1.ScannerNetworkSet{}, bySecret, func(o client.Object) []string {
			return append(resolve.SecretNames(o.(*v1alpha1.ScannerNetworkSet).Spec), rootName(o))
		}),
		indexer.IndexField(ctx, &v1alpha1.ScannerNetworkSet{}, byConfigMap, func(o client.Object) []string {
			return resolve.ConfigMapNames(o.(*v1alpha1.ScannerNetworkSet).Spec)
		}),
		indexer.IndexField(ctx, &corev1.Pod{}, byParent, podParent),
		indexer.IndexField(ctx, metadataOf("Secret"), byOwner, func(o client.Object) []string {
			if owner := metav1.GetControllerOf(o); owner != nil {
				return []string{string(owner.UID)}
			}
			return nil
		}),
	)
}

func newReconciler(manager ctrl.Manager, options Options) reconciler {
	recorder := manager.GetEventRecorder(render.Manager)
	return reconciler{
		events:       recorder,
		client:       manager.GetClient(),
		live:         manager.GetAPIReader(),
		children:     apply.New(manager.GetClient(), manager.GetAPIReader(), recorder),
		runtimeImage: options.RuntimeImage,
	}
}

func addInstanceController(manager ctrl.Manager, options Options) error {
	r := &instanceReconciler{newReconciler(manager, options), monitor.NewCards(options.Cards, manager.GetLogger())}
	b := ctrl.NewControllerManagedBy(manager).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&v1alpha1.ScannerInstance{}).
		Owns(&appsv1.Deployment{}).
		Watches(&corev1.Pod{}, parentOfPod(render.Front)).
		Owns(&corev1.Service{}).
		Owns(metadataOf("Secret")).
		Watches(metadataOf("Secret"), r.referrers(&v1alpha1.ScannerInstanceList{}, bySecret)).
		Watches(&v1alpha1.ScannerNetworkSet{}, r.referrers(&v1alpha1.ScannerInstanceList{}, bySet)).
		Owns(objectOf(render.BudgetKind)).
		Owns(objectOf(render.IngressKind)).
		WatchesRawSource(r.cards)
	if err := r.watchAddOns(manager, b, options.Discovery, &v1alpha1.ScannerInstance{}, &v1alpha1.ScannerInstanceList{},
		render.HTTPRouteKind, render.PodMonitorKind); err != nil {
		return err
	}
	return b.Complete(r)
}

func addSetController(manager ctrl.Manager, options Options) error {
	r := &setReconciler{newReconciler(manager, options), monitor.New(options.Monitor, manager.GetLogger()), options.OperatorNamespace}
	b := ctrl.NewControllerManagedBy(manager).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&v1alpha1.ScannerNetworkSet{}).
		Owns(&appsv1.StatefulSet{}).
		Watches(&corev1.Pod{}, parentOfPod(render.Index)).
		Owns(&corev1.Service{}).
		Owns(metadataOf("Secret")).
		Watches(metadataOf("Secret"), r.referrers(&v1alpha1.ScannerNetworkSetList{}, bySecret)).
		Watches(metadataOf("ConfigMap"), r.referrers(&v1alpha1.ScannerNetworkSetList{}, byConfigMap)).
		Watches(&corev1.PersistentVolumeClaim{}, sibling(func(o client.Object) string { return o.GetLabels()[render.ParentLabel] })).
		Watches(&v1alpha1.ScannerInstance{}, sibling(func(o client.Object) string { return o.(*v1alpha1.ScannerInstance).NetworkSetName() }),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(objectOf(render.NetworkPolicyKind)).
		WatchesRawSource(r.monitor)
	if err := r.watchAddOns(manager, b, options.Discovery, &v1alpha1.ScannerNetworkSet{}, &v1alpha1.ScannerNetworkSetList{},
		render.PodMonitorKind); err != nil {
		return err
	}
	return b.Complete(r)
}

// referrers wakes the resources that name the changed object in one of the cache's indexes.
func (r *reconciler) referrers(emptyList client.ObjectList, index string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		var requests []reconcile.Request
		list := emptyList.DeepCopyObject().(client.ObjectList)
		err := r.client.List(ctx, list, client.InNamespace(changed.GetNamespace()),
			client.MatchingFields{index: changed.GetName()}, client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
				return nil
			})
		}
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list what refers to an object", "index", index, "name", changed.GetName())
		}
		return requests
	})
}

// sibling wakes the one resource that the changed object names in its own namespace.
func sibling(name func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, changed client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: changed.GetNamespace(), Name: name(changed)}}}
	})
}

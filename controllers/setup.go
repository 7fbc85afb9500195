// Package controllers reconciles ScannerInstances and ScannerNetworkSets.
package controllers

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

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
	// WaveSize is how many tenants take a new default image at once. Zero means ten.
	WaveSize int
	// RequireClass refuses instances and sets that have no ScannerClass.
	RequireClass bool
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
	byReads     = "reads"
)

const workers = 8

// NewManager returns a manager that runs both controllers. It sets the scheme and the cache of managerOptions.
func NewManager(ctx context.Context, cluster *rest.Config, managerOptions ctrl.Options, options Options) (ctrl.Manager, error) {
	if options.RequireClass && len(options.Namespaces) > 0 {
		return nil, errors.New("an operator that is confined to namespaces cannot read classes, and so cannot require one")
	}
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
	waves, err := newWaves(ctx, manager, options)
	if err != nil {
		return nil, err
	}
	return manager, errors.Join(addInstanceController(manager, waves, options), addSetController(manager, waves, options))
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.ScannerInstance{}, bySet, setEntries),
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
		indexer.IndexField(ctx, &corev1.Pod{}, byReads, readsEntries),
		indexer.IndexField(ctx, &appsv1.Deployment{}, byReads, readsEntries),
		indexer.IndexField(ctx, metadataOf("Secret"), byOwner, func(o client.Object) []string {
			if owner := metav1.GetControllerOf(o); owner != nil {
				return []string{string(owner.UID)}
			}
			return nil
		}),
	)
}

func newReconciler(manager ctrl.Manager, waves *waves, options Options) reconciler {
	recorder := manager.GetEventRecorder(render.Manager)
	return reconciler{
		events:       recorder,
		client:       manager.GetClient(),
		live:         manager.GetAPIReader(),
		children:     apply.New(manager.GetClient(), manager.GetAPIReader(), recorder),
		waves:        waves,
		requireClass: options.RequireClass,
		namespaces:   options.Namespaces,
		confined:     len(options.Namespaces) > 0,
	}
}

func addInstanceController(manager ctrl.Manager, waves *waves, options Options) error {
	r := &instanceReconciler{reconciler: newReconciler(manager, waves, options), cards: monitor.NewCards(options.Cards, manager.GetLogger())}
	b := ctrl.NewControllerManagedBy(manager).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&v1alpha1.ScannerInstance{}).
		Owns(&appsv1.Deployment{}).
		Watches(&corev1.Pod{}, parentOfPod(render.Front)).
		Owns(&corev1.Service{}).
		Owns(metadataOf("Secret")).
		Watches(metadataOf("Secret"), r.referrers(&v1alpha1.ScannerInstanceList{}, bySecret)).
		Watches(&v1alpha1.ScannerNetworkSet{}, r.usersOfSet(), builder.WithPredicates(mattersToInstances)).
		Owns(objectOf(render.BudgetKind)).
		Owns(objectOf(render.IngressKind)).
		WatchesRawSource(r.cards)
	r.watchCluster(b, &v1alpha1.ScannerInstanceList{})
	waves.wakeInstances(b)
	r.mover, r.hosts = newMover(manager, b, options), newHosts(b)
	if err := r.watchAddOns(manager, b, options.Discovery, &v1alpha1.ScannerInstance{}, &v1alpha1.ScannerInstanceList{},
		render.HTTPRouteKind, render.PodMonitorKind); err != nil {
		return err
	}
	return b.Complete(r)
}

func addSetController(manager ctrl.Manager, waves *waves, options Options) error {
	r := &setReconciler{
		reconciler: newReconciler(manager, waves, options), monitor: monitor.New(options.Monitor, manager.GetLogger()),
		operatorNamespace: options.OperatorNamespace, places: places{taken: map[client.ObjectKey]bool{}},
	}
	b := ctrl.NewControllerManagedBy(manager).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&v1alpha1.ScannerNetworkSet{}).
		Owns(&appsv1.StatefulSet{}).
		Watches(&corev1.Pod{}, parentOfPod(render.Index)).
		Owns(&appsv1.Deployment{}).
		Watches(&corev1.Pod{}, parentOfPod(render.Reader)).
		Watches(&appsv1.Deployment{}, setLeft()).
		Watches(&corev1.Pod{}, setLeft()).
		Owns(&corev1.Service{}).
		Owns(metadataOf("Secret")).
		Watches(metadataOf("Secret"), r.referrers(&v1alpha1.ScannerNetworkSetList{}, bySecret)).
		Watches(metadataOf("ConfigMap"), r.referrers(&v1alpha1.ScannerNetworkSetList{}, byConfigMap)).
		Watches(&corev1.PersistentVolumeClaim{}, sibling(func(o client.Object) string { return o.GetLabels()[render.ParentLabel] })).
		Watches(&v1alpha1.ScannerInstance{}, r.setsOfInstance(), builder.WithPredicates(mattersToSets)).
		Owns(objectOf(render.NetworkPolicyKind)).
		Owns(objectOf(render.BudgetKind)).
		WatchesRawSource(r.monitor)
	r.watchCluster(b, &v1alpha1.ScannerNetworkSetList{}, r.setsOfNamespace())
	waves.wakeSets(b)
	if err := r.watchAddOns(manager, b, options.Discovery, &v1alpha1.ScannerNetworkSet{}, &v1alpha1.ScannerNetworkSetList{},
		render.PodMonitorKind); err != nil {
		return err
	}
	return b.Complete(r)
}

// watchCluster wakes resources on a change of a class or of their namespace's labels, unless the operator may not watch those.
func (r *reconciler) watchCluster(b *builder.Builder, emptyList client.ObjectList, onLabels ...handler.EventHandler) {
	if r.confined {
		return
	}
	b.Watches(&v1alpha1.ScannerClass{}, r.everyone(emptyList), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	for _, wake := range append(onLabels, r.residents(emptyList)) {
		b.Watches(metadataOf("Namespace"), wake, builder.WithPredicates(predicate.LabelChangedPredicate{}))
	}
}

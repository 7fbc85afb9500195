package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// +kubebuilder:rbac:groups=scanner-operator.io,resources=scannerclasses,verbs=get;list;watch

// classes lists all, oldest first. They share memory with the cache. A confined operator has no right to read any.
func (r *reconciler) classes(ctx context.Context) ([]v1alpha1.ScannerClass, error) {
	var list v1alpha1.ScannerClassList
	if r.confined {
		return nil, nil
	}
	if err := r.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list the classes: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.ScannerClass) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	return list.Items, nil
}

// classOf gives the class of a resource in a namespace, or nil if it has none and needs none.
func (r *reconciler) classOf(ctx context.Context, namespace metav1.Object, name v1alpha1.DNSName) (*v1alpha1.ScannerClass, error) {
	classes, err := r.classes(ctx)
	if err != nil {
		return nil, err
	}
	return r.chooseClass(classes, namespace, name)
}

func (r *reconciler) chooseClass(classes []v1alpha1.ScannerClass, namespace metav1.Object, name v1alpha1.DNSName) (*v1alpha1.ScannerClass, error) {
	for i := range classes {
		class := &classes[i]
		if (class.Name == string(name) || name == "" && class.Spec.Default) && admits(&class.Spec.AllowedNamespaces, namespace) {
			return class, nil
		}
	}
	switch {
	case name != "" && r.confined:
		return nil, stalled(v1alpha1.ReasonClassNotFound, "spec.className: an operator that is confined to namespaces cannot read classes; remove the field")
	case name != "":
		return nil, waiting(v1alpha1.ReasonClassNotFound, "spec.className: ScannerClass %q does not exist, or does not admit this namespace", name)
	case r.requireClass:
		return nil, waiting(v1alpha1.ReasonClassRequired, "spec.className: this cluster requires a ScannerClass, and the namespace has no default one; name one")
	}
	return nil, nil
}

func admits(allowed *v1alpha1.AllowedNamespaces, namespace metav1.Object) bool {
	selector, _ := resolve.Namespaces(allowed) // a faulty selector admits none
	return selector.Matches(labels.Set(namespace.GetLabels()))
}

// applyClass replaces the instance's spec, in memory alone, by the one that holds under its class.
func (r *instanceReconciler) applyClass(ctx context.Context, instance *v1alpha1.ScannerInstance, namespace metav1.Object) (*v1alpha1.ScannerClass, error) {
	class, err := r.classOf(ctx, namespace, instance.Spec.ClassName)
	if class == nil {
		instance.Status.ClassName = ""
		meta.RemoveStatusCondition(&instance.Status.Conditions, v1alpha1.ConditionWithinLimits)
		return nil, err
	}
	spec, lowered, err := resolve.InstanceIn(class, instance)
	instance.Spec, instance.Status.ClassName = spec, class.Name
	setCondition(&instance.Status.Progress, withinLimits(class, lowered))
	if err != nil {
		return class, unresolved(err)
	}
	return class, nil
}

func withinLimits(class *v1alpha1.ScannerClass, lowered []string) metav1.Condition {
	if len(lowered) > 0 {
		return condition(v1alpha1.ConditionWithinLimits, false, v1alpha1.ReasonLowered,
			fmt.Sprintf("At the ceilings of ScannerClass %q, %s.", class.Name, strings.Join(lowered, ", ")))
	}
	return condition(v1alpha1.ConditionWithinLimits, true, v1alpha1.ReasonWithinLimits, "The spec is within the ceilings of its class.")
}

// lacksClass reports, after applyClass, whether the instance needs a class and has none, so that its ceilings are unknown.
func (r *instanceReconciler) lacksClass(instance *v1alpha1.ScannerInstance) bool {
	return instance.Status.ClassName == "" && (instance.Spec.ClassName != "" || r.requireClass)
}

// applyClass replaces the set's spec, in memory alone, by the one that holds under its class.
func (r *setReconciler) applyClass(ctx context.Context, set *v1alpha1.ScannerNetworkSet, namespace metav1.Object) (*v1alpha1.ScannerClass, error) {
	class, err := r.classOf(ctx, namespace, set.Spec.ClassName)
	// Of a set's fields, only the readers have a ceiling.
	limited := class != nil && resolve.ClickHouseOf(set.Spec) != nil
	if !limited {
		meta.RemoveStatusCondition(&set.Status.Conditions, v1alpha1.ConditionWithinLimits)
	}
	if class == nil {
		return nil, err
	}
	spec, lowered, err := resolve.SetIn(class, set.Spec)
	if set.Spec = spec; limited {
		setCondition(&set.Status.Progress, withinLimits(class, lowered))
	}
	if err != nil {
		return class, unresolved(err)
	}
	if limits := class.Spec.Limits; limits != nil && limits.NetworkSets != nil {
		return class, r.takePlace(ctx, set, class.Name, int(*limits.NetworkSets))
	}
	return class, nil
}

// places remembers the sets that have been let in, since their StatefulSets reach the cache later.
type places struct {
	sync.Mutex
	taken map[types.NamespacedName]bool
}

func (p *places) release(set types.NamespacedName) {
	p.Lock()
	defer p.Unlock()
	delete(p.taken, set)
}

// takePlace holds a namespace to its number of sets. One that runs keeps its place, also when the ceiling is lowered.
func (r *setReconciler) takePlace(ctx context.Context, set *v1alpha1.ScannerNetworkSet, class string, ceiling int) error {
	r.places.Lock()
	defer r.places.Unlock()
	var running appsv1.StatefulSetList
	if err := r.client.List(ctx, &running, client.InNamespace(set.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	holders := map[string]bool{}
	for _, index := range running.Items {
		holders[index.Labels[render.ParentLabel]] = true
	}
	for key := range r.places.taken {
		if key.Namespace == set.Namespace {
			holders[key.Name] = true
		}
	}
	if !holders[set.Name] && len(holders) >= ceiling {
		return rechecked(stalled(v1alpha1.ReasonClassForbids,
			"ScannerClass %q allows %d network sets in a namespace, private ones included; share one with spec.networkSetRef, or delete another", class, ceiling))
	}
	r.places.taken[client.ObjectKeyFromObject(set)] = true
	return nil
}

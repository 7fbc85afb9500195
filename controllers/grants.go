package controllers

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// tenantOf keys what an instance stores. It outlasts the instance, and never passes to a new namespace of the same name.
func tenantOf(namespace metav1.Object, instance string) string {
	return string(namespace.GetUID()) + "/" + instance
}

// grantsOf lists who may call the set's index, in a stable order. home is the set's namespace.
func (r *setReconciler) grantsOf(ctx context.Context, set *v1alpha1.ScannerNetworkSet, home metav1.Object, root root) ([]link.Grant, error) {
	classes, err := r.classes(ctx)
	if err != nil {
		return nil, err
	}
	indexed := resolve.NetworkNames(set.Spec.Networks)
	grant := func(namespace metav1.Object, name string, uid types.UID, networks []string, class *v1alpha1.ScannerClass) link.Grant {
		key, quota := client.ObjectKey{Namespace: namespace.GetName(), Name: name}, resolve.QuotaOf(set.Spec, class)
		return link.Grant{
			Tenant: tenantOf(namespace, name), Name: key.String(), CredentialHash: link.HashCredential(root.credential(uid)),
			Networks: networks, Adopts: adoptedBy(set, key), Quota: link.Quota{PerMinute: int(quota.PerMinute), MaxRules: int(quota.MaxRules)},
		}
	}
	// A private set admits its owner whatever that one's spec says, so old fronts work during a move to a shared set.
	if owner := render.PrivateTo(set); owner != nil {
		class, _ := r.chooseClass(classes, home, set.Spec.ClassName) // the set's status tells of a class that is missing
		return []link.Grant{grant(home, owner.Name, owner.UID, indexed, class)}, nil
	}

	key := client.ObjectKeyFromObject(set)
	users, err := r.usersOf(ctx, key)
	if err != nil {
		return nil, err
	}
	var grants []link.Grant
	namespaces := map[string]*metav1.PartialObjectMetadata{}
	for _, instance := range users {
		namespace, known := namespaces[instance.Namespace]
		if !known {
			if namespace, err = r.namespace(ctx, instance.Namespace); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			namespaces[instance.Namespace] = namespace
		}
		if namespace == nil || instance.DeletionTimestamp != nil || !consents(set, namespace) {
			continue
		}
		// With no class there is no quota to hold it to, so naming one that does not exist gains a tenant nothing.
		class, err := r.chooseClass(classes, namespace, instance.Spec.ClassName)
		if err != nil {
			continue
		}
		if networks := networksOf(instance, class, key, indexed); len(networks) > 0 {
			grants = append(grants, grant(namespace, instance.Name, instance.UID, networks, class))
		}
	}
	slices.SortFunc(grants, func(a, b link.Grant) int { return strings.Compare(a.Tenant, b.Tenant) })
	return grants, nil
}

// networksOf lists what an instance may read of a shared set's networks.
func networksOf(instance *v1alpha1.ScannerInstance, class *v1alpha1.ScannerClass, set client.ObjectKey, indexed []string) []string {
	asked := v1alpha1.ScannerInstance{ObjectMeta: instance.ObjectMeta}
	asked.Spec, _, _ = resolve.InstanceIn(class, instance) // a fault in the spec stops its rollout, and not the running fronts
	switch name := instance.NameOfSet(set); {
	case asked.Spec.NetworkSetRef != nil && asked.NetworkSetKey() == set:
		if len(asked.Spec.Networks) > 0 {
			return slices.DeleteFunc(resolve.NetworkNames(asked.Spec.Networks), func(name string) bool { return !slices.Contains(indexed, name) })
		}
		return indexed
	case instance.Status.NetworkSet == name || instance.Status.PreviousNetworkSet == name:
		return indexed // its fronts are still here, and the spec no longer says which networks they offer
	}
	return nil
}

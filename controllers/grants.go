package controllers

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// grantsOf lists who may call the set's index, in a stable order.
func (r *setReconciler) grantsOf(ctx context.Context, set *v1alpha1.ScannerNetworkSet, namespace types.UID, root root) ([]link.Grant, error) {
	indexed := resolve.NetworkNames(set.Spec.Networks)
	grant := func(name string, uid types.UID, networks []string) link.Grant {
		return link.Grant{Tenant: string(namespace) + "/" + name, CredentialHash: link.HashCredential(root.credential(uid)), Networks: networks, Adopts: adoptedBy(set, name)}
	}
	// A private set admits its owner whatever that one's spec says, so old fronts work during a move to a shared set.
	if owner := render.PrivateTo(set); owner != nil {
		return []link.Grant{grant(owner.Name, owner.UID, indexed)}, nil
	}

	var instances v1alpha1.ScannerInstanceList
	if err := r.client.List(ctx, &instances, client.InNamespace(set.Namespace),
		client.MatchingFields{bySet: set.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var grants []link.Grant
	for _, instance := range instances.Items {
		networks := slices.DeleteFunc(resolve.Offered(instance.Spec, set.Spec), func(name string) bool { return !slices.Contains(indexed, name) })
		if instance.Spec.NetworkSetRef != nil && instance.DeletionTimestamp == nil && len(networks) > 0 {
			grants = append(grants, grant(instance.Name, instance.UID, networks))
		}
	}
	slices.SortFunc(grants, func(a, b link.Grant) int { return strings.Compare(a.Tenant, b.Tenant) })
	return grants, nil
}

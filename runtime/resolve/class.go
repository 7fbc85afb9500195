package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Namespaces gives the selector of the namespaces that allowed admits, beside a set's own.
// With an error it gives one that matches none.
func Namespaces(allowed *v1alpha1.AllowedNamespaces) (k8slabels.Selector, error) {
	switch valueOr(allowed, v1alpha1.AllowedNamespaces{}).From {
	case v1alpha1.FromAll:
		return k8slabels.Everything(), nil
	case v1alpha1.FromSelector:
		selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
		if err != nil {
			return k8slabels.Nothing(), fmt.Errorf("spec.allowedNamespaces.selector: %w", err)
		}
		return selector, nil
	}
	return k8slabels.Nothing(), nil
}

// ForbiddenError says that a spec asks for what its class does not allow.
type ForbiddenError struct{ Field, Class, Remedy string }

func (e *ForbiddenError) Error() string {
	return fmt.Sprintf("%s: ScannerClass %q does not allow it; %s", e.Field, e.Class, e.Remedy)
}

// InstanceIn gives an instance's spec with its class's defaults and ceilings, and names the fields that a ceiling lowered.
// The class may be nil. The result shares memory with both, so it must not be changed in place.
func InstanceIn(class *v1alpha1.ScannerClass, instance *v1alpha1.ScannerInstance) (spec v1alpha1.ScannerInstanceSpec, lowered []string, err error) {
	spec = instance.Spec
	if class == nil {
		return spec, nil, nil
	}
	spec.Resources = cmp.Or(spec.Resources, class.Spec.Resources)
	if spec.TrustedProxies == nil {
		spec.TrustedProxies = class.Spec.TrustedProxies
	}
	lowered = lower(&spec, valueOr(class.Spec.Limits, v1alpha1.ClassLimits{}))
	return spec, lowered, cmp.Or(takeSet(&spec, class), completeExpose(&spec, instance, class), checkImage(spec.Image, class))
}

// SetIn is InstanceIn for a set.
func SetIn(class *v1alpha1.ScannerClass, spec v1alpha1.ScannerNetworkSetSpec) (_ v1alpha1.ScannerNetworkSetSpec, lowered []string, _ error) {
	if class == nil {
		return spec, nil, nil
	}
	spec.Resources = cmp.Or(spec.Resources, class.Spec.IndexResources)
	spec.Storage, lowered = lowerReaders(spec.Storage, valueOr(class.Spec.Limits, v1alpha1.ClassLimits{}).Replicas)
	return spec, lowered, checkImage(spec.Image, class)
}

// DefaultImage is the image of a spec that names none. The class may be nil.
func DefaultImage(class *v1alpha1.ScannerClass, released string) string {
	if class == nil {
		return released
	}
	return cmp.Or(string(class.Spec.Image), released)
}

// QuotaOf is the lower of a set's quota and that of an instance's class, which may be nil.
func QuotaOf(set v1alpha1.ScannerNetworkSetSpec, class *v1alpha1.ScannerClass) v1alpha1.Quota {
	quota := valueOr(set.Quota, v1alpha1.Quota{})
	if class != nil && class.Spec.Limits != nil {
		ceiling := valueOr(class.Spec.Limits.Quota, v1alpha1.Quota{})
		quota.PerMinute = atMost(cmp.Or(quota.PerMinute, ceiling.PerMinute), ceiling.PerMinute)
		quota.MaxRules = atMost(cmp.Or(quota.MaxRules, ceiling.MaxRules), ceiling.MaxRules)
	}
	return quota
}

// atMost takes a ceiling of zero for none.
func atMost(value, ceiling int32) int32 { return min(value, cmp.Or(ceiling, value)) }

func checkImage(image v1alpha1.Image, class *v1alpha1.ScannerClass) error {
	if image == "" || class.Spec.AllowImages {
		return nil
	}
	return &ForbiddenError{"spec.image", class.Name, "remove the field"}
}

func takeSet(spec *v1alpha1.ScannerInstanceSpec, class *v1alpha1.ScannerClass) error {
	if !spec.TakesClassSet() {
		return nil
	}
	if class.Spec.NetworkSetRef == nil {
		return fmt.Errorf("spec.networks: ScannerClass %q brings no set; give RPC endpoints or networkSetRef", class.Name)
	}
	spec.NetworkSetRef = (*v1alpha1.NetworkSetRef)(class.Spec.NetworkSetRef)

	// The CRD has these rules for an instance that names a set itself.
	const remedy = "beside the class's set this belongs on the set; remove it, or give RPC endpoints for a private set"
	for i, n := range spec.Networks {
		if !reflect.DeepEqual(n, v1alpha1.Network{Name: n.Name}) {
			return fmt.Errorf("spec.networks[%d]: all but the name is refused, since %s", i, remedy)
		}
	}
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"sanctions", spec.Sanctions != nil}, {"labels", spec.Labels != nil}, {"screening", spec.Screening != nil},
		{"watchlists", spec.Watchlists != nil}, {"storage", spec.Storage != nil}, {"backup", spec.Backup != nil},
		{"restore", spec.Restore != nil}, {"indexResources", spec.IndexResources != nil}, {"egress", spec.Egress != nil},
		{"indexScheduling", spec.IndexScheduling != nil}, {"networkPolicy", spec.NetworkPolicy != nil},
	} {
		if field.given {
			return fmt.Errorf("spec.%s: %s", field.name, remedy)
		}
	}
	return nil
}

// HostOf is the host name that a class's pattern gives an instance.
func HostOf(pattern string, instance metav1.Object) v1alpha1.DNSName {
	return v1alpha1.DNSName(strings.NewReplacer("{name}", instance.GetName(), "{namespace}", instance.GetNamespace()).Replace(pattern))
}

func completeExpose(spec *v1alpha1.ScannerInstanceSpec, instance metav1.Object, class *v1alpha1.ScannerClass) error {
	if spec.Expose == nil {
		return nil
	}
	expose, defaults := *spec.Expose, valueOr(class.Spec.Expose, v1alpha1.ClassExpose{})
	spec.Expose = &expose
	expose.Host = cmp.Or(expose.Host, HostOf(defaults.HostPattern, instance))
	if expose.Ingress == nil && expose.HTTPRoute == nil && defaults.Gateway != nil {
		expose.HTTPRoute, expose.TLS = &v1alpha1.HTTPRoute{Gateway: *defaults.Gateway}, cmp.Or(expose.TLS, defaults.TLS)
	}
	switch {
	case expose.Host == "":
		return errors.New("spec.expose.host: the class has no hostPattern; give a host")
	case expose.Ingress == nil && expose.HTTPRoute == nil:
		return errors.New("spec.expose: the class has no Gateway; give either ingress or httpRoute")
	case spec.TrustedProxies == nil:
		return errors.New("spec.trustedProxies: the class has none; name the ranges of the ingress controller or Gateway, or all clients would share one rate limit")
	}
	return nil
}

// lower holds the fields that a spec gives, and the defaults of those that it does not, to the ceilings.
func lower(spec *v1alpha1.ScannerInstanceSpec, limits v1alpha1.ClassLimits) (lowered []string) {
	hold := func(field string, value *int32, fallback int, ceiling int32) {
		if ceiling == 0 || cmp.Or(int(*value), fallback) <= int(ceiling) {
			return
		}
		if *value != 0 {
			lowered = append(lowered, fmt.Sprintf("spec.%s is served at %d", field, ceiling))
		}
		*value = ceiling
	}
	spec.Storage, lowered = lowerReaders(spec.Storage, limits.Replicas)
	hold("replicas", &spec.Replicas, 1, limits.Replicas)
	hold("rateLimits.publicPerMinute", &spec.RateLimits.PublicPerMinute, defaultPerMinute, limits.PerMinute)
	hold("rateLimits.burst", &spec.RateLimits.Burst, defaultBurst, limits.Burst)
	spec.ServiceKeys = slices.Clone(spec.ServiceKeys)
	for i := range spec.ServiceKeys {
		key := &spec.ServiceKeys[i]
		hold(fmt.Sprintf("serviceKeys[%d].perMinute", i), &key.PerMinute, 0, limits.PerMinute)
		_, burst := keyLimits(*key, rateLimits(spec.RateLimits))
		hold(fmt.Sprintf("serviceKeys[%d].burst", i), &key.Burst, burst, limits.Burst)
	}
	return lowered
}

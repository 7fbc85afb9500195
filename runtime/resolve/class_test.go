package resolve_test

import (
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

func TestNoLimitPassesItsCeiling(t *testing.T) {
	amount := rapid.OneOf(rapid.Just[int32](0), rapid.Int32Range(1, 1_000_000_000), rapid.Int32Range(1, 2000))
	secrets := resolve.Values{Secrets: map[string]map[string][]byte{"keys": {"a": []byte("0123456789abcdef")}}}
	rapid.Check(t, func(t *rapid.T) {
		limits := v1alpha1.ClassLimits{PerMinute: amount.Draw(t, "ceiling"), Burst: amount.Draw(t, "burst's ceiling")}
		key := v1alpha1.ServiceKey{Name: "a", PerMinute: amount.Draw(t, "key's rate"), Burst: amount.Draw(t, "key's burst")}
		key.SecretKeyRef.Name, key.SecretKeyRef.Key = "keys", "a"
		instance := &v1alpha1.ScannerInstance{Spec: v1alpha1.ScannerInstanceSpec{
			NetworkSetRef: &v1alpha1.NetworkSetRef{}, ServiceKeys: []v1alpha1.ServiceKey{key},
			RateLimits: v1alpha1.RateLimits{PublicPerMinute: amount.Draw(t, "rate"), Burst: amount.Draw(t, "burst")},
		}}
		before := instance.DeepCopy()
		spec, _, err := resolve.InstanceIn(&v1alpha1.ScannerClass{Spec: v1alpha1.ScannerClassSpec{Limits: &limits}}, instance)
		keys, _ := resolve.Keys(spec, secrets)
		front, frontErr := resolve.Front(spec, v1alpha1.ScannerNetworkSetSpec{}, keys, "")
		if err != nil || frontErr != nil || !reflect.DeepEqual(before, instance) {
			t.Fatalf("errors %v and %v, or the instance was changed", err, frontErr)
		}
		rate, burst := max(front.RateLimits.PublicPerMinute, keys.Service[0].PerMinute), max(front.RateLimits.Burst, keys.Service[0].Burst)
		if limits.PerMinute > 0 && rate > int(limits.PerMinute) || limits.Burst > 0 && burst > int(limits.Burst) {
			t.Fatalf("a rate of %d and a burst of %d under %+v", rate, burst, limits)
		}
		if limits == (v1alpha1.ClassLimits{}) && !reflect.DeepEqual(spec, before.Spec) {
			t.Fatalf("no ceiling changed the spec to %+v", spec)
		}
	})
}

func TestAClassCompletesExpose(t *testing.T) {
	gateway := v1alpha1.GatewayRef{LocalRef: v1alpha1.LocalRef{Name: "public"}}
	class := &v1alpha1.ScannerClass{Spec: v1alpha1.ScannerClassSpec{NetworkSetRef: &v1alpha1.ClassSetRef{}}}
	instance := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: "pay", Namespace: "acme"}}
	instance.Spec.Expose, class.Spec.Expose = &v1alpha1.Expose{}, &v1alpha1.ClassExpose{}
	for _, step := range []struct {
		lacks string
		add   func()
	}{
		{"spec.expose.host", func() { class.Spec.Expose.HostPattern = "{name}.{namespace}.scan.example" }},
		{"Gateway", func() { class.Spec.Expose.Gateway = &gateway }},
		{"spec.trustedProxies", func() { class.Spec.TrustedProxies = []v1alpha1.CIDR{} }},
	} {
		if _, _, err := resolve.InstanceIn(class, instance); err == nil || !strings.Contains(err.Error(), step.lacks) {
			t.Errorf("want an error that names %s, got %v", step.lacks, err)
		}
		step.add()
	}
	spec, _, err := resolve.InstanceIn(class, instance)
	if err != nil || resolve.ExposedURL(spec) != "https://pay.acme.scan.example" || spec.Expose.HTTPRoute.Gateway != gateway {
		t.Errorf("got %+v, %v", spec.Expose, err)
	}
	instance.Spec.Expose = nil
	if spec, _, _ := resolve.InstanceIn(class, instance); spec.Expose != nil {
		t.Error("an instance is exposed unasked")
	}
}

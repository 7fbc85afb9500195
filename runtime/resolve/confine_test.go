package resolve_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// The addresses in this file are only judged. None is dialled.

func TestConfineGuardsEveryURL(t *testing.T) {
	const template = `{networks: [{name: ethereum, rpc: [{url: "https://node.example"}, {url: "http://rpc.example/secret"}]}],
sanctions: {urls: ["http://sanctions.example/secret"]}, labels: {urls: ["http://labels.example/secret"]},
backup: {url: "http://backup.example/secret", secretRef: {name: s3}}, restore: {url: "http://restore.example/secret", secretRef: {name: s3}}}`
	confine := func(text string, class *v1alpha1.ScannerClass) (string, error) {
		var spec v1alpha1.ScannerNetworkSetSpec
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		index, err := resolve.Index(spec, resolve.Values{StandIns: true})
		if err != nil {
			t.Fatal(err)
		}
		refusal := resolve.Confine(&index, class)
		data, err := json.Marshal(index)
		if err != nil {
			t.Fatal(err)
		}
		return string(data), refusal
	}
	class := &v1alpha1.ScannerClass{Spec: v1alpha1.ScannerClassSpec{Egress: &v1alpha1.ClassEgress{AllowedCIDRs: []v1alpha1.CIDR{"10.1.0.0/16"}}}}
	if settings, err := confine(template, &v1alpha1.ScannerClass{}); err != nil || strings.Count(settings, `"guard":{}`) != 6 {
		t.Errorf("a class with no egress gave %v and %s", err, settings)
	}
	for part, field := range map[string]string{
		"rpc": "spec.networks[0].rpc[1]", "sanctions": "spec.sanctions.urls[0]", "labels": "spec.labels.urls[0]",
		"backup": "spec.backup.url", "restore": "spec.restore.url",
	} {
		at := func(host string) string { return strings.Replace(template, part+".example", host, 1) }
		_, err := confine(at("10.2.0.1"), class)
		if refusal, ok := errors.AsType[*resolve.ForbiddenError](err); !ok || refusal.Field != field || strings.Contains(err.Error(), "10.2") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", part, err)
		}
		if _, err := confine(at("10.1.0.1"), class); err != nil {
			t.Errorf("%s in an allowed range: %v", part, err)
		}
		if settings, err := confine(at("10.2.0.1"), nil); err != nil || strings.Contains(settings, "guard") {
			t.Errorf("%s with no class gave %v and %s", part, err, settings)
		}
	}
}

func TestDeniedRangesWinAndASpecOnlyNarrows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	address := func(last int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, byte(last)}) }
	draw := func() (ranges []netip.Prefix, texts []v1alpha1.CIDR) {
		for range random.IntN(4) {
			r := netip.PrefixFrom(address(random.IntN(256)), 24+random.IntN(9)).Masked()
			ranges, texts = append(ranges, r), append(texts, v1alpha1.CIDR(r.String()))
		}
		return ranges, texts
	}
	for range 300 {
		allowed, allowedTexts := draw()
		denied, deniedTexts := draw()
		ownAllowed, _ := draw()
		ownDenied, _ := draw()
		index := config.Index{Watchlists: config.Watchlists{AllowedCIDRs: ownAllowed, DeniedCIDRs: ownDenied}}
		class := &v1alpha1.ScannerClass{Spec: v1alpha1.ScannerClassSpec{Egress: &v1alpha1.ClassEgress{AllowedCIDRs: allowedTexts, DeniedCIDRs: deniedTexts}}}
		if err := resolve.Confine(&index, class); err != nil {
			t.Fatal(err)
		}
		webhooks := egress.Guard{Allowed: index.Watchlists.AllowedCIDRs, Denied: index.Watchlists.DeniedCIDRs}
		for last := range 256 {
			a := address(last)
			in := func(ranges []netip.Prefix) bool {
				return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(a) })
			}
			byClass := in(allowed) && !in(denied)
			bySpec := (ownAllowed == nil || in(ownAllowed)) && !in(ownDenied)
			if index.Sanctions.Guard.Permits(a) != byClass || webhooks.Permits(a) != (byClass && bySpec) {
				t.Fatalf("%s is misjudged: the class allows %v less %v, and the spec %v less %v", a, allowed, denied, ownAllowed, ownDenied)
			}
		}
	}
}

package resolve

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/attest"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const (
	minKeyLength = 16
	maxKeyLength = 512
	// burstSeconds keeps a key's burst in the same proportion to its rate as the public defaults have.
	burstSeconds = 2
)

// KeyProblems says why keys that a spec names are left out.
type KeyProblems struct {
	Service []error
	Signing error
}

// KeySecretNames lists the Secrets that Keys reads.
func KeySecretNames(spec v1alpha1.ScannerInstanceSpec) []string {
	var names []string
	for _, key := range spec.ServiceKeys {
		names = append(names, key.SecretKeyRef.Name)
	}
	if spec.SigningKeyRef != nil {
		names = append(names, spec.SigningKeyRef.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Keys gives the keys that can be used. It cannot fail, since a revoked key must stop working whatever else is wrong.
func Keys(spec v1alpha1.ScannerInstanceSpec, values Values) (keys config.Keys, problems KeyProblems) {
	keys.Required, keys.Named = spec.Access == v1alpha1.AccessKeyRequired, len(spec.ServiceKeys) > 0
	public := rateLimits(spec.RateLimits)
	for i, named := range spec.ServiceKeys {
		hash, err := fromSecret(values, named.SecretKeyRef, func(raw []byte) (string, error) { return hashServiceKey(raw, keys.Service) })
		if err != nil {
			problems.Service = append(problems.Service, fmt.Errorf("spec.serviceKeys[%d].secretKeyRef (%s): %w", i, named.Name, err))
			continue
		}
		perMinute, burst := keyLimits(named, public)
		keys.Service = append(keys.Service, config.ServiceKey{Name: named.Name, Hash: hash, PerMinute: perMinute, Burst: burst})
	}
	if spec.SigningKeyRef != nil {
		if key, err := fromSecret(values, *spec.SigningKeyRef, attest.ParsePrivateKey); err != nil {
			problems.Signing = fmt.Errorf("spec.signingKeyRef: %w", err)
		} else {
			keys.Signing = key.Seed()
		}
	}
	return keys, problems
}

func keyLimits(key v1alpha1.ServiceKey, public config.RateLimits) (perMinute, burst int) {
	perMinute = cmp.Or(int(key.PerMinute), public.PublicPerMinute)
	return perMinute, cmp.Or(int(key.Burst), max(public.Burst, perMinute*burstSeconds/60))
}

func hashServiceKey(raw []byte, earlier []config.ServiceKey) (string, error) {
	key := strings.TrimSpace(string(raw))
	if len(key) < minKeyLength || len(key) > maxKeyLength || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("must be %d to %d printable ASCII characters with no space, as `openssl rand -hex 32` gives", minKeyLength, maxKeyLength)
	}
	hash := config.HashKey(key)
	if i := slices.IndexFunc(earlier, func(k config.ServiceKey) bool { return k.Hash == hash }); i >= 0 {
		return "", fmt.Errorf("has the same value as service key %s, whose limit applies; give it its own", earlier[i].Name)
	}
	return hash, nil
}

func watchlists(spec v1alpha1.Watchlists) (w config.Watchlists, err error) {
	w.MaxRules = cmp.Or(int(spec.MaxRules), config.DefaultMaxRules)
	if w.AllowedCIDRs, err = prefixes("spec.watchlists.allowedCIDRs", spec.AllowedCIDRs); err != nil {
		return w, err
	}
	w.DeniedCIDRs, err = prefixes("spec.watchlists.deniedCIDRs", spec.DeniedCIDRs)
	return w, err
}

// prefixes is stricter than the CRD's format, which lets through forms that parsers read in different ways.
func prefixes(field string, ranges []v1alpha1.CIDR) ([]netip.Prefix, error) {
	var all []netip.Prefix
	for i, text := range ranges {
		prefix, err := netip.ParsePrefix(string(text))
		if err != nil || prefix.Addr().Is4In6() {
			return nil, fmt.Errorf("%s[%d]: write %q as a plain IPv4 or IPv6 range, such as 10.0.0.0/8", field, i, text)
		}
		all = append(all, prefix.Masked())
	}
	return all, nil
}

package resolve

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
)

// Confine holds every address that an index reaches at its spec's word to the class's egress. The class may be nil.
func Confine(index *config.Index, class *v1alpha1.ScannerClass) error {
	if class == nil {
		return nil
	}
	guard, err := guardOf(valueOr(class.Spec.Egress, v1alpha1.ClassEgress{}))
	if err != nil {
		return fmt.Errorf("ScannerClass %q: %w", class.Name, err)
	}
	var refusal error
	check := func(url, field string, places ...any) {
		if err := guard.Check(url); err != nil && refusal == nil {
			refusal = &ForbiddenError{fmt.Sprintf(field, places...), class.Name, "give a public address, or one in the class's egress.allowedCIDRs"}
		}
	}
	for i, network := range index.Networks {
		for j := range network.RPC {
			network.RPC[j].Guard = guard
			check(network.RPC[j].URL, "spec.networks[%d].rpc[%d]", i, j)
		}
	}
	index.Sanctions.Guard, index.Labels.Guard = guard, guard
	for i, url := range index.Sanctions.URLs {
		check(url, "spec.sanctions.urls[%d]", i)
	}
	for i, url := range index.Labels.URLs {
		check(url, "spec.labels.urls[%d]", i)
	}
	if index.Backup != nil {
		index.Backup.Guard = guard
		check(index.Backup.URL, "spec.backup.url")
	}
	if index.Restore != nil {
		index.Restore.Guard = guard
		check(index.Restore.URL, "spec.restore.url")
	}
	if index.ClickHouse != nil {
		index.ClickHouse.Guard = guard
		for _, url := range index.ClickHouse.URLs {
			check(url, "spec.storage.clickhouse.secretRef")
		}
	}

	webhooks, allowed := &index.Watchlists, guard.Allowed
	if len(webhooks.AllowedCIDRs) > 0 {
		allowed = overlap(allowed, webhooks.AllowedCIDRs)
	}
	webhooks.AllowedCIDRs = without(allowed, webhooks.DeniedCIDRs)
	webhooks.DeniedCIDRs = slices.Concat(guard.Denied, webhooks.DeniedCIDRs)
	return refusal
}

// guardOf cuts the denied ranges out of the allowed ones, which in a guard override all else.
func guardOf(spec v1alpha1.ClassEgress) (*egress.Guard, error) {
	allowed, err := prefixes("spec.egress.allowedCIDRs", spec.AllowedCIDRs)
	if err != nil {
		return nil, err
	}
	denied, err := prefixes("spec.egress.deniedCIDRs", spec.DeniedCIDRs)
	return &egress.Guard{Allowed: without(allowed, denied), Denied: denied}, err
}

// overlap gives what both lists cover. Of two ranges that overlap, one holds the other.
func overlap(these, those []netip.Prefix) (both []netip.Prefix) {
	for _, a := range these {
		for _, b := range those {
			switch {
			case !a.Overlaps(b):
			case a.Bits() > b.Bits():
				both = append(both, a)
			default:
				both = append(both, b)
			}
		}
	}
	return both
}

// without gives what the ranges cover outside the holes.
func without(ranges, holes []netip.Prefix) (rest []netip.Prefix) {
	for _, r := range ranges {
		switch i := slices.IndexFunc(holes, r.Overlaps); {
		case i < 0:
			rest = append(rest, r)
		case holes[i].Bits() > r.Bits():
			rest = append(rest, without(halves(r), holes)...)
		}
	}
	return rest
}

func halves(r netip.Prefix) []netip.Prefix {
	bytes := r.Addr().AsSlice()
	bytes[r.Bits()/8] |= 0x80 >> (r.Bits() % 8)
	upper, _ := netip.AddrFromSlice(bytes)
	return []netip.Prefix{netip.PrefixFrom(r.Addr(), r.Bits()+1), netip.PrefixFrom(upper, r.Bits()+1)}
}

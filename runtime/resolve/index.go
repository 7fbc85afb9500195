// Package resolve turns specs into the runtime's settings. It is the one place that holds their defaults,
// and does no I/O, so the operator and `scanner serve` cannot disagree.
//
// It expects specs that passed the CRD's validation. Its errors begin with the field at fault and never
// hold an RPC URL or a Secret's value, so they are fit for a condition.
package resolve

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const (
	day = 24 * time.Hour

	defaultHistory           = "30d"
	defaultNetworkStaleAfter = "5m"
)

// PrivateSet is the spec of the set that an instance with inline networks owns.
func PrivateSet(spec v1alpha1.ScannerInstanceSpec) v1alpha1.ScannerNetworkSetSpec {
	return v1alpha1.ScannerNetworkSetSpec{
		ClassName:  spec.ClassName,
		Networks:   spec.Networks,
		Sanctions:  spec.Sanctions,
		Labels:     spec.Labels,
		Screening:  spec.Screening,
		Watchlists: spec.Watchlists,
		Backup:     spec.Backup,
		Restore:    spec.Restore,
		Storage:    spec.Storage,
		Image:      spec.Image,
		Resources:  spec.IndexResources,

		Scheduling:       spec.IndexScheduling,
		ImagePullSecrets: spec.ImagePullSecrets,
		Egress:           spec.Egress,
		NetworkPolicy:    spec.NetworkPolicy,
		Monitoring:       spec.Monitoring,
	}
}

// Index gives the index's settings, all but AdminToken.
func Index(spec v1alpha1.ScannerNetworkSetSpec, values Values) (config.Index, error) {
	specs, err := chainSpecs(spec.Networks)
	if err != nil {
		return config.Index{}, err
	}
	index := config.Index{Screening: screening(valueOr(spec.Screening, v1alpha1.Screening{}))}
	for i, n := range spec.Networks {
		network := config.Network{
			Spec:         specs[i],
			History:      history(n),
			Lookback:     duration(n.Lookback),
			StaleAfter:   duration(cmp.Or(n.StaleAfter, defaultNetworkStaleAfter)),
			PollInterval: duration(n.PollInterval),
			StartBlock:   uint64(valueOr(n.StartBlock, 0)),
			EveryBlock:   valueOr(n.EveryBlock, false),
		}
		for j, e := range n.RPC {
			endpoint, err := values.endpoint(e)
			if err != nil {
				return config.Index{}, fmt.Errorf("spec.networks[%d].rpc[%d].%w", i, j, err)
			}
			network.RPC = append(network.RPC, endpoint)
		}
		index.Networks = append(index.Networks, network)
	}
	if index.Sanctions, err = sanctions(valueOr(spec.Sanctions, v1alpha1.Sanctions{}), values); err != nil {
		return config.Index{}, fmt.Errorf("spec.sanctions.%w", err)
	}
	if index.Labels, err = labels(spec, values); err != nil {
		return config.Index{}, fmt.Errorf("spec.labels.%w", err)
	}
	if err := addBackups(&index, spec, values); err != nil {
		return config.Index{}, err
	}
	if c := ClickHouseOf(spec); c != nil {
		if index.ClickHouse, err = values.clickHouse(*c); err != nil {
			return config.Index{}, fmt.Errorf("spec.storage.clickhouse.secretRef: %w", err)
		}
	}
	if index.Watchlists, err = watchlists(valueOr(spec.Watchlists, v1alpha1.Watchlists{})); err != nil {
		return config.Index{}, err
	}
	return index, nil
}

// chainSpecs checks the networks against the registry, which the CRD cannot see.
func chainSpecs(networks []v1alpha1.Network) ([]chain.Spec, error) {
	specs := make([]chain.Spec, len(networks))
	for i, n := range networks {
		specs[i] = chain.Spec{Name: n.Name, ChainID: n.ChainID, Tokens: n.Tokens}
		for _, t := range n.CustomTokens {
			specs[i].CustomTokens = append(specs[i].CustomTokens, chain.TokenSpec{
				Symbol: t.Symbol, Address: t.Address, Currency: t.Currency, Issuer: t.Issuer,
				Decimals: uint8(t.Decimals), FirstBlock: uint64(t.FirstBlock),
				Freeze: convert[chain.FreezeScheme](t.Freeze),
			})
		}
	}
	resolved, err := chain.ResolveAll(specs)
	if err != nil {
		return nil, fmt.Errorf("spec.%w", err)
	}
	// Grants and statuses name a network by its slug, so a spec must too.
	for i, n := range resolved {
		if n.Slug != specs[i].Name {
			return nil, fmt.Errorf("spec.networks[%d].name: %s is an alias; use %s", i, specs[i].Name, n.Slug)
		}
	}
	return specs, nil
}

// history is the span of transfers kept, or zero for no limit.
func history(n v1alpha1.Network) time.Duration {
	if n.StartBlock != nil {
		return 0
	}
	return duration(cmp.Or(n.History, defaultHistory))
}

// duration reads a span. The CRD's patterns leave only "all" and the empty string unreadable, and both mean zero.
func duration[T v1alpha1.Span | v1alpha1.Reach](span T) time.Duration {
	if days, ok := strings.CutSuffix(string(span), "d"); ok {
		n, _ := strconv.Atoi(days)
		return time.Duration(n) * day
	}
	d, _ := time.ParseDuration(string(span))
	return d
}

func convert[To, From ~string](from []From) []To {
	var to []To
	for _, s := range from {
		to = append(to, To(s))
	}
	return to
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

package resolve

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// OFACURL is the Treasury's own file, the default source of the sanctions list.
const OFACURL = "https://sanctionslistservice.ofac.treas.gov/api/PublicationPreview/exports/SDN_ADVANCED.ZIP"

const (
	defaultListRefresh    = "1h"
	defaultListStaleAfter = "48h"
)

// HasLabels reports whether the spec names a source of labels.
func HasLabels(spec v1alpha1.ScannerNetworkSetSpec) bool {
	return spec.Labels != nil && (len(spec.Labels.URLs) > 0 || spec.Labels.ConfigMapRef != nil)
}

func sanctions(spec v1alpha1.Sanctions, values Values) (config.Sanctions, error) {
	if len(spec.URLs) == 0 && spec.ConfigMapRef == nil {
		spec.URLs = []v1alpha1.URL{OFACURL}
	}
	lists, err := values.lists(spec.URLs, spec.ConfigMapRef, spec.Refresh)
	return config.Sanctions{Lists: lists, StaleAfter: duration(cmp.Or(spec.StaleAfter, defaultListStaleAfter))}, err
}

func labels(spec v1alpha1.ScannerNetworkSetSpec, values Values) (config.Lists, error) {
	if !HasLabels(spec) {
		return config.Lists{}, nil
	}
	if all := ListConfigMaps(spec); len(all) == 2 && all[0].Name == all[1].Name {
		return config.Lists{}, errors.New("configMapRef: spec.sanctions reads every key of this ConfigMap too, " +
			"so each labelled address would count as sanctioned; give the labels their own")
	}
	return values.lists(spec.Labels.URLs, spec.Labels.ConfigMapRef, spec.Labels.Refresh)
}

func (v Values) lists(urls []v1alpha1.URL, ref *v1alpha1.LocalRef, refresh v1alpha1.Span) (config.Lists, error) {
	lists := config.Lists{URLs: convert[string](urls), Refresh: duration(cmp.Or(refresh, defaultListRefresh))}
	if ref != nil {
		source, err := v.configMap(ref.Name)
		if err != nil {
			return config.Lists{}, fmt.Errorf("configMapRef: %w", err)
		}
		lists.Dir, lists.Inline = source.Dir, source.Inline
	}
	return lists, nil
}

func screening(spec v1alpha1.Screening) config.Screening {
	defaults := config.DefaultScreening
	return config.Screening{
		MinUSD:                valueOr(spec.MinUSD, defaults.MinUSD),
		MinShare:              shareOr(spec.MinSharePercent, defaults.MinShare),
		ServiceCounterparties: int(valueOr(spec.ServiceCounterparties, int32(defaults.ServiceCounterparties))),
		ServicePassShare:      shareOr(spec.ServicePassSharePercent, defaults.ServicePassShare),
		LiveReadsPerMinute:    int(valueOr(spec.LiveReadsPerMinute, int32(defaults.LiveReadsPerMinute))),
	}
}

func shareOr(percent *float64, fallback float64) float64 {
	if percent == nil {
		return fallback
	}
	return *percent / 100
}

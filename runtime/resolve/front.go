package resolve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const (
	defaultCardName        = "Stablecoin Scanner"
	defaultCardDescription = "Answers questions about stablecoin transfers and OFAC-listed addresses."
	defaultCardVersion     = "1.4.0"
	defaultServerName      = "stablescan"
	defaultPerMinute       = 1200
	defaultBurst           = 40
)

// Front gives the front's settings, all but IndexURL, Credential and SessionKey. keys is what Keys gave.
func Front(spec v1alpha1.ScannerInstanceSpec, set v1alpha1.ScannerNetworkSetSpec, keys config.Keys, publicURLDefault string) (config.Front, error) {
	networks, err := offeredSpecs(spec, set)
	if err != nil {
		return config.Front{}, err
	}
	card, err := card(spec.Card)
	if err != nil {
		return config.Front{}, err
	}
	proxies, err := prefixes("spec.trustedProxies", spec.TrustedProxies)
	if err != nil {
		return config.Front{}, err
	}
	return config.Front{
		PublicURL: strings.TrimRight(cmp.Or(spec.PublicURL, publicURLDefault), "/"),
		Networks:  networks,
		Card:      card,
		A2A:       a2a(spec.A2A),
		MCP: config.MCP{
			Enabled:        valueOr(spec.MCP.Enabled, true),
			ServerName:     cmp.Or(spec.MCP.ServerName, defaultServerName),
			AllowedOrigins: spec.MCP.AllowedOrigins,
		},
		RateLimits:     rateLimits(spec.RateLimits),
		TrustedProxies: proxies,
		Keys:           keys,
	}, nil
}

func rateLimits(spec v1alpha1.RateLimits) config.RateLimits {
	return config.RateLimits{
		PublicPerMinute: int(cmp.Or(spec.PublicPerMinute, defaultPerMinute)),
		Burst:           int(cmp.Or(spec.Burst, defaultBurst)),
	}
}

// NetworkNames lists the networks' names, in order.
func NetworkNames(networks []v1alpha1.Network) []string {
	names := make([]string, len(networks))
	for i, n := range networks {
		names[i] = n.Name
	}
	return names
}

// Offered names the networks that an instance asks of its set, in the order in which it serves them.
func Offered(spec v1alpha1.ScannerInstanceSpec, set v1alpha1.ScannerNetworkSetSpec) []string {
	if len(spec.Networks) == 0 {
		return NetworkNames(set.Networks)
	}
	return NetworkNames(spec.Networks)
}

func offeredSpecs(spec v1alpha1.ScannerInstanceSpec, set v1alpha1.ScannerNetworkSetSpec) ([]chain.Spec, error) {
	all, err := chainSpecs(set.Networks)
	if err != nil {
		return nil, err
	}
	available := NetworkNames(set.Networks)
	var offered []chain.Spec
	for i, name := range Offered(spec, set) {
		at := slices.Index(available, name)
		if at < 0 {
			return nil, fmt.Errorf("spec.networks[%d].name: the set does not index %s; use one of %v", i, name, available)
		}
		offered = append(offered, all[at])
	}
	return offered, nil
}

func a2a(spec v1alpha1.A2A) config.A2A {
	if !valueOr(spec.Enabled, true) {
		return config.A2A{}
	}
	versions := []string{"1.0"}
	if slices.Contains(spec.Versions, "0.3") {
		versions = append(versions, "0.3")
	}
	return config.A2A{Versions: versions}
}

func card(spec v1alpha1.Card) (config.Card, error) {
	card := config.Card{
		Name:             cmp.Or(spec.Name, defaultCardName),
		Description:      cmp.Or(spec.Description, defaultCardDescription),
		Version:          cmp.Or(spec.Version, defaultCardVersion),
		DocumentationURL: string(spec.DocumentationURL),
		IconURL:          string(spec.IconURL),
	}
	if p := spec.Provider; p != nil {
		card.Provider = &config.Provider{Organization: p.Organization, URL: string(p.URL)}
	}
	for i, e := range spec.Extensions {
		extension := config.Extension{URI: e.URI, Description: e.Description}
		if e.Params != nil {
			decoder := json.NewDecoder(bytes.NewReader(e.Params.Raw))
			decoder.UseNumber() // a float would round large integers
			if err := decoder.Decode(&extension.Params); err != nil {
				return config.Card{}, fmt.Errorf("spec.card.extensions[%d].params: %w", i, err)
			}
		}
		card.Extensions = append(card.Extensions, extension)
	}
	return card, nil
}

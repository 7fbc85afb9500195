package chain

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"
	"time"
)

//go:embed registry.json
var registryJSON []byte

type registryEntry struct {
	Name, Slug, CAIP2 string
	ID                int64
	Family            Family
	BlockMillis       int64
	Aliases           []string
	Tokens            []struct {
		TokenSpec
		Multisig     string
		SilentSupply bool
	}
}

// Registry lists the built-in networks with all their tokens. Callers must not change them.
var Registry = sync.OnceValue(func() []*Network {
	networks, err := parseRegistry()
	if err != nil {
		panic(fmt.Sprintf("registry.json: %v", err)) // embedded, and parsed by every test
	}
	return networks
})

// Known returns the built-in network that text names in any of its forms, or nil.
func Known(text string) *Network {
	for _, n := range Registry() {
		if n.Matches(text) {
			return n
		}
	}
	return nil
}

func parseRegistry() ([]*Network, error) {
	var entries []registryEntry
	if err := json.Unmarshal(registryJSON, &entries); err != nil {
		return nil, err
	}
	var networks []*Network
	for _, e := range entries {
		n := &Network{
			Name: e.Name, Slug: e.Slug, ID: e.ID, CAIP2: e.CAIP2, Family: e.Family, Aliases: e.Aliases,
			BlockTime: time.Duration(e.BlockMillis) * time.Millisecond,
		}
		for _, spec := range e.Tokens {
			t, err := spec.resolve(n.Family)
			if err == nil && spec.Multisig != "" {
				_, t.Multisig, err = ParseAddress(spec.Multisig)
			}
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", spec.Symbol, n.Slug, err)
			}
			t.SilentSupply = spec.SilentSupply
			n.Tokens = append(n.Tokens, t)
		}
		networks = append(networks, n)
	}
	return networks, nil
}

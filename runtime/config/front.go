package config

import (
	"net/netip"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Front configures `scanner front`. It holds nothing of the set's owner: no RPC URL and no admin token.
type Front struct {
	// IndexURL and Credential reach the index. `scanner serve` leaves them empty.
	IndexURL   string `json:"indexURL,omitempty"`
	Credential string `json:"credential,omitempty"`
	// PublicURL is the base of every URL in the cards, with no trailing slash.
	PublicURL string `json:"publicURL"`
	// SessionKey signs MCP session ids. Replicas share it, and it outlives rollouts.
	SessionKey string `json:"sessionKey"`
	// Networks are the ones offered, in the order of the spec.
	Networks   []chain.Spec `json:"networks"`
	Card       Card         `json:"card"`
	A2A        A2A          `json:"a2a"`
	MCP        MCP          `json:"mcp"`
	RateLimits RateLimits   `json:"rateLimits"`
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix `json:"trustedProxies,omitempty"`
	Keys           Keys           `json:"keys,omitzero"`
}

// Card is what the agent card and the server card say of the instance.
type Card struct {
	Name             string      `json:"name"`
	Description      string      `json:"description"`
	Version          string      `json:"version"`
	DocumentationURL string      `json:"documentationURL,omitempty"`
	IconURL          string      `json:"iconURL,omitempty"`
	Provider         *Provider   `json:"provider,omitempty"`
	Extensions       []Extension `json:"extensions,omitempty"`
}

// Provider is who runs the instance.
type Provider struct {
	Organization string `json:"organization"`
	URL          string `json:"url"`
}

// Extension is a data-only extension of the agent card.
type Extension struct {
	URI         string         `json:"uri"`
	Description string         `json:"description,omitempty"`
	Params      map[string]any `json:"params,omitempty"`
}

// A2A configures the A2A endpoint.
type A2A struct {
	// Versions holds "1.0", and "0.3" if asked for. None switches A2A off.
	Versions []string `json:"versions,omitempty"`
}

// MCP configures the MCP endpoint.
type MCP struct {
	Enabled    bool   `json:"enabled"`
	ServerName string `json:"serverName"`
	// AllowedOrigins are the browser origins admitted beside PublicURL's own.
	AllowedOrigins []string `json:"allowedOrigins,omitempty"`
}

// RateLimits is the budget of one client.
type RateLimits struct {
	PublicPerMinute int `json:"publicPerMinute"`
	Burst           int `json:"burst"`
}

package discovery

import (
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/front/mcp"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

const (
	keyScheme      = "serviceKey"
	keyDescription = "A service key from the instance's owner. It has its own rate limit, and unlocks watchlists."
)

// bearerScheme is how OpenAPI, and A2A 0.3 after it, describe a service key.
func bearerScheme() object {
	return object{"type": "http", "scheme": "bearer", "description": keyDescription}
}

// openAPISecurity says whether a key is needed, is welcome, or has no use.
func openAPISecurity(s *site.Site, keyed bool) []object {
	withKey := object{keyScheme: []string{}}
	switch keys := s.Config.Keys; {
	case keyed || keys.Required:
		return []object{withKey}
	case keys.Named:
		return []object{{}, withKey}
	default:
		return []object{}
	}
}

// secureAgentCard adds what a caller has to know of keys.
func secureAgentCard(s *site.Site, card object) {
	keys, legacy := s.Config.Keys, s.Speaks(site.A2ALegacy)
	if !keys.Named && !keys.Required {
		return
	}
	scheme := object{}
	if legacy {
		scheme = bearerScheme()
	}
	scheme["httpAuthSecurityScheme"] = object{"scheme": "Bearer", "description": keyDescription}
	card["securitySchemes"] = object{keyScheme: scheme}
	if !keys.Required {
		return
	}
	card["authentication"] = object{"schemes": []string{"bearer"}}
	card["securityRequirements"] = []object{{"schemes": object{keyScheme: object{"list": []string{}}}}}
	if legacy {
		card["security"] = openAPISecurity(s, true)
	}
}

// rateLimits gives the rates of the keys without their names, which are the owner's business.
func rateLimits(s *site.Site) object {
	limits := object{"publicPerMinute": s.Config.RateLimits.PublicPerMinute, "burst": s.Config.RateLimits.Burst}
	var rates []int
	for _, key := range s.Config.Keys.Service {
		rates = append(rates, key.PerMinute)
	}
	if slices.Sort(rates); len(rates) > 0 {
		limits["serviceKeysPerMinute"] = slices.Compact(rates)
	}
	return limits
}

// remote is the server card's description of the MCP endpoint.
func remote(s *site.Site) object {
	out := object{"type": streamableHTTP, "url": s.URL(site.MCPPath), "supportedProtocolVersions": mcp.Revisions()}
	if keys := s.Config.Keys; keys.Named || keys.Required {
		out["headers"] = []object{{
			"name": "Authorization", "value": "Bearer {key}", "isRequired": keys.Required, "isSecret": true,
			"variables": object{"key": object{"description": keyDescription, "isRequired": keys.Required, "isSecret": true}},
		}}
	}
	return out
}

func attestedSchema() object {
	text := object{"type": "string"}
	return record(object{
		"body":        object{"type": "object", "description": "The answer, as it is without attest."},
		"attestation": record(object{"alg": text, "canonicalization": text, "key_id": text, "signature": text}),
	})
}

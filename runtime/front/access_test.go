package front

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	opsKey   = "Authorization: Bearer ops-0123456789abcdef"
	slowKey  = "Authorization: Bearer slow-0123456789abcdef"
	wrongKey = "Authorization: Bearer ops-0123456789abcdeg"
	noKey    = "X-No-Key: true"
)

func withKeys(cfg *config.Front) {
	cfg.Keys.Named, cfg.Keys.Service = true, []config.ServiceKey{
		{Name: "ops-team", Hash: config.HashKey("ops-0123456789abcdef"), PerMinute: 6000, Burst: 200},
		{Name: "slow-team", Hash: config.HashKey("slow-0123456789abcdef"), PerMinute: 2, Burst: 1},
	}
}

func keyRequired(cfg *config.Front) { cfg.Keys.Required = true }

func withSigning(cfg *config.Front) { cfg.Keys.Signing = bytes.Repeat([]byte{1}, ed25519.SeedSize) }

func TestKeyedRoutes(t *testing.T) {
	in := startWith(t, ops.Table(), withKeys)
	for _, header := range []string{noKey, wrongKey, "Authorization: Bearer ", "Authorization: Basic ops-0123456789abcdef",
		"Authorization: Bearer " + config.HashKey("ops-0123456789abcdef")} {
		in.get(t, "/v1/alerts", header).is(401, "WWW-Authenticate: Bearer").has("error.code", "unauthorized")
		in.get(t, "/v1/sync", header).is(200, `RateLimit-Policy: "public";q=600000;w=60`)
	}
	in.get(t, "/v1/alerts", opsKey).is(200)
	in.get(t, "/v1/alerts", "Authorization: bearer  ops-0123456789abcdef").is(200)
	in.get(t, "/openapi.json").has("security", "[map[] map[serviceKey:[]]]").has("paths./v1/alerts.get.security", "[map[serviceKey:[]]]")
	in.get(t, "/agents.md").says("- Needs a service key.\n")
	in.get(t, agentCard).has("authentication.schemes", "[none]").has("securityRequirements", nil)

	startWith(t, ops.Table()).get(t, "/v1/alerts", opsKey).is(503).has("error.code", "disabled")
	lost := startWith(t, ops.Table(), func(cfg *config.Front) { cfg.Keys.Named = true })
	lost.get(t, "/v1/alerts", opsKey).is(401)
}

func TestKeyRequiredClosesEveryOperationAndNoDocument(t *testing.T) {
	lose := func(cfg *config.Front) { cfg.Keys.Service = nil }
	for header, in := range map[string]*instance{
		noKey:    startWith(t, ops.Table(), keyRequired, withKeys),
		wrongKey: startWith(t, ops.Table(), keyRequired, withKeys),
		opsKey:   startWith(t, ops.Table(), keyRequired, withKeys, lose),
	} {
		for _, op := range ops.Table() {
			in.send(t, op.Method, op.Path, "{}", header).is(401).has("error.code", "unauthorized")
		}
		for _, path := range []string{"/a2a", "/a2a/"} {
			in.send(t, "POST", path, request("get-sync-status", "{}"), header).is(401).has("error.code", "unauthorized")
		}
		in.mcp(t, request("ping", "{}"), header).is(401, "Content-Type: text/plain; charset=utf-8", "WWW-Authenticate: Bearer")
		for _, path := range append([]string{"/health", "/ready"}, documents...) {
			in.get(t, path).is(200).omits("-team", config.HashKey("ops-0123456789abcdef"))
		}
		if calls := in.calls.Load(); calls != 0 {
			t.Errorf("%d calls reached the index", calls)
		}
	}

	in := start(t, keyRequired, withKeys, withLegacy)
	in.get(t, "/v1/status", opsKey).is(200, "Cache-Control: private, max-age=300")
	in.a2a(t, request("get-status", "{}"), opsKey).has("result.op", "get-status")
	in.mcp(t, request("ping", "{}"), opsKey).is(200)
	card := in.get(t, agentCard).has("authentication.schemes", "[bearer]").has("rateLimits.serviceKeysPerMinute", "[2 6000]").
		has("securitySchemes.serviceKey.httpAuthSecurityScheme.scheme", "Bearer")
	var parsed a2a.AgentCard
	if err := json.Unmarshal([]byte(card.body), &parsed); err != nil || len(parsed.SecurityRequirements) != 1 {
		t.Errorf("the Go SDK reads the requirements %v (%v)", parsed.SecurityRequirements, err)
	}
	in.get(t, "/openapi.json").has("security", "[map[serviceKey:[]]]").has("paths./health.get.security", "[]")
	in.get(t, "/agents.md").says("Every operation needs a service key")
	server := in.get(t, "/mcp/server-card").has("remotes.0.headers.0.isRequired", true)
	conforms(t, server.at(""), "mcp-server-card", "ServerCard")
	conforms(t, card.at(""), "a2a-0.3.0", "AgentCard")
	current := start(t, keyRequired, withKeys).get(t, agentCard)
	conforms(t, current.at("securitySchemes.serviceKey"), "a2a-1.0.1", "SecurityScheme")
	conforms(t, current.at("securityRequirements.0"), "a2a-1.0.1", "SecurityRequirement")
}

func TestEachKeyHasItsOwnBudgetAndWrongKeysShareTheAddress(t *testing.T) {
	in := start(t, keyRequired, withKeys, func(cfg *config.Front) { cfg.RateLimits = config.RateLimits{PublicPerMinute: 1, Burst: 2} })
	in.get(t, "/v1/feed", wrongKey).is(401, `RateLimit: "public";r=1;t=60`)
	in.get(t, "/v1/feed", wrongKey+"2").is(401)
	in.get(t, "/v1/feed", wrongKey+"3").is(429)

	in.get(t, "/v1/feed", slowKey).is(200, `RateLimit-Policy: "key";q=2;w=60`, `RateLimit: "key";r=0;t=30`,
		"RateLimit-Limit: 2", "RateLimit-Remaining: 0", "RateLimit-Reset: 30")
	in.a2a(t, request("get-status", "{}"), slowKey).is(429).says("2 requests a minute")
	in.mcp(t, request("ping", "{}"), slowKey).is(200, "RateLimit-Limit: 2")
	in.get(t, "/v1/feed", opsKey).is(200, "RateLimit-Remaining: 199")
}

func TestTheGoSDKVerifiesTheCard(t *testing.T) {
	in := startWith(t, ops.Table(), fullCard, withLegacy, keyRequired, withKeys, withSigning)
	raw, keySet := []byte(in.get(t, agentCard).body), in.url+"/.well-known/jwks.json"
	var card a2a.AgentCard
	if err := json.Unmarshal(raw, &card); err != nil || len(card.Signatures) != 2 {
		t.Fatalf("%d signatures (%v)", len(card.Signatures), err)
	}
	verify := func(keys a2acrypto.KeyResolver, raw []byte) error {
		return a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: keys}).Verify(t.Context(), raw, &card.Signatures[0])
	}
	published := a2acrypto.NewJWKSKeyResolver(in.server.Client(), []string{keySet})
	if err := verify(published, raw); err != nil {
		t.Error(err)
	}
	if verify(published, bytes.Replace(raw, []byte("600000"), []byte("600001"), 1)) == nil {
		t.Error("a changed rate limit verifies")
	}
	stranger := a2acrypto.KeyResolverFunc(func(context.Context, string) (crypto.PublicKey, error) {
		return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public(), nil
	})
	if verify(stranger, raw) == nil {
		t.Error("another key verifies")
	}

	unsigned := start(t)
	unsigned.get(t, agentCard).has("signatures", nil)
	unsigned.get(t, "/.well-known/jwks.json").is(404)
}

package protocols

import (
	"bytes"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/attest"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var bearer = []string{"Authorization", "Bearer " + rig.Key}

// with starts a second front, with other settings.
func (in *instance) with(edit func(*config.Front)) *instance {
	in.t.Helper()
	edited := *in
	edit(&edited.settings)
	other, _ := edited.another(in.Caller)
	return other
}

func TestAttestedAnswers(t *testing.T) {
	plain := start(t, rig.Options{})
	plain.AwaitSync()
	in := plain.with(rig.WithSigning)
	published := in.send(http.MethodGet, "/.well-known/jwks.json", nil).Want("keys.0.x", attest.PublicOf(rig.SigningKey))
	for _, route := range []string{"risk", "compliance"} {
		path := "/v1/addresses/" + someone + "/" + route
		in.send(http.MethodGet, path+"?attest=false", nil).Want("address", someone, "attestation", "absent")
		signed := in.send(http.MethodGet, path+"?attest=true", nil).Want("body.address", someone, "attestation.key_id", published.Field("keys.0.kid"))
		schema := at(in.send(http.MethodGet, "/openapi.json", nil),
			"paths", "/v1/addresses/{address}/"+route, "get", "responses", "200", "content", "application/json", "schema")
		if err := compile(schema).Validate(at(signed)); err != nil {
			t.Error(err)
		}

		const verify = "/v1/verify-attestation"
		in.send(http.MethodPost, verify, string(signed.Body)).Want("valid", true)
		in.send(http.MethodPost, verify, string(bytes.Replace(signed.Body, []byte("00aa"), []byte("00ab"), 1))).Want("valid", false)
		claim := at(signed).(object)
		claim["public_key"] = published.Field("keys.0.x")
		plain.send(http.MethodPost, verify, claim).Want("valid", true)
		claim["public_key"] = attest.PublicKey(make([]byte, 32)).String()
		in.send(http.MethodPost, verify, claim).Want("valid", false)
	}
	in.send(http.MethodGet, "/v1/addresses/0x12/risk?attest=true", nil).Want("error.code", "invalid_address")
}

func TestABatchsDebtFollowsItsClientToAnotherReplica(t *testing.T) {
	in := start(t, rig.Options{})
	in.AwaitSync()
	in.settings.RateLimits = config.RateLimits{PublicPerMinute: 1, Burst: 1}
	in.settings.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	var sharing sync.WaitGroup
	t.Cleanup(sharing.Wait)
	replica := func() *instance {
		other, f := in.another(in.Caller)
		sharing.Go(func() { f.Share(t.Context(), call.NewClient(in.IndexURL, rig.Credential)) })
		return other
	}
	const forwarded = "X-Forwarded-For"
	a, b := replica(), replica()
	a.send(http.MethodPost, "/v1/screen", object{"addresses": slices.Repeat([]string{someone}, 100)}, forwarded, "192.0.2.1").Want("items.#", 100)
	// Alone, a replica would never ask for a wait of more than a minute.
	rig.Eventually(t, "the debt to reach the other replica", func() bool {
		return len(b.send(http.MethodGet, "/v1/networks", nil, forwarded, "192.0.2.1").Header.Get("Retry-After")) == len("6000")
	})
	if reply := b.send(http.MethodGet, "/v1/networks", nil, forwarded, "192.0.2.2"); reply.Status != http.StatusOK {
		t.Errorf("another client of the same proxy: %v", reply)
	}
}

package index_test

import (
	"net/http"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestAGrantBoundsWhatAFrontSees(t *testing.T) {
	eth, base := rig.NewNetwork("ethereum", "USDT"), rig.NewNetwork("base", "USDC")
	eth.Mine(eth.Pay(alice, bob, 5))
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{eth, base}, Link: true})
	grant := link.Grant{Tenant: "t", CredentialHash: link.HashCredential(rig.Credential), Networks: []string{"base", "tron"}}
	r.Grant(grant)
	r.Get("/v1/networks").Want("items.*.slug", "[base]")
	r.Get("/v1/transfers?chain=ethereum").Want("error.code", "invalid_chain")
	r.Get("/v1/addresses/"+chain.EVM.Format(bob)+"/risk").Want("per_chain.*.chain_slug", "[base]", "chains_with_data", "[]")
	r.Do(http.MethodGet, r.IndexURL+link.StatusPath, nil, "Authorization", "Bearer "+rig.AdminToken).
		Want("grantsDigest", link.DigestGrants([]link.Grant{grant}), "networks.*.reason", "[Synced Synced]", "sanctions.fresh", true, "labels", "absent")

	grant.Networks = []string{"tron"}
	for _, grants := range [][]link.Grant{{grant}, {}} {
		r.Grant(grants...)
		r.Get("/v1/networks").Want("error.code", "disabled")
		r.Get("/ready").Want("error.code", "not_ready")
	}
}

func TestOnlyTheAdminTokenControlsTheIndex(t *testing.T) {
	for _, configured := range []string{rig.AdminToken, ""} {
		r := rig.Start(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("base", "USDC")}, Index: func(c *config.Index) { c.AdminToken = configured }})
		for _, authorization := range []string{"", "Bearer ", "Bearer " + rig.Credential} {
			for method, path := range map[string]string{http.MethodGet: link.StatusPath, http.MethodPut: link.GrantsPath} {
				if reply := r.Do(method, r.IndexURL+path, "[]", "Authorization", authorization); reply.Status != http.StatusUnauthorized {
					t.Errorf("with %q: %v", authorization, reply)
				}
			}
			r.Do(http.MethodPost, r.IndexURL+link.CallPath, `{"op": "list-networks"}`, "Authorization", authorization).Want("code", "disabled")
		}
	}
}

func TestARestartKeepsLedgerListAndGrants(t *testing.T) {
	n := rig.NewNetwork("ethereum", "USDT")
	n.Mine(n.Pay(alice, bob, 50))
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{n}, Sanctions: rig.Listing(chain.EVM.Format(alice)), Link: true})
	r.Sanctions.Replace(t, "")
	r.Stop()
	n.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{Status: http.StatusBadGateway} })

	r.KeepGrants = true
	r = rig.Start(t, r.Options)
	r.Get("/v1/addresses/"+chain.EVM.Format(bob)+"/risk").Want("tier", "high", "direct_usd", 50)
	r.Do(http.MethodPost, r.IndexURL+link.CallPath, `{"op": "list-networks"}`, "Authorization", "Bearer "+rig.Credential).Want("items.*.slug", "[ethereum]")
}

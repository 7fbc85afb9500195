package index_test

import (
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var alice, bob = devnet.Account("alice"), devnet.Account("bob")

func TestOneInstanceServesAllSevenNetworks(t *testing.T) {
	var networks []*rig.Network
	payees := map[chain.Family]chain.Address{chain.EVM: bob, chain.Tron: bob, chain.Solana: solana.Account("bob")}
	root, solanaRoot := devnet.Account("root"), solana.Account("root")
	for _, known := range chain.Registry() {
		n := rig.NewNetwork(known.Slug)
		if networks = append(networks, n); n.Solana != nil {
			n.Solana.Mine(solana.Transfer(solana.USDC, solanaRoot, payees[chain.Solana], solana.Dollars(70)))
			continue
		}
		n.Config.Tokens = known.Symbols()
		n.Mine(n.Pay(root, bob, 70))
	}
	r := rig.Synced(t, rig.Options{Networks: networks, Link: true, Sanctions: rig.Listing(chain.EVM.Format(root), chain.Solana.Format(solanaRoot))})

	r.Get("/v1/networks").Want("items.*.chain_id", "[1 10 56 8453 42161 728126428 -1]")
	for _, known := range chain.Registry() {
		address := "/v1/addresses/" + known.Family.Format(payees[known.Family])
		for _, form := range known.Forms() {
			r.Await(address+"/risk?chain="+form, "incomplete_reasons", "[]").
				Want("chain_id", known.ID, "chain_source", "explicit", "tier", "high", "direct_usd", "70", "checked.tokens", known.Symbols())
		}
		c := r.Get(address+"/compliance?chain="+known.Slug).Want("sanctioned", false)
		if got := rig.As[struct {
			Freeze []any
			Not    []any `json:"not_freezable"`
		}](c); len(got.Freeze)+len(got.Not) != len(known.Tokens) {
			t.Errorf("each token must be in one list: %v", c)
		}
		r.Get(address+"/approvals?chain="+known.Slug).Want("band", "none")
		r.Get(address+"/walk?token=usdc&chain="+known.Slug).Want("nodes.0.hop", 0)
	}
	r.Get("/v1/addresses/"+chain.EVM.Format(alice)+"/risk").
		Want("tier", "none", "chain_id", 8453, "chain_source", "default", "per_chain.*.tier", "[none none none none none]", "chains_with_data", "[]")
	r.Get("/v1/addresses/"+chain.EVM.Format(bob)).Want("chains_with_data", "[1 10 56 8453 42161]")
	r.Get("/v1/addresses/"+chain.Tron.Format(bob)).Want("chain_id", 728126428, "chain_source", "address_form")
	r.Get("/v1/sync").Want("chain_id", 8453)
	r.Get("/v1/transfers").Want("chain_id", 8453)
	r.Get("/v1/stats/home").Want("transfers", 6, "volume_usd", "420", "chains.6.unavailable_reason", "on_demand")
}

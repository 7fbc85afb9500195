package index_test

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// probe is a call that would show what B has, or what Ethereum holds, if the index let it.
type probe struct {
	args map[string]string
	body string
	// shows is in B's answer, and must not be in A's. It is empty where no answer differs between tenants.
	shows string
}

func probes(tx, rule string) map[string]probe {
	type args = map[string]string
	address, other := chain.EVM.Format(bob), chain.EVM.Format(alice)
	onBob, usdt := args{"address": address}, args{"token": "USDT"}
	const eth, id = `"ethereum"`, `"chain_id":1,`
	return map[string]probe{
		"get-sanctions-status":    {},
		"verify-attestation":      {body: `{}`},
		"get-recent-transactions": {args: args{"chain": "ethereum"}, shows: tx},
		"get-sync-status":         {args: args{"chain": "1"}, shows: id},
		"get-address-compliance":  {args: onBob, shows: eth},
		"get-address-exposure":    {args: onBob, shows: tx},
		"get-address-risk":        {args: onBob, shows: tx},
		"get-address-approvals":   {args: args{"address": address, "chain": "eip155:1"}, shows: id},
		"get-wallet-graph-walk":   {args: args{"address": address, "token": "USDT", "chain": "ethereum"}, shows: other},
		"screen-addresses":        {body: `{"addresses":["` + address + `"]}`, shows: tx},
		"list-networks":           {shows: eth},
		"get-address":             {args: args{"address": address, "chain": "ethereum"}, shows: "USDT"},
		"get-address-graph":       {args: args{"address": address, "chain": "ethereum"}, shows: other},
		"verify-transaction":      {args: args{"tx": tx}, shows: other},
		"search":                  {args: args{"q": tx}, shows: other},
		"get-freezes":             {shows: "Tether"},
		"list-freeze-acts":        {shows: address},
		"list-freeze-proposals":   {args: args{"chain": "ethereum"}, shows: `"items"`},
		"get-freeze-guide":        {shows: eth},
		"get-stats-home":          {shows: eth},
		"get-stats-overview":      {shows: "USDT"},
		"get-stats-daily":         {args: usdt, shows: `"items"`},
		"list-top-addresses":      {args: usdt, shows: address},
		"list-top-routes":         {args: usdt, shows: address},
		"add-rule":                {body: `{"address":"` + other + `","chain":"ethereum"}`, shows: "webhook_url"},
		"list-rules":              {shows: rule},
		"list-alerts":             {shows: rule},
		"delete-rule":             {args: args{"id": rule}, shows: `"deleted"`},
	}
}

// tryAsA tries the probe as it is, and with each network in place of its own.
func (p probe) tryAsA(t *testing.T, r *rig.Rig, op *ops.Operation, rule string, secrets []string) {
	t.Helper()
	for _, network := range []string{p.args["chain"], "", "base", "ethereum"} {
		args := map[string]string{"tenant": "uid-b/one"}
		maps.Copy(args, p.args)
		if args["chain"] = network; network == "" {
			delete(args, "chain")
		}
		reply := direct(r, rig.Credential, ops.Call{Op: op.Name, Args: args, Body: []byte(p.body), REST: true})
		hidden := slices.Clone(secrets)
		// A refusal may repeat what was asked.
		if reply.Status < http.StatusBadRequest {
			hidden = append(hidden, `"ethereum"`, `"chain_id":1,`, rule)
			if p.shows != "" && (network == p.args["chain"] || network == "ethereum") {
				hidden = append(hidden, p.shows)
			}
		} else if reply.Field("code") == "internal" {
			t.Errorf("%s: %v", op.Name, reply)
		}
		for _, text := range hidden {
			if strings.Contains(string(reply.Body), text) {
				t.Errorf("%s with %v shows A %s: %v", op.Name, args, text, reply)
			}
		}
	}
}

func TestACredentialOpensNothingButItsGrant(t *testing.T) {
	const key = "provider0secret0key"
	eth, base := rig.NewNetwork("ethereum", "USDT"), rig.NewNetwork("base", "USDC")
	secrets := []string{key, "127.0.0.1"}
	r := rig.Synced(t, rig.Options{
		Networks: []*rig.Network{eth, base}, Link: true,
		Sanctions: rig.Listing(chain.EVM.Format(alice)), Labels: rig.Labelling(chain.EVM.Format(bob), "exchange"),
		Index: func(c *config.Index) {
			for _, address := range []*string{&c.Networks[0].RPC[0].URL, &c.Networks[1].RPC[0].URL, &c.Sanctions.URLs[0], &c.Labels.URLs[0]} {
				parsed, _ := url.Parse(*address)
				*address, secrets = *address+"?key="+key, append(secrets, parsed.Host)
			}
		},
	})
	r.Grant(twoTenants("ethereum", "base"))
	rule := direct(r, otherCredential, ops.Call{Op: "add-rule", Body: []byte(`{"address":"` + chain.EVM.Format(bob) + `"}`)}).Field("id")
	eth.Mine(eth.Pay(alice, bob, 500), devnet.Tether.Freeze(devnet.USDT, bob))
	rig.Eventually(t, "B's alert", func() bool {
		return strings.Contains(string(direct(r, otherCredential, ops.Call{Op: "list-alerts"}).Body), rule)
	})
	tx := direct(r, otherCredential, ops.Call{Op: "get-recent-transactions", Args: map[string]string{"chain": "ethereum"}}).Field("items.0.tx_hash")
	all := probes(tx, rule)

	askAsA := func(op *ops.Operation) { all[op.Name].tryAsA(t, r, op, rule, secrets) }
	// Deletion comes last, so that the rule is there for the others to show.
	table := slices.SortedStableFunc(slices.Values(ops.Table()), func(a, b *ops.Operation) int {
		return cmp.Compare(strings.Count(a.Method, http.MethodDelete), strings.Count(b.Method, http.MethodDelete))
	})
	for _, op := range table {
		p, covered := all[op.Name]
		if !covered {
			t.Errorf("%s has no probe", op.Name)
		}
		// B's reads come first, so that shared caches hold what A must not get.
		if op.Writes {
			askAsA(op)
		}
		if reply := direct(r, otherCredential, ops.Call{Op: op.Name, Args: p.args, Body: []byte(p.body), REST: true}); !strings.Contains(string(reply.Body), p.shows) {
			t.Errorf("%s does not show B %s, so it proves nothing: %v", op.Name, p.shows, reply)
		}
		askAsA(op)
	}

	r.Sanctions.Replace(t, "")
	r.Labels.Replace(t, "")
	base.SetHook(func(devnet.Call) devnet.Fault { return devnet.Fault{Status: http.StatusBadGateway} })
	r.Await("/v1/sync?chain=base", "state", "RPCFailing")
	for _, op := range table {
		askAsA(op)
	}
}

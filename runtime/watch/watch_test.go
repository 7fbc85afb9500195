package watch_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func start(t *testing.T, o rig.Options) (*rig.Rig, *rig.Network, tenant) {
	t.Helper()
	if o.Networks == nil {
		o.Networks = []*rig.Network{rig.NewNetwork("ethereum", "USDT")}
	}
	if o.Index == nil {
		o.Index = allowLoopback
	}
	r := rig.Synced(t, o)
	return r, o.Networks[0], tenant{t, r.Caller}
}

func TestTransfersFireWhenFinalAndOnlyAfterTheRule(t *testing.T) {
	r, eth, c := start(t, rig.Options{})
	eth.SetFinality(3)
	eth.MineEmpty(3)
	eth.Mine(eth.Pay(bob, alice, 500))
	r.AwaitSync()
	rule := c.add(object{"address": strings.ToUpper(hex(alice)), "events": []string{"Transfer"}, "min_usd": "100"})
	eth.Mine(eth.Pay(bob, alice, 100), eth.Pay(bob, alice, 99), eth.Pay(bob, carol, 500), eth.Pay(alice, bob, 0), eth.Pay(alice, carol, 700))
	eth.Mine(eth.Pay(carol, alice, 666))
	r.AwaitSync()
	c.expect()
	eth.Reorg(1, nil, nil, nil, nil)
	alerts := c.expect("transfer final", "transfer final")
	if a := alerts[0]; a.RuleID != rule.ID || a.Amount != "100000000" || a.Payer != hex(bob) || a.Token != "USDT" || alerts[1].Recipient != hex(carol) {
		t.Errorf("alerts: %+v", alerts)
	}
}

func TestFreezesAndProposalsFireAtOnceAndAreRetracted(t *testing.T) {
	r, eth, c := start(t, rig.Options{})
	eth.SetFinality(20)
	eth.MineEmpty(20)
	r.AwaitSync()
	c.add(object{"address": hex(alice)})
	eth.Mine(devnet.TetherWallet.Submit(1, carol, devnet.USDT, devnet.Calldata("addBlackList(address)", devnet.Hash(alice)))...)
	c.expect("proposal pending")
	eth.Mine(devnet.Tether.Freeze(devnet.USDT, alice))
	c.expect("proposal pending", "freeze pending")
	eth.Reorg(1, nil, nil)
	c.expect("proposal pending", "freeze pending", "freeze retracted")
	eth.MineEmpty(20)
	alerts := c.expect("proposal pending", "freeze pending", "freeze retracted", "proposal final")
	if alerts[0].EventID != alerts[3].EventID || alerts[1].EventID != alerts[2].EventID || alerts[0].ID == alerts[3].ID || alerts[0].Action != "freeze" {
		t.Errorf("alerts: %+v", alerts)
	}
}

func TestDowntimeLosesNothingAndBackfillFiresNothing(t *testing.T) {
	eth := rig.NewNetwork("ethereum", "USDT")
	eth.Mine(eth.Pay(bob, alice, 1), devnet.Tether.Freeze(devnet.USDT, alice))
	eth.MineEmpty(5)
	eth.Config.History, eth.Config.StartBlock = 0, eth.Head().Number
	list := rig.Listing()
	r, _, c := start(t, rig.Options{Networks: []*rig.Network{eth}, Sanctions: list})
	c.add(object{"address": hex(alice)})
	r.Stop()

	// So many blocks that the tip jumps, and the gap is filled newest first.
	eth.Mine(eth.Pay(bob, alice, 2))
	eth.MineEmpty(1000)
	eth.Mine(eth.Pay(bob, alice, 3))
	eth.Config.StartBlock -= 100
	_, _, c = start(t, rig.Options{Networks: []*rig.Network{eth}, Sanctions: list, Dir: r.Dir})
	if alerts := c.expect("transfer final", "transfer final"); alerts[0].Amount != "2000000" || alerts[1].Amount != "3000000" {
		t.Errorf("alerts: %+v", alerts)
	}
}

func TestOnlyNewListingsFire(t *testing.T) {
	list := rig.Listing(hex(bob))
	r, _, c := start(t, rig.Options{Sanctions: list})
	c.add(object{"address": hex(alice)})
	c.add(object{"address": hex(bob)})
	list.Replace(t, rig.ListOf(hex(bob), hex(alice)))
	if alerts := c.expect("sanction final"); alerts[0].Address != hex(alice) {
		t.Errorf("alerts: %+v", alerts)
	}
	c.add(object{"address": hex(carol)})
	r.Stop()
	_, _, c = start(t, rig.Options{Networks: r.Networks, Sanctions: rig.Listing(hex(bob), hex(alice), hex(carol)), Dir: r.Dir})
	c.expect("sanction final", "sanction final")
}

func TestWebhooksAreSignedAndRetriedAcrossARestart(t *testing.T) {
	hook := newReceiver(t, true)
	r, eth, c := start(t, rig.Options{})
	rule := c.add(object{"address": hex(alice), "webhook_url": hook.url + "/path-secret"})
	eth.Mine(eth.Pay(bob, alice, 5))
	alert := c.expect("transfer final")[0]
	rig.Eventually(t, "a refused try", func() bool { _, refused := hook.seen(); return refused > 0 })
	r.Stop()
	hook.accept()
	_, _, c = start(t, rig.Options{Networks: r.Networks, Dir: r.Dir})
	rig.Eventually(t, "the delivery", func() bool { return hook.ids()[alert.ID] })
	verifier, err := webhooks.NewWebhook(rule.WebhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	accepted, _ := hook.seen()
	if err := verifier.Verify(accepted[0].body, accepted[0].header); err != nil || !strings.Contains(string(accepted[0].body), alert.TxHash) {
		t.Errorf("%v: %s", err, accepted[0].body)
	}
	if c.rules()[0].WebhookSecret != "" || strings.Contains(r.Log(), "path-secret") {
		t.Error("a secret shows in the list of rules or in the log")
	}
}

func TestADeadReceiverDelaysNoOther(t *testing.T) {
	release, reached := make(chan struct{}), make(chan struct{}, 100)
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached <- struct{}{}; <-release }))
	defer dead.Close()
	defer close(release)
	hook := newReceiver(t, false)
	_, eth, c := start(t, rig.Options{})
	c.add(object{"address": hex(alice), "webhook_url": dead.URL})
	c.add(object{"address": hex(alice), "webhook_url": hook.url})
	eth.Mine(eth.Pay(bob, alice, 1))
	<-reached
	for range 20 {
		eth.Mine(eth.Pay(bob, alice, 1))
	}
	rig.Eventually(t, "the deliveries", func() bool { return len(hook.ids()) == 21 })
	if len(reached) > 0 {
		t.Error("the others came only after the dead receiver's first request had timed out")
	}
}

func TestRulesBelongToTheirTenant(t *testing.T) {
	hook := newReceiver(t, true)
	r, eth, mine := start(t, rig.Options{Link: true})
	own := link.Grant{Tenant: "rig/instance", CredentialHash: link.HashCredential(rig.Credential), Networks: []string{"ethereum"}}
	other := link.Grant{Tenant: "rig/instance2", CredentialHash: link.HashCredential("other"), Networks: []string{"ethereum"}}
	r.Grant(own, other)
	theirs := tenant{t, call.NewClient(r.IndexURL, "other")}
	rule := theirs.add(object{"address": hex(alice), "webhook_url": hook.url})
	eth.Mine(eth.Pay(bob, alice, 5))
	theirs.expect("transfer final")
	mine.expect()
	if _, err := try[ops.Deletion](mine, "delete-rule", map[string]string{"id": rule.ID}, nil); err == nil || ops.AsError(err).Code != ops.NotFound || len(mine.rules()) > 0 {
		t.Errorf("another tenant's rule is within reach: %v", err)
	}

	r.Grant(own)
	mine.add(object{"address": hex(alice)})
	eth.Mine(eth.Pay(bob, alice, 6))
	mine.expect("transfer final")
	hook.accept()
	r.Grant(own, other)
	first := theirs.expect("transfer final")[0]
	rig.Eventually(t, "the delivery that was owed", func() bool { return hook.ids()[first.ID] })
	do[ops.Deletion](theirs, "delete-rule", map[string]string{"id": rule.ID}, nil)
	if len(theirs.rules()) > 0 {
		t.Error("the rule outlived its deletion")
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	networks := []*rig.Network{rig.NewNetwork("ethereum", "USDT"), rig.NewNetwork("solana", "USDC")}
	_, _, c := start(t, rig.Options{Networks: networks, Index: func(cfg *config.Index) { cfg.Watchlists.MaxRules = 1 }})
	c.add(object{"address": hex(bob)})
	for _, tc := range []struct {
		rule object
		code ops.Code
		says string
	}{
		{object{}, ops.InvalidAddress, "empty"},
		{object{"address": hex(alice), "event": "freeze"}, ops.InvalidBody, "event"},
		{object{"address": hex(alice), "chain": 56}, ops.InvalidChain, "unknown chain id"},
		{object{"address": hex(alice), "events": []string{"mint"}}, ops.InvalidRule, "mint"},
		{object{"address": hex(alice), "events": []string{}}, ops.InvalidRule, "events is empty"},
		{object{"address": hex(alice), "min_usd": -1}, ops.InvalidRule, "min_usd"},
		{object{"address": hex(alice), "min_usd": "NaN"}, ops.InvalidRule, "min_usd"},
		{object{"address": hex(alice), "webhook_url": "http://127.0.0.1:9/"}, ops.InvalidRule, "loopback"},
		{object{"address": chain.Solana.Format(chain.Address{1})}, ops.InvalidRule, "everyBlock"},
		{object{"address": hex(alice)}, ops.InvalidRule, "cap of 1"},
	} {
		if _, err := try[ops.Rule](c, "add-rule", nil, tc.rule); err == nil || ops.AsError(err).Code != tc.code || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("%v: %v", tc.rule, err)
		}
	}
}

func TestAnOrphanedWatchlistIsReattached(t *testing.T) {
	hook := newReceiver(t, true)
	r, eth, old := start(t, rig.Options{Link: true})
	rule := old.add(object{"address": hex(alice), "webhook_url": hook.url})
	eth.Mine(eth.Pay(bob, alice, 5))
	owed := old.expect("transfer final")[0]

	own := link.Grant{Tenant: "rig/instance", CredentialHash: link.HashCredential(rig.Credential), Networks: []string{"ethereum"}}
	heir := link.Grant{Tenant: "new/instance", CredentialHash: link.HashCredential("heir"), Networks: own.Networks, Adopts: []string{own.Tenant}}
	c := tenant{t, call.NewClient(r.IndexURL, "heir")}
	if r.Grant(own, heir); len(c.rules()) > 0 {
		t.Fatal("a watchlist was taken from an instance that still has a grant")
	}
	r.Grant()
	if orphans := r.Running.Status().Orphans; len(orphans) != 1 || orphans[0].Tenant != own.Tenant || orphans[0].Rules != 1 {
		t.Errorf("orphans: %v", orphans)
	}
	r.Grant(heir)
	hook.accept()
	eth.Mine(eth.Pay(bob, alice, 6))
	alerts := c.expect("transfer final", "transfer final")
	rig.Eventually(t, "both deliveries", func() bool { return hook.ids()[owed.ID] && hook.ids()[alerts[1].ID] })
	if rules := c.rules(); len(rules) != 1 || rules[0].ID != rule.ID || len(r.Running.Status().Orphans) > 0 {
		t.Errorf("rules: %v", rules)
	}
}

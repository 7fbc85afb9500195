package plugin

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/plugin/internal/terminal"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var listed, clean = chain.EVM.Format(devnet.Account("listed")), chain.EVM.Format(devnet.Account("clean"))

func serving(t *testing.T) *rig.Rig {
	return rig.Synced(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDC")}, Sanctions: rig.Listing(listed)})
}

func TestScreenExitCodes(t *testing.T) {
	w := newWorld(t, nil)
	w.addFront("starting", "", corev1.ConditionFalse)
	w.start("screen", "acme", clean).want(exitFailed, `error: ScannerInstance "acme" has no ready front`)
	w.addFront("serving", serving(t).URL, corev1.ConditionTrue)

	w.start("screen", "acme", clean).want(0, "none", "0 flagged, 0 unknown or in error, 1 clean")
	w.start("screen", "acme", clean, "0x12").want(exitUnsettled, "1 unknown or in error, 1 clean")
	w.start("screen", "acme", listed, "0x12").want(exitFlagged, "severe", "sanctioned")
	w.start("screen", "acme", clean, "--chain", "base").want(exitUnsettled, "unknown chain id")
	w.stdin = "address;network\r\n" + clean + ";ERC20\r\n"
	w.start("screen", "acme", "-f", "-").want(exitUnsettled, "unknown chain id")
	w.start("screen", "acme", "-f", "-", "--chain", "auto", "-o", "csv").want(0, "2,"+clean+",none,ethereum,")
	w.start("screen", "acme").want(exitFailed, "either addresses or -f")
	w.start("screen", "acme", clean, "-o", "xml").want(exitFailed, "table, csv or json")
	w.start("screen", "other", clean).want(exitFailed, `"other" not found`)
	w.start("screen", "pod/acme", clean).want(exitFailed, "unknown type")
}

func TestUnknownIsNotClean(t *testing.T) {
	w := newWorld(t, nil)
	w.addFront("front", rig.Start(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDC")}, Sanctions: &rig.List{}}).URL, corev1.ConditionTrue)
	w.start("screen", "acme", clean).want(exitUnsettled, "unknown", "list_not_loaded")
}

func TestKeyComesFromFlagEnvironmentOrSecret(t *testing.T) {
	const key = rig.Key
	w := newWorld(t, func(spec *v1alpha1.ScannerInstanceSpec) {
		spec.Access = v1alpha1.AccessKeyRequired
		for _, name := range []string{"gone", "ops"} {
			spec.ServiceKeys = append(spec.ServiceKeys, v1alpha1.ServiceKey{Name: name, SecretKeyRef: v1alpha1.SecretKeyRef{LocalRef: v1alpha1.LocalRef{Name: name}, Key: "key"}})
		}
	})
	r := rig.Start(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDC")}, Front: func(f *config.Front) {
		rig.WithKeys(key)(f)
		f.Keys.Required = true
	}})
	rig.Eventually(t, "the sync", func() bool {
		return r.Do(http.MethodGet, "/v1/sync", nil, "Authorization", "Bearer "+key).Field("synced") == "true"
	})
	w.addFront("front", r.URL, corev1.ConditionTrue)

	w.start("screen", "acme", clean).want(exitFailed, "requires a service key", `"ops" not found`)
	w.start("screen", "acme", clean, "--key", key).want(0)
	must(t, w.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "ops"}, StringData: map[string]string{"key": key + "\n"}}))
	w.start("screen", "acme", clean).want(0)
	w.start("check").want(0, "MCP server card")

	for flag, want := range map[string]string{"--show-key=false": "Bearer ${SCANNER_KEY}", "--show-key": "Bearer " + key} {
		c := w.start("connect", flag)
		rig.Eventually(t, "the settings", func() bool { return c.out.String() != "" })
		c.interrupt()
		var settings struct{ MCPServers map[string]mcpServer }
		must(t, json.Unmarshal([]byte(c.want(0)), &settings))
		if got := settings.MCPServers["acme"]; got.URL != r.URL+"/mcp" || got.Headers["Authorization"] != want {
			t.Errorf("with %s the settings are %+v", flag, got)
		}
	}

	t.Setenv(keyVariable, "a-key-that-was-revoked")
	w.start("screen", "acme", clean).want(exitFailed, "HTTP 401", "the run ended before this row")
	w.start("check").want(exitFailed, "checks failed")
}

func TestStatus(t *testing.T) {
	w := newWorld(t, nil)
	w.start("status").want(0, "has not taken up the latest spec", "no ready front")
	w.addFront("front", serving(t).URL, corev1.ConditionTrue)

	c := w.start("status", "scannerinstance/acme", "--watch")
	rig.Eventually(t, "the first status", func() bool { return c.out.String() != "" })
	w.instance.Status.Progress = v1alpha1.Progress{ObservedGeneration: w.instance.Generation, Conditions: []metav1.Condition{
		{Type: "Ready", Status: "True", Reason: "Serving", Message: "all\x1b[2Jwell", LastTransitionTime: metav1.Now()},
	}}
	must(t, w.Status().Update(t.Context(), w.instance))
	rig.Eventually(t, "the condition", func() bool { return strings.Contains(c.out.String(), "Serving") })
	c.interrupt()
	c.want(0, `all\x1b[2Jwell`, "ethereum   [####################] 100%   Synced")
}

func TestStatusCountsReaders(t *testing.T) {
	set := &v1alpha1.ScannerNetworkSet{Status: v1alpha1.ScannerNetworkSetStatus{Readers: 1}}
	onVolume := new(statusView).describe(t.Context(), set)
	set.Spec.Storage = &v1alpha1.Storage{ClickHouse: &v1alpha1.ClickHouse{}}
	if got := new(statusView).describe(t.Context(), set); !strings.Contains(got, "1 of 2 serve") || strings.Contains(onVolume, "Readers") {
		t.Errorf("on ClickHouse:\n%s\non the volume:\n%s", got, onVolume)
	}
}

func TestSyncRows(t *testing.T) {
	got := terminal.Table(append(syncRows("base", ops.SyncStatus{State: "Starting"}), syncRows("tron", ops.SyncStatus{
		State: "Backfilling", Percent: new(99.9), SecondsLeft: new(int64(90)), IndexedBlock: new(uint64(7)), LagBlocks: new(uint64(0)),
		Backfills: []ops.SyncStage{{Name: "history", Blocks: 200, BlocksLeft: 50}, {Name: "freeze_log", Blocks: 9}},
	})...))
	const want = `base        [                    ]    ?   Starting      -   -   -
tron        [###################-]  99%   Backfilling   7   0   1m30s
  history   [###############-----]  75%                         50 blocks
`
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

//go:build e2e

package e2e

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

// busyAddress pays and is paid in the recorded blocks.
const busyAddress = "0x28c6c06298d514db089934071355e5743bf21d60"

// skillCalls has at least one call of every skill. The cards must name these skills and no others.
var skillCalls = map[string][]harness.Object{
	"get-sanctions-status":    {{}},
	"get-sync-status":         {{}, {"chain": "eip155:1"}},
	"get-recent-transactions": {{}, {"chain": "ethereum", "limit": 200}},
	"get-address-compliance":  {{"address": busyAddress}},
	"get-address-exposure":    {{"address": busyAddress}},
	"get-address-risk":        {{"address": busyAddress}, {"address": busyAddress, "chain": "ethereum"}},
	"get-address-approvals":   {{"address": busyAddress}},
	"get-wallet-graph-walk":   {{"address": busyAddress, "token": "USDT", "window": "all"}},
}

// clockFields may differ between two calls with no change in the data.
var clockFields = []string{"freshness_seconds", "computed_at"}

func TestRecordedMainnet(t *testing.T) {
	s := harness.New(t)
	instance := newInstance("mainnet", recordedEthereum(t, s), recordedList(t, s))
	applied := time.Now()
	s.Create(instance)
	s.WaitReady(instance)
	t.Logf("Ready %.1f s after the apply", time.Since(applied).Seconds())
	callers := harness.Callers(t, instance)
	rest := callers["REST"]
	waitSynced(t, rest)
	t.Logf("synced %.1f s after the apply", time.Since(applied).Seconds())

	t.Run("the transfers are the recorded ones", func(t *testing.T) {
		for name, call := range callers {
			if diff := cmp.Diff(recordedTotals, totalsByToken(t, allTransfers(t, call))); diff != "" {
				t.Errorf("through %s (-want +got):\n%s", name, diff)
			}
		}
	})

	t.Run("the list has OFAC's addresses", func(t *testing.T) {
		if got := ask[listCounts](t, rest, "get-sanctions-status", nil); got != recordedListCounts {
			t.Errorf("got %+v, want %+v", got, recordedListCounts)
		}
	})

	t.Run("every protocol gives the same object as REST", func(t *testing.T) {
		for skill, calls := range skillCalls {
			for _, params := range calls {
				want := steadyAnswer(t, rest, skill, params)
				for name, call := range callers {
					if diff := cmp.Diff(want, steadyAnswer(t, call, skill, params)); diff != "" {
						t.Errorf("%s %v (-REST +%s):\n%s", skill, params, name, diff)
					}
				}
			}
		}
	})

	t.Run("the agent card lists what is served", func(t *testing.T) {
		var got []string
		for _, skill := range harness.AgentCard(t, instance.Status.URL).Skills {
			got = append(got, skill.ID)
		}
		slices.Sort(got)
		if want := slices.Sorted(maps.Keys(skillCalls)); !slices.Equal(got, want) {
			t.Errorf("skills = %v, want %v", got, want)
		}
	})

	t.Run("the MCP server card leads to what is served", func(t *testing.T) {
		checkServerCard(t, instance.Status.Endpoints.MCPServerCard)
	})

	t.Run("the conditions follow the data", func(t *testing.T) {
		s := s.In(t)
		s.WaitCondition(instance, v1alpha1.ConditionSanctionsFresh, metav1.ConditionTrue, v1alpha1.ReasonFresh)
		s.WaitCondition(instance, v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonSynced)
	})
}

func steadyAnswer(t *testing.T, call harness.Caller, skill string, params harness.Object) harness.Object {
	t.Helper()
	answer := ask[harness.Object](t, call, skill, params)
	for _, field := range clockFields {
		if answer[field] != nil {
			answer[field] = "set"
		}
	}
	return answer
}

func checkServerCard(t *testing.T, url string) {
	t.Helper()
	object, err := harness.Get(t.Context(), harness.NewHTTPClient(), url)
	if err != nil {
		t.Fatal(err)
	}
	card, err := harness.As[struct {
		Version string
		Remotes []struct{ URL string }
	}](object)
	if err != nil || len(card.Remotes) == 0 {
		t.Fatalf("no remote in %v (error: %v)", object, err)
	}
	session := harness.MCPSession(t, harness.NewHTTPClient(), card.Remotes[0].URL)
	if live := session.InitializeResult().ServerInfo.Version; live != card.Version {
		t.Errorf("the server is at version %q and its card at %q", live, card.Version)
	}
	got, want := map[string]bool{}, map[string]bool{}
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		got[tool.Name] = true
	}
	for skill := range skillCalls {
		want[harness.ToolName(skill)] = true
	}
	if !maps.Equal(got, want) {
		t.Errorf("tools = %v, want %v", got, want)
	}
}

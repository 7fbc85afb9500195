//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/hack/devnet/solana"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

// rpcKey stands for a provider's key, and is in the path of every RPC URL.
const rpcKey = "k3yOfTheProv1der5f0c2a9e"

// story is a simulated network on which a listed address pays one address 250, and another is paid 70 and frozen.
type story struct {
	network, token       string
	node                 http.Handler
	listed, paid, frozen string
}

func contractStory(network, token string, issuer devnet.Issuer, newNode func(devnet.Options) *devnet.Node) story {
	known := chain.Known(network)
	contract, format := known.Token(token).Address, known.Family.Format
	listed, paid, frozen := devnet.Account(network+" listed"), devnet.Account(network+" paid"), devnet.Account(network+" frozen")
	node := newNode(devnet.Options{Head: known.Token(token).FirstBlock + 1000, HeadTime: time.Now().Add(-time.Minute), Finality: 2})
	node.Mine(devnet.Transfer(contract, listed, paid, devnet.Dollars(250)))
	node.Mine(devnet.Transfer(contract, devnet.Account("funder"), frozen, devnet.Dollars(70)), issuer.Freeze(contract, frozen))
	node.MineEmpty(3)
	return story{network, token, node, format(listed), format(paid), format(frozen)}
}

func solanaStory() story {
	listed, paid, frozen := solana.Account("listed"), solana.Account("paid"), solana.Account("frozen")
	node := solana.New(solana.Options{})
	node.Mine(solana.Transfer(solana.USDC, listed, paid, solana.Dollars(250)))
	node.Skip(2)
	node.Mine(solana.Transfer(solana.USDC, solana.Account("funder"), frozen, solana.Dollars(70)), solana.Freeze(solana.USDC, frozen))
	format := chain.Solana.Format
	return story{"solana", "USDC", node, format(listed), format(paid), format(frozen)}
}

// serveWithKeys makes an instance whose networks each have two endpoints with the key in their URLs. The first
// refuses every call and repeats the URL, as some providers do, so that the index has a key to leak.
func serveWithKeys(s *harness.Scenario, stories []story) *v1alpha1.ScannerInstance {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "rpc"}, StringData: map[string]string{}}
	endpoint := func(name string, handler http.Handler) v1alpha1.Endpoint {
		secret.StringData[name] = fmt.Sprintf("%s/v2/%s", s.Serve(handler).URL, rpcKey)
		return v1alpha1.Endpoint{URLFrom: &v1alpha1.SecretKeyRef{LocalRef: v1alpha1.LocalRef{Name: secret.Name}, Key: name}}
	}
	refusing := endpoint("refusing", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "the plan has run out for "+r.URL.Path, http.StatusForbidden)
	}))
	var networks []v1alpha1.Network
	var list []byte
	for _, story := range stories {
		networks = append(networks, v1alpha1.Network{
			Name: story.network, Tokens: []string{story.token}, History: "10m", RPC: []v1alpha1.Endpoint{refusing, endpoint(story.network, story.node)},
		})
		list = fmt.Appendln(list, story.listed)
	}
	instance := instanceOf("families", serveFile(s, list), networks...)
	s.Create(secret, instance)
	return instance
}

func TestThreeFamiliesAtOnce(t *testing.T) {
	s := harness.New(t)
	stories := []story{
		contractStory("ethereum", "USDC", devnet.Circle, devnet.New),
		contractStory("tron", "USDT", devnet.TetherIndexed, devnet.NewTron),
		solanaStory(),
	}
	instance := serveWithKeys(s, stories)
	s.WaitReady(instance)
	s.WaitCondition(instance, v1alpha1.ConditionSanctionsFresh, metav1.ConditionTrue, v1alpha1.ReasonFresh)
	s.WaitCondition(instance, v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonSynced)
	rest := harness.Callers(t, instance)["REST"]
	for _, story := range stories {
		t.Run(story.network, func(t *testing.T) { story.check(t, rest) })
	}

	t.Run("no record holds the key", func(t *testing.T) {
		s := s.In(t)
		before := s.Records()
		// Only a failure of every endpoint is reported, so the good ones go.
		s.Edit(instance, func() {
			for i := range instance.Spec.Networks {
				instance.Spec.Networks[i].RPC = instance.Spec.Networks[i].RPC[:1]
			}
		})
		s.WaitReady(instance)
		s.WaitCondition(instance, v1alpha1.ConditionSynced, metav1.ConditionFalse, "RPCFailing")
		after := s.Records()
		for _, story := range stories {
			after["the sync status of "+story.network] = fmt.Sprint(ask[harness.Object](t, rest, "get-sync-status", harness.Object{"chain": story.network}))
		}
		quoted := false
		for _, records := range []map[string]string{before, after} {
			for name, text := range records {
				quoted = quoted || strings.Contains(text, "the plan has run out")
				if strings.Contains(text, rpcKey) {
					t.Errorf("the key is in %s:\n%s", name, text)
				}
			}
		}
		if !quoted {
			t.Error("no record quotes the provider's refusal, so none could have held the key")
		}
	})
}

type screening struct {
	Coverage   string `json:"coverage_status"`
	Sanctioned bool   `json:"sanctioned"`
	Freeze     []struct {
		Status string `json:"status"`
	} `json:"freeze"`
	Reasons []string `json:"reasons"`
}

func (s story) check(t *testing.T, call harness.Caller) {
	onDemand := s.network == "solana"
	status := ask[harness.Object](t, call, "get-sync-status", harness.Object{"chain": s.network})
	if status["synced"] != true || status["on_demand"] != onDemand {
		t.Errorf("the sync status is %v", status)
	}
	// The form of an address picks its network.
	screen := func(skill, address string) screening {
		return ask[screening](t, call, skill, harness.Object{"address": address})
	}
	for address, want := range map[string]string{s.paid: "direct_exposure", s.frozen: "frozen"} {
		harness.Eventually(t, "the risk of "+address, func() error {
			if got := screen("get-address-risk", address); !slices.Contains(got.Reasons, want) || (got.Coverage == "complete") != onDemand {
				return fmt.Errorf("it is %+v, want the reason %s", got, want)
			}
			return nil
		})
	}
	for address, want := range map[string]string{s.listed: "clear", s.paid: "clear", s.frozen: "frozen"} {
		got := screen("get-address-compliance", address)
		if len(got.Freeze) != 1 || got.Freeze[0].Status != want || got.Sanctioned != (address == s.listed) {
			t.Errorf("%s: got %+v, want %s", address, got, want)
		}
	}
	var got []string
	for _, transfer := range ask[struct{ Items []transfer }](t, call, "get-recent-transactions", harness.Object{"chain": s.network}).Items {
		got = append(got, fmt.Sprintf("%s %s to %s", transfer.Amount.Amount, transfer.Amount.Token, transfer.Recipient))
	}
	want := []string{fmt.Sprintf("70000000 %s to %s", s.token, s.frozen), fmt.Sprintf("250000000 %s to %s", s.token, s.paid)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("transfers (-want +got):\n%s", diff)
	}
}

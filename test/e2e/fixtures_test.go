//go:build e2e

package e2e

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

// The right answers, which come with the recordings and owe nothing to this project's code.
var (
	recordedListCounts = listCounts{EVM: 81, Tron: 108, Solana: 1, Total: 190}
	recordedTotals     = map[string]tokenTotal{
		"USDT": {92, "1675641655756"},
		"USDC": {84, "15237573001971"},
		"DAI":  {14, "186010760449649219212939"},
		"USDP": {1, "1299980000000000000000"},
	}
)

// chainNode is an Ethereum node that Pods can reach.
type chainNode struct {
	*harness.Upstream
	chain      *devnet.Node
	startBlock int64
}

// recordedEthereum replays mainnet blocks 14000000 to 14000012.
func recordedEthereum(t *testing.T, s *harness.Scenario) chainNode {
	t.Helper()
	node, err := devnet.Replay(recorded.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	return chainNode{s.Serve(node), node, devnet.ReplayFirst}
}

// simulatedEthereum has 20 blocks of made-up transfers, and grows when the test mines. It needs no recorded data.
func simulatedEthereum(s *harness.Scenario) chainNode {
	const start, blocks = 20_000_000, 20
	node := devnet.New(devnet.Options{
		Head: start - 1, HeadTime: time.Now().Add(-time.Minute), BlockTime: time.Second, Finality: 5,
	})
	traffic := devnet.NewTraffic(1, 100)
	for range blocks {
		node.Mine(traffic.Next(6)...)
	}
	return chainNode{s.Serve(node), node, start}
}

// recordedList serves all 121 MB of OFAC's file of 2025-11-19.
func recordedList(t *testing.T, s *harness.Scenario) *harness.Upstream {
	t.Helper()
	return serveFile(s, recorded.Read(t, "ofac/sdn_advanced-2025-11-19.xml.bz2"))
}

// simulatedList names one made-up address.
func simulatedList(s *harness.Scenario) *harness.Upstream {
	return serveFile(s, []byte(chain.EVM.Format(devnet.Account("listed"))+"\n"))
}

func serveFile(s *harness.Scenario, data []byte) *harness.Upstream {
	return s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}))
}

// newInstance indexes the node.
func newInstance(name string, node chainNode, list *harness.Upstream) *v1alpha1.ScannerInstance {
	return instanceOf(name, list, v1alpha1.Network{Name: "ethereum", RPC: []v1alpha1.Endpoint{{URL: node.URL}}, StartBlock: &node.startBlock})
}

// instanceOf puts the rate limit out of the way, since all of a test's clients share one address.
func instanceOf(name string, list *harness.Upstream, networks ...v1alpha1.Network) *v1alpha1.ScannerInstance {
	return &v1alpha1.ScannerInstance{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.ScannerInstanceSpec{
			Networks:   networks,
			Sanctions:  &v1alpha1.Sanctions{URLs: []v1alpha1.URL{list.URL}},
			RateLimits: v1alpha1.RateLimits{PublicPerMinute: 600_000, Burst: 10_000},
		},
	}
}

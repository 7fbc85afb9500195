//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

func TestNewBlockIsServed(t *testing.T) {
	s := harness.New(t)
	node := simulatedEthereum(s)
	instance := newInstance("following", node, simulatedList(s))
	s.Create(instance)
	s.WaitReady(instance)
	rest := harness.REST(harness.NewHTTPClient(), instance.Status.Endpoints.REST)
	waitSynced(t, rest)

	block := node.chain.Mine(devnet.Transfer(devnet.USDT, devnet.Account("payer"), devnet.Account("payee"), devnet.Dollars(7)))
	harness.Eventually(t, "the new transfer", func() error {
		got, want := allTransfers(t, rest), len(node.chain.Transfers())
		if len(got) != want || got[0].TxHash != block.Txs[0].String() {
			return fmt.Errorf("%d transfers, want %d with %s first", len(got), want, block.Txs[0])
		}
		return nil
	})
}

func TestDeletedIndexPodResumes(t *testing.T) {
	s := harness.New(t)
	node := recordedEthereum(t, s)
	instance := newInstance("resumed", node, simulatedList(s))
	s.Create(instance)
	s.WaitReady(instance)
	rest := harness.REST(harness.NewHTTPClient(), instance.Status.Endpoints.REST)
	waitSynced(t, rest)
	before := allTransfers(t, rest)
	if diff := cmp.Diff(recordedTotals, totalsByToken(t, before)); diff != "" {
		t.Fatalf("before the restart (-want +got):\n%s", diff)
	}

	// With the node down, the rows can only come from the volume.
	node.SetDown(true)
	pod := s.IndexPod(instance.Status.NetworkSet)
	deleted := time.Now()
	s.Delete(pod)
	s.WaitGone(pod)
	harness.Eventually(t, "the new index to answer", func() error {
		_, err := rest(t.Context(), "get-recent-transactions", nil)
		return err
	})
	t.Logf("answering %.1f s after the delete", time.Since(deleted).Seconds())
	if diff := cmp.Diff(before, allTransfers(t, rest)); diff != "" {
		t.Errorf("from the volume alone (-before +after):\n%s", diff)
	}

	node.SetDown(false)
	waitSynced(t, rest)
	if diff := cmp.Diff(before, allTransfers(t, rest)); diff != "" {
		t.Errorf("after following the node again (-before +after):\n%s", diff)
	}
	s.WaitReady(instance)
}

//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

const appliedManifest = `
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: applied}
spec:
  networks: [{name: ethereum, rpc: [{url: %q}], startBlock: %d}]
  sanctions: {urls: [%q]}
`

func TestDeletedInstanceResumesOnItsVolume(t *testing.T) {
	s := harness.New(t)
	node, file := simulatedEthereum(s), filepath.Join(t.TempDir(), "instance.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, appliedManifest, node.URL, node.startBlock, simulatedList(s).URL), 0o600); err != nil {
		t.Fatal(err)
	}
	// A connection made before the Service has a Pod may hang, and would count against the time.
	impatient := harness.NewOneShotHTTPClient()
	impatient.Timeout = time.Second
	base := "http://applied-front." + s.Namespace + ".svc:8080/v1"
	apply := func() {
		applied := time.Now()
		s.Run("kubectl", "--namespace", s.Namespace, "apply", "--filename", file)
		// The node's DNS would cache the name's absence.
		s.Run("kubectl", "--namespace", s.Namespace, "wait", "--for", "create", "service/applied-front")
		harness.Eventually(t, "the first answer", func() error {
			_, err := harness.REST(impatient, base)(t.Context(), "get-recent-transactions", nil)
			return err
		})
		t.Logf("first answer %.1f s after kubectl apply", time.Since(applied).Seconds())
	}
	apply()
	rest := harness.REST(harness.NewOneShotHTTPClient(), base)
	waitSynced(t, rest)
	before, claim := allTransfers(t, rest), onlyClaim(t, s)

	s.Run("kubectl", "--namespace", s.Namespace, "delete", "--filename", file)
	harness.Eventually(t, "the children to go", func() error {
		if left := s.Run("kubectl", "--namespace", s.Namespace, "get", "scannernetworksets,services,secrets,pods", "--output", "name"); left != "" {
			return fmt.Errorf("left: %s", left)
		}
		return nil
	})
	// With the node down, the rows can only come from the volume.
	node.SetDown(true)
	apply()
	if now := onlyClaim(t, s); now.UID != claim.UID {
		t.Error("the instance has a new claim")
	}
	if diff := cmp.Diff(before, allTransfers(t, rest)); diff != "" || len(before) == 0 {
		t.Errorf("of %d transfers (-before +after):\n%s", len(before), diff)
	}

	node.SetDown(false)
	block := node.chain.Mine(devnet.Transfer(devnet.USDT, devnet.Account("payer"), devnet.Account("payee"), devnet.Dollars(7)))
	harness.Eventually(t, "indexing to resume", func() error {
		if got := allTransfers(t, rest); len(got) != len(before)+1 || got[0].TxHash != block.Txs[0].String() {
			return fmt.Errorf("%d transfers, want %d", len(got), len(before)+1)
		}
		return nil
	})
}

func TestCorrectedImageNeedsNoPodDeleted(t *testing.T) {
	const missing = "localhost/missing:1"
	s := harness.New(t)
	instance := newInstance("corrected", simulatedEthereum(s), simulatedList(s))
	// The bad revision is first the only one, and then follows a good one: a StatefulSet treats the two differently.
	instance.Spec.Image = missing
	s.Create(instance)
	correct := func() {
		harness.Eventually(t, "the index to fail its pull", func() error {
			var pod corev1.Pod
			if err := s.Kube.Get(t.Context(), client.ObjectKey{Name: "corrected-index-0"}, &pod); err != nil {
				return err
			}
			for _, c := range pod.Status.ContainerStatuses {
				if w := c.State.Waiting; w != nil && c.Image == missing && (w.Reason == "ErrImagePull" || w.Reason == "ImagePullBackOff") {
					return nil
				}
			}
			return fmt.Errorf("it has %v", pod.Status.ContainerStatuses)
		})
		corrected := time.Now()
		s.Edit(instance, func() { instance.Spec.Image = "" })
		s.WaitReady(instance)
		t.Logf("Ready %.1f s after the image was corrected", time.Since(corrected).Seconds())
		waitSynced(t, harness.REST(harness.NewOneShotHTTPClient(), instance.Status.Endpoints.REST))
	}
	correct()
	s.Edit(instance, func() { instance.Spec.Image = missing })
	correct()
}

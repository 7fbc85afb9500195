//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

// manifestTemplate takes further lines of the spec. Its URLs are local in case a manifest is wrongly accepted.
const manifestTemplate = `apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: bad}
spec:
  sanctions: {urls: ["%s"]}
  %s
`

func TestBadManifestIsRefusedByField(t *testing.T) {
	s := harness.New(t)
	nowhere := s.Serve(http.NotFoundHandler()).URL
	rpc := fmt.Sprintf(`rpc: [{url: "%s"}]`, nowhere)
	network := "networks: [{name: ethereum, " + rpc + "}]\n  "

	for _, c := range []struct {
		name, spec string
		want       []string
	}{
		{"unknown network", "networks: [{name: etherium, " + rpc + "}]", []string{"spec.networks[0].name", "unknown network"}},
		{"no RPC", "networks: [{name: ethereum}]", []string{"spec.networks", "rpc"}},
		{"empty RPC list", "networks: [{name: ethereum, rpc: []}]", []string{"spec.networks[0].rpc"}},
		{"zero rate limit", network + "rateLimits: {publicPerMinute: 0}", []string{"spec.rateLimits.publicPerMinute"}},
		{"unknown field", network + "replica: 2", []string{"spec.replica", "unknown field"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			manifest := fmt.Sprintf(manifestTemplate, nowhere, c.spec)
			err := s.In(t).Submit(manifest)
			if err == nil {
				t.Fatal("the API server accepted it")
			}
			refusals := map[string]string{"the API server": err.Error(), "scanner serve": harness.ServeRefusal(t, manifest)}
			for who, refusal := range refusals {
				for _, want := range c.want {
					if !strings.Contains(refusal, want) {
						t.Errorf("%s does not say %q in: %s", who, want, refusal)
					}
				}
			}
		})
	}
}

func TestMissingSecretHeals(t *testing.T) {
	s := harness.New(t)
	node := simulatedEthereum(s)
	instance := newInstance("healed", node, simulatedList(s))
	ref := &v1alpha1.SecretKeyRef{LocalRef: v1alpha1.LocalRef{Name: "node-urls"}, Key: "ethereum"}
	instance.Spec.Networks[0].RPC = []v1alpha1.Endpoint{{URLFrom: ref}}
	s.Create(instance)

	ready := s.WaitCondition(instance, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonSecretNotFound)
	if !strings.Contains(ready.Message, ref.Name) {
		t.Errorf("the condition does not name the Secret: %s", ready.Message)
	}

	s.Create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: ref.Name},
		StringData: map[string]string{ref.Key: string(node.URL)},
	})
	s.WaitReady(instance)
	waitSynced(t, harness.REST(harness.NewHTTPClient(), instance.Status.Endpoints.REST))
}

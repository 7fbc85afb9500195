package plugin

import (
	"path/filepath"
	"strings"
	"testing"
)

const reviewed = `
apiVersion: v1
kind: Namespace
metadata: {name: prod}
---
apiVersion: v1
kind: Secret
metadata: {name: rpc}
stringData: {ethereum: "https://rpc.example/hunter2"}
sops: {version: 3.9.0}
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata: {name: acme}
spec:
  replicas: 3
  egress: {caConfigMapRef: {name: ca}, proxy: {urlFrom: {name: rpc, key: ethereum}}}
  networks: [{name: ethereum, tokens: [USDC], rpc: [{urlFrom: {name: rpc, key: ethereum}}]}]
  sanctions: {configMapRef: {name: kept-elsewhere}}
  serviceKeys: [{name: ops, secretKeyRef: {name: kept-elsewhere, key: ops}}]
`

func rendering(t *testing.T, manifest string, args ...string) *command {
	w := &world{t: t, stdin: manifest, flags: []string{"--kubeconfig", filepath.Join(t.TempDir(), "absent")}}
	return w.start(append([]string{"render", "-f", "-"}, args...)...)
}

func TestRenderOwesNothingToSecrets(t *testing.T) {
	got := rendering(t, reviewed).want(0, "kind: ScannerNetworkSet", "kind: StatefulSet", "kind: PersistentVolumeClaim",
		"kind: Deployment", "kind: Secret", "kind: PodDisruptionBudget", "kind: NetworkPolicy", "SSL_CERT_DIR", "replicas: 3", "namespace: default")
	if strings.Contains(got, "hunter2") || strings.Contains(got, "\ndata:") {
		t.Errorf("a Secret's value is in:\n%s", got)
	}
	if rendering(t, strings.ReplaceAll(reviewed, "hunter2", "other")).want(0) != got {
		t.Error("the output changes with a Secret's value")
	}
	if rendering(t, reviewed+"  card: {name: Renamed}\n").want(0) == got {
		t.Error("the output does not show that the fronts would restart")
	}
}

func TestRenderRefuses(t *testing.T) {
	const tenant = "{apiVersion: scanner-operator.io/v1alpha1, kind: ScannerInstance, metadata: {name: a, namespace: one}, spec: {networkSetRef: {name: b}}}"
	for manifest, want := range map[string]string{
		reviewed + "  replica: 2\n":                                    "spec.replica",
		strings.Replace(reviewed, "USDC", "NOPE", 1):                   "spec.networks[0].tokens",
		strings.Replace(reviewed, "ScannerInstance", "Scanner", 1):     "kind: must be",
		strings.Replace(reviewed, "scanner-operator.io", "scanner", 1): "apiVersion: must be",
		tenant:                         "spec.networkSetRef",
		"{apiVersion: v1, kind: Pod}":  "there is no ScannerInstance",
		"{apiVersion: v1, kind: List}": "kind: must be",
	} {
		if got := rendering(t, manifest).want(exitFailed, want); got != "" {
			t.Errorf("printed despite the error:\n%s", got)
		}
	}
	rendering(t, tenant, "-n", "two").want(exitFailed, "--namespace")
}

func TestRenderTakesEverySample(t *testing.T) {
	samples, _ := filepath.Glob("../config/samples/*.yaml")
	if len(samples) == 0 {
		t.Fatal("there are no samples")
	}
	for _, sample := range samples {
		rendering(t, "", "-f", sample).want(0, "kind: Deployment", "kind: StatefulSet")
	}
}

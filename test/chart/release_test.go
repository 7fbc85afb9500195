package chart_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const instance = `{apiVersion: scanner-operator.io/v1alpha1, kind: ScannerInstance, metadata: {name: acme}, spec: {
  networks: [{name: base, rpc: [{url: "http://127.0.0.1:1"}]}], sanctions: {urls: ["http://127.0.0.1:1"]}}}`

// The steps share one API server, which is most of their cost, and each goes on from the last.
func TestAConfinedReleaseFromInstallToUninstall(t *testing.T) {
	c := startCluster(t)
	for _, namespace := range []string{home, "a", "b", "outside"} {
		c.do(t, "kubectl create namespace "+namespace)
	}
	const install = "helm upgrade --install " + release + " --namespace " + home + " --set watchNamespaces={a,b}"
	c.do(t, install, olderChart(t))
	const singular = "kubectl get crd scannerinstances.scanner-operator.io -o jsonpath={.spec.names.singular}"
	same(t, "the older CRD", "older", c.do(t, singular))
	c.do(t, install, chart)
	same(t, "the CRD after an upgrade", "scannerinstance", c.do(t, singular))
	c.do(t, "kubectl wait crd --all --for condition=Established")

	first := c.startOperator(t)
	for _, namespace := range []string{"outside", "a"} {
		c.do(t, "kubectl create -n "+namespace+" -f", write(t, instance))
	}
	c.awaitChildren(t, "a")

	t.Run("its account can do nothing elsewhere", func(t *testing.T) {
		for _, command := range []string{"get secrets -n outside", "get secrets -n " + home, "get secrets -A", "get namespaces", "get namespace outside", "get leases -n " + home} {
			if _, err := run(t, c.account, "kubectl", strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), "Forbidden") {
				t.Errorf("kubectl %s: %v", command, err)
			}
		}
	})
	t.Run("the rules and the dashboard name real metrics", func(t *testing.T) { checkMetrics(t, first.metricsURL) })

	second, leader := c.startOperator(t), c.leader(t)
	second.await(t, "acquire leader lease")
	if leader == "" || strings.Contains(read(t, second.logFile), "Starting workers") {
		t.Errorf("the second operator does not stand by for %q", leader)
	}
	must(t, first.stop())
	stopped := time.Now()
	if c.leader(t) == leader {
		t.Error("the leader did not give up its lease")
	}
	second.await(t, "Starting workers")
	t.Logf("the standby took over %.1f s after the leader ended", time.Since(stopped).Seconds())
	c.do(t, "kubectl create -n b -f", write(t, instance))
	c.awaitChildren(t, "b")
	must(t, second.stop())

	same(t, "objects outside", "", c.do(t, "kubectl -n outside get scannernetworksets,deployments,secrets -o name"))
	for line := range strings.Lines(read(t, first.logFile) + read(t, second.logFile)) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "forbidden") {
			t.Errorf("the log has: %s", line)
		}
	}

	c.do(t, "helm uninstall "+release+" --namespace "+home)
	same(t, "the operator's own objects", "", c.do(t, "kubectl get deployments,roles,clusterroles -A -o name -l app.kubernetes.io/managed-by=Helm"))
	same(t, "what an uninstall leaves", "acme acme-index", c.do(t, "kubectl -n a get scannerinstances,pvc -o jsonpath={.items[*].metadata.name}"))
}

func (c *cluster) awaitChildren(t *testing.T, namespace string) {
	t.Helper()
	c.do(t, "kubectl -n "+namespace+" wait --timeout 1m --for create deployment/acme-front")
	c.do(t, "kubectl -n "+namespace+" wait --timeout 1m --for create statefulset/acme-index")
	c.do(t, "kubectl -n "+namespace+" wait --timeout 1m --for condition=Reconciling scannerinstance/acme")
}

// olderChart is a copy of the chart in which a CRD differs.
func olderChart(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(chart)))
	crd := filepath.Join(dir, "files/crds/scanner-operator.io_scannerinstances.yaml")
	must(t, os.WriteFile(crd, []byte(strings.Replace(read(t, crd), "singular: scannerinstance", "singular: older", 1)), 0o600))
	return dir
}

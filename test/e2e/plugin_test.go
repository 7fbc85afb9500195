//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

func TestPlugin(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(os.Getenv("SCANNER_PLUGIN"))+":"+os.Getenv("PATH"))
	s := harness.New(t)
	kubectl := func(code int, stdin string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "kubectl", append(args, "-n", s.Namespace)...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != code {
			t.Fatalf("kubectl %v: %v, want exit code %d\n%.2000s\n%s", args, err, code, out, &stderr)
		}
		return string(out)
	}
	instance := newInstance("acme", simulatedEthereum(s), simulatedList(s))
	instance.APIVersion, instance.Kind, instance.Spec.Replicas = v1alpha1.GroupVersion.String(), v1alpha1.InstanceKind, 2
	manifest, err := yaml.Marshal(instance)
	if err != nil {
		t.Fatal(err)
	}
	s.Create(instance)
	s.WaitReady(instance)
	waitSynced(t, harness.Callers(t, instance)["REST"])

	compareChildren(t, kubectl(0, string(manifest), "scanner", "render", "-f", "-"), kubectl(0, "", "get", "-o", "json",
		"scannernetworksets,deployments,statefulsets,services,secrets,pvc,pdb,networkpolicies,ingresses", "-l", "app.kubernetes.io/managed-by=scanner-operator"))
	if status := kubectl(0, "", "scanner", "status"); !strings.Contains(status, "Serving") || !strings.Contains(status, "] 100%") {
		t.Errorf("the status is:\n%s", status)
	}
	for _, count := range []int{10, 10_000} {
		var addresses strings.Builder
		fmt.Fprintln(&addresses, chain.EVM.Format(devnet.Account("listed")))
		for i := range count - 1 {
			fmt.Fprintln(&addresses, chain.EVM.Format(devnet.Account(fmt.Sprint("customer", count, i))))
		}
		began := time.Now()
		out := kubectl(2, addresses.String(), "scanner", "screen", "acme", "-f", "-", "-o", "csv")
		t.Logf("screened %d addresses in %.2f s", count, time.Since(began).Seconds())
		if strings.Count(out, ",severe,") != 1 || strings.Count(out, ",none,ethereum,") != count-1 {
			t.Errorf("want one severe and the rest none, got:\n%.2000s", out)
		}
	}

	// The new key replaces the fronts, and the connection has to follow.
	mcpURL, oldFronts := pluginConnect(t, s.Namespace), s.FrontPods(instance)
	key := strings.TrimSpace(kubectl(0, "", "scanner", "key", "create", "acme", "ops"))
	s.Edit(instance, func() { instance.Spec.Access = v1alpha1.AccessKeyRequired })
	s.WaitReady(instance)
	for _, pod := range oldFronts {
		s.WaitGone(&pod)
	}
	kubectl(0, "", "scanner", "check")
	kubectl(0, "", "scanner", "check", "--key", key)
	kubectl(1, "", "scanner", "check", "--key", "not-"+key)
	harness.Eventually(t, "the connection to reach a new front", func() error {
		_, err := harness.Get(t.Context(), harness.NewOneShotHTTPClient(), strings.TrimSuffix(mcpURL, "/mcp")+"/v1/sync")
		if !strings.Contains(fmt.Sprint(err), "unauthorized") {
			return fmt.Errorf("want a refusal for want of a key, got %w", err)
		}
		return nil
	})
}

// pluginConnect runs until the test ends, and returns the URL in its settings once a tool has answered there.
func pluginConnect(t *testing.T, namespace string) string {
	t.Helper()
	cmd := exec.Command("kubectl", "scanner", "connect", "--port", "0", "-n", namespace) //nolint:noctx // it is ended by a signal below
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGINT)
		if err := cmd.Wait(); err != nil {
			t.Errorf("connect ended with %v", err)
		}
	})
	var settings struct {
		MCPServers map[string]struct{ URL string }
	}
	if err := json.NewDecoder(stdout).Decode(&settings); err != nil {
		t.Fatal(err)
	}
	url := settings.MCPServers["acme"].URL
	session := harness.MCPSession(t, harness.NewHTTPClient(), url)
	defer session.Close()
	waitSynced(t, harness.MCPTool(session))
	return url
}

// compareChildren wants every rendered field in the cluster, and no child there but the rendered ones and the root Secret.
func compareChildren(t *testing.T, rendered, listed string) {
	t.Helper()
	// Digests cover the credentials, which a preview does not have.
	digests := regexp.MustCompile(`\b[0-9a-f]{16}\b`)
	rendered = strings.ReplaceAll(rendered, " limits: {}\n", "\n") // the API server drops an empty map
	title := func(o harness.Object) string {
		return fmt.Sprint(o["kind"], "/", o["metadata"].(map[string]any)["name"])
	}
	var live struct{ Items []harness.Object }
	if err := json.Unmarshal([]byte(digests.ReplaceAllString(listed, "digest")), &live); err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(digests.ReplaceAllString(rendered, "digest"), "\n---\n") {
		var want harness.Object
		if err := yaml.Unmarshal([]byte(document), &want); err != nil {
			t.Fatal(err)
		}
		at := slices.IndexFunc(live.Items, func(o harness.Object) bool { return title(o) == title(want) })
		if at < 0 {
			t.Fatalf("the operator made no %s", title(want))
		}
		if !equality.Semantic.DeepDerivative(want, live.Items[at]) {
			t.Errorf("rendered:\n%v\nmade:\n%v", want, live.Items[at])
		}
		live.Items = slices.Delete(live.Items, at, at+1)
	}
	for _, extra := range live.Items {
		if title(extra) != "Secret/acme-index-root" {
			t.Errorf("%s was not rendered", title(extra))
		}
	}
}

package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// release is the name under which hack/lib.sh installs the chart.
const release = "scanner-operator"

// Run runs a program on the node, and returns its output.
func (s *Scenario) Run(program string, args ...string) string {
	s.t.Helper()
	// Cleanups run after the test's context has ended.
	cmd := exec.CommandContext(context.WithoutCancel(s.t.Context()), program, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// Release changes the operator's own installation.
type Release struct {
	s      *Scenario
	values string
}

// Release returns the installed release, and puts it back as it was when the test ends.
func (s *Scenario) Release() *Release {
	s.t.Helper()
	r := &Release{s, filepath.Join(s.t.TempDir(), "values.yaml")}
	check(s.t, os.WriteFile(r.values, []byte(r.helm("get", "values", release, "--output", "yaml")), 0o600))
	s.t.Cleanup(func() { r.Upgrade() })
	return r
}

func (r *Release) helm(args ...string) string {
	r.s.t.Helper()
	return r.s.Run("helm", append(args, "--namespace", operatorNamespace)...)
}

// Upgrade installs or upgrades the chart, with its first values and these flags.
func (r *Release) Upgrade(flags ...string) {
	r.s.t.Helper()
	chart := filepath.Join(setting(r.s.t, "REPO"), "charts", release)
	r.helm(append([]string{"upgrade", "--install", release, chart, "--values", r.values, "--wait", "--timeout", "2m"}, flags...)...)
}

// Uninstall returns once no operator runs.
func (r *Release) Uninstall() {
	r.s.t.Helper()
	pods := r.pods()
	r.helm("uninstall", release)
	for _, pod := range pods {
		r.s.Run("kubectl", "--namespace", operatorNamespace, "wait", "--timeout", "1m", "--for", "delete", "pod/"+pod.Name)
	}
}

// Killer returns a function that ends the operator with SIGKILL, so that it gives up no lease. Deleting its Pod would warn it.
func (r *Release) Killer() func() {
	r.s.t.Helper()
	pods := r.pods()
	if len(pods) != 1 {
		r.s.t.Fatalf("%d operator Pods, want 1", len(pods))
	}
	id := strings.TrimPrefix(pods[0].Status.ContainerStatuses[0].ContainerID, "containerd://")
	return func() { r.s.Run("ctr", "--namespace", "k8s.io", "tasks", "kill", "--signal", "SIGKILL", id) }
}

// RuntimeImage is the image that the operator gives to fronts and indexes.
func (r *Release) RuntimeImage() string {
	r.s.t.Helper()
	for _, arg := range r.pods()[0].Spec.Containers[0].Args {
		if image, ok := strings.CutPrefix(arg, "--runtime-image="); ok {
			return image
		}
	}
	r.s.t.Fatal("the chart names no runtime image")
	return ""
}

func (r *Release) pods() []corev1.Pod {
	r.s.t.Helper()
	kube, err := connect()
	check(r.s.t, err)
	var pods corev1.PodList
	check(r.s.t, kube.List(r.s.t.Context(), &pods, client.InNamespace(operatorNamespace)))
	return pods.Items
}

// Retag gives an image on the node a second name, which stands for another release.
func (s *Scenario) Retag(image string) string {
	s.t.Helper()
	s.Run("ctr", "--namespace", "k8s.io", "images", "tag", "--force", image, image+"-next")
	return image + "-next"
}

// Package chart_test tests what an admin installs: the chart, the kustomization, the alert rules, the dashboard
// and Argo CD's health check.
package chart_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	chart = "../../charts/scanner-operator"
	// release is the name that the kustomization uses too.
	release, home = "scanner-operator", "scanner-system"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// tools is where `make test` has linked helm and kubectl, beside the API server.
func tools(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		t.Skip("needs helm, kubectl and an API server: run make test")
	}
	return dir
}

// run runs helm or kubectl. Neither ever sees the user's own kubeconfig.
func run(t *testing.T, kubeconfig, tool string, args ...string) ([]byte, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(tools(t), tool), args...)
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}, &stderr
	output, err := cmd.Output()
	if err != nil {
		return output, fmt.Errorf("%s %v: %w: %s", tool, args, err, &stderr)
	}
	return output, nil
}

func template(t *testing.T, values string) ([]byte, error) {
	t.Helper()
	return run(t, os.DevNull, "helm", "template", release, chart, "--namespace", home, "--values", write(t, values))
}

// objects are keyed by KIND/NAMESPACE/NAME.
type objects map[string]*unstructured.Unstructured

func render(t *testing.T, values string) objects {
	t.Helper()
	manifest, err := template(t, values)
	must(t, err)
	return parse(t, manifest)
}

func parse(t *testing.T, manifest []byte) objects {
	t.Helper()
	all := objects{}
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifest), 4096); ; {
		o := &unstructured.Unstructured{}
		err := decoder.Decode(&o.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		if must(t, err); o.Object != nil {
			all[o.GetKind()+"/"+o.GetNamespace()+"/"+o.GetName()] = o
		}
	}
}

// typed refuses a field that the type lacks.
func typed[T any](t *testing.T, all objects, key string) (o T) {
	t.Helper()
	if all[key] == nil {
		t.Fatalf("%s is not rendered", key)
	}
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(all[key].Object, &o, true))
	return o
}

func operatorPod(t *testing.T, all objects) corev1.PodTemplateSpec {
	t.Helper()
	return typed[appsv1.Deployment](t, all, "Deployment/"+home+"/"+release).Spec.Template
}

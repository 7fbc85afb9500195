package chart_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/internal/version"
)

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestChartAndKustomizationInstallTheSame(t *testing.T) {
	manifest, err := run(t, os.DevNull, "kubectl", "kustomize", "../../config/default")
	must(t, err)
	helm, kustomize := render(t, ""), parse(t, manifest)
	delete(kustomize, "Namespace//"+home)
	same(t, "objects", slices.Sorted(maps.Keys(helm)), slices.Sorted(maps.Keys(kustomize)))
	for key, o := range helm {
		for _, field := range []string{"rules", "roleRef", "subjects"} {
			if kustomize[key] != nil {
				same(t, key+" "+field, o.Object[field], kustomize[key].Object[field])
			}
		}
	}

	a, b := operatorPod(t, helm).Spec, operatorPod(t, kustomize).Spec
	if !slices.Contains(a.Containers[0].Args, "--runtime-image="+version.RuntimeImage()) {
		t.Errorf("the chart's %q do not name this release's runtime image", a.Containers[0].Args)
	}
	for _, pod := range []*corev1.PodSpec{&a, &b} {
		pod.TopologySpreadConstraints, pod.Containers[0].Args, pod.Containers[0].Env = nil, nil, nil
	}
	same(t, "the operator's Pod", a, b)
}

func TestValuesReachThePod(t *testing.T) {
	const scheduling = `
imagePullSecrets: [{name: pull}]
nodeSelector: {pool: system}
tolerations: [{key: system, operator: Exists}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}}
topologySpreadConstraints: [{maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: high
`
	digest := "sha256:" + strings.Repeat("0", 64)
	pod := operatorPod(t, render(t, scheduling+`
image: {registry: "registry.example:5000/team", tag: "2", digest: "`+digest+`"}
logLevel: debug
waveSize: 25
requireClass: true
resources: {limits: {memory: 1Gi}}
podLabels: {team: a, app.kubernetes.io/name: other}
podAnnotations: {note: b}
`))
	container := pod.Spec.Containers[0]
	same(t, "image", "registry.example:5000/team/operator:2@"+digest, container.Image)
	same(t, "args", []string{"--runtime-image=registry.example:5000/team/scanner:2", "--lease=" + home + "/" + release, "--log-level=debug",
		"--wave-size=25", "--require-class"}, container.Args)
	same(t, "memory limit", "1Gi", container.Resources.Limits.Memory().String())
	same(t, "labels and annotation", []string{"a", release, "b"}, []string{pod.Labels["team"], pod.Labels["app.kubernetes.io/name"], pod.Annotations["note"]})

	want := corev1.PodSpec{ServiceAccountName: release, SecurityContext: pod.Spec.SecurityContext, Containers: pod.Spec.Containers}
	must(t, yaml.UnmarshalStrict([]byte(scheduling), &want))
	same(t, "scheduling", want, pod.Spec)
}

func TestSchemaNamesABadValue(t *testing.T) {
	for values, named := range map[string]string{
		"watchNamespace: [a]":                 "watchNamespace",
		"watchNamespaces: a":                  "watchNamespaces",
		`watchNamespaces: [""]`:               "watchNamespaces",
		"replicas: -1":                        "replicas",
		"image: {tag: 1.10}":                  "tag",
		"image: {registry: 'https://r.test'}": "registry",
		"imagePullSecrets: [pull]":            "imagePullSecrets",
		"monitoring: {rules: {enable: true}}": "enable",
	} {
		if _, err := template(t, values); err == nil || !strings.Contains(err.Error(), "schema") || !strings.Contains(err.Error(), named) {
			t.Errorf("%s: want a refusal that names %s, got %v", values, named, err)
		}
	}
}

func TestAConfinedReleaseNeedsNothingClusterWide(t *testing.T) {
	all := render(t, "{watchNamespaces: [a, b], crds: {install: false}, rbac: {aggregate: false}}")
	for key, o := range all {
		if o.GetNamespace() == "" {
			t.Errorf("%s is cluster-wide", key)
		}
	}
	same(t, "the namespaces' rules", typed[rbacv1.Role](t, all, "Role/a/"+release).Rules, typed[rbacv1.Role](t, all, "Role/b/"+release).Rules)
}

func TestNoRoleHasAWildcardOrCanEscalate(t *testing.T) {
	all := render(t, "")
	for key, o := range all {
		if !strings.HasSuffix(o.GetKind(), "Role") {
			continue
		}
		for _, rule := range typed[rbacv1.ClusterRole](t, all, key).Rules {
			for _, word := range slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs) {
				if slices.Contains([]string{"*", rbacv1.GroupName, "escalate", "bind", "impersonate", "pods/exec", "serviceaccounts/token"}, word) {
					t.Errorf("%s grants %s", key, word)
				}
			}
		}
	}
}

func TestMonitoringObjectsCarryTheFiles(t *testing.T) {
	all := render(t, "monitoring: {podMonitor: {enabled: true}, rules: {enabled: true, labels: {release: prom}}, dashboard: {enabled: true}}")
	suffix := "/" + home + "/" + release

	var alerts any
	must(t, yaml.Unmarshal([]byte(read(t, chart+"/files/alerts.yaml")), &alerts))
	same(t, "rules", alerts, all["PrometheusRule"+suffix].Object["spec"])
	same(t, "the rules' label", "prom", all["PrometheusRule"+suffix].GetLabels()["release"])

	dashboard := typed[corev1.ConfigMap](t, all, "ConfigMap"+suffix+"-dashboard")
	same(t, "dashboard", read(t, chart+"/files/dashboard.json"), dashboard.Data["scanner.json"])
	same(t, "the dashboard's label", "1", dashboard.Labels["grafana_dashboard"])

	monitor, pod := all["PodMonitor"+suffix].Object, operatorPod(t, all)
	selector, _, err := unstructured.NestedStringMap(monitor, "spec", "selector", "matchLabels")
	must(t, err)
	same(t, "selector", map[string]string{"app.kubernetes.io/name": pod.Labels["app.kubernetes.io/name"], "app.kubernetes.io/instance": release}, selector)
	endpoints, _, err := unstructured.NestedSlice(monitor, "spec", "podMetricsEndpoints")
	must(t, err)
	same(t, "port", []any{map[string]any{"port": pod.Spec.Containers[0].Ports[1].Name}}, endpoints)
}

func TestCRDsAreMarkedToOutlastTheRelease(t *testing.T) {
	all := render(t, "")
	for _, plural := range []string{"scannerinstances", "scannernetworksets", "scannerclasses"} {
		marks := all["CustomResourceDefinition//"+plural+".scanner-operator.io"].GetAnnotations()
		same(t, plural, []string{"keep", "Delete=false,Prune=false"}, []string{marks["helm.sh/resource-policy"], marks["argocd.argoproj.io/sync-options"]})
	}
}

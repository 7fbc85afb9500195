package render_test

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	const image = "registry.example/scanner:1"
	for name, c := range map[string]struct {
		spec      string
		namespace metav1.ObjectMeta
	}{
		"defaults": {spec: `networks: [{name: base, rpc: [{url: "https://rpc.example"}]}]`},
		"openshift": {
			spec: `{networks: [{name: base, rpc: [{url: "https://rpc.example"}]}], sanctions: {configMapRef: {name: lists}},
  labels: {configMapRef: {name: tags}}, screening: {minSharePercent: 0.5, liveReadsPerMinute: 0},
  replicas: 3, image: "registry.example/own:2", storage: {size: 1Ti, className: fast},
  resources: {limits: {memory: 64Mi}}, indexResources: {requests: {cpu: 2, memory: 4Gi}}}`,
			namespace: metav1.ObjectMeta{Annotations: map[string]string{"openshift.io/sa.scc.uid-range": "1000680000/10000"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			parent := metav1.ObjectMeta{Name: "acme", Namespace: "tenant", UID: "instance-uid", Labels: map[string]string{"gitops": "not-copied"}}
			instance := &v1alpha1.ScannerInstance{ObjectMeta: parent}
			if err := yaml.UnmarshalStrict([]byte(c.spec), &instance.Spec); err != nil {
				t.Fatal(err)
			}
			set := &v1alpha1.ScannerNetworkSet{ObjectMeta: parent, Spec: resolve.PrivateSet(instance.Spec)}
			set.UID = "set-uid"
			front := render.FrontOf(instance, config.Front{Credential: "front"}, resolve.FrontWorkload(instance.Spec, image))
			index := render.IndexOf(set, &c.namespace, config.Index{AdminToken: "admin"}, resolve.IndexWorkload(set.Spec, image))
			compare(t, "testdata/"+name+".yaml", render.PrivateSet(instance), front.Service, front.Config, front.Workload,
				render.Claim(set, resolve.IndexVolume(set.Spec)), index.Service, index.Config, index.Workload)
		})
	}
}

func compare(t *testing.T, path string, objects ...any) {
	t.Helper()
	var got []byte
	for _, o := range objects {
		document, err := yaml.Marshal(o)
		if err != nil {
			t.Fatal(err)
		}
		got = append(append(got, "---\n"...), document...)
	}
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s differs (%v); run the test with -update and review the diff", path, err)
	}
}

func TestLongNamesStayValidAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, parent := range []string{
		strings.Repeat("a", 46), strings.Repeat("a", 47), strings.Repeat("a", 62) + "b", strings.Repeat("a", 62) + "c", strings.Repeat("abc", 12) + strings.Repeat("-d", 10),
	} {
		for _, component := range []render.Component{render.Front, render.Index, render.Reader} {
			name := component.Name(parent)
			if problems := validation.IsDNS1035Label(name); len(problems) > 0 || len(name) > 52 || seen[name] {
				t.Errorf("%s of %s is %s: %v", component, parent, name, problems)
			}
			seen[name] = true
		}
	}
}

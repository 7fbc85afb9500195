package render_test

import (
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

func TestGoldenOfEverySetting(t *testing.T) { compareAll(t, "everything") }

func TestGoldenOfClickHouse(t *testing.T) { compareAll(t, "clickhouse") }

func compareAll(t *testing.T, name string) {
	t.Helper()
	instance := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: "acme", Namespace: "tenant"}}
	spec, err := os.ReadFile("testdata/" + name + ".spec.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(spec, &instance.Spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	children, err := render.All(instance, nil, resolve.Values{StandIns: true}, render.Operator{RuntimeImage: "scanner:1", Namespace: "scanner-system"})
	if err != nil {
		t.Fatal(err)
	}
	compare(t, "testdata/"+name+".yaml", children...)
}

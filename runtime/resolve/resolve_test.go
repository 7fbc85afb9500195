package resolve_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// The tests of package manifest cover Index and Front, from YAML to settings.

func TestVolumeSize(t *testing.T) {
	for text, want := range map[string]string{
		"networks: [{name: ethereum}]":                               "28Gi",
		"networks: [{name: ethereum, history: 12h}]":                 "6Gi",
		"networks: [{name: ethereum, history: all}]":                 "277Gi",
		"networks: [{name: ethereum, history: 9999d}]":               "277Gi",
		"networks: [{name: ethereum, startBlock: 0}]":                "277Gi",
		"networks: [{name: ethereum}, {name: tron}]":                 "61Gi",
		"networks: [{name: solana, history: all}]":                   "7Gi",
		"networks: [{name: solana, everyBlock: true}]":               "173Gi",
		"networks: [{name: gnosis, chainID: 100}]":                   "17Gi",
		"{networks: [{name: ethereum}], storage: {size: 500Mi}}":     "500Mi",
		"{networks: [{name: ethereum}], storage: {clickhouse: {}}}":  "5Gi",
		"{networks: [{name: ethereum}], storage: {className: fast}}": "28Gi",
	} {
		var spec v1alpha1.ScannerNetworkSetSpec
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		if got := resolve.IndexVolume(spec).Size; got.String() != want {
			t.Errorf("%s: got %s, want %s", text, &got, want)
		}
	}
}

func TestA2ASwitchedOffServesNoVersion(t *testing.T) {
	spec := v1alpha1.ScannerInstanceSpec{A2A: v1alpha1.A2A{Enabled: new(false), Versions: []string{"1.0"}}}
	front, err := resolve.Front(spec, v1alpha1.ScannerNetworkSetSpec{}, config.Keys{}, "")
	if err != nil || len(front.A2A.Versions) > 0 {
		t.Errorf("got %v, %v", front.A2A, err)
	}
}

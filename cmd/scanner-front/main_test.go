package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// modules are all that the front may link. The kernel maps a program in large pieces, so most of what is linked is
// resident in every front, whether it runs or not. Measure with test/bench/idle before adding one.
var modules = []string{
	"github.com/a2aproject/a2a-go/v2",
	"github.com/agnivade/levenshtein",
	"github.com/beorn7/perks",
	"github.com/cespare/xxhash/v2",
	"github.com/go-faster/errors",
	"github.com/go-faster/jx",
	"github.com/go-json-experiment/json",
	"github.com/go-logr/logr",
	"github.com/google/jsonschema-go",
	"github.com/google/uuid",
	"github.com/hashicorp/golang-lru/v2",
	"github.com/holiman/uint256",
	"github.com/modelcontextprotocol/go-sdk",
	"github.com/mr-tron/base58",
	"github.com/munnerz/goautoneg",
	"github.com/natefinch/atomic",
	"github.com/prometheus/client_golang",
	"github.com/prometheus/client_model",
	"github.com/prometheus/common",
	"github.com/prometheus/procfs",
	"github.com/segmentio/asm",
	"github.com/segmentio/encoding",
	"github.com/spf13/cobra",
	"github.com/spf13/pflag",
	"github.com/standard-webhooks/standard-webhooks/libraries",
	"github.com/yosida95/uritemplate/v3",
	"go.yaml.in/yaml/v3",
	"golang.org/x/oauth2",
	"golang.org/x/sync",
	"golang.org/x/sys",
	"golang.org/x/text",
	"golang.org/x/time",
	"google.golang.org/protobuf",
}

func TestTheFrontLinksOnlyWhatItMay(t *testing.T) {
	const format = `{{if and .Module (not .Module.Main)}}{{.Module.Path}}{{end}}`
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, ".")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list gave %d bytes: %v", len(out), err)
	}
	for _, module := range slices.Compact(slices.Sorted(strings.FieldsSeq(string(out)))) {
		if !slices.Contains(modules, module) {
			t.Errorf("the front links %s", module)
		}
	}
}

package pebble_test

import (
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/tenant"
	"github.com/scanner-operator/scanner-operator/runtime/tenant/pebble"
)

func TestClearDeletesItsSpanAfterTheOtherChanges(t *testing.T) {
	store, err := pebble.Open(vfs.NewMem(), "store", logr.Discard())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	second := tenant.Changes{"rule a 2": 2, "rule b 2": 2}
	second.Clear(tenant.Prefix("rule a "))
	for _, changes := range []tenant.Changes{{"rule a 1": 1, "rule ab 1": 1}, second} {
		if err := store.Write(changes); err != nil {
			t.Fatal(err)
		}
	}
	var left []string
	err = tenant.Scan(store, tenant.Prefix("rule "), func(key string, _ *any) bool {
		left = append(left, key)
		return true
	})
	if err != nil || !slices.Equal(left, []string{"rule ab 1", "rule b 2"}) {
		t.Errorf("left are %q: %v", left, err)
	}
}

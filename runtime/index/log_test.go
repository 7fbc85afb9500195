package index_test

import (
	"context"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestAFailedCallIsLoggedUnderItsRequestID(t *testing.T) {
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("base", "USDC")}})
	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err := r.Caller.Call(late, ops.Call{Op: "get-address-exposure", Args: map[string]string{"address": chain.EVM.Format(bob)}, RequestID: "LATE"})
	if err == nil || !strings.Contains(r.Log(), `"requestID"="LATE"`) {
		t.Errorf("the call ended with %v, and the log does not name it", err)
	}
}

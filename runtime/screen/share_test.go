package screen_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestOneTenantCannotSpendAnothersLiveReads(t *testing.T) {
	r, n := whileTheLogFills(t, 60)
	var grants []link.Grant
	for _, name := range []string{"a", "b"} {
		grants = append(grants, link.Grant{Tenant: name, CredentialHash: link.HashCredential(name), Networks: []string{n.Config.Name}})
	}
	r.Grant(grants...)
	ask := func(tenant string, i int) *rig.Reply {
		call := ops.Call{Op: "get-address-risk", Args: map[string]string{"address": chain.EVM.Format(who(fmt.Sprint(i)))}}
		return r.Do(http.MethodPost, r.IndexURL+link.CallPath, call, "Authorization", "Bearer "+tenant)
	}
	refused := 0
	for ask("a", refused).Field("tier") == "none" {
		refused++
	}
	// The very address for which A's budget did not suffice.
	ask("b", refused).Want("tier", "none")
}

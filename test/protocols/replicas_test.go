package protocols

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestDeleteReachesTheTenantsReplicas(t *testing.T) {
	r := start(t, rig.Options{})
	grant := func(tenant string) link.Grant {
		return link.Grant{Tenant: tenant, CredentialHash: link.HashCredential(tenant), Networks: []string{"ethereum"}}
	}
	r.Grant(grant("acme"))
	replica := func(tenant string) *instance {
		client := call.NewClient(r.IndexURL, tenant)
		other, f := r.another(client)
		var sharing sync.WaitGroup
		sharing.Go(func() { f.Share(t.Context(), client) })
		t.Cleanup(sharing.Wait)
		return other
	}
	status := func(method string, replica *instance, session string) int {
		return replica.send(method, "/mcp", request("ping", nil), "Accept", "*/*", "Mcp-Session-Id", session).Status
	}

	a, b := replica("acme"), replica("acme")
	closed, kept := a.session(), a.session()
	if before, deleted, after := status("POST", b, closed), status("DELETE", a, closed), status("POST", a, closed); before != 200 || deleted != 204 || after != 404 {
		t.Fatalf("statuses %d, %d and %d, want 200, 204 and 404", before, deleted, after)
	}
	rig.Eventually(t, "the other replica to refuse the session", func() bool { return status("POST", b, closed) == http.StatusNotFound })

	r.Grant(grant("other"), grant("acme"))
	closedOf := func(tenant string) (int, error) {
		news, err := call.NewClient(r.IndexURL, tenant).Exchange(t.Context(), share.Report{})
		return len(news.Sessions.Closed), err
	}
	for tenant, want := range map[string]int{"acme": 1, "other": 0} {
		if got, err := closedOf(tenant); got != want || err != nil {
			t.Errorf("after a change of grants, %s hears of %d sessions, want %d (%v)", tenant, got, want, err)
		}
	}
	if _, err := closedOf("stranger"); err == nil {
		t.Error("a front with no grant took part")
	}
	oversized := `{"epoch":"` + strings.Repeat("a", share.MaxReport) + `"}`
	r.Do("POST", r.IndexURL+link.ExchangePath, oversized, "Authorization", "Bearer acme").Want("code", "bad_request")

	later := replica("acme")
	rig.Eventually(t, "a later replica to refuse the session", func() bool { return status("POST", later, closed) == http.StatusNotFound })
	r.Stop()
	if alive, deleted := status("POST", later, kept), status("DELETE", later, kept); alive != 200 || deleted != 204 || status("POST", later, kept) != 404 {
		t.Errorf("with the index away: statuses %d and %d, want 200 and 204, and then a refusal", alive, deleted)
	}
}

package index_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

const otherCredential = "credential-of-b"

// twoTenants gives A, who has the rig's front, and B.
func twoTenants(networksOfB ...string) (a, b link.Grant) {
	return link.Grant{Tenant: "uid-a/one", Name: "team-a/one", CredentialHash: link.HashCredential(rig.Credential), Networks: []string{"base"}},
		link.Grant{Tenant: "uid-b/one", Name: "team-b/one", CredentialHash: link.HashCredential(otherCredential), Networks: networksOfB}
}

func direct(r *rig.Rig, credential string, call ops.Call) *rig.Reply {
	return r.Do(http.MethodPost, r.IndexURL+link.CallPath, call, "Authorization", "Bearer "+credential)
}

func batchOf(n int) ops.Call {
	address := strconv.Quote(chain.EVM.Format(alice))
	return ops.Call{Op: "screen-addresses", Body: []byte(`{"addresses":[` + strings.Repeat(address+",", n-1) + address + `]}`)}
}

func onBase(t *testing.T) *rig.Rig {
	t.Helper()
	return rig.Synced(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("base", "USDC")}, Link: true})
}

func TestTheIndexHoldsATenantToItsQuota(t *testing.T) {
	r := onBase(t)
	a, b := twoTenants("base")
	a.Quota.PerMinute, b.Quota.PerMinute = 2, 2
	r.Grant(a, b)
	r.Get("/v1/networks").Want("items.*.slug", "[base]")
	direct(r, rig.Credential, batchOf(10)).Want("items.9.address", chain.EVM.Format(alice))

	// Neither a new table, nor leaving one, clears the debt.
	r.Grant(b)
	r.Grant(b, a)
	direct(r, rig.Credential, ops.Call{Op: "list-networks"}).Want("code", "rate_limited")
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	for _, reply := range []*rig.Reply{
		r.Get("/v1/sync"),
		r.Do(http.MethodPost, "/a2a", `{"jsonrpc":"2.0","id":1,"method":"get-sync-status","params":{}}`),
		r.Do(http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_sync_status","arguments":{},`+meta+`}}`,
			"Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "get_sync_status"),
	} {
		// Ten operations must drain, at two a minute.
		if wait, _ := strconv.Atoi(reply.Header.Get("Retry-After")); reply.Status != http.StatusTooManyRequests || wait < 200 || wait > 300 {
			t.Errorf("Retry-After %d: %v", wait, reply)
		}
	}
	if reply := r.Get("/ready"); reply.Status != http.StatusOK {
		t.Errorf("a spent quota fails readiness: %v", reply)
	}
	direct(r, otherCredential, ops.Call{Op: "list-networks"}).Want("items.*.slug", "[base]")

	a.Quota.PerMinute = 0
	r.Grant(a, b)
	r.Get("/v1/networks").Want("items.*.slug", "[base]")
}

func TestEachTenantIsMetered(t *testing.T) {
	r := onBase(t)
	a, b := twoTenants("base")
	a.Quota.PerMinute = 4
	r.Grant(a, b)
	for _, call := range []ops.Call{{Op: "made-up"}, {Op: "get-address"}, {Op: "list-networks"}, batchOf(100), {Op: "list-networks"}} {
		direct(r, rig.Credential, call)
	}
	r.Grant(b)
	registry := prometheus.NewRegistry()
	registry.MustRegister(r.Running.Collector())
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	defer server.Close()
	served := string(r.Do(http.MethodGet, server.URL, nil).Body)
	const requests = `scanner_tenant_requests_total{operation=%q,outcome=%q,tenant_instance="one",tenant_namespace=%q} %d`
	for _, want := range []string{
		fmt.Sprintf(requests, "none", "invalid", "team-a", 1),
		fmt.Sprintf(requests, "get-address", "invalid", "team-a", 1),
		fmt.Sprintf(requests, "list-networks", "ok", "team-a", 1),
		fmt.Sprintf(requests, "list-networks", "rate_limited", "team-a", 1),
		fmt.Sprintf(requests, "screen-addresses", "ok", "team-a", 1),
		fmt.Sprintf(requests, "screen-addresses", "ok", "team-b", 0),
		`scanner_tenant_billable_units_total{tenant_instance="one",tenant_namespace="team-a"} 101`,
		`scanner_tenant_billable_units_total{tenant_instance="one",tenant_namespace="team-b"} 0`,
	} {
		if !strings.Contains(served, want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(served, "made-up") {
		t.Error("a caller's text became a label")
	}
}

func TestBodiesThatNeverComeCostOnlyTheirSender(t *testing.T) {
	r := onBase(t)
	r.Grant(twoTenants("base"))
	for range 300 {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(r.IndexURL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		if _, err := fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: index\r\nAuthorization: Bearer %s\r\nContent-Length: 100\r\n\r\n{", link.CallPath, rig.Credential); err != nil {
			t.Fatal(err)
		}
	}
	r.Await("/v1/networks", "error.code", "rate_limited")
	if reply := r.Get("/ready"); reply.Status != http.StatusOK {
		t.Errorf("a full door fails readiness: %v", reply)
	}
	direct(r, otherCredential, batchOf(500)).Want("items.499.risk.tier", "none")
}

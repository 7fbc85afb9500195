package manifest_test

import (
	"encoding/json"
	"net/netip"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// The manifests that the API server refuses too are in controllers/admission_test.go.

const (
	head    = "apiVersion: scanner-operator.io/v1alpha1\n"
	minimal = head + "kind: ScannerInstance\nmetadata: {name: a}\nspec: {networks: [{name: base, rpc: [{url: 'http://node'}]}]}\n"
	day     = 24 * time.Hour

	full = head + `kind: ScannerInstance
metadata: {name: a, namespace: tenant}
spec:
  networkSetRef: {name: shared}
  networks: [{name: solana}, {name: gnosis}]
  card:
    name: Acme
    description: Screens.
    version: 2.0.0
    documentationURL: https://acme.example/docs
    iconURL: https://acme.example/icon.png
    provider: {organization: Acme, url: https://acme.example}
    extensions: [{uri: "urn:x", description: X, params: {big: 9007199254740993}}]
  a2a: {versions: ["0.3", "1.0"]}
  mcp: {enabled: false, serverName: acme, allowedOrigins: [https://app.example]}
  rateLimits: {publicPerMinute: 60, burst: 2}
  trustedProxies: [10.1.2.3/8]
  access: KeyRequired
  serviceKeys: [{name: ops, secretKeyRef: {name: keys, key: ops}, perMinute: 6000}]
  publicURL: https://scan.example/a/
status: {conditions: [{type: Ready}]}
---
` + head + `kind: ScannerNetworkSet
metadata: {name: shared}
spec:
  networks:
    - name: gnosis
      chainID: 100
      rpc:
        - urlFrom: {name: rpc, key: url}
          headers: [{name: A, value: b}, {name: Key, valueFrom: {name: rpc, key: key}}]
          requestsPerSecond: 5
      customTokens:
        - {symbol: X, address: "0x00000000000000000000000000000000000000aa", decimals: 6, currency: EUR, issuer: I, firstBlock: 3, freeze: [circle]}
      startBlock: 7
      lookback: 90d
      staleAfter: 1h
      pollInterval: 250ms
    - {name: solana, rpc: [{url: "http://sol"}], tokens: [USDC], history: 12h, lookback: all, everyBlock: true}
  sanctions: {urls: ["http://lists/a"], configMapRef: {name: lists}, refresh: 10m, staleAfter: 3d}
  labels: {urls: ["http://lists/b"], configMapRef: {name: tags}, refresh: 1d}
  screening: {minUSD: 2.5, minSharePercent: 0.5, serviceCounterparties: 50, servicePassSharePercent: 25, liveReadsPerMinute: 0}
  watchlists: {maxRules: 1000000, allowedCIDRs: [10.0.0.0/24], deniedCIDRs: ["2001:db8::/32"]}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {ops: MDEyMzQ1Njc4OWFiY2RlZgo=}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tags}, data: {c.csv: rows}}
---
{apiVersion: v1, kind: Secret, metadata: {name: rpc}, data: {key: c2VjcmV0Cg==, url: b2xk}, stringData: {url: "http://node/k"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: rpc2, namespace: other}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: lists}, data: {a.txt: text}, binaryData: {b.zip: UEs=}}
`
)

func check(t *testing.T, text string, wantIndex config.Index, wantFront config.Front) {
	t.Helper()
	index, front, err := manifest.Load([]byte(text), "http://localhost:8080")
	if err != nil {
		t.Fatal(err)
	}
	if _, again, _ := manifest.Load([]byte(text), ""); len(front.SessionKey) < 16 || again.SessionKey == front.SessionKey {
		t.Errorf("session keys %q and %q are not random", front.SessionKey, again.SessionKey)
	}
	front.SessionKey = ""
	if !reflect.DeepEqual(index, wantIndex) {
		t.Errorf("index:\n got %+v\nwant %+v", index, wantIndex)
	}
	if !reflect.DeepEqual(front, wantFront) {
		t.Errorf("front:\n got %+v\nwant %+v", front, wantFront)
	}
}

func ranges(text string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(text)} }

func TestDefaults(t *testing.T) {
	base := chain.Spec{Name: "base"}
	windows := "\uFEFF" + strings.ReplaceAll("---\n# only a comment\n---\n"+minimal+"---\n\n", "\n", "\r\n")
	for _, text := range []string{minimal, windows} {
		check(t, text, config.Index{
			Networks:   []config.Network{{Spec: base, RPC: []config.Endpoint{{URL: "http://node"}}, History: 30 * day, StaleAfter: 5 * time.Minute}},
			Sanctions:  config.Sanctions{Lists: config.Lists{URLs: []string{resolve.OFACURL}, Refresh: time.Hour}, StaleAfter: 2 * day},
			Screening:  config.DefaultScreening,
			Watchlists: config.Watchlists{MaxRules: config.DefaultMaxRules},
		}, config.Front{
			PublicURL: "http://localhost:8080",
			Networks:  []chain.Spec{base},
			Card: config.Card{
				Name: "Stablecoin Scanner", Version: "1.4.0",
				Description: "Answers questions about stablecoin transfers and OFAC-listed addresses.",
			},
			A2A:        config.A2A{Versions: []string{"1.0"}},
			MCP:        config.MCP{Enabled: true, ServerName: "stablescan"},
			RateLimits: config.RateLimits{PublicPerMinute: 1200, Burst: 40},
		})
	}
}

func TestEveryFieldReachesTheRuntime(t *testing.T) {
	solana := chain.Spec{Name: "solana", Tokens: []string{"USDC"}}
	gnosis := chain.Spec{Name: "gnosis", ChainID: 100, CustomTokens: []chain.TokenSpec{{
		Symbol: "X", Address: "0x00000000000000000000000000000000000000aa", Decimals: 6, Currency: "EUR", Issuer: "I",
		FirstBlock: 3, Freeze: []chain.FreezeScheme{chain.CircleFreeze},
	}}}
	check(t, full, config.Index{
		Networks: []config.Network{{
			Spec:       gnosis,
			RPC:        []config.Endpoint{{URL: "http://node/k", Headers: map[string]string{"A": "b", "Key": "secret"}, RequestsPerSecond: 5}},
			StartBlock: 7, Lookback: 90 * day, StaleAfter: time.Hour, PollInterval: 250 * time.Millisecond,
		}, {
			Spec: solana, RPC: []config.Endpoint{{URL: "http://sol"}}, History: 12 * time.Hour, StaleAfter: 5 * time.Minute, EveryBlock: true,
		}},
		Labels:     config.Lists{URLs: []string{"http://lists/b"}, Inline: map[string][]byte{"c.csv": []byte("rows")}, Refresh: day},
		Screening:  config.Screening{MinUSD: 2.5, MinShare: 0.005, ServiceCounterparties: 50, ServicePassShare: 0.25},
		Watchlists: config.Watchlists{MaxRules: 1_000_000, AllowedCIDRs: ranges("10.0.0.0/24"), DeniedCIDRs: ranges("2001:db8::/32")},
		Sanctions: config.Sanctions{StaleAfter: 3 * day, Lists: config.Lists{
			URLs: []string{"http://lists/a"}, Inline: map[string][]byte{"a.txt": []byte("text"), "b.zip": []byte("PK")}, Refresh: 10 * time.Minute,
		}},
	}, config.Front{
		PublicURL:      "https://scan.example/a",
		TrustedProxies: ranges("10.0.0.0/8"),
		Keys: config.Keys{Required: true, Named: true, Service: []config.ServiceKey{
			{Name: "ops", Hash: config.HashKey("0123456789abcdef"), PerMinute: 6000, Burst: 200},
		}},
		Networks: []chain.Spec{solana, gnosis},
		Card: config.Card{
			Name: "Acme", Description: "Screens.", Version: "2.0.0",
			DocumentationURL: "https://acme.example/docs", IconURL: "https://acme.example/icon.png",
			Provider:   &config.Provider{Organization: "Acme", URL: "https://acme.example"},
			Extensions: []config.Extension{{URI: "urn:x", Description: "X", Params: map[string]any{"big": json.Number("9007199254740993")}}},
		},
		A2A:        config.A2A{Versions: []string{"1.0", "0.3"}},
		MCP:        config.MCP{ServerName: "acme", AllowedOrigins: []string{"https://app.example"}},
		RateLimits: config.RateLimits{PublicPerMinute: 60, Burst: 2},
	})
}

func TestRefusals(t *testing.T) {
	const key = "s3cr3t"
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for _, c := range []struct{ text, want string }{
		{"", "no ScannerInstance"},
		{"a: [", "document 1"},
		{minimal + "---\n" + edit(minimal, "name: a", "name: b"), "one process serves one"},
		{minimal + "---\n" + minimal, "given twice"},
		{minimal + "kind: ScannerInstance\n", `"kind" already set`},
		{minimal + "---\n{apiVersion: v1, kind: Pod, metadata: {name: p}}", `document 2: Pod "p": kind:`},
		{edit(minimal, "v1alpha1", "v1"), "apiVersion"},
		{edit(minimal, "name: base", "name: base, tokens: [DOGE]"), "spec.networks[0].tokens[0]"},
		{edit(minimal, "name: base", "name: bsc, chainID: 56"), "use bnb-chain"},
		{edit(minimal, "http://node", "ws://node/"+key), "spec.networks[0].rpc[0].url"},
		{edit(minimal, "http://node", "http://node:port/"+key), "spec.networks[0].rpc[0].url"},
		{edit(full, "networkSetRef: {name: shared}", "networkSetRef: {name: other}"), "spec.networkSetRef"},
		{edit(full, "{name: solana}", "{name: tron}"), "spec.networks[0].name"},
		{edit(full, "{name: rpc, key: url}", "{name: rpc2, key: url}"), `Secret "rpc2" does not exist`},
		{edit(full, "key: key", "key: other"), `spec.networks[0].rpc[0].headers[1].valueFrom: key "other"`},
		{edit(full, "stringData: {", `stringData: {key: "a\n`+key+`", `), "must be one line"},
		{edit(full, "stringData", "stringdata"), `unknown field "stringdata"`},
		{edit(full, "configMapRef: {name: lists}", "configMapRef: {name: other}"), "spec.sanctions.configMapRef"},
		{edit(full, "configMapRef: {name: tags}", "configMapRef: {name: other}"), `spec.labels.configMapRef: ConfigMap "other"`},
		{edit(full, "configMapRef: {name: tags}", "configMapRef: {name: lists}"), "would count as sanctioned"},
	} {
		_, _, err := manifest.Load([]byte(c.text), "")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), key) {
			t.Errorf("want an error with %q and no key, got %v", c.want, err)
		}
	}
}

func TestRuntimeLinksNoClusterClient(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../...").Output()
	if err != nil || !strings.Contains(string(list), "/runtime/manifest\n") {
		t.Fatalf("go list: %v", err)
	}
	for path := range strings.FieldsSeq(string(list)) {
		for _, heavy := range []string{"k8s.io/client-go", "sigs.k8s.io/controller-runtime", "k8s.io/api/", "k8s.io/apiserver"} {
			if strings.HasPrefix(path, heavy) {
				t.Errorf("runtime/ links %s", path)
			}
		}
	}
}

func TestOneProcessWritesAndReadsClickHouse(t *testing.T) {
	text := strings.Replace(minimal, "spec: {", "spec: {storage: {clickhouse: {secretRef: {name: ch}, database: db, readers: 3}}, ", 1) +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: ch}, stringData: {url: 'http://ch:8123'}}\n"
	index, _, err := manifest.Load([]byte(text), "http://localhost")
	if want := (&config.ClickHouse{URLs: []string{"http://ch:8123"}, Database: "db"}); err != nil || !reflect.DeepEqual(index.ClickHouse, want) || index.WriterURL != "" {
		t.Errorf("got %+v with the writer %q, and %v", index.ClickHouse, index.WriterURL, err)
	}
}

package controllers_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
)

const (
	rpc    = `rpc: [{url: "http://127.0.0.1:1"}]`
	inline = "networks: [" + ethereum + "]"
	ref    = "networkSetRef: {name: shared}"
	token  = `symbol: X, address: "0x00000000000000000000000000000000000000aa"`
)

func withSpec(spec string) string      { return resource(instanceKind, "a", spec) }
func withNetwork(fields string) string { return withSpec("networks: [{" + fields + "}]") }
func withSetting(fields string) string { return withNetwork("name: base, " + rpc + ", " + fields) }
func withRPC(fields string) string     { return withNetwork("name: base, rpc: [{" + fields + "}]") }

var badManifests = []struct{ name, document, field string }{
	{"no spec", strings.Replace(withSpec(""), "spec: {}", "", 1), "spec"},
	{"no networks", withSpec(""), "spec.networks"},
	{"empty networks", withSpec("networks: []"), "spec.networks"},
	{"unknown network", withNetwork("name: dogecoin, " + rpc), "spec.networks[0].name"},
	{"network twice", withSpec("networks: [" + ethereum + ", " + ethereum + "]"), "spec.networks[1]"},
	{"no rpc", withNetwork("name: base"), "rpc"},
	{"null rpc", withNetwork("name: base, rpc: null"), "rpc"},
	{"empty rpc", withNetwork("name: base, rpc: []"), "spec.networks[0].rpc"},
	{"endpoint with no url", withRPC(""), "spec.networks[0].rpc[0].url"},
	{"url and urlFrom", withRPC(`url: "http://a", urlFrom: {name: a, key: b}`), "spec.networks[0].rpc[0].url"},
	{"websocket url", withRPC(`url: "wss://a"`), "spec.networks[0].rpc[0].url"},
	{"urlFrom with no key", withRPC("urlFrom: {name: a}"), "spec.networks[0].rpc[0].urlFrom.key"},
	{"Secret of another namespace", withRPC("urlFrom: {name: a, key: b, namespace: c}"), "spec.networks[0].rpc[0].urlFrom.namespace"},
	{"header with no value", withRPC(`url: "http://a", headers: [{name: K}]`), "spec.networks[0].rpc[0].headers[0].value"},
	{"zero request budget", withRPC(`url: "http://a", requestsPerSecond: 0`), "spec.networks[0].rpc[0].requestsPerSecond"},
	{"history in weeks", withSetting("history: 2w"), "spec.networks[0].history"},
	{"history as a number", withSetting("history: 30"), "spec.networks[0].history"},
	{"history and startBlock", withSetting("history: 1d, startBlock: 5"), "spec.networks[0].startBlock"},
	{"negative startBlock", withSetting("startBlock: -1"), "spec.networks[0].startBlock"},
	{"staleAfter all", withSetting("staleAfter: all"), "spec.networks[0].staleAfter"},
	{"everyBlock off Solana", withSetting("everyBlock: true"), "spec.networks[0].everyBlock"},
	{"token twice", withSetting("tokens: [USDC, USDC]"), "spec.networks[0].tokens[1]"},
	{"token with no decimals", withSetting("customTokens: [{" + token + "}]"), "spec.networks[0].customTokens[0].decimals"},
	{"unknown freeze", withSetting("customTokens: [{" + token + ", decimals: 6, freeze: [ice]}]"), "spec.networks[0].customTokens[0].freeze[0]"},
	{"none and a freeze", withSetting("customTokens: [{" + token + ", decimals: 6, freeze: [none, circle]}]"), "spec.networks[0].customTokens[0].freeze"},
	{"zero rate limit", withSpec(inline + ", rateLimits: {publicPerMinute: 0}"), "spec.rateLimits.publicPerMinute"},
	{"rate limit past 32 bits", withSpec(inline + ", rateLimits: {burst: 3000000000}"), "spec.rateLimits.burst"},
	{"zero replicas", withSpec(inline + ", replicas: 0"), "spec.replicas"},
	{"unknown field", withSpec(inline + ", replica: 2"), "spec.replica"},
	{"wrong case", withSpec(inline + `, publicUrl: "https://a"`), "spec.publicUrl"},
	{"publicURL with a query", withSpec(inline + `, publicURL: "https://a/?b"`), "spec.publicURL"},
	{"unknown A2A version", withSpec(inline + `, a2a: {versions: ["2.0"]}`), "spec.a2a.versions[0]"},
	{"A2A 0.3 alone", withSpec(inline + `, a2a: {versions: ["0.3"]}`), "spec.a2a.versions"},
	{"origin with a path", withSpec(inline + `, mcp: {allowedOrigins: ["https://a/b"]}`), "spec.mcp.allowedOrigins[0]"},
	{"params not an object", withSpec(inline + `, card: {extensions: [{uri: "urn:a", params: 1}]}`), "spec.card.extensions[0].params"},
	{"size with no unit", withSpec(inline + `, storage: {size: "10"}`), "spec.storage.size"},
	{"ClickHouse with no database", withSpec(inline + ", storage: {clickhouse: {secretRef: {name: a}}}"), "spec.storage.clickhouse.database"},
	{"database that needs quotes", withSpec(inline + `, storage: {clickhouse: {secretRef: {name: a}, database: "a.b"}}`), "spec.storage.clickhouse.database"},
	{"cluster that needs quotes", resource(setKind, "a", inline+`, storage: {clickhouse: {secretRef: {name: a}, database: a, cluster: "a b"}}`), "spec.storage.clickhouse.cluster"},
	{"negative readers", withSpec(withReaders(-1)), "spec.storage.clickhouse.readers"},
	{"bad quantity", withSpec(inline + ", resources: {limits: {memory: lots}}"), "spec.resources.limits.memory"},
	{"quantity that does not parse", withSpec(inline + `, resources: {limits: {cpu: "1e1.5"}}`), "spec.resources.limits.cpu"},
	{"block past 64 bits", withSetting("startBlock: 1.0e+19"), "spec.networks[0].startBlock"},
	{"ref and rpc", withSpec(ref + ", " + inline), "spec.networks"},
	{"ref and sanctions", withSpec(ref + ", sanctions: {refresh: 1h}"), "spec.sanctions"},
	{"ref and screening", withSpec(ref + ", screening: {minUSD: 1}"), "spec.screening"},
	{"ref and labels", withSpec(ref + ", labels: {}"), "spec.labels"},
	{"labels from a file", withSpec(inline + `, labels: {urls: ["file:///a"]}`), "spec.labels.urls[0]"},
	{"negative dust threshold", withSpec(inline + ", screening: {minUSD: -1}"), "spec.screening.minUSD"},
	{"share above the whole", withSpec(inline + ", screening: {minSharePercent: 100.5}"), "spec.screening.minSharePercent"},
	{"negative read budget", resource(setKind, "a", inline+", screening: {liveReadsPerMinute: -1}"), "spec.screening.liveReadsPerMinute"},
	{"ref and storage", withSpec(ref + ", storage: {size: 1Gi}"), "spec.storage"},
	{"ref and indexResources", withSpec(ref + ", indexResources: {}"), "spec.indexResources"},
	{"ref and indexScheduling", withSpec(ref + ", indexScheduling: {}"), "spec.indexScheduling"},
	{"ref and egress", withSpec(ref + ", egress: {}"), "spec.egress"},
	{"ref and networkPolicy", withSpec(ref + ", networkPolicy: false"), "spec.networkPolicy"},
	{"exposed with no trusted proxies", withSpec(ref + ", expose: {host: a.example, ingress: {}}"), "spec.trustedProxies"},
	{"exposed by nothing", withSpec(ref + ", trustedProxies: [], expose: {host: a.example}"), "spec.expose.ingress"},
	{"exposed twice", withSpec(ref + ", trustedProxies: [], expose: {host: a.example, ingress: {}, httpRoute: {gateway: {name: a}}}"), "spec.expose.ingress"},
	{"wildcard host", withSpec(ref + `, trustedProxies: [], expose: {host: "*.example", ingress: {}}`), "spec.expose.host"},
	{"certificate with no TLS", withSpec(ref + ", trustedProxies: [], expose: {host: a.example, tls: false, ingress: {tlsSecretName: a}}"), "spec.expose.tls"},
	{"proxy with no url", withSpec(inline + ", egress: {proxy: {}}"), "spec.egress.proxy.url"},
	{"unknown taint effect", withSpec(inline + ", scheduling: {tolerations: [{effect: Never}]}"), "spec.scheduling.tolerations[0].effect"},
	{"unknown fate of the volume", withSpec(inline + ", storage: {whenDeleted: Keep}"), "spec.storage.whenDeleted"},
	{"exposed with no host", withSpec(ref + ", trustedProxies: [], expose: {ingress: {}}"), "spec.expose.host"},
	{"rpc for some networks alone", withSpec("className: a, networks: [" + ethereum + ", {name: base}]"), "spec.networks"},
	{"selector with no from", resource(setKind, "a", inline+", allowedNamespaces: {selector: {}}"), "spec.allowedNamespaces.selector"},
	{"from Selector with none", resource(setKind, "a", inline+", allowedNamespaces: {from: Selector}"), "spec.allowedNamespaces.selector"},
	{"selector with an unknown operator", resource(classKind, "a", "allowedNamespaces: {from: Selector, selector: {matchExpressions: [{key: a, operator: in, values: [b]}]}}"), "spec.allowedNamespaces.selector"},
	{"selector with no values", resource(setKind, "a", inline+", allowedNamespaces: {from: Selector, selector: {matchExpressions: [{key: a, operator: In}]}}"), "spec.allowedNamespaces.selector"},
	{"class for nobody", resource(classKind, "a", "allowedNamespaces: {}"), "spec.allowedNamespaces"},
	{"class's set in no namespace", resource(classKind, "a", forAll+", "+ref), "spec.networkSetRef"},
	{"ambiguous host pattern", resource(classKind, "a", forAll+`, expose: {hostPattern: "{name}-{namespace}.example"}`), "spec.expose.hostPattern"},
	{"name with a dot", resource(instanceKind, "a.b", inline), "metadata.name"},
	{"name too long", resource(instanceKind, strings.Repeat("a", 64), inline), "metadata.name"},
	{"bad label", resource(instanceKind, `a, labels: {"a b": c}`, inline), "metadata.labels"},
	{"set with no networks", resource(setKind, "a", ""), "spec.networks"},
	{"set with no rpc", resource(setKind, "a", "networks: [{name: base}]"), "spec.networks[0].rpc"},
	{"set with an unknown network", resource(setKind, "a", "networks: [{name: dogecoin, "+rpc+"}]"), "spec.networks[0].name"},
}

func TestServeRefusesBadManifests(t *testing.T) {
	for _, bad := range badManifests {
		if _, _, err := manifest.Load([]byte(bad.document), "http://localhost"); err == nil || !strings.Contains(err.Error(), bad.field) {
			t.Errorf("%s: want an error that names %s, got %v", bad.name, bad.field, err)
		}
	}
}

func TestAPIServerRefusesBadManifests(t *testing.T) {
	w := newWorld(t)
	for _, bad := range badManifests {
		if err := admin.Create(t.Context(), w.parse(bad.document), client.DryRunAll); err == nil || !strings.Contains(err.Error(), bad.field) {
			t.Errorf("%s: want an error that names %s, got %v", bad.name, bad.field, err)
		}
	}
}

func TestBothAcceptGoodManifests(t *testing.T) {
	good := []string{
		withSpec(inline + ", labels: {urls: []}, screening: {minUSD: 25, minSharePercent: 0.5, liveReadsPerMinute: 0}"),
		withSetting("history: all, startBlock: 0, tokens: null"),
		withNetwork("name: gnosis, chainID: 100, " + rpc + ", customTokens: [{" + token + ", decimals: 0, freeze: [none]}]"),
		withSpec(inline + `, card: {extensions: [{uri: "urn:a", params: {a: [1, {b: null}]}}]}, resources: {limits: {cpu: 1, memory: 1Gi}}`),
	}
	for _, n := range chain.Registry() {
		good = append(good, withNetwork("name: "+n.Slug+", "+rpc))
	}
	for _, document := range good {
		if _, _, err := manifest.Load([]byte(document), "http://localhost"); err != nil {
			t.Errorf("serve refuses %s: %v", document, err)
		}
	}
	w := newWorld(t)
	for _, document := range good {
		w.must(admin.Create(t.Context(), w.parse(document), client.DryRunAll))
	}
}

func TestSamplesLoadAndReadBackAsWritten(t *testing.T) {
	w := newWorld(t)
	samples, _ := filepath.Glob("../config/samples/*.yaml")
	w.must(want(len(samples) > 0, "no samples"))
	for _, sample := range samples {
		data, err := os.ReadFile(sample)
		w.must(err)
		_, _, err = manifest.Load(data, "http://localhost")
		w.must(err)
		for document := range strings.SplitSeq(string(data), "\n---\n") {
			stored := w.parse(document)
			w.must(admin.Create(t.Context(), stored, client.DryRunAll))
			written, _ := w.parse(document).Object["spec"].(map[string]any)
			if stored.GetKind() == instanceKind && written["replicas"] == nil {
				written["replicas"] = int64(1) // the one default, which is in no list
			}
			if read, _ := stored.Object["spec"].(map[string]any); !reflect.DeepEqual(read, written) {
				t.Errorf("%s: wrote %v, read %v", sample, written, stored.Object["spec"])
			}
		}
	}
}

func TestStorageOnlyGrows(t *testing.T) {
	w := newWorld(t)
	for _, kind := range []string{instanceKind, setKind} {
		w.apply(kind, "a", inline+", storage: {size: 900Gi, className: fast}")
		w.apply(kind, "a", inline+", storage: {size: 1Ti, className: fast}")
		for storage, field := range map[string]string{
			", storage: {size: 1000Gi, className: fast}": "spec.storage.size",
			", storage: {size: 1Ti, className: slow}":    "spec.storage.className",
			"": "spec.storage.className",
		} {
			if err := w.tryApply(resource(kind, "a", inline+storage)); err == nil || !strings.Contains(err.Error(), field) {
				t.Errorf("%s with %q: want an error that names %s, got %v", kind, storage, field, err)
			}
		}
	}
}

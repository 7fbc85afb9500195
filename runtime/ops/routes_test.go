package ops_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestAnswers(t *testing.T) {
	x := newInstance(t)
	tx, actTx, signature := x.paid.Txs[0].String(), x.acted.Txs[0].String(), chain.Solana.FormatTx(x.solanaTx)
	unknownTx := devnet.Word(7).String()
	for path, fields := range map[string][]any{
		"/v1/networks":    {"items.*.slug", "[ethereum tron solana]", "items.0.caip2", "eip155:1", "items.0.tokens.*.symbol", "[USDT EURC]"},
		"/v1/sanctions?x": {"source", "ofac_sdn", "evm_count", 2, "tron_count", 0, "total", 2},
		"/v1/sync":        {"chain_id", 1, "head_block", x.pending.Number, "finalized_block", x.acted.Number, "lag_blocks", 0},

		"/v1/transfers":                           {"items.*.amount.amount", "[2000000 500000000 5000000 30000000 1000000000]", "items.1.kind", "mint", "next_cursor", "null"},
		"/v1/transfers?finality=pending":          {"items.*.finality", "[pending pending]"},
		"/v1/transfers?finality=FINAL&limit=%201": {"items.*.finality", "[final]", "items.0.usd_amount", "absent"},
		"/v1/transfers?token=eurc":                {"items.*.amount.token", "[EURC]", "items.0.token", hex(x.eth.Token("EURC"))},
		"/v1/transfers?tx=" + tx[2:]:              {"items.*.log_index", "[1 0]", "items.1.usd_amount", 30, "items.1.tx_hash", tx},
		"/v1/transfers?recipient=" + hex(alice):   {"items.*.usd_amount", "[2 1000]"},

		"/v1/transfers?block=" + strconv.FormatUint(x.paid.Number, 10):          {"items.#", 2, "items.0.block_time", x.paid.Time.Format(time.RFC3339)},
		"/v1/transfers?payer=" + hex(bob) + "&recipient=" + hex(root):           {"items", "[]"},
		"/v1/transfers?payer=" + chain.Tron.Format(alice):                       {"chain_id", 728126428, "items.*.recipient", []string{chain.Tron.Format(bob)}},
		"/v1/transfers?token=" + strings.ToUpper(hex(devnet.USDT)) + "&chain=1": {"items.#", 4},

		onAlice + "?extra=1":                {"totals.*.in", "[1000000000 0]", "totals.*.out", "[30000000 5000000]", "label", "null", "freeze.*.status", "[clear clear]"},
		"/v1/addresses/" + hex(bob):         {"label", "Simulated exchange", "freeze.*.status", "[frozen frozen]", "chain_source", "default", "chains_with_data", "[1]"},
		"/v1/addresses/" + hex(root):        {"totals", "[]", "first_seen", "null", "party.sanctioned", true},
		onAlice + "/graph":                  {"nodes.*.hop", "[0 1]", "edges.#", 3, "degraded_reason", "absent"},
		onAlice + "/graph?window=1h":        {"edges.#", 2},
		onAlice + "/graph?token=EURC":       {"edges.*.amount", "[5000000]"},
		onAlice + "/walk?token=USDT&hops=0": {"nodes.#", 1, "edges", "[]"},

		"/v1/verify?tx=" + tx:        {"found", true, "transfers.*.chain_slug", "[ethereum ethereum]"},
		"/v1/verify?tx=" + unknownTx: {"found", false, "transfers", "[]", "searched.*.chain_slug", "[ethereum tron]"},

		"/v1/freezes":                                      {"issuers.*.issuer", "[Tether Circle]", "issuers.*.freezes", "[1 1]", "issuers.0.seized_usd", 9, "issuers.0.frozen_now", 2},
		"/v1/freezes?tx=" + actTx:                          {"items.*.token", "[EURC USDT]", "issuers", "absent"},
		"/v1/freezes?tx=" + tx:                             {"items", "[]"},
		"/v1/freezes/acts?kind=seize":                      {"items.*.chain_slug", "[tron]", "items.0.subject", chain.Tron.Format(root), "items.0.amount", 9_000_000},
		"/v1/freezes/acts?token=EURC":                      {"items.*.tx_hash", []string{actTx}},
		"/v1/freezes/acts?address=" + hex(bob):             {"items.*.action", "[freeze freeze]"},
		"/v1/freezes/acts?chain=tron&kind=unfreeze":        {"items", "[]"},
		"/v1/freezes/proposals?limit=0":                    {"items", "[]"},
		"/v1/freezes/proposals?limit=99999999999999999999": {"items", "[]"},
		"/v1/freezes/guide?chain=ethereum":                 {"items.*.can_freeze", "[true true]", "items.*.can_seize", "[true null]", "items.1.events.#", 2},

		"/v1/search?q=tether":                     {"tokens.*.chain_slug", "[ethereum tron]", "addresses", "[]"},
		"/v1/search?q=EXCHANGE":                   {"labels.*.address", []string{hex(bob)}},
		"/v1/search?q=" + hex(root):               {"addresses.*.sanctioned", "[true]"},
		"/v1/search?q=" + tx:                      {"transactions.#", 2},
		"/v1/search?q=" + strings.Repeat("é", 64): {"labels", "[]"},

		"/v1/stats/home?chain=ethereum":               {"volume_usd", 532, "organic_volume_usd", 30, "transfers", 4, "active_addresses", 2, "freezes", 2, "tokens", "absent"},
		"/v1/stats/overview?chain=ethereum&window=7d": {"organic_volume_usd", 1030, "tokens.*.minted", "[500000000 0]"},
		"/v1/stats/home?chain=solana":                 {"volume_usd", "null", "organic_unavailable_reason", "on_demand"},
		"/v1/stats/daily?chain=ethereum&days=3":       {"items.*.organic_volume_usd", "[1000 0 30]", "items.2.date", x.paid.Time.Format(time.DateOnly)},
		"/v1/stats/daily?days=1":                      {"items.*.organic_volume_usd", "[37]"},
		"/v1/stats/daily?days=1&token=EURC":           {"items.*.transfers", "[1]"},
		"/v1/tokens/usdt/addresses?per_chain=1":       {"items.*.chain_slug", "[ethereum tron]", "items.*.volume", "[30000000 7000000]"},
		"/v1/tokens/USDT/routes?chain=1&window=30d":   {"items.*.payer", []string{hex(bob), hex(alice)}},
	} {
		x.Get(path).Want(fields...).Want("error", "absent")
	}
	x.Await("/v1/verify?tx="+signature, "found", true).Want("transfers.*.usd_amount", "[3]", "transfers.0.finality", "final")
	x.Get("/v1/verify?tx="+chain.Solana.FormatTx(chain.TxID{1, 63: 1})).Want("found", "null").WantCache("no-store")

	list := x.Get("/v1/sanctions").WantCache("public, max-age=300")
	if again := x.Do(http.MethodGet, "/v1/sanctions", nil, "If-None-Match", list.Header.Get("ETag")); again.Status != http.StatusNotModified {
		t.Errorf("an unchanged list: %v", again)
	}
}

// badValues holds, for each parameter, the contract's code and values that earn it. The empty one does too.
var badValues = map[string][]string{
	"attest":             {"bad_request", "perhaps"},
	"chain":              {"invalid_chain", "0x1", "base", "mars", "1.0"},
	"address":            {"invalid_address", "0x12", "alice", "TTkHW4ak7CQYHsYXuCuuQUJYyAdb7Rkyce"},
	"payer":              {"invalid_address", "0x12"},
	"recipient":          {"invalid_address", "0x12"},
	"limit":              {"invalid_limit", "ten", "1.5"},
	"cursor":             {"invalid_cursor", "abc", strings.Repeat("A", 54)},
	"tx":                 {"invalid_tx", "0x12", hex(alice)},
	"token":              {"invalid_token", "US%20DT", "%24"},
	"kind":               {"invalid_kind", "other"},
	"status":             {"invalid_status", "open"},
	"finality":           {"invalid_finality", "safe"},
	"dir":                {"invalid_dir", "up"},
	"window":             {"invalid_window", "2d"},
	"days":               {"invalid_days", "0", "3651"},
	"block":              {"invalid_block", "0", "-1", "0x10", "9223372036854775808"},
	"hops":               {"invalid_hops", "-1", "5"},
	"frontier_cap":       {"invalid_frontier_cap", "0", "501"},
	"stop_at_attributed": {"invalid_stop_at_attributed", "maybe"},
	"stop_on_sanctioned": {"invalid_stop_on_sanctioned", "maybe"},
	"q":                  {"invalid_query", "x", strings.Repeat("x", 65)},
	"per_chain":          {"invalid_per_chain", "0", "51"},
}

// pathOf is a sound request with one parameter replaced or added.
func pathOf(op *ops.Operation, name, value string) string {
	args := map[string]string{}
	for _, p := range op.Params {
		if p.Required {
			args[p.Name] = map[string]string{"address": hex(alice), "token": "USDT", "tx": devnet.Word(7).String(), "q": "usd"}[p.Name]
		}
	}
	args[name] = value
	path, query := op.Path, []string{}
	for name, value := range args {
		if wildcard := "{" + name + "}"; strings.Contains(path, wildcard) {
			path = strings.Replace(path, wildcard, value, 1)
		} else {
			query = append(query, name+"="+value)
		}
	}
	return path + "?" + strings.Join(query, "&")
}

func wantRefusal(t *testing.T, reply *rig.Reply, code, fragment string) {
	t.Helper()
	reply.Want("error.code", code, "error.request_id", reply.Header.Get("X-Request-Id")).WantCache("no-store")
	if reply.Status != ops.Code(code).Status() || !strings.Contains(reply.Field("error.message"), fragment) {
		t.Errorf("want %s with %q: %v", code, fragment, reply)
	}
}

func TestEveryParameterOfEveryReadIsChecked(t *testing.T) {
	x := newInstance(t)
	strict := []string{"/v1/transfers", "/v1/freezes/acts", "/v1/freezes/proposals", "/v1/verify"}
	for _, op := range ops.Table() {
		if op.Method != http.MethodGet || strings.HasPrefix(op.Path, "/v1/watchlists") || op.Path == "/v1/alerts" {
			continue
		}
		if extra := x.Get(pathOf(op, "colour", "red")); slices.Contains(strict, op.Path) {
			wantRefusal(t, extra, "unknown_param", op.Params[0].Name)
		} else if extra.Status != http.StatusOK {
			t.Errorf("extras are ignored here: %v", extra)
		}
		for _, p := range op.Params {
			bad, known := badValues[p.Name]
			if !known {
				t.Errorf("%s of %s has no bad values to try", p.Name, op.Path)
				continue
			}
			code := bad[0]
			if p.Name == "window" && strings.HasSuffix(op.Path, "/graph") {
				code = "bad_request"
			}
			for _, value := range append([]string{"%20"}, bad[1:]...) {
				wantRefusal(t, x.Get(pathOf(op, p.Name, value)), code, "")
			}
		}
	}
}

func TestRefusalsSayWhatToChange(t *testing.T) {
	x := newInstance(t)
	tx, cursor := devnet.Word(7).String(), x.Get("/v1/transfers?limit=1").Field("next_cursor")
	for path, want := range map[string][2]string{
		"/v1/sync?chain=base":                       {"invalid_chain", `unknown chain id "base"`},
		"/v1/sync?chain=0x1":                        {"invalid_chain", "eip155:1"},
		"/v1/transfers?limit=0":                     {"invalid_limit", "limit must be 1..200"},
		"/v1/freezes/acts?limit=201":                {"invalid_limit", "limit must be 1..200"},
		"/v1/transfers?limit=0&colour=red":          {"unknown_param", "limit"},
		"/v1/transfers?token=DAI":                   {"unknown_token", "EURC, USDT"},
		"/v1/transfers?chain=tron&cursor=" + cursor: {"invalid_cursor", "invalid cursor"},
		"/v1/freezes/acts?cursor=" + cursor:         {"invalid_cursor", "invalid cursor"},
		"/v1/freezes/acts?chain=tron&token=EURC":    {"unknown_token", "tron"},
		"/v1/freezes/proposals?dir=older&tx=" + tx:  {"invalid_dir", "tx"},
		"/v1/verify":                                {"invalid_tx", "tx required"},
		"/v1/verify?chain=1&tx=" + tx:               {"unknown_param", "tx"},
		"/v1/search":                                {"invalid_query", "q required"},
		"/v1/stats/home?window=1h":                  {"invalid_window", "24h, 7d, 30d"},
		"/v1/stats/daily?token=DAI":                 {"unknown_token", "USDT"},
		"/v1/tokens/DAI/addresses":                  {"unknown_token", "USDT"},
		"/v1/tokens/EURC/routes?chain=tron":         {"unknown_token", "USDT"},
		onAlice + "/risk?chain=tron":                {"invalid_address", "it fits ethereum"},
		onAlice + "/walk":                           {"invalid_token", "token is required; those enabled on ethereum are USDT, EURC"},
		onAlice + "/walk?token=DAI":                 {"bad_request", "USDT"},
		onAlice + "/graph?token=DAI":                {"unknown_token", "USDT"},

		"/v1/transfers?payer=" + hex(alice) + "&recipient=" + chain.Tron.Format(bob): {"invalid_address", "Tron"},
	} {
		wantRefusal(t, x.Get(path), want[0], want[1])
	}
}

func TestSkillsCapWhatRESTRefuses(t *testing.T) {
	x := newInstance(t)
	walk := func(hops, frontierCap int) *rig.Reply {
		return x.Do(http.MethodPost, "/a2a", map[string]any{"jsonrpc": "2.0", "id": 1, "method": "get-wallet-graph-walk", "params": map[string]any{
			"address": hex(alice), "token": "USDT", "hops": hops, "frontier_cap": frontierCap,
		}})
	}
	walk(9, 9000).Want("result.hops", 4, "result.frontier_cap", 500, "result.capped", "[hops frontier_cap]")
	walk(0, 0).Want("result.hops", 0, "result.frontier_cap", 100, "result.capped", "absent")
	walk(-1, 1).Want("error.code", -32602)
}

func batch(addresses ...string) map[string]any { return map[string]any{"addresses": addresses} }

func TestBatch(t *testing.T) {
	x := newInstance(t)
	screen := func(body any) *rig.Reply { return x.Do(http.MethodPost, "/v1/screen", body) }
	screen(batch(hex(root), "nonsense", " "+hex(bob), chain.Tron.Format(alice), "", hex(root))).WantCache("no-store").Want(
		"items.*.risk.tier", "[severe absent high none absent severe]", "items.2.address", " "+hex(bob),
		"items.*.error.code", "[absent invalid_address absent absent invalid_address absent]")
	screen(map[string]any{"chain": 728126428, "addresses": []string{hex(bob), chain.Tron.Format(bob)}}).
		Want("items.0.error.code", "invalid_address", "items.1.risk.chain_source", "explicit", "items.1.risk.reasons", "[frozen_elsewhere]")
	screen(batch(slices.Repeat([]string{hex(root)}, 1000)...)).Want("items.#", 1000, "items.0.risk.tier", "severe")

	wantRefusal(t, screen(`{"addresses": ["a"], "chain": "base"}`), "invalid_chain", "unknown chain id")
	for _, body := range []any{
		"", "[]", "null", `{"addresses": []}`, `{"addresses": [1]}`, `{"addresses": ["a"]}}`, `{"addresses": ["a"]} {}`,
		`{"addresses": ["a"], "network": "tron"}`, batch(slices.Repeat([]string{"a"}, 1001)...),
	} {
		wantRefusal(t, screen(body), "invalid_body", "")
	}
	wantRefusal(t, x.Get("/v1/screen"), "method_not_allowed", "")
}

func TestEachAddressOfABatchIsCharged(t *testing.T) {
	for addresses, next := range map[int]int{4: http.StatusOK, 5: http.StatusTooManyRequests, 50: http.StatusTooManyRequests} {
		r := rig.Start(t, rig.Options{
			Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDT")},
			Front:    func(c *config.Front) { c.RateLimits = config.RateLimits{PublicPerMinute: 1, Burst: 5} },
		})
		r.Do(http.MethodPost, "/v1/screen", batch(slices.Repeat([]string{hex(alice)}, addresses)...)).Want("items.#", addresses)
		reply := r.Get("/v1/networks")
		if wait, _ := strconv.Atoi(reply.Header.Get("Retry-After")); reply.Status != next || wait < (addresses-5)*60 {
			t.Errorf("after %d addresses, Retry-After %d and %v", addresses, wait, reply)
		}
	}
}

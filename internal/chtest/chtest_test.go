package chtest_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/internal/chtest"
)

// The shim stands for a server, so the same requests must have the same effect on both.
func TestTheEngineSpeaksTheHTTPInterface(t *testing.T) {
	cfg := chtest.Server(t)
	table, binary := cfg.Database+".t", "\x00\xff\n'\x00\x00\x00\x80"
	for _, step := range []struct{ parameters, body, answer, refusal string }{
		{body: "CREATE DATABASE " + cfg.Database},
		{body: "CREATE TABLE " + table + " (a FixedString(4), b UInt32) ENGINE = MergeTree ORDER BY a"},
		{parameters: "query=" + url.QueryEscape("INSERT INTO "+table+" (a, b) FORMAT RowBinary"), body: binary},
		{body: "INSERT INTO " + table + " FORMAT RowBinary\n" + binary},
		{body: "INSERT INTO " + table + " FORMAT RowBinary\n" + binary[:5], refusal: "Code: 33"},
		{parameters: "database=" + cfg.Database, body: "SELECT a, b FROM t FORMAT RowBinary", answer: binary + binary},
		{parameters: "default_format=RowBinary", body: "SELECT toUInt8(255)", answer: "\xff"},
		{parameters: "max_result_rows=1", body: "SELECT b FROM " + table, refusal: "Code: 396"},
		{body: "SELECT b FROM " + table, answer: "2147483648\n2147483648"},
		{body: "SELECT 1 FROM t", refusal: "404 Not Found: Code: 60"},
		{body: "SELECT length('" + strings.Repeat("a", 300_000) + "')", refusal: "Max query size exceeded"},
		{parameters: "max_query_size=400000", body: "SELECT length('" + strings.Repeat("a", 300_000) + "')", answer: "300000"},
		{parameters: "no_such_setting=1", body: "SELECT 1", refusal: "Code: 115"},
		{parameters: "readonly=2", body: "DROP TABLE " + table, refusal: "Code: 164"},
		{parameters: "password=wrong", body: "SELECT 1", refusal: "DB::Exception"},
	} {
		answer, err := chtest.Query(t.Context(), cfg.URLs[0]+"/?"+step.parameters, step.body)
		if answer != step.answer || (err != nil) != (step.refusal != "") || (err != nil && !strings.Contains(err.Error(), step.refusal)) {
			t.Errorf("%s %.80q gave %q and %.300v, want %q and %q", step.parameters, step.body, answer, err, step.answer, step.refusal)
		}
	}
}

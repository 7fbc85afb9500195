package screening_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/plugin/internal/remote"
	"github.com/scanner-operator/scanner-operator/plugin/screening"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func account(name any) string { return chain.EVM.Format(devnet.Account(fmt.Sprint(name))) }

func TestEveryRowIsAccountedFor(t *testing.T) {
	names := strings.NewReplacer("$A", account("a"), "$B", account("b"))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(names.Replace("name\taddress\r\nZoë\t$A\r\n"))
	for text, want := range map[string]string{
		"$A\n\n# note\n$B": "1=$A 4=$B",
		"\ufeffCustomers;\r\n;\r\nname;Wallet\r\nx;$A\r\n": "4=$A",
		utf16:                                      "2=$A",
		"address,chain\n$A,base\n$A,\n":            "2=$Abase 3=$A",
		"alice.eth\n$A\n":                          "1=error 2=$A",
		"address\nalice.eth\n$A\nbob.eth\n$B\n":    "2=error 3=$A 4=error 5=$B",
		"name,address\nx,\ny,$A\nz,\n":             "2=error 3=$A 4=error",
		"address\n1.23E+47\n0x1234\n$A\n":          "2=error 3=error 4=$A",
		"address\n$A,$B\n":                         "2=error",
		"from,to\n$A,$B\n":                         "1=error 2=error",
		"address\n$A\naddress\n$B\n":               "2=$A 4=$B",
		"$A\n1BoatSLRHtKNngkdXEeobR76b53LETtpyT":   "1=$A 2=error",
		"address\n":                                "it holds no address",
		"PK\x03\x04\x00":                           "this is not text; save it as CSV in UTF-8",
		"address,name\n$A,\"open\n$B,never shut\n": `line 2: extraneous or missing " in quoted-field`,
	} {
		rows, err := screening.Read(strings.NewReader(names.Replace(text)))
		var got []string
		for _, row := range rows {
			if row.Error != nil {
				row.Address = "error"
			}
			got = append(got, fmt.Sprintf("%d=%s%s", row.Line, row.Address, row.Chain))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, " ") != names.Replace(want) {
			t.Errorf("%q gives %v, want %s", text, got, want)
		}
	}
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	r := rig.Synced(t, rig.Options{
		Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDC")}, Sanctions: rig.Listing(account(299)),
		Front: func(f *config.Front) { f.RateLimits = config.RateLimits{PublicPerMinute: 7200, Burst: 10} },
	})
	var addresses []string
	for i := range 300 {
		addresses = append(addresses, account(i))
	}
	rows, waits := screening.FromArguments(addresses), 0
	if err := screening.Screen(t.Context(), &remote.Front{URL: r.URL, Waiting: func(time.Duration, error) { waits++ }}, rows); err != nil || waits == 0 {
		t.Fatalf("%d waits, error %v", waits, err)
	}
	for i, row := range rows {
		if got := row.Outcome(); got == screening.Unsettled || (got == screening.Flagged) != (i == 299) {
			t.Fatalf("row %d: %s %v", i, row.Answer, row.Error)
		}
	}
}

func TestFaultsAreRetriedAndNeverClean(t *testing.T) {
	const (
		good       = `200 {"items": [{"address": "a", "risk": {"tier": "none"}}]}`
		slowItem   = `200 {"items": [{"address": "a", "error": {"code": "timeout"}}]}`
		slowBatch  = `503 {"error": {"code": "timeout"}}`
		outOfTime  = `200 {"items": [{"address": "a", "risk": {"tier": "unknown", "incomplete_reasons": ["time_budget"]}}]}`
		restarting = `503 {"error": {"code": "not_ready"}}`
	)
	for _, c := range []struct {
		answers []string
		want    screening.Outcome
		fails   bool
	}{
		{[]string{slowItem, good}, screening.Clean, false},
		{[]string{slowBatch, good}, screening.Clean, false},
		{[]string{outOfTime, good}, screening.Clean, false},
		{[]string{restarting, good}, screening.Clean, false},
		{[]string{slowBatch, slowItem}, screening.Unsettled, false},
		{[]string{strings.Replace(good, "none", "novel", 1)}, screening.Unsettled, false},
		{[]string{strings.Replace(good, `"a"`, `"b"`, 1)}, screening.Unsettled, true},
		{[]string{`200 {"items": []}`}, screening.Unsettled, true},
		{[]string{`500 oops`}, screening.Unsettled, true},
	} {
		left := make(chan string, len(c.answers))
		for _, answer := range c.answers {
			left <- answer
		}
		close(left)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			status, body, _ := strings.Cut(<-left, " ")
			w.WriteHeader(map[string]int{"200": 200, "500": 500, "503": 503, "": 418}[status])
			_, _ = io.WriteString(w, body)
		}))
		rows := screening.FromArguments([]string{"a"})
		err := screening.Screen(t.Context(), &remote.Front{URL: server.URL, Waiting: func(time.Duration, error) {}}, rows)
		server.Close()
		if rows[0].Outcome() != c.want || (err != nil) != c.fails || c.fails && rows[0].Error == nil || len(left) > 0 {
			t.Errorf("%v: row %+v, error %v", c.answers, rows[0], err)
		}
	}
}

func TestOthersTextStaysText(t *testing.T) {
	r := rig.Synced(t, rig.Options{
		Networks: []*rig.Network{rig.NewNetwork("ethereum", "USDC")},
		Labels:   rig.NewList("address,name,category\n" + account("a") + ",=SUM(1);@cmd,exchange\n"),
	})
	rows := screening.FromArguments([]string{account("a"), " +1", "\x1b[2J\u202e\nx"})
	if err := screening.Screen(t.Context(), &remote.Front{URL: r.URL}, rows); err != nil {
		t.Fatal(err)
	}
	written := map[string]string{}
	for name, write := range screening.Formats {
		var out bytes.Buffer
		if err := write(&out, rows); err != nil || strings.Contains(out.String(), "\x1b") {
			t.Errorf("%s: %q, error %v", name, &out, err)
		}
		written[name] = out.String()
	}
	if table := written["table"]; strings.Count(table, "\n") != 4 || !strings.Contains(table, `\x1b[2J\u202e\nx`) {
		t.Errorf("the table is %q", table)
	}
	records, err := csv.NewReader(strings.NewReader(written["csv"])).ReadAll()
	if err != nil || len(records) != 4 || records[1][7] != "'=SUM(1);'@cmd" || records[2][1] != "' +1" || records[2][2] != "error" {
		t.Errorf("the CSV is %q, error %v", records, err)
	}
}

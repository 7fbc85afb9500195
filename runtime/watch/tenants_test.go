package watch_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func grantFor(name string, maxRules int) link.Grant {
	return link.Grant{Tenant: name, CredentialHash: link.HashCredential(name), Networks: []string{"ethereum"}, Quota: link.Quota{MaxRules: maxRules}}
}

func TestCapsOnRules(t *testing.T) {
	r, _, _ := start(t, rig.Options{Link: true, Index: func(cfg *config.Index) { cfg.Watchlists.MaxRules = 40 }})
	r.Grant(grantFor("low", 2), grantFor("high", 99))
	for name, want := range map[string]struct {
		fit, shown int
		says       string
	}{"low": {2, 2, "cap of 2"}, "high": {32, 40, "on one address"}} {
		c := tenant{t, call.NewClient(r.IndexURL, name)}
		for range want.fit {
			c.add(object{"address": hex(alice)})
		}
		_, err := try[ops.Rule](c, "add-rule", nil, object{"address": hex(alice)})
		if page := do[ops.RulePage](c, "list-rules", nil, nil); err == nil || !strings.Contains(err.Error(), want.says) || page.MaxRules != want.shown {
			t.Errorf("%s: %v, with a cap of %d", name, err, page.MaxRules)
		}
	}
}

func TestTheEndOfAGrantEndsAWebhookUnderWay(t *testing.T) {
	reached, ended := make(chan struct{}, 10), make(chan struct{}, 10)
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		reached <- struct{}{}
		<-r.Context().Done()
		ended <- struct{}{}
	}))
	t.Cleanup(slow.Close)
	r, eth, c := start(t, rig.Options{Link: true})
	c.add(object{"address": hex(alice), "webhook_url": slow.URL})
	eth.Mine(eth.Pay(bob, alice, 1), eth.Pay(bob, alice, 2))
	<-reached
	r.Grant(grantFor("other-uid/instance", 0))
	select {
	case <-ended:
	case <-time.After(8 * time.Second):
		t.Fatal("the request was left to time out")
	}
	namesake := tenant{t, call.NewClient(r.IndexURL, "other-uid/instance")}
	if time.Sleep(300 * time.Millisecond); len(reached) > 0 || len(namesake.rules())+len(namesake.alerts()) > 0 {
		t.Error("a queued webhook was sent, or the list passed to a namesake")
	}
}

func TestAnImportIsNotTrusted(t *testing.T) {
	r, _, _ := start(t, rig.Options{Link: true, Index: func(*config.Index) {}})
	r.Grant(grantFor("a", 2), grantFor("b", 0))
	post := func(path string, step link.Step) (int, string) {
		body, _ := json.Marshal(step)
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+rig.AdminToken)
		answer := httptest.NewRecorder()
		r.Running.Handler().ServeHTTP(answer, request)
		return answer.Code, answer.Body.String()
	}
	send := func(total int, more string) (int, string) {
		rule := `{"tenant": "b", "id": "17979cfe362a0000abcdefgh", "family": "evm", "events": ["freeze"]` + more + `}`
		return post(link.ImportPath, link.Step{Tenant: "a", Parcel: link.Parcel{Part: link.PartRules, Rules: total, Items: []json.RawMessage{[]byte(rule)}}})
	}
	const good = `, "after": {"1": 5}`
	for more, says := range map[string]string{
		`, "after": {"56": 5}`:     "none of its networks",
		good + `, "family": "x"`:   "none of its networks",
		good + `, "id": "a b"`:     "malformed id",
		good + `, "events": ["x"]`: "events holds",
		good + `, "url": "http://127.0.0.1:9/", "secret": "whsec_c3ludGhldGlj"`: "loopback",
		good + `, "secret": "` + strings.Repeat("a", 20_000) + `"`:              "bytes",
	} {
		if status, text := send(1, more); status != http.StatusUnprocessableEntity || !strings.Contains(text, says) {
			t.Errorf("%.60s: %d %s", more, status, text)
		}
	}
	if _, text := send(3, good); !strings.Contains(text, "cap is 2") {
		t.Errorf("over the cap: %s", text)
	}
	a, b := tenant{t, call.NewClient(r.IndexURL, "a")}, tenant{t, call.NewClient(r.IndexURL, "b")}
	if status, text := send(1, good); status != http.StatusOK || len(a.rules()) != 1 || len(b.rules()) > 0 {
		t.Fatalf("a good rule: %d %s", status, text)
	}
	do[ops.Deletion](a, "delete-rule", map[string]string{"id": a.rules()[0].ID}, nil)
	if send(1, good); len(a.rules()) > 0 {
		t.Error("a repeated import brought a deleted rule back")
	}

	var parcel link.Parcel
	_, text := post(link.ExportPath, link.Step{Tenant: "a", Part: link.PartRules})
	if err := json.Unmarshal([]byte(text), &parcel); err != nil {
		t.Fatal(err)
	}
	a.add(object{"address": hex(alice)})
	if status, _ := post(link.DropPath, link.Step{Tenant: "a", Stamp: parcel.Stamp}); status != http.StatusConflict || len(a.rules()) != 1 {
		t.Errorf("a rule that was not exported was dropped: %d", status)
	}
}

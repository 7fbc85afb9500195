package watch_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/index"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// TestMain makes the test binary an index when it is started as one, so that there is a process to kill.
func TestMain(m *testing.M) {
	if dir := os.Getenv("INDEX_DIR"); dir != "" {
		log.Fatal(serveIndex(dir))
	}
	os.Exit(m.Run())
}

func serveIndex(dir string) error {
	var cfg config.Index
	if err := json.Unmarshal([]byte(os.Getenv("INDEX_CONFIG")), &cfg); err != nil {
		return err
	}
	x, err := index.Open(context.Background(), cfg, dir, logr.Discard())
	if err != nil {
		return err
	}
	x.Sole(link.Grant{Tenant: "test/killed", CredentialHash: link.HashCredential(rig.Credential), Networks: []string{"ethereum"}})
	go x.Run(context.Background())
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	return (&http.Server{Handler: x.Handler(), ReadHeaderTimeout: time.Minute}).Serve(listener)
}

// victim is an index that is killed and started again on the same port and folder.
type victim struct {
	t        *testing.T
	env      []string
	listener *os.File
	url      string
	running  *exec.Cmd
	kills    int
}

func newVictim(t *testing.T, eth *rig.Network) *victim {
	t.Helper()
	node, list := httptest.NewServer(eth.Node), httptest.NewServer(rig.Listing())
	t.Cleanup(node.Close)
	t.Cleanup(list.Close)
	eth.Config.RPC = []config.Endpoint{{URL: node.URL}}
	cfg := config.Index{
		Networks: []config.Network{eth.Config}, Screening: config.DefaultScreening, Watchlists: config.Watchlists{MaxRules: 5000},
		Sanctions: config.Sanctions{Lists: config.Lists{URLs: []string{list.URL}, Refresh: time.Hour}, StaleAfter: time.Hour},
	}
	allowLoopback(&cfg)
	encoded, err := json.Marshal(cfg)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	v := &victim{t: t, url: "http://" + listener.Addr().String(), env: []string{"INDEX_DIR=" + t.TempDir(), "INDEX_CONFIG=" + string(encoded)}}
	if v.listener, err = listener.File(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		v.kill()
		_, _ = listener.Close(), v.listener.Close()
	})
	v.start()
	return v
}

func (v *victim) start() {
	v.running = exec.CommandContext(v.t.Context(), os.Args[0])
	v.running.Env, v.running.ExtraFiles, v.running.Stderr = v.env, []*os.File{v.listener}, os.Stderr
	if err := v.running.Start(); err != nil {
		v.t.Error(err)
	}
}

func (v *victim) kill() {
	_ = v.running.Process.Kill()
	_ = v.running.Wait()
}

func TestKillsLoseNoRuleAndNoAlert(t *testing.T) {
	const count = 1000
	eth, hook := rig.NewNetwork("ethereum", "USDT"), newReceiver(t, false)
	v := newVictim(t, eth)
	c := tenant{t, call.NewClient(v.url, rig.Credential)}
	// A kill lands a moment after the step that calls for it, while later ones are under way.
	random := rand.New(rand.NewPCG(6, 6))
	var killing sync.WaitGroup
	mayKill := func(oneIn int) {
		if delay := time.Duration(random.IntN(20_000)) * time.Microsecond; random.IntN(oneIn) == 0 {
			killing.Wait()
			killing.Go(func() {
				time.Sleep(delay)
				v.kill()
				v.kills++
				v.start()
			})
		}
	}

	acknowledged := map[string]bool{}
	for i := 0; i < count; mayKill(80) {
		rule, err := try[ops.Rule](c, "add-rule", nil, object{"address": hex(devnet.Account(fmt.Sprint(i))), "webhook_url": fmt.Sprint(hook.url, "/", i%7)})
		if err == nil {
			acknowledged[rule.ID], i = true, i+1
		} else if code := ops.AsError(err).Code; code != ops.Timeout && code != ops.NotReady {
			t.Fatal(err)
		}
	}
	for i := 0; i < count; mayKill(4) {
		var logs []devnet.Log
		for ; len(logs) < 20; i++ {
			logs = append(logs, eth.Pay(bob, devnet.Account(fmt.Sprint(i)), 1))
		}
		eth.Mine(logs...)
		time.Sleep(25 * time.Millisecond)
	}
	killing.Wait()

	// A write that was cut off may have been applied too, so there can be more rules than were acknowledged.
	rules := c.rules()
	for _, rule := range rules {
		delete(acknowledged, rule.ID)
	}
	rig.Eventually(t, "every delivery", func() bool { return len(hook.ids()) >= len(rules) })
	alerts, delivered, fired := c.alerts(), hook.ids(), map[string]bool{}
	for _, a := range alerts {
		if fired[a.RuleID] || !delivered[a.ID] {
			t.Errorf("fired twice, or not delivered: %+v", a)
		}
		fired[a.RuleID] = true
	}
	if len(acknowledged) > 0 || len(alerts) != len(rules) || v.kills < 10 {
		t.Errorf("%d acknowledged rules are lost; %d rules gave %d alerts; %d kills", len(acknowledged), len(rules), len(alerts), v.kills)
	}
	t.Logf("%d kills, %d rules, %d alerts", v.kills, len(rules), len(alerts))
}

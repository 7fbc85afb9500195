//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

const (
	steadyKey, limitedKey = "steady-0123456789abcdef", "limited-0123456789abcdef"
	oldKey, newKey        = "old-0123456789abcdef", "new-0123456789abcdef"
	limitedPerMinute      = 1200
	keyPromise            = 15 * time.Second
)

// closedInstance is a KeyRequired instance of three replicas. Its parts share it, since starting one takes longest.
type closedInstance struct {
	*v1alpha1.ScannerInstance
	keys *corev1.Secret
	node chainNode
}

func TestKeysLimitsAndAlerts(t *testing.T) {
	s := harness.New(t)
	c := closedInstance{node: simulatedEthereum(s), keys: &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "keys"},
		StringData: map[string]string{"steady": steadyKey + "\n", "limited": limitedKey, "rotated": oldKey},
	}}
	c.ScannerInstance = newInstance("closed", c.node, simulatedList(s))
	named := func(name string) v1alpha1.ServiceKey {
		return v1alpha1.ServiceKey{Name: name, SecretKeyRef: v1alpha1.SecretKeyRef{LocalRef: v1alpha1.LocalRef{Name: "keys"}, Key: name}}
	}
	limited := named("limited")
	limited.PerMinute, limited.Burst = limitedPerMinute, 40
	c.Spec.Replicas, c.Spec.Access = 3, v1alpha1.AccessKeyRequired
	c.Spec.ServiceKeys = []v1alpha1.ServiceKey{named("steady"), named("rotated"), limited}
	c.Spec.Networks[0].PollInterval = "500ms"
	// The test's receiver listens where its node does.
	self, err := url.Parse(string(c.node.URL))
	if err != nil {
		t.Fatal(err)
	}
	c.Spec.Watchlists = &v1alpha1.Watchlists{AllowedCIDRs: []v1alpha1.CIDR{v1alpha1.CIDR(self.Hostname() + "/32")}}
	s.Create(c.keys, c.ScannerInstance)
	s.WaitReady(c.ScannerInstance)
	s.WaitCondition(c.ScannerInstance, v1alpha1.ConditionCardVerified, metav1.ConditionTrue, v1alpha1.ReasonVerified)
	waitSynced(t, harness.REST(harness.WithKey(harness.NewHTTPClient(), steadyKey), c.Status.Endpoints.REST))

	t.Run("a proposal reaches a webhook", func(t *testing.T) { c.testProposal(t, s.In(t)) })
	t.Run("three replicas hold one limit", func(t *testing.T) { c.testLimit(t, s.In(t)) })
	t.Run("a key rotates under load", func(t *testing.T) { c.testRotation(t, s.In(t)) })
	t.Run("a deleted Secret opens nothing", func(t *testing.T) { c.testDeletion(t, s.In(t)) })
	for command, record := range s.Records() {
		if strings.Contains(record, "-0123456789abcdef") {
			t.Errorf("kubectl %s shows a key", command)
		}
	}
}

// statusOf asks for an operation, and wants one of these statuses.
func statusOf(ctx context.Context, client *http.Client, base string, allowed ...int) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/v1/sync", nil)
	if err != nil {
		return 0, err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if !slices.Contains(allowed, response.StatusCode) {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return response.StatusCode, err
}

func stopLoad(t *testing.T, load *harness.Load) {
	t.Helper()
	requests, failures := load.Stop()
	if t.Logf("%d requests", requests); len(failures) > 0 {
		t.Errorf("%d failed, beginning with:\n%v", len(failures), errors.Join(failures[:min(len(failures), 5)]...))
	}
}

func (c closedInstance) testProposal(t *testing.T, s *harness.Scenario) {
	type delivery struct {
		Event, Status, Address string
		at                     time.Time
	}
	deliveries, suspect := make(chan delivery, 16), devnet.Account("suspect")
	receiver := s.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		d := delivery{at: time.Now()}
		if err := json.NewDecoder(r.Body).Decode(&d); err != nil || r.Header.Get("Webhook-Signature") == "" {
			t.Errorf("an unsigned or unreadable alert (%v)", err)
		}
		deliveries <- d
	}))
	rule := fmt.Sprintf(`{"address": %q, "events": ["proposal"], "webhook_url": %q}`, chain.EVM.Format(suspect), receiver.URL)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.Status.URL+"/v1/watchlists", strings.NewReader(rule))
	if err != nil {
		t.Fatal(err)
	}
	response, err := harness.WithKey(harness.NewHTTPClient(), steadyKey).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusCreated {
		t.Fatalf("the rule got %s: %s", response.Status, body)
	}

	// The index cannot have read the block before it was mined, so this clock errs against it.
	mined := time.Now()
	c.node.chain.Mine(devnet.TetherWallet.Submit(1, devnet.Account("signer"), devnet.USDT, devnet.Calldata("addBlackList(address)", devnet.Hash(suspect)))...)
	select {
	case d := <-deliveries:
		took := d.at.Sub(mined)
		t.Logf("the alert came %.2f s after its block was mined", took.Seconds())
		if d.Event != "proposal" || d.Status != "pending" || d.Address != chain.EVM.Format(suspect) || took > 2*time.Second {
			t.Errorf("got %+v after %s, want the pending proposal within 2 s", d, took)
		}
	case <-time.After(15 * time.Second):
		t.Fatal("no alert came")
	}
}

// testLimit calls each Pod by its own address, so that all three are known to take part.
func (c closedInstance) testLimit(t *testing.T, s *harness.Scenario) {
	pods, requests := s.FrontPods(c.ScannerInstance), map[string]func(context.Context) error{}
	admitted := make([]atomic.Int64, len(pods))
	for i, pod := range pods {
		client := harness.WithKey(harness.NewHTTPClient(), limitedKey)
		requests[pod.Name] = func(ctx context.Context) error {
			status, err := statusOf(ctx, client, "http://"+net.JoinHostPort(pod.Status.PodIP, "8080"), http.StatusOK, http.StatusTooManyRequests)
			if status == http.StatusOK {
				admitted[i].Add(1)
			}
			time.Sleep(20 * time.Millisecond) // twice the whole limit for each Pod is enough
			return err
		}
	}
	load := harness.StartLoad(t, requests)
	time.Sleep(time.Minute)
	stopLoad(t, load)
	var total int64
	for i := range admitted {
		total += admitted[i].Load()
		t.Logf("%s admitted %d", pods[i].Name, admitted[i].Load())
	}
	if t.Logf("%d in a minute, at a limit of %d", total, limitedPerMinute); len(pods) != 3 || total < limitedPerMinute*9/10 || total > limitedPerMinute*11/10 {
		t.Errorf("want %d Pods to be 3, and their total within 10%% of the limit", len(pods))
	}
}

// revoke makes a change under load, and times how long it takes until no front admits the key, even on an open connection.
func (c closedInstance) revoke(t *testing.T, s *harness.Scenario, key string, others map[string]func(context.Context) error, change func()) {
	t.Helper()
	var lastAdmitted atomic.Int64
	holder, anonymous := harness.WithKey(harness.NewHTTPClient(), key), harness.NewOneShotHTTPClient()
	others["the revoked key"] = func(ctx context.Context) error {
		status, err := statusOf(ctx, holder, c.Status.URL, http.StatusOK, http.StatusUnauthorized)
		if status == http.StatusOK {
			lastAdmitted.Store(time.Now().UnixNano())
		}
		return err
	}
	others["no key"] = func(ctx context.Context) error {
		_, err := statusOf(ctx, anonymous, c.Status.URL, http.StatusUnauthorized)
		return err
	}
	oldFronts, load := s.FrontPods(c.ScannerInstance), harness.StartLoad(t, others)
	changed := time.Now()
	change()
	for _, pod := range oldFronts {
		s.WaitGone(&pod)
	}
	s.WaitReady(c.ScannerInstance)
	stopLoad(t, load)
	took := time.Unix(0, lastAdmitted.Load()).Sub(changed)
	if t.Logf("the key last worked %.1f s after the change", took.Seconds()); took < 0 || took > keyPromise {
		t.Errorf("want that within %s", keyPromise)
	}
	if _, err := statusOf(t.Context(), holder, c.Status.URL, http.StatusUnauthorized); err != nil {
		t.Errorf("the revoked key: %v", err)
	}
}

func (c closedInstance) testRotation(t *testing.T, s *harness.Scenario) {
	steady := func() *http.Client { return harness.WithKey(harness.NewHTTPClient(), steadyKey) }
	others := readFeed(map[string]harness.Caller{
		"REST": harness.REST(steady(), c.Status.Endpoints.REST),
		"A2A":  harness.A2ASkillMethod(steady(), c.Status.Endpoints.A2A),
		"MCP":  harness.MCPTool(harness.MCPSession(t, steady(), c.Status.Endpoints.MCP)),
	})
	var lastRefused atomic.Int64
	newcomer := harness.WithKey(harness.NewHTTPClient(), newKey)
	others["the new key"] = func(ctx context.Context) error {
		status, err := statusOf(ctx, newcomer, c.Status.URL, http.StatusOK, http.StatusUnauthorized)
		if status != http.StatusOK {
			lastRefused.Store(time.Now().UnixNano())
		}
		return err
	}
	changed := time.Now()
	c.revoke(t, s, oldKey, others, func() { s.Edit(c.keys, func() { c.keys.Data["rotated"] = []byte(newKey) }) })
	took := time.Unix(0, lastRefused.Load()).Sub(changed)
	t.Logf("the new key was last refused %.1f s after the change", took.Seconds())
	if _, err := statusOf(t.Context(), newcomer, c.Status.URL, http.StatusOK); err != nil || took > keyPromise {
		t.Errorf("want the new key to work within %s (%v)", keyPromise, err)
	}
}

func (c closedInstance) testDeletion(t *testing.T, s *harness.Scenario) {
	c.revoke(t, s, steadyKey, map[string]func(context.Context) error{}, func() { s.Delete(c.keys) })
	s.WaitCondition(c.ScannerInstance, v1alpha1.ConditionServiceKeysLoaded, metav1.ConditionFalse, v1alpha1.ReasonSecretNotFound)
	if card := harness.AgentCard(t, c.Status.Endpoints.AgentCard); len(card.SecurityRequirements) == 0 {
		t.Error("the card no longer asks for a key")
	}
}

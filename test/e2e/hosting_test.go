//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

const (
	tenantCount = 20
	// consentPromise is the longest that access may outlast consent.
	consentPromise = 2 * time.Minute
	customerLabel  = "scan.example/customer-of"
)

// hosting is a provider's set of two networks, and the class through which tenants in other namespaces use it.
type hosting struct {
	*harness.Scenario
	set     *v1alpha1.ScannerNetworkSet
	class   *v1alpha1.ScannerClass
	node    chainNode
	list    *harness.Upstream
	base    story
	tenants []tenant
}

type tenant struct {
	*harness.Scenario
	instance *v1alpha1.ScannerInstance
}

func newHosting(t *testing.T) *hosting {
	t.Helper()
	h := &hosting{Scenario: harness.New(t), base: contractStory("base", "USDC", devnet.Circle, func(options devnet.Options) *devnet.Node {
		options.ChainID = 8453
		return devnet.New(options)
	})}
	h.node, h.list = simulatedEthereum(h.Scenario), simulatedList(h.Scenario)
	customers := v1alpha1.AllowedNamespaces{From: v1alpha1.FromSelector, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{customerLabel: h.Namespace}}}
	h.set = &v1alpha1.ScannerNetworkSet{ObjectMeta: metav1.ObjectMeta{Name: "mainnets"}, Spec: v1alpha1.ScannerNetworkSetSpec{
		AllowedNamespaces: &customers, Sanctions: &v1alpha1.Sanctions{URLs: []v1alpha1.URL{h.list.URL}},
		Networks: []v1alpha1.Network{
			{Name: "ethereum", RPC: []v1alpha1.Endpoint{{URL: h.node.URL + "/" + rpcKey}}, StartBlock: &h.node.startBlock, PollInterval: "200ms"},
			{Name: "base", Tokens: []string{"USDC"}, History: "10m", RPC: []v1alpha1.Endpoint{{URL: h.Serve(h.base.node).URL + "/" + rpcKey}}},
		},
	}}
	node, err := url.Parse(string(h.node.URL))
	if err != nil {
		t.Fatal(err)
	}
	h.class = &v1alpha1.ScannerClass{ObjectMeta: metav1.ObjectMeta{Name: h.Namespace}, Spec: v1alpha1.ScannerClassSpec{
		AllowedNamespaces: v1alpha1.AllowedNamespaces{From: v1alpha1.FromAll},
		NetworkSetRef:     &v1alpha1.ClassSetRef{LocalRef: v1alpha1.LocalRef{Name: h.set.Name}, Namespace: v1alpha1.NamespaceName(h.Namespace)},
		Limits:            &v1alpha1.ClassLimits{Quota: &v1alpha1.Quota{MaxRules: 2}},
		Egress:            &v1alpha1.ClassEgress{AllowedCIDRs: []v1alpha1.CIDR{v1alpha1.CIDR(node.Hostname() + "/32")}},
	}}
	h.Create(h.set, h.class)
	t.Cleanup(func() { _ = h.Kube.Delete(context.WithoutCancel(t.Context()), h.class) })
	return h
}

// customerOf labels a namespace.
func customerOf(s *harness.Scenario, provider string) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	s.Edit(namespace, func() { namespace.Labels = map[string]string{customerLabel: provider} })
}

// add gives a new namespace instances of the same names as every other's. The first of each has Ethereum alone.
func (h *hosting) add(t *testing.T, count int) {
	t.Helper()
	s := harness.New(t)
	customerOf(s, h.Namespace)
	for i := range count {
		instance := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("shop-", i)}}
		instance.Spec.ClassName, instance.Spec.Card.Name = v1alpha1.DNSName(h.class.Name), s.Namespace+" "+instance.Name
		instance.Spec.RateLimits = v1alpha1.RateLimits{PublicPerMinute: 600_000, Burst: 10_000}
		if i == 0 {
			instance.Spec.Networks = []v1alpha1.Network{{Name: "ethereum"}}
		}
		s.Create(instance)
		h.tenants = append(h.tenants, tenant{s, instance})
	}
}

// follow mines blocks while every tenant reads each, and returns the node's calls by method, and how long that took.
func (h *hosting) follow(t *testing.T) (map[string]int, time.Duration) {
	t.Helper()
	var callers []harness.Caller
	for _, tenant := range h.tenants {
		tenant.WaitReady(tenant.instance)
		callers = append(callers, harness.REST(harness.NewHTTPClient(), tenant.instance.Status.Endpoints.REST))
	}
	mine := func() {
		payee := devnet.Account(fmt.Sprint("payee of ", h.node.chain.Head().Number))
		h.node.chain.Mine(devnet.Transfer(devnet.USDT, devnet.Account("payer"), payee, devnet.Dollars(1)))
		pause := time.After(600 * time.Millisecond)
		for _, call := range callers {
			harness.Eventually(t, "a tenant to see the block", func() error {
				page, err := call(t.Context(), "get-recent-transactions", harness.Object{"chain": "ethereum", "limit": 1})
				if err == nil && !strings.Contains(fmt.Sprint(page), chain.EVM.Format(payee)) {
					return errors.New("it has not")
				}
				return err
			})
		}
		<-pause
	}
	// The index looks at finality only now and then, and reads a block once more as it becomes final.
	mineAndSettle := func(blocks int) {
		for range blocks {
			mine()
		}
		harness.Eventually(t, "the index to see what is final", func() error {
			status, err := callers[0](t.Context(), "get-sync-status", harness.Object{"chain": "ethereum"})
			if err == nil && status["finalized_block"] != float64(h.node.chain.Finalized()) {
				return fmt.Errorf("its status is %v", status)
			}
			return err
		})
		time.Sleep(time.Second)
	}
	mineAndSettle(6) // after these, each new block makes one of the same kind final
	h.node.chain.ResetCalls()
	began := time.Now()
	mineAndSettle(8)
	return h.node.chain.Calls(), time.Since(began)
}

func TestTwentyTenantsShareOneIndex(t *testing.T) {
	h := newHosting(t)
	h.add(t, 1)
	h.WaitCondition(h.set, v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonSynced)
	index := h.IndexPod(h.set.Name)
	one, oneTook := h.follow(t)

	for len(h.tenants) < tenantCount {
		h.add(t, min(5, tenantCount-len(h.tenants)))
	}
	all, allTook := h.follow(t)
	t.Logf("1 tenant: %v in %s; %d tenants: %v in %s", one, oneTook, tenantCount, all, allTook)
	for method, calls := range all {
		// Looks at the head go by the clock, and a busy machine may spread the blocks out. All else goes by the block.
		most := one[method]
		if method == "eth_getBlockByNumber" {
			most = int(float64(most) * max(1, allTook.Seconds()/oneTook.Seconds()) * 1.25)
		}
		if calls > most || one["eth_getLogs"] == 0 {
			t.Errorf("%d tenants cause %d calls of %s, and one causes %d", tenantCount, calls, method, one[method])
		}
	}
	for _, tenant := range h.tenants {
		if card := harness.AgentCard(t, tenant.instance.Status.Endpoints.AgentCard); card.Name != tenant.instance.Spec.Card.Name {
			t.Errorf("%s has the card of %s", tenant.instance.Spec.Card.Name, card.Name)
		}
	}

	t.Run("a credential reads only its own", h.testIsolation)
	t.Run("watchlists come back with an instance", h.testReapply)
	t.Run("withdrawn consent ends access", h.testWithdrawal)
	t.Run("watchlists follow an instance to the set", h.testMove)
	if now := h.IndexPod(h.set.Name); now.UID != index.UID || now.Status.ContainerStatuses[0].RestartCount != 0 {
		t.Error("the index has restarted")
	}
}

func watch(t *testing.T, index ops.Caller, name string) (address string, err error) {
	t.Helper()
	address = chain.EVM.Format(devnet.Account(name))
	_, err = index.Call(t.Context(), ops.Call{Op: "add-rule", Body: fmt.Appendf(nil, `{"address": %q}`, address)})
	return address, err
}

// watched is the text of a tenant's rules, once the index admits it.
func watched(t *testing.T, index ops.Caller) (rules string) {
	t.Helper()
	harness.Eventually(t, "the rules", func() error {
		answer, err := index.Call(t.Context(), ops.Call{Op: "list-rules"})
		rules = string(answer.Body)
		return err
	})
	return rules
}

func (h *hosting) testIsolation(t *testing.T) {
	first, second, third := h.tenants[0], h.tenants[1], h.tenants[2] // the first two have one name, in two namespaces
	a, b := first.In(t).PastTheFront(first.instance), second.In(t).PastTheFront(second.instance)
	ofB, err := watch(t, b, "watched by B")
	if err != nil || !strings.Contains(watched(t, b), ofB) || strings.Contains(watched(t, a), ofB) {
		t.Errorf("B has %s and A has %s: %v", watched(t, b), watched(t, a), err)
	}
	for i, fits := range []bool{true, true, false} {
		if _, err := watch(t, a, fmt.Sprint("watched by A ", i)); (err == nil) != fits {
			t.Errorf("rule %d under a quota of 2: %v", i+1, err)
		}
	}

	onBase := ops.Call{Op: "get-recent-transactions", Args: map[string]string{"chain": "base"}}
	if answer, err := third.In(t).PastTheFront(third.instance).Call(t.Context(), onBase); err != nil || !strings.Contains(string(answer.Body), h.base.paid) {
		t.Errorf("a tenant with Base gets %s, %v", answer.Body, err)
	}
	if answer, err := a.Call(t.Context(), onBase); err == nil {
		t.Errorf("A reads a network that it lacks: %s", answer.Body)
	}
	answer, err := a.Call(t.Context(), ops.Call{Op: "get-address-compliance", Args: map[string]string{"address": h.base.frozen}})
	if err != nil || strings.Contains(string(answer.Body), `"base"`) {
		t.Errorf("A is told of Base: %s, %v", answer.Body, err)
	}
	for command, record := range first.In(t).Records() {
		if strings.Contains(record, rpcKey) || strings.Contains(record, string(h.node.URL)) {
			t.Errorf("kubectl %s shows a tenant the provider's URL", command)
		}
	}
}

func awaitRefusal(t *testing.T, index ops.Caller) {
	t.Helper()
	began := time.Now()
	harness.Eventually(t, "the index to refuse", func() error {
		if _, err := index.Call(t.Context(), ops.Call{Op: "get-sync-status"}); err == nil || ops.AsError(err).Code != ops.Disabled {
			return fmt.Errorf("it gives %w", errors.Join(err, errors.New("no refusal")))
		}
		return nil
	})
	if t.Logf("refused after %.1f s", time.Since(began).Seconds()); time.Since(began) > consentPromise {
		t.Errorf("want that within %s", consentPromise)
	}
}

func (h *hosting) testReapply(t *testing.T) {
	s, instance := h.tenants[3].In(t), h.tenants[3].instance
	old := s.PastTheFront(instance)
	address, err := watch(t, old, "watched before")
	if err != nil {
		t.Fatal(err)
	}
	s.Delete(instance)
	awaitRefusal(t, old)
	again := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: instance.Name}, Spec: instance.Spec}
	s.Create(again)
	s.WaitReady(again)
	if rules := watched(t, s.PastTheFront(again)); !strings.Contains(rules, address) {
		t.Errorf("it has %s", rules)
	}
	awaitRefusal(t, old)
}

func (h *hosting) testWithdrawal(t *testing.T) {
	s, instance := h.tenants[tenantCount-1].In(t), h.tenants[tenantCount-1].instance
	s.Edit(instance, func() { instance.Spec.Suspend = true })
	s.WaitCondition(instance, v1alpha1.ConditionSuspended, metav1.ConditionTrue, v1alpha1.ReasonSuspended)
	customerOf(s, "another")
	awaitRefusal(t, s.PastTheFront(instance))
	s.WaitCondition(instance, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonNetworkSetNotFound)
}

func (h *hosting) testMove(t *testing.T) {
	s, instance := h.tenants[0].In(t), newInstance("mover", h.node, h.list)
	instance.Spec.ClassName, instance.Spec.Storage = v1alpha1.DNSName(h.class.Name), &v1alpha1.Storage{WhenDeleted: "Delete"}
	s.Create(instance)
	s.WaitReady(instance)
	private := s.IndexPod(instance.Name)
	address, err := watch(t, s.PastTheFront(instance), "watched at home")
	if err != nil {
		t.Fatal(err)
	}
	s.Edit(instance, func() { instance.Spec.Networks, instance.Spec.Sanctions, instance.Spec.Storage = nil, nil, nil })
	s.WaitGone(private)
	s.WaitReady(instance)
	if rules := watched(t, s.PastTheFront(instance)); !strings.Contains(rules, address) || instance.Status.NetworkSet != h.Namespace+"/"+h.set.Name {
		t.Errorf("on %s it has %s", instance.Status.NetworkSet, rules)
	}
}

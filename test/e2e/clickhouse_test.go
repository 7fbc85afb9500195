//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

// serveClickHouse runs Debian's server on the node's address, whose ports are this cluster's alone.
func serveClickHouse(t *testing.T, s *harness.Scenario) *v1alpha1.ClickHouse {
	t.Helper()
	const port = "8123"
	host := os.Getenv("NODE_IP")
	server := exec.CommandContext(t.Context(), os.Getenv("SCANNER_CLICKHOUSE_SCRIPT"), "server", t.TempDir(), port, host)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	s.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "clickhouse"}, StringData: map[string]string{"url": "http://" + net.JoinHostPort(host, port)}})
	return &v1alpha1.ClickHouse{SecretRef: v1alpha1.LocalRef{Name: "clickhouse"}, Database: "scanner"}
}

// ledgerAnswers are those that must not depend on the store.
func ledgerAnswers(t *testing.T, rest harness.Caller, addresses ...string) []any {
	t.Helper()
	answers := []any{allTransfers(t, rest)}
	for _, address := range addresses {
		for _, skill := range []string{"get-address-risk", "get-address-exposure"} {
			answers = append(answers, ask[harness.Object](t, rest, skill, harness.Object{"address": address}))
		}
	}
	return answers
}

var ignoreClocks = cmpopts.IgnoreMapEntries(func(field string, _ any) bool { return slices.Contains(clockFields, field) })

// forbidPods keeps a deleted Pod from coming back, until the quota that it returns is deleted.
func forbidPods(t *testing.T, s *harness.Scenario) *corev1.ResourceQuota {
	t.Helper()
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "no-pods"}}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}
	s.Create(quota)
	harness.Eventually(t, "the quota to hold", func() error {
		if err := s.Kube.Get(t.Context(), client.ObjectKeyFromObject(quota), quota); err != nil || len(quota.Status.Hard) > 0 {
			return err
		}
		return errors.New("it has no status")
	})
	return quota
}

func TestClickHouseTakesOverAndOutlastsItsWriter(t *testing.T) {
	s := harness.New(t)
	clickHouse, node := serveClickHouse(t, s), simulatedEthereum(s)
	tainted, clean := devnet.Account("tainted"), devnet.Account("payee")
	node.chain.Mine(devnet.Transfer(devnet.USDT, devnet.Account("listed"), tainted, devnet.Dollars(5000)),
		devnet.Transfer(devnet.USDT, devnet.Account("payer"), clean, devnet.Dollars(7)))
	node.chain.MineEmpty(10)

	template := newInstance("", node, simulatedList(s))
	set := &v1alpha1.ScannerNetworkSet{ObjectMeta: metav1.ObjectMeta{Name: "mainnets"}, Spec: resolve.PrivateSet(template.Spec)}
	s.Create(set)
	var tenants []*v1alpha1.ScannerInstance
	for _, name := range []string{"one", "two"} {
		tenant := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: name}}
		tenant.Spec.NetworkSetRef, tenant.Spec.RateLimits = &v1alpha1.NetworkSetRef{LocalRef: v1alpha1.LocalRef{Name: set.Name}}, template.Spec.RateLimits
		s.Create(tenant)
		tenants = append(tenants, tenant)
	}
	for _, tenant := range tenants {
		s.WaitReady(tenant)
	}
	rest := harness.REST(harness.NewHTTPClient(), tenants[0].Status.Endpoints.REST)
	waitSynced(t, rest)
	s.WaitCondition(set, v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonSynced)
	rule, err := watch(t, s.PastTheFront(tenants[0]), "watched")
	if err != nil {
		t.Fatal(err)
	}
	addresses := []string{chain.EVM.Format(tainted), chain.EVM.Format(clean)}
	onPebble := ledgerAnswers(t, rest, addresses...)

	// editSet runs meanwhile once the set serves the edit, and then waits for the fronts to have been replaced.
	editSet := func(change, meanwhile func()) {
		began, fronts := time.Now(), append(s.FrontPods(tenants[0]), s.FrontPods(tenants[1])...)
		s.Edit(set, change)
		s.WaitCondition(set, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
		meanwhile()
		for _, pod := range fronts {
			s.WaitGone(&pod)
		}
		for _, tenant := range tenants {
			s.WaitReady(tenant)
		}
		t.Logf("the edit took %.1f s", time.Since(began).Seconds())
	}
	var readAgain atomic.Int32
	head := node.chain.Head().Number
	node.chain.SetHook(func(call devnet.Call) devnet.Fault {
		if call.Method == "eth_getLogs" && call.From <= head {
			readAgain.Add(1)
		}
		return devnet.Fault{}
	})
	var load *harness.Load
	editSet(func() { set.Spec.Storage = &v1alpha1.Storage{ClickHouse: clickHouse} }, func() {
		// From here on no read may fail: not as fronts move to the readers and back, nor as the writer or the readers are replaced.
		callers := map[string]harness.Caller{}
		for _, tenant := range tenants {
			for protocol, call := range harness.Callers(t, tenant) {
				callers[tenant.Name+" on "+protocol] = call
			}
		}
		load = harness.StartLoad(t, readFeed(callers))
	})
	s.WaitCondition(set, v1alpha1.ConditionLedgerAvailable, metav1.ConditionTrue, v1alpha1.ReasonAvailable)
	if diff := cmp.Diff(onPebble, ledgerAnswers(t, rest, addresses...), ignoreClocks); diff != "" || readAgain.Load() > 0 {
		t.Errorf("the move read old logs %d times; the answers (-Pebble +ClickHouse):\n%s", readAgain.Load(), diff)
	}

	wasReady := *meta.FindStatusCondition(tenants[0].Status.Conditions, v1alpha1.ConditionReady)
	writer, quota := s.IndexPod(set.Name), forbidPods(t, s)
	s.Delete(writer)
	s.WaitGone(writer)
	s.WaitCondition(tenants[1], v1alpha1.ConditionWriterAvailable, metav1.ConditionFalse, v1alpha1.ReasonIndexRollingOut)
	if diff := cmp.Diff(onPebble, ledgerAnswers(t, rest, addresses...), ignoreClocks); diff != "" {
		t.Errorf("the answers (-before +with no writer):\n%s", diff)
	}
	s.Delete(quota)
	block := node.chain.Mine(devnet.Transfer(devnet.USDT, devnet.Account("payer"), clean, devnet.Dollars(8)))
	harness.Eventually(t, "the new transfer", func() error {
		if got := ask[struct{ Items []transfer }](t, rest, "get-recent-transactions", harness.Object{"limit": 1}).Items; got[0].TxHash != block.Txs[0].String() {
			return fmt.Errorf("the newest is %s", got[0].TxHash)
		}
		return nil
	})
	s.WaitCondition(set, v1alpha1.ConditionWriterAvailable, metav1.ConditionTrue, v1alpha1.ReasonAvailable)
	if ready := s.WaitCondition(tenants[0], v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing); !ready.LastTransitionTime.Equal(&wasReady.LastTransitionTime) {
		t.Error("the instance was not Ready while the writer restarted")
	}
	if rules := watched(t, s.PastTheFront(tenants[0])); !strings.Contains(rules, rule) {
		t.Errorf("the rule on %s is not among %s", rule, rules)
	}

	readers, secret := s.ReaderPods(set.Name), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: clickHouse.SecretRef.Name}}
	if len(readers) != 2 {
		t.Fatalf("%d readers, want 2", len(readers))
	}
	s.Edit(secret, func() { secret.StringData = map[string]string{"username": "default"} })
	for _, pod := range readers {
		s.WaitGone(&pod)
	}

	editSet(func() { set.Spec.Storage.ClickHouse.Readers = new(int32(0)) }, func() {})
	stopLoad(t, load)
}

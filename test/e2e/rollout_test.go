//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

func TestCardEditDropsNoRequest(t *testing.T) {
	for _, replicas := range []int{1, 2} {
		t.Run(fmt.Sprintf("replicas=%d", replicas), func(t *testing.T) { testCardEdit(t, replicas) })
	}
}

func testCardEdit(t *testing.T, replicas int) {
	const newName, promised = "Renamed Scanner", 15 * time.Second
	s := harness.New(t)
	instance := newInstance("edited", simulatedEthereum(s), simulatedList(s))
	instance.Spec.Replicas = int32(replicas)
	s.Create(instance)
	s.WaitReady(instance)
	index, oldFronts := s.IndexPod(instance.Status.NetworkSet), s.FrontPods(instance)
	if len(oldFronts) != replicas {
		t.Fatalf("%d front Pods, want %d", len(oldFronts), replicas)
	}

	callers := harness.Callers(t, instance)
	callers["REST on new connections"] = harness.REST(harness.NewOneShotHTTPClient(), instance.Status.Endpoints.REST)
	waitSynced(t, callers["REST"])
	load := harness.StartLoad(t, readFeed(callers))

	edited := time.Now()
	s.Edit(instance, func() { instance.Spec.Card.Name = newName })
	s.WaitReady(instance)
	t.Logf("Ready %.1f s after the edit", time.Since(edited).Seconds())
	// Until the old Pods exit, a client with an open connection still reads the old card. Their exit is also when
	// a request is most likely to be dropped.
	for _, pod := range oldFronts {
		s.WaitGone(&pod)
	}
	took := time.Since(edited)
	t.Logf("the last old Pod ended %.1f s after the edit", took.Seconds())
	if took > promised {
		t.Errorf("the edit took %s, want at most %s", took, promised)
	}
	for range 20 {
		if got := harness.AgentCard(t, instance.Status.Endpoints.AgentCard).Name; got != newName {
			t.Fatalf("the card says %q, want %q", got, newName)
		}
	}

	requests, failures := load.Stop()
	t.Logf("%d requests during the rollout", requests)
	if len(failures) > 0 {
		t.Errorf("%d failed, beginning with:\n%v", len(failures), errors.Join(failures[:min(len(failures), 5)]...))
	}
	if now := s.IndexPod(instance.Status.NetworkSet); now.UID != index.UID || now.Status.ContainerStatuses[0].RestartCount != 0 {
		t.Error("the edit restarted the index")
	}
}

// readFeed makes each caller a load that crosses the front and the index.
func readFeed(callers map[string]harness.Caller) map[string]func(context.Context) error {
	requests := map[string]func(context.Context) error{}
	for name, call := range callers {
		requests[name] = func(ctx context.Context) error {
			_, err := call(ctx, "get-recent-transactions", harness.Object{"limit": 1})
			return err
		}
	}
	return requests
}

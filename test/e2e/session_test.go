//go:build e2e

package e2e

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

func TestMCPSessionSurvivesARollout(t *testing.T) {
	s := harness.New(t)
	instance := newInstance("sessions", simulatedEthereum(s), simulatedList(s))
	instance.Spec.Replicas = 2
	s.Create(instance)
	s.WaitReady(instance)
	firstDigest := verifiedDigest(t, s, instance)

	balancer := &roundRobin{next: harness.NewHTTPClient().Transport, served: map[string]int{}}
	oldPods := balancer.follow(s.FrontPods(instance))
	connect := func() *mcp.ClientSession {
		// The client's own retries would hide a dropped request, and the newest revision has no sessions.
		transport := &mcp.StreamableClientTransport{Endpoint: instance.Status.Endpoints.MCP, HTTPClient: &http.Client{Transport: balancer}, MaxRetries: -1}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).
			Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil || session.ID() == "" {
			t.Fatalf("no session: %v", err)
		}
		return session
	}
	session, closedEarly := connect(), connect()
	closeEverywhere(t, closedEarly, oldPods)
	load := harness.StartLoad(t, readFeed(map[string]harness.Caller{"MCP": harness.MCPTool(session)}))
	harness.Eventually(t, "both replicas to serve the session", func() error { return balancer.reached(oldPods) })

	s.Edit(instance, func() { instance.Spec.Card.Name = "Renamed Scanner" })
	var newPods []string
	harness.Eventually(t, "two new replicas to serve the session", func() error {
		newPods = balancer.follow(s.FrontPods(instance))
		if len(newPods) != 2 || slices.ContainsFunc(newPods, func(pod string) bool { return slices.Contains(oldPods, pod) }) {
			return fmt.Errorf("the ready Pods are %v", newPods)
		}
		return balancer.reached(newPods)
	})
	requests, failures := load.Stop()
	t.Logf("%d calls in one session, by Pod: %v", requests, balancer.served)
	if len(failures) > 0 {
		t.Errorf("%d failed, beginning with:\n%v", len(failures), errors.Join(failures[:min(len(failures), 5)]...))
	}

	waitRefused(t, closedEarly.ID(), newPods)
	closeEverywhere(t, session, newPods)
	if verifiedDigest(t, s, instance) == firstDigest {
		t.Error("the card's digest did not follow the edit")
	}
}

// verifiedDigest waits for CardVerified, with the digest of the card that is being served.
func verifiedDigest(t *testing.T, s *harness.Scenario, instance *v1alpha1.ScannerInstance) string {
	t.Helper()
	harness.Eventually(t, "the served card's digest", func() error {
		s.WaitCondition(instance, v1alpha1.ConditionCardVerified, metav1.ConditionTrue, v1alpha1.ReasonVerified)
		_, card, err := exchange(t.Context(), http.MethodGet, instance.Status.Endpoints.AgentCard, "", nil)
		if served := fmt.Sprintf("sha256:%x", sha256.Sum256(card)); err == nil && served != instance.Status.CardDigest {
			err = fmt.Errorf("the status has %s, and the card is %s", instance.Status.CardDigest, served)
		}
		return err
	})
	return instance.Status.CardDigest
}

// closeEverywhere sends one DELETE, to one replica.
func closeEverywhere(t *testing.T, session *mcp.ClientSession, pods []string) {
	t.Helper()
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	waitRefused(t, session.ID(), pods)
}

func waitRefused(t *testing.T, session string, pods []string) {
	t.Helper()
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {session}}
	for _, pod := range pods {
		harness.Eventually(t, pod+" to refuse a closed session", func() error {
			status, body, err := exchange(t.Context(), http.MethodPost, "http://"+pod+"/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, header)
			if err == nil && status != http.StatusNotFound {
				err = fmt.Errorf("it answers %d %s", status, body)
			}
			return err
		})
	}
}

func exchange(ctx context.Context, method, url, body string, header http.Header) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := harness.NewOneShotHTTPClient().Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// roundRobin sends each request to the next ready Pod, as an Ingress does. A Service would keep a connection on one.
type roundRobin struct {
	next http.RoundTripper

	mu     sync.Mutex
	pods   []string
	turn   int
	served map[string]int
}

// follow takes up the ready Pods, and returns their addresses.
func (b *roundRobin) follow(pods []corev1.Pod) (addresses []string) {
	for _, pod := range pods {
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			addresses = append(addresses, net.JoinHostPort(pod.Status.PodIP, "8080"))
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pods = addresses
	return addresses
}

func (b *roundRobin) RoundTrip(r *http.Request) (*http.Response, error) {
	b.mu.Lock()
	if len(b.pods) == 0 {
		b.mu.Unlock()
		return nil, errors.New("no Pod is ready")
	}
	b.turn++
	r = r.Clone(r.Context())
	r.URL.Host = b.pods[b.turn%len(b.pods)]
	b.served[r.URL.Host]++
	b.mu.Unlock()
	return b.next.RoundTrip(r)
}

func (b *roundRobin) reached(pods []string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.ContainsFunc(pods, func(pod string) bool { return b.served[pod] < 20 }) {
		return fmt.Errorf("requests by Pod: %v", b.served)
	}
	return nil
}

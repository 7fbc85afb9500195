//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

func TestServingOutlastsTheOperator(t *testing.T) {
	s := harness.New(t)
	release := s.Release()
	// The set names its image, so an upgrade rolls the fronts alone. An index's restart is a pause of its own.
	inline := newInstance("steady", simulatedEthereum(s), simulatedList(s))
	set := &v1alpha1.ScannerNetworkSet{ObjectMeta: metav1.ObjectMeta{Name: "pinned"}}
	set.Spec.Networks, set.Spec.Sanctions, set.Spec.Image = inline.Spec.Networks, inline.Spec.Sanctions, v1alpha1.Image(release.RuntimeImage())
	instance := &v1alpha1.ScannerInstance{ObjectMeta: inline.ObjectMeta, Spec: v1alpha1.ScannerInstanceSpec{
		NetworkSetRef: &v1alpha1.NetworkSetRef{LocalRef: v1alpha1.LocalRef{Name: set.Name}}, RateLimits: inline.Spec.RateLimits,
	}}
	s.Create(set, instance)
	s.WaitReady(instance)
	index := s.IndexPod(set.Name)
	callers := harness.Callers(t, instance)
	callers["REST on new connections"] = harness.REST(harness.NewOneShotHTTPClient(), instance.Status.Endpoints.REST)
	waitSynced(t, callers["REST"])
	load := harness.StartLoad(t, readFeed(callers))

	kill, fronts := release.Killer(), s.FrontPods(instance)
	s.Edit(instance, func() { instance.Spec.Card.Name = "Edited" })
	harness.Eventually(t, "the rollout to begin", func() error {
		if len(s.FrontPods(instance)) == len(fronts) {
			return errors.New("there is no new front")
		}
		return nil
	})
	kill()
	killed := time.Now()
	if err := s.Kube.Get(t.Context(), client.ObjectKeyFromObject(instance), instance); err != nil ||
		(instance.Status.ObservedGeneration == instance.Generation && meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionReady)) {
		t.Fatalf("the kill came after the rollout: %v", err)
	}
	s.WaitGone(&fronts[0])
	s.WaitReady(instance)
	t.Logf("Ready %.1f s after the operator was killed", time.Since(killed).Seconds())
	if got := harness.AgentCard(t, instance.Status.Endpoints.AgentCard).Name; got != "Edited" {
		t.Errorf("the card says %q", got)
	}

	next, fronts, upgraded := s.Retag(string(set.Spec.Image)), s.FrontPods(instance), time.Now()
	release.Upgrade("--set", "runtimeImage="+next)
	s.WaitGone(&fronts[0])
	s.WaitReady(instance)
	t.Logf("the last old front ended %.1f s after helm upgrade began", time.Since(upgraded).Seconds())
	if fronts = s.FrontPods(instance); len(fronts) != 1 || fronts[0].Spec.Containers[0].Image != next {
		t.Fatalf("the fronts do not run %s: %v", next, fronts)
	}

	claim := onlyClaim(t, s)
	release.Uninstall()
	// Time for the garbage collector to act, if it had a reason to.
	time.Sleep(3 * time.Second)
	s.WaitReady(instance)
	if now := onlyClaim(t, s); now.UID != claim.UID || now.DeletionTimestamp != nil {
		t.Error("the uninstall touched the volume")
	}
	if s.IndexPod(set.Name).UID != index.UID || !slices.ContainsFunc(s.FrontPods(instance), func(p corev1.Pod) bool { return p.UID == fronts[0].UID }) {
		t.Error("the index was replaced, or the uninstall replaced the front")
	}
	requests, failures := load.Stop()
	t.Logf("%d requests through the kill, the upgrade and the uninstall", requests)
	if len(failures) > 0 {
		t.Fatalf("%d failed, beginning with:\n%v", len(failures), errors.Join(failures[:min(len(failures), 5)]...))
	}

	// No finalizer waits for the operator, which is gone.
	s.Run("kubectl", "delete", "namespace", s.Namespace, "--timeout", "90s")
}

func TestViewAndEditRolesCoverTheResources(t *testing.T) {
	s := harness.New(t)
	for role, want := range map[string]string{"view": "yes no no", "edit": "yes yes no", "admin": "yes yes no"} {
		s.Run("kubectl", "--namespace", s.Namespace, "create", "rolebinding", role, "--clusterrole", role, "--user", role)
		harness.Eventually(t, "the rights of "+role, func() error {
			var got []string
			for _, right := range [][2]string{{"list", ""}, {"create", ""}, {"update", "status"}} {
				got = append(got, may(s, role, right[0], right[1]))
			}
			if fmt.Sprint(got) != "["+want+"]" {
				return fmt.Errorf("list, create and write the status: %v, want %s", got, want)
			}
			return nil
		})
	}
}

func may(s *harness.Scenario, user, verb, subresource string) string {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
		Namespace: s.Namespace, Verb: verb, Group: v1alpha1.GroupVersion.Group, Resource: "scannerinstances", Subresource: subresource,
	}}}
	if s.Create(review); review.Status.Allowed {
		return "yes"
	}
	return "no"
}

func onlyClaim(t *testing.T, s *harness.Scenario) corev1.PersistentVolumeClaim {
	t.Helper()
	var claims corev1.PersistentVolumeClaimList
	if err := s.Kube.List(t.Context(), &claims); err != nil || len(claims.Items) != 1 {
		t.Fatalf("%d claims, want 1: %v", len(claims.Items), err)
	}
	return claims.Items[0]
}

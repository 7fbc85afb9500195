package harness

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// patience is long, so that a busy machine fails no test. A test that promises a time checks it itself.
const patience = 90 * time.Second

// Eventually calls try until it returns nil, and fails the test with its last error if it never does.
func Eventually(t *testing.T, what string, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", patience, what, err)
		}
	}
}

// WaitReady waits until the instance's current spec is being served, and refreshes the instance.
func (s *Scenario) WaitReady(instance *v1alpha1.ScannerInstance) {
	s.t.Helper()
	s.WaitCondition(instance, v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonServing)
}

// WaitCondition waits until an instance or a set has the condition at its current generation, and refreshes it.
func (s *Scenario) WaitCondition(object client.Object, kind string, status metav1.ConditionStatus, reason string) metav1.Condition {
	s.t.Helper()
	var found *metav1.Condition
	Eventually(s.t, fmt.Sprintf("%s to be %s=%s (%s)", object.GetName(), kind, status, reason), func() error {
		if err := s.Kube.Get(s.t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		found = meta.FindStatusCondition(conditions(object), kind)
		if found == nil || found.ObservedGeneration != object.GetGeneration() || found.Status != status || found.Reason != reason {
			return fmt.Errorf("at generation %d it is %v", object.GetGeneration(), found)
		}
		return nil
	})
	return *found
}

func conditions(object client.Object) []metav1.Condition {
	if set, ok := object.(*v1alpha1.ScannerNetworkSet); ok {
		return set.Status.Conditions
	}
	return object.(*v1alpha1.ScannerInstance).Status.Conditions
}

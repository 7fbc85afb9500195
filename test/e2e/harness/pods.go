package harness

import (
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// FrontPods returns the instance's Pods, less those that are shutting down.
func (s *Scenario) FrontPods(instance *v1alpha1.ScannerInstance) []corev1.Pod {
	s.t.Helper()
	var deployments appsv1.DeploymentList
	check(s.t, s.Kube.List(s.t.Context(), &deployments))
	for _, deployment := range deployments.Items {
		if metav1.IsControlledBy(&deployment, instance) {
			return s.pods(deployment.Spec.Selector)
		}
	}
	return nil
}

// ReaderPods returns the named set's readers, less those that are shutting down.
func (s *Scenario) ReaderPods(set string) []corev1.Pod {
	s.t.Helper()
	return s.pods(&metav1.LabelSelector{MatchLabels: render.Reader.Labels(set)})
}

// IndexPod returns the one Pod of the named set.
func (s *Scenario) IndexPod(set string) *corev1.Pod {
	s.t.Helper()
	var statefulSets appsv1.StatefulSetList
	check(s.t, s.Kube.List(s.t.Context(), &statefulSets))
	var pods []corev1.Pod
	for _, statefulSet := range statefulSets.Items {
		if owner := metav1.GetControllerOf(&statefulSet); owner != nil && owner.Name == set {
			pods = append(pods, s.pods(statefulSet.Spec.Selector)...)
		}
	}
	if len(pods) != 1 {
		s.t.Fatalf("the set %s has %d Pods, want 1", set, len(pods))
	}
	return &pods[0]
}

// WaitGone waits until the Pod has ended. A successor of the same name does not count as the Pod.
func (s *Scenario) WaitGone(pod *corev1.Pod) {
	s.t.Helper()
	Eventually(s.t, pod.Name+" to end", func() error {
		var now corev1.Pod
		if err := s.Kube.Get(s.t.Context(), client.ObjectKeyFromObject(pod), &now); err != nil || now.UID != pod.UID {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it is still there")
	})
}

func (s *Scenario) pods(selector *metav1.LabelSelector) []corev1.Pod {
	s.t.Helper()
	var pods corev1.PodList
	check(s.t, s.Kube.List(s.t.Context(), &pods, client.MatchingLabels(selector.MatchLabels)))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

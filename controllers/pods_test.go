package controllers_test

import (
	"fmt"
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

const (
	podReady    = `{"conditions": [{"type": "Ready", "status": "True"}]}`
	podNotReady = `{"conditions": [{"type": "Ready", "status": "False"}]}`
)

func containerStatus(fields string) string {
	return `{"conditions": null, "containerStatuses": [{"name": "c", "image": "bad", "imageID": "", "ready": false, ` + fields + `}]}`
}

// runPod plays a workload's controller and the kubelet.
func (w *world) runPod(name string, template corev1.PodTemplateSpec, status string, owners ...metav1.OwnerReference) *corev1.Pod {
	w.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: w.namespace.Name, Labels: template.Labels, OwnerReferences: owners},
		Spec:       template.Spec,
	}
	w.must(admin.Create(w.t.Context(), pod))
	w.setStatus(pod, "%s", status)
	return pod
}

// announceRevision has the index's StatefulSet take note of a generation, and start no Pod.
func (w *world) announceRevision(generation int64) *appsv1.StatefulSet {
	w.t.Helper()
	s := &appsv1.StatefulSet{}
	w.awaitGeneration(s, "acme-index", generation)
	w.setStatus(s, `{"observedGeneration": %d, "updateRevision": "%[1]d", "replicas": 1}`, generation)
	return s
}

func (w *world) runIndexPod(s *appsv1.StatefulSet, status string) *corev1.Pod {
	w.t.Helper()
	template := s.Spec.Template
	template.Labels = maps.Clone(template.Labels)
	template.Labels[appsv1.StatefulSetRevisionLabel] = fmt.Sprint(s.Generation)
	return w.runPod(s.Name+"-0", template, status, *metav1.NewControllerRef(s, appsv1.SchemeGroupVersion.WithKind("StatefulSet")))
}

func TestIndexPodStuckOnABadRevisionIsReplaced(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", inline+", image: bad")
	w.runIndexPod(w.announceRevision(1), containerStatus(`"restartCount": 0, "state": {"waiting": {"reason": "ImagePullBackOff"}}`))
	w.notReady("acme", reconciling, v1alpha1.ReasonImagePullFailed, `acme-index-0 cannot pull "bad"`)
	w.settle()
	w.must(w.read("acme-index-0", &corev1.Pod{})) // a new Pod of the same revision would fare no better

	w.apply(instanceKind, "acme", inline)
	good := w.announceRevision(2)
	replaced := func() error {
		return want(apierrors.IsNotFound(w.read("acme-index-0", &corev1.Pod{})), "the stuck Pod is still there")
	}
	w.eventually(replaced)
	w.event("acme", "Normal", "PodReplaced", "acme-index-0")

	pod := w.runIndexPod(good, podReady)
	w.settle()
	w.apply(instanceKind, "acme", inline+", image: next")
	w.announceRevision(3)
	w.settle()
	w.must(w.read(pod.Name, pod)) // one that serves is the StatefulSet's to replace
	w.setStatus(pod, podNotReady)
	w.eventually(replaced)
}

func TestConditionsNameWhatStopsAPod(t *testing.T) {
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", inline)
	w.startIndex("acme")
	deployment := get[appsv1.Deployment](w, "acme-front")
	pod := w.runPod("acme-front-a", deployment.Spec.Template, podNotReady)
	for _, c := range []struct{ status, reason, text string }{
		{
			`{"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu."}]}`,
			v1alpha1.ReasonUnschedulable, "Insufficient cpu.",
		},
		{containerStatus(`"state": {"waiting": {"reason": "ErrImagePull"}}`), v1alpha1.ReasonImagePullFailed, "spec.imagePullSecrets"},
		{
			containerStatus(`"state": {"waiting": {"reason": "CreateContainerConfigError", "message": "image will run as root"}}`),
			v1alpha1.ReasonContainerNotCreated, "run as root",
		},
		{
			containerStatus(`"restartCount": 1, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 3}}`),
			v1alpha1.ReasonCrashLooping, "code 3",
		},
		{
			containerStatus(`"restartCount": 2, "state": {"running": {}}, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}`),
			v1alpha1.ReasonCrashLooping, "memory limit",
		},
	} {
		w.setStatus(pod, "%s", c.status)
		w.notReady("acme", reconciling, c.reason, c.text)
	}
	w.setStatus(deployment, `{"observedGeneration": 1, "conditions": [{"type": "Progressing", "status": "False"}]}`)
	w.notReady("acme", stalled, v1alpha1.ReasonCrashLooping, "memory limit")

	w.must(admin.Delete(t.Context(), pod))
	w.setStatus(deployment, `{"conditions": [{"type": "ReplicaFailure", "status": "True", "message": "exceeded quota"}]}`)
	w.notReady("acme", reconciling, v1alpha1.ReasonPodsRefused, "exceeded quota")
	w.startFront("acme")
	w.ready("acme")
}

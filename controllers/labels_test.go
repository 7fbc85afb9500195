package controllers_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

func TestLabelsAndScreeningReachTheIndex(t *testing.T) {
	const loaded = v1alpha1.ConditionLabelsLoaded
	w := newRunningWorld(t)
	w.apply(instanceKind, "acme", inline+", labels: {configMapRef: {name: tags}}, screening: {minSharePercent: 0.5, liveReadsPerMinute: 0}")
	w.notReady("acme", reconciling, v1alpha1.ReasonConfigMapNotFound, `spec.labels.configMapRef: ConfigMap "tags"`)
	w.must(w.tryApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: tags}}"))
	index := w.startIndex("acme")
	w.startFront("acme")
	screening := config.DefaultScreening
	screening.MinShare, screening.LiveReadsPerMinute = 0.005, 0
	if s := index.settings; s.Labels.Dir != "/etc/scanner/labels" || s.Screening != screening {
		t.Errorf("labels %+v, screening %+v", s.Labels, s.Screening)
	}
	w.ready("acme")
	w.condition(instanceKind, "acme", loaded, metav1.ConditionUnknown, v1alpha1.ReasonNotReported)

	index.locked(func() { index.status.Labels = &link.ListStatus{Problem: "line 7"} })
	if c := w.condition(instanceKind, "acme", loaded, metav1.ConditionFalse, v1alpha1.ReasonNotLoaded); !strings.Contains(c.Message, "line 7") {
		t.Errorf("message: %q", c.Message)
	}
	w.ready("acme")
	index.locked(func() { index.status.Labels = &link.ListStatus{Loaded: true, Fresh: true} })
	w.condition(instanceKind, "acme", loaded, metav1.ConditionTrue, v1alpha1.ReasonLoaded)
	w.settle()

	w.apply(instanceKind, "acme", inline+", labels: {urls: []}")
	w.eventually(func() error {
		c := meta.FindStatusCondition(get[v1alpha1.ScannerInstance](w, "acme").Status.Conditions, loaded)
		return want(c == nil, "the condition outlives the labels: %+v", c)
	})
}

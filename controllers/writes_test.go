package controllers_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

func TestOnlyAChangeOfOurFieldsIsAnsweredWithAnApply(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline)
	w.settle()
	front := func() *appsv1.Deployment { return get[appsv1.Deployment](w, "acme-front") }

	before := w.writes.Load()
	w.must(admin.Status().Patch(t.Context(), front(), client.RawPatch("application/merge-patch+json", []byte(`{"status": {"collisionCount": 1}}`))))
	w.patch(front(), `{"metadata": {"labels": {"team": "theirs"}}}`)
	w.settle()
	w.must(want(w.writes.Load() == before, "%d writes followed changes that are none of the operator's", w.writes.Load()-before))

	// Neither of these changes the generation.
	w.patch(front(), `{"metadata": {"labels": {"`+render.ComponentLabel+`": "other"}}}`)
	w.eventually(func() error { return want(front().Labels[render.ComponentLabel] == "front", "the label stays changed") })
	w.patch(front(), `{"metadata": {"managedFields": [{}]}}`)
	w.eventually(func() error {
		return want(slices.ContainsFunc(front().ManagedFields, apply.IsOurs), "the managed fields stay reset")
	})
}

// A first apply is sent with no read before it.
func TestAFirstApplyLeavesAnUncachedObjectUntouched(t *testing.T) {
	w := newRunningWorld(t)
	w.must(w.tryApply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: acme-front}, spec: {selector: {matchLabels: {app: theirs}},
  template: {metadata: {labels: {app: theirs}}, spec: {containers: [{name: theirs, image: theirs}]}}}}`))
	w.must(w.tryApply("{apiVersion: v1, kind: Service, metadata: {name: other-front}, spec: {ports: [{name: theirs, port: 1}]}}"))
	for name, theirs := range map[string]client.Object{"acme": get[appsv1.Deployment](w, "acme-front"), "other": get[corev1.Service](w, "other-front")} {
		version := theirs.GetResourceVersion()
		w.apply(instanceKind, name, inline)
		w.notReady(name, stalled, v1alpha1.ReasonNameConflict, theirs.GetName())
		w.must(w.read(theirs.GetName(), theirs))
		w.must(want(theirs.GetResourceVersion() == version, "%s was changed", theirs.GetName()))
	}
}

package controllers_test

// These are the faults that users of other operators report, and the tests that keep each one out.
// Those marked * also need a kubelet or the real controllers, and so have a test in test/e2e.
//
//	 1  Defaults keep GitOps out of sync        TestSamplesLoadAndReadBackAsWritten
//	 2  GitOps prunes the children              TestEverySettingSettles
//	 3  Hot loop                                TestEverySettingSettles, TestSettledInstanceCausesNoWrite
//	 4  Memory grows with others' Secrets       TestUnrelatedSecretsCostLittleMemory
//	 5  An immutable field starts a loop        TestEverySettingChangesInPlace, TestStorageOnlyGrows
//	 6  A larger volume has no effect           TestVolumeIsTakenUpAndGrows, TestStorageOnlyGrows
//	 7* A finalizer blocks a namespace's end    TestEverySettingSettles
//	 8  Children return during a deletion       TestInstanceBeingDeletedCreatesNothing
//	 9  Long names                              TestLongestNamesGetDistinctChildren
//	10* Deletion takes the data                 TestVolumeGoesWithTheResourceOnlyIfAsked, TestVolumeIsTakenUpAndGrows
//	11  A CRD too large for kubectl apply       TestCRDsStaySmall
//	12  The operator undoes an autoscaler       TestScaleOutlastsTheManifest
//	13* A rollout is stuck on a bad revision    TestIndexPodStuckOnABadRevisionIsReplaced
//	14  A fixed user clashes with OpenShift     TestPodsNameNoUser
//	15  Secrets cross namespaces                TestAPIServerRefusesBadManifests, TestMissingReferencesHeal
//	16  A tenant claims another's host          TestAHostStaysWithItsHolder
//	17  A surge cannot attach the volume        TestEverySettingSettles
//	18  A budget blocks a node's drain          TestSingleReplicaCanBeEvicted
//	19  An upgrade restarts the whole fleet     TestAFleetRollsOutInWaves
//	20  The card names an unreachable URL       TestCardsFollowTheIngress, TestCardIsVerifiedThroughTheService
//	21  A hung Pod slows the others             TestHungIndexesDelayNoOne

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// everySetting creates what the fullest spec refers to, and returns that spec.
func (w *world) everySetting() string {
	w.t.Helper()
	w.applyRPCSecret(`url: "http://127.0.0.1:1"`)
	w.applyCA("")
	w.must(client.IgnoreAlreadyExists(admin.Create(w.t.Context(), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "data"}})))
	spec, err := os.ReadFile("render/testdata/everything.spec.yaml")
	w.must(err)
	spec, err = yaml.YAMLToJSON(spec)
	w.must(err)
	return string(spec[1 : len(spec)-1])
}

// children lists what the operator has made, by kind and name.
func (w *world) children() map[string]unstructured.Unstructured {
	w.t.Helper()
	core, apps := corev1.SchemeGroupVersion.WithKind, appsv1.SchemeGroupVersion.WithKind
	all := map[string]unstructured.Unstructured{}
	for _, kind := range []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind(setKind), apps("Deployment"), apps("StatefulSet"), core("Service"), core("Secret"),
		core("PersistentVolumeClaim"), render.BudgetKind, render.NetworkPolicyKind, render.IngressKind, render.PodMonitorKind,
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		w.must(admin.List(w.t.Context(), &list, client.InNamespace(w.namespace.Name), client.MatchingLabels{render.ManagedByLabel: render.Manager}))
		for _, child := range list.Items {
			all[kind.Kind+"/"+child.GetName()] = child
		}
	}
	return all
}

func TestEverySettingSettles(t *testing.T) {
	w := newWorld(t)
	w.install(render.PodMonitorKind)
	w.startOperator(runtimeImage)
	w.apply(instanceKind, "acme, labels: {app.kubernetes.io/instance: tracked}, annotations: {argocd.argoproj.io/tracking-id: tracked}", w.everySetting())
	w.startIndex("acme")
	w.startFront("acme")
	w.ready("acme")
	w.child(render.PodMonitorKind, "acme-front")
	w.child(render.PodMonitorKind, "acme-index")
	w.setStatus(get[corev1.PersistentVolumeClaim](w, "acme-index"), `{"phase": "Bound"}`)
	for _, child := range w.children() {
		w.patch(&child, `{"metadata": {"annotations": {"cloud.example/id": "1"}}}`)
	}
	w.settle()

	writes := w.writes.Load()
	for pass := range 10 {
		touch := fmt.Sprintf(`{"metadata": {"labels": {"pass": "%d"}}}`, pass)
		w.patch(get[v1alpha1.ScannerInstance](w, "acme"), touch)
		w.patch(get[corev1.Secret](w, "rpc"), touch)
	}
	w.settle()
	if extra := w.writes.Load() - writes; extra != 0 {
		t.Errorf("further passes sent %d writes", extra)
	}

	instance, children := get[v1alpha1.ScannerInstance](w, "acme"), w.children()
	w.must(want(len(instance.Finalizers) == 0 && instance.Generation == 1, "the instance was changed: %+v", instance.ObjectMeta))
	for title, child := range children {
		text := fmt.Sprint(child.Object)
		if strings.Contains(text, "tracked") || child.GetAnnotations()["cloud.example/id"] != "1" {
			t.Errorf("%s has the instance's tracking, or has lost another's annotation: %s", title, text)
		}
		if slices.ContainsFunc(child.GetFinalizers(), func(f string) bool { return f != "kubernetes.io/pvc-protection" }) {
			t.Errorf("%s has the finalizers %v", title, child.GetFinalizers())
		}
		if strings.Contains(text, "persistentVolumeClaim:") && child.GetKind() != "StatefulSet" {
			t.Errorf("%s mounts the claim, and only a StatefulSet never surges", title)
		}
	}

	offline, err := render.All(instance, nil, resolve.Values{StandIns: true}, render.Operator{RuntimeImage: runtimeImage})
	w.must(err)
	w.must(want(len(children) == len(offline)+1, "%d children, and %d rendered offline beside the root Secret", len(children), len(offline)))
}

func TestEverySettingChangesInPlace(t *testing.T) {
	w := newWorld(t)
	w.install(render.PodMonitorKind)
	w.startOperator(runtimeImage)
	const plain = inline + ", storage: {size: 1Gi}"
	w.serve("acme", plain)
	first := w.children()
	for i, spec := range []string{w.everySetting() + ", image: other", plain} {
		w.apply(instanceKind, "acme", spec)
		w.awaitGeneration(&appsv1.StatefulSet{}, "acme-index", int64(i+2))
		w.startIndex("acme")
		w.awaitGeneration(&appsv1.Deployment{}, "acme-front", int64(i+2))
		w.startFront("acme")
		w.ready("acme")
	}
	w.eventually(func() error {
		last := w.children()
		for title, was := range first {
			// A Secret of settings is immutable, and replaced with each change.
			if now := last[title]; was.GetKind() != "Secret" && (now.GetUID() != was.GetUID() || fmt.Sprint(now.Object["spec"]) != fmt.Sprint(was.Object["spec"])) {
				return fmt.Errorf("%s was %v, and is %v", title, was, now)
			}
		}
		return want(len(last) == len(first), "%d children are left of %d", len(last), len(first))
	})
}

func TestUnrelatedSecretsCostLittleMemory(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("first", inline)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first leaves what is in pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for range 300 {
		w.must(admin.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				GenerateName: "other-", Namespace: w.namespace.Name, Labels: map[string]string{"unrelated": "true"},
				Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: strings.Repeat("a", 100_000)},
			},
			Data: map[string][]byte{"data": make([]byte, 900_000)},
		}))
	}
	// Only the watch that has brought all of those can tell of this one.
	w.apply(instanceKind, "acme", "networks: [{name: base, rpc: [{urlFrom: {name: rpc, key: url}}]}]")
	w.notReady("acme", reconciling, v1alpha1.ReasonSecretNotFound, "rpc")
	w.settle()
	w.applyRPCSecret("other: x")
	w.notReady("acme", reconciling, v1alpha1.ReasonKeyNotFound, "rpc")
	if grown := heap() - before; grown > 10<<20 {
		t.Errorf("the heap grew by %d MiB", grown>>20)
	}
	w.must(admin.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(w.namespace.Name), client.HasLabels{"unrelated"}))
}

func TestLongestNamesGetDistinctChildren(t *testing.T) {
	w := newRunningWorld(t)
	for _, last := range []string{"a", "b"} { // a clash would be a NameConflict
		w.serve(strings.Repeat("n", 62)+last, atHost(last+".example")+", replicas: 2")
	}
}

// kubectl's client-side apply keeps a copy of a CRD in an annotation, which holds 256 KiB.
func TestCRDsStaySmall(t *testing.T) {
	files, _ := filepath.Glob("../config/crd/bases/*.yaml")
	if len(files) == 0 {
		t.Fatal("no CRDs")
	}
	for _, file := range files {
		if data, err := os.ReadFile(file); err != nil || len(data) > 128<<10 {
			t.Errorf("%s has %d bytes: %v", file, len(data), err)
		}
	}
}

func TestPodsNameNoUser(t *testing.T) {
	w := newWorld(t)
	w.patch(w.namespace, `{"metadata": {"annotations": {"openshift.io/sa.scc.uid-range": "1000680000/10000"}}}`)
	w.startOperator(runtimeImage)
	w.serve("acme", inline) // which has Pod Security admit both Pods as restricted
	pods, err := json.Marshal([]any{get[appsv1.Deployment](w, "acme-front").Spec, get[appsv1.StatefulSet](w, "acme-index").Spec})
	w.must(err)
	for _, field := range []string{`"runAsUser"`, `"runAsGroup"`, `"fsGroup"`} {
		w.must(want(!strings.Contains(string(pods), field), "a Pod sets %s", field))
	}
}

package controllers_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

const (
	nextImage  = "registry.example/scanner:2"
	fixedImage = "registry.example/scanner:3"
	onShared   = "networkSetRef: {name: shared}"
)

func wavesOf(size int) func(*controllers.Options) {
	return func(o *controllers.Options) { o.WaveSize = size }
}

// rollingFronts lists the instances whose Deployments have a change that the test has not finished.
func (w *world) rollingFronts() (rolling []string, images map[string]int) {
	var list appsv1.DeploymentList
	w.must(admin.List(w.t.Context(), &list, client.InNamespace(w.namespace.Name)))
	images = map[string]int{}
	for _, d := range list.Items {
		if images[d.Spec.Template.Spec.Containers[0].Image]++; d.Status.ObservedGeneration < d.Generation || d.Status.AvailableReplicas == 0 {
			rolling = append(rolling, d.Labels[render.ParentLabel])
		}
	}
	return rolling, images
}

// awaitWave waits for so many fronts to roll, and fails on more.
func (w *world) awaitWave(size int) (rolling []string) {
	w.t.Helper()
	w.eventually(func() error {
		rolling, _ = w.rollingFronts()
		w.must(want(len(rolling) <= size, "%v roll at once, want %d", rolling, size))
		return want(len(rolling) == size, "%v roll, want %d", rolling, size)
	})
	return rolling
}

func (w *world) finishFront(name string) {
	d := get[appsv1.Deployment](w, render.Front.Name(name))
	w.setStatus(d, `{"observedGeneration": %d, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": null}`, d.Generation)
}

func (w *world) failFront(name string) {
	d := get[appsv1.Deployment](w, render.Front.Name(name))
	w.setStatus(d, `{"observedGeneration": %d, "readyReplicas": 0, "availableReplicas": 0,
		"conditions": [{"type": "Progressing", "status": "False", "message": "Timed out."}]}`, d.Generation)
}

func (w *world) outdated(name, reason string) {
	w.t.Helper()
	w.condition(instanceKind, name, v1alpha1.ConditionOutdated, metav1.ConditionTrue, reason)
}

func (w *world) frontRuns(name, image string) {
	w.t.Helper()
	w.eventually(func() error {
		got := get[appsv1.Deployment](w, render.Front.Name(name)).Spec.Template.Spec.Containers[0].Image
		return want(got == image, "the front of %s has %s, want %s", name, got, image)
	})
}

func (w *world) indexRuns(name, image string) {
	w.t.Helper()
	w.eventually(func() error {
		got := get[appsv1.StatefulSet](w, render.Index.Name(name)).Spec.Template.Spec.Containers[0].Image
		return want(got == image, "the index of %s has %s, want %s", name, got, image)
	})
}

// rest waits for the operator to stop writing, which in a fleet takes more writes than settle allows.
func (w *world) rest() {
	for before := int64(-1); before != w.writes.Load(); time.Sleep(10 * pollInterval) {
		before = w.writes.Load()
	}
}

func TestAFleetRollsOutInWaves(t *testing.T) {
	const tenants, size = 100, 10
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	restart := func(image string) {
		stop()
		stop = w.startOperator(image)
		// A suspended set, which has no child, shows when the new operator is at work.
		w.apply(setKind, "probe", inline+", suspend: true")
		for deadline := time.Now().Add(time.Minute); get[v1alpha1.ScannerNetworkSet](w, "probe").Status.Conditions == nil; {
			w.must(want(time.Now().Before(deadline), "the operator does not start"))
			time.Sleep(pollInterval)
		}
		w.must(admin.Delete(t.Context(), get[v1alpha1.ScannerNetworkSet](w, "probe")))
		w.rest()
	}
	w.apply(setKind, "shared", inline)
	w.startIndex("shared")
	for i := range tenants {
		w.apply(instanceKind, fmt.Sprint("t", i), onShared)
	}
	w.rest()
	for i := range tenants {
		w.finishFront(fmt.Sprint("t", i))
	}
	w.rest()

	restart(nextImage)
	w.indexRuns("shared", nextImage)
	w.awaitWave(0)
	w.startIndex("shared")
	w.rest()
	first := w.awaitWave(size)

	restart(nextImage)
	w.finishFront(first[0])
	w.eventually(func() error {
		_, images := w.rollingFronts()
		return want(images[nextImage] == size+1, "the wave does not resume: %v", images)
	})
	w.rest()
	second := w.awaitWave(size)

	failed := second[0]
	w.failFront(failed)
	w.rest()
	w.outdated(failed, v1alpha1.ReasonUpdateFailed)
	for _, name := range second[1:] {
		w.finishFront(name)
	}
	restart(nextImage)
	var waiter string
	for i := 0; waiter == "" || slices.Contains(first, waiter) || slices.Contains(second, waiter); i++ {
		waiter = fmt.Sprint("t", i)
	}
	w.outdated(waiter, v1alpha1.ReasonUpdateHalted)
	w.ready(waiter)
	families, err := metrics.Registry.Gather()
	w.must(errors.Join(err, want(strings.Contains(fmt.Sprint(families), `value:"`+failed+`"`), "no metric names %s", failed)))

	w.apply(instanceKind, waiter, onShared+", rateLimits: {burst: 7}")
	w.awaitGeneration(&appsv1.Deployment{}, render.Front.Name(waiter), 2)
	w.finishFront(waiter)
	w.apply(instanceKind, "newcomer", onShared)
	w.finishFront("newcomer")
	w.rest()
	_, images := w.rollingFronts()
	w.must(want(images[nextImage] == size+1 && images[runtimeImage] == tenants-size, "during the halt the fronts run %v", images))

	restart(fixedImage)
	w.indexRuns("shared", fixedImage)
	w.startIndex("shared")
	w.rest()
	w.frontRuns(failed, fixedImage)
	w.finishFront(w.awaitWave(1)[0])
	w.rest()
	for left := tenants; left > 0; left -= size {
		for _, name := range w.awaitWave(size) {
			w.finishFront(name)
		}
	}
	w.rest()
	var all v1alpha1.ScannerInstanceList
	w.must(admin.List(t.Context(), &all, client.InNamespace(w.namespace.Name)))
	for _, instance := range all.Items {
		w.must(want(meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionOutdated) == nil, "%s is outdated", instance.Name))
	}
	_, images = w.rollingFronts()
	w.must(want(images[fixedImage] == tenants+1, "in the end the fronts run %v", images))
}

func TestAWaveOfOneCoversAPrivateIndex(t *testing.T) {
	w := newWorld(t)
	stop := w.startOperator(runtimeImage)
	w.serve("a", inline)
	w.serve("b", inline)
	stop()
	// The released operator left no record of the defaults.
	for _, name := range []string{"a", "b"} {
		const forget = `{"metadata": {"annotations": {"scanner-operator.io/defaults": null}}}`
		w.patch(get[appsv1.StatefulSet](w, name+"-index"), forget)
		w.patch(get[appsv1.Deployment](w, name+"-front"), forget)
		w.finishFront(name)
	}

	stop = w.startOperator(nextImage, wavesOf(1))
	first, second := "a", "b"
	w.eventually(func() error {
		first, second = second, first
		return want(get[appsv1.StatefulSet](w, first+"-index").Generation == 2, "no index rolls")
	})
	w.outdated(second, v1alpha1.ReasonUpdatePending)
	w.ready(second)
	w.startIndex(first)
	w.frontRuns(first, nextImage)
	w.failFront(first)
	w.outdated(second, v1alpha1.ReasonUpdateHalted)
	w.serve("newcomer", inline)
	for _, name := range []string{second, "newcomer"} {
		w.indexRuns(name, runtimeImage)
		w.frontRuns(name, runtimeImage)
	}

	stop()
	w.startOperator(runtimeImage, wavesOf(1))
	w.indexRuns(first, runtimeImage)
	w.startIndex(first)
	w.frontRuns(first, runtimeImage)
	w.finishFront(first)
	w.ready(first)
	w.settle()
	for _, name := range []string{first, second, "newcomer"} {
		conditions := get[v1alpha1.ScannerInstance](w, name).Status.Conditions
		w.must(want(meta.FindStatusCondition(conditions, v1alpha1.ConditionOutdated) == nil, "%s is outdated", name))
	}
}

func TestAClassChangesInWavesThatNoTenantHolds(t *testing.T) {
	w := newWorld(t)
	class := &v1alpha1.ScannerClass{ObjectMeta: metav1.ObjectMeta{Name: w.namespace.Name}}
	class.Spec.AllowedNamespaces.From = v1alpha1.FromAll
	w.must(admin.Create(t.Context(), class))
	t.Cleanup(func() { w.must(admin.Delete(context.Background(), class)) })
	w.startOperator(runtimeImage, wavesOf(1))
	w.apply(setKind, "shared", inline)
	w.startIndex("shared")
	spec := onShared + ", className: " + class.Name
	for _, name := range []string{"a", "b", "c"} {
		w.apply(instanceKind, name, spec)
		w.finishFront(name)
		w.ready(name)
	}

	w.patch(class, `{"spec": {"resources": {"requests": {"memory": "48Mi"}}, "trustedProxies": ["10.0.0.0/8"]}}`)
	var failed []string
	failNext := func() string {
		w.settle()
		rolling := slices.DeleteFunc(w.awaitWave(len(failed)+1), func(name string) bool { return slices.Contains(failed, name) })
		name := rolling[0]
		pod := get[appsv1.Deployment](w, name+"-front").Spec.Template
		w.must(want(pod.Spec.Containers[0].Resources.Requests.Memory().String() == "48Mi", "%s lacks the class's resources", name))
		w.failFront(name)
		w.outdated(name, v1alpha1.ReasonUpdateFailed)
		failed = append(failed, name)
		return name
	}
	edited := failNext()
	w.apply(instanceKind, edited, spec+", rateLimits: {burst: 7}")
	w.awaitGeneration(&appsv1.Deployment{}, edited+"-front", 3)
	w.failFront(edited)
	w.apply(instanceKind, failNext(), spec+", suspend: true")
	failNext()
}

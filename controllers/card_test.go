package controllers_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// cardOptions leave the cards unchecked in the tests that run no front.
func (w *world) cardOptions() monitor.Options {
	options := monitor.Options{Interval: time.Hour, Patience: time.Hour}
	if w.checksCards {
		options = monitor.Options{Interval: 2 * pollInterval, Patience: 4 * pollInterval}
	}
	options.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasSuffix(address, ".svc:8080") {
			w.t.Errorf("the operator dialled %s, which is no Service", address)
		}
		listener, ok := w.fronts.Load(address)
		if !ok {
			return nil, fmt.Errorf("no front at %s", address)
		}
		return (&net.Dialer{}).DialContext(ctx, network, listener.(string))
	}
	return options
}

// runningFront is a real front over an index that answers every call alike.
type runningFront struct {
	*front.Front
	hung     atomic.Bool
	requests atomic.Int64
}

func (*runningFront) Ready(context.Context) error { return nil }

func (*runningFront) Call(context.Context, ops.Call) (ops.Answer, error) {
	return ops.Answer{Body: []byte(`{"answered":true}`)}, nil
}

func (w *world) runFront(instance string, settings config.Front) *runningFront {
	f := &runningFront{}
	var err error
	f.Front, err = front.New(settings, f, logr.Discard())
	w.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if f.requests.Add(1); f.hung.Load() {
			_, _ = io.Copy(io.Discard, r.Body)
			<-w.t.Context().Done()
			return
		}
		f.ServeHTTP(rw, r)
	}))
	w.t.Cleanup(server.Close)
	w.fronts.Store(fmt.Sprintf("%s.%s.svc:8080", render.Front.Name(instance), w.namespace.Name), server.Listener.Addr().String())
	return f
}

func (w *world) verified(instance string, f *runningFront) {
	w.t.Helper()
	w.condition(instanceKind, instance, v1alpha1.ConditionCardVerified, metav1.ConditionTrue, v1alpha1.ReasonVerified)
	card := httptest.NewRecorder()
	f.ServeHTTP(card, httptest.NewRequestWithContext(w.t.Context(), http.MethodGet, "/.well-known/agent-card.json", nil))
	got, served := get[v1alpha1.ScannerInstance](w, instance).Status.CardDigest, fmt.Sprintf("sha256:%x", sha256.Sum256(card.Body.Bytes()))
	w.must(want(got == served, "cardDigest is %q, want %s", got, served))
}

// checkedSpec names a public URL that must never be dialled.
const checkedSpec = inline + `, publicURL: "https://scan.invalid/acme", rateLimits: {publicPerMinute: 60000, burst: 1000}`

func TestCardIsVerifiedThroughTheService(t *testing.T) {
	w := newWorld(t)
	w.checksCards = true
	stop := w.startOperator(runtimeImage)
	_, settings := w.serve("acme", checkedSpec)
	failed := w.condition(instanceKind, "acme", v1alpha1.ConditionCardVerified, metav1.ConditionFalse, v1alpha1.ReasonCheckFailed)
	w.must(want(strings.HasPrefix(failed.Message, "AI catalog, document: no answer."), "message: %s", failed.Message))
	w.ready("acme")
	w.settle()

	f := w.runFront("acme", settings)
	w.verified("acme", f)
	w.settle()
	version := get[v1alpha1.ScannerInstance](w, "acme").ResourceVersion
	stop()
	requests := f.requests.Load()
	w.startOperator(runtimeImage)
	w.eventually(func() error { return want(f.requests.Load() > requests+20, "the checks have stopped") })
	w.must(want(get[v1alpha1.ScannerInstance](w, "acme").ResourceVersion == version, "further checks, or a restart, wrote the status"))

	w.apply(instanceKind, "acme", checkedSpec+", card: {name: Renamed}")
	w.condition(instanceKind, "acme", v1alpha1.ConditionCardVerified, metav1.ConditionUnknown, v1alpha1.ReasonNotChecked)
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 2)
	settings.Card.Name = "Renamed"
	f = w.runFront("acme", settings)
	w.startFront("acme")
	w.verified("acme", f)

	settings.PublicURL = "https://elsewhere.invalid"
	w.runFront("acme", settings)
	w.condition(instanceKind, "acme", v1alpha1.ConditionCardVerified, metav1.ConditionFalse, v1alpha1.ReasonCheckFailed)

	w.apply(instanceKind, "acme", checkedSpec+", a2a: {enabled: false}, mcp: {enabled: false}")
	w.awaitGeneration(&appsv1.Deployment{}, "acme-front", 3)
	w.startFront("acme")
	w.ready("acme")
	status := get[v1alpha1.ScannerInstance](w, "acme").Status
	w.must(want(status.CardDigest == "" && meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionCardVerified) == nil, "with no card: %+v", status))
}

func TestHungFrontsDelayNoOtherCheck(t *testing.T) {
	w := newWorld(t)
	w.checksCards = true
	w.startOperator(runtimeImage)
	w.apply(setKind, "shared", inline)
	w.startIndex("shared")
	start := func(name string) config.Front {
		w.apply(instanceKind, name, "networkSetRef: {name: shared}")
		return w.startFront(name)
	}
	// More than the controller has workers.
	for i := range 10 {
		name := fmt.Sprint("hung-", i)
		f := w.runFront(name, start(name))
		f.hung.Store(true)
		before := f.requests.Load()
		w.eventually(func() error { return want(f.requests.Load() > before || before > 0, "%s is not checked", name) })
	}
	w.verified("acme", w.runFront("acme", start("acme")))
}

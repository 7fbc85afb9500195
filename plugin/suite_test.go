package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

var (
	// admin is nil when there is no API server.
	admin      client.Client
	kubeconfig []byte
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		os.Exit(m.Run())
	}
	environment := &envtest.Environment{
		CRDDirectoryPaths: []string{"../config/crd/bases"}, ErrorIfCRDPathMissing: true,
		UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute,
	}
	environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	code := 1
	config, err := environment.Start()
	if err = errors.Join(err, v1alpha1.AddToScheme(scheme.Scheme)); err == nil {
		admin, err = client.New(config, client.Options{})
	}
	if kubeconfig = environment.KubeConfig; err == nil {
		code = m.Run()
	}
	if err = errors.Join(err, environment.Stop()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// world is a namespace with the instance "acme". There is no kubelet, so a forwarded port is that of a local server.
type world struct {
	client.Client
	t        *testing.T
	flags    []string
	instance *v1alpha1.ScannerInstance
	// fronts has each Pod's server.
	fronts map[string]string
	stdin  string
}

func newWorld(t *testing.T, change func(*v1alpha1.ScannerInstanceSpec)) *world {
	t.Helper()
	if admin == nil {
		t.Skip("KUBEBUILDER_ASSETS is not set: run `make test`")
	}
	t.Setenv(keyVariable, "")
	namespace, file := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, filepath.Join(t.TempDir(), "kubeconfig")
	must(t, errors.Join(admin.Create(t.Context(), namespace), os.WriteFile(file, kubeconfig, 0o600)))
	w := &world{
		Client: client.NewNamespacedClient(admin, namespace.Name), t: t, fronts: map[string]string{},
		flags: []string{"--kubeconfig", file, "-n", namespace.Name},
		instance: &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: "acme"}, Spec: v1alpha1.ScannerInstanceSpec{
			Networks: []v1alpha1.Network{{Name: "ethereum", RPC: []v1alpha1.Endpoint{{URL: "http://127.0.0.1:1"}}}},
		}},
	}
	if change != nil {
		change(&w.instance.Spec)
	}
	must(t, w.Create(t.Context(), w.instance))
	return w
}

func (w *world) addFront(name, url string, ready corev1.ConditionStatus) {
	w.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: render.Front.Labels(w.instance.Name)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "front", Image: "scanner"}}},
	}
	must(w.t, w.Create(w.t.Context(), pod))
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	must(w.t, w.Status().Update(w.t.Context(), pod))
	w.fronts[name] = url
}

func (w *world) forward(ctx context.Context, _ *rest.Config, pod *corev1.Pod, _ uint16) (uint16, <-chan struct{}, error) {
	address, err := netip.ParseAddrPort(strings.TrimPrefix(w.fronts[pod.Name], "http://"))
	return address.Port(), ctx.Done(), err
}

// output can be read while a command writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// command is one under way.
type command struct {
	t           *testing.T
	out, errOut output
	interrupt   func()
	code        chan int
}

func (w *world) start(args ...string) *command {
	ctx, cancel := context.WithCancel(w.t.Context())
	c := &command{t: w.t, interrupt: cancel, code: make(chan int, 1)}
	s := &session{IOStreams: genericiooptions.IOStreams{In: strings.NewReader(w.stdin), Out: &c.out, ErrOut: &c.errOut}, forward: w.forward}
	go func() { c.code <- s.run(ctx, append(args, w.flags...)) }()
	return c
}

// want waits for the end, checks the code and that each text is in one of the two streams, and returns the output.
func (c *command) want(code int, texts ...string) string {
	c.t.Helper()
	got := <-c.code
	all := c.out.String() + c.errOut.String()
	if got != code {
		c.t.Errorf("exit code %d, want %d:\n%s", got, code, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			c.t.Errorf("%q is missing from:\n%s", text, all)
		}
	}
	return c.out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

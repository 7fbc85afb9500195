package chart_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/scanner-operator/scanner-operator/test/rig"
)

// cluster is an API server with no Pods. The operator runs beside it, as its chart would run it.
type cluster struct {
	// admin and account are kubeconfigs. The account has only what the chart grants.
	admin, account string
	binary         string
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	tools(t)
	log.SetLogger(logr.Discard())
	c := &cluster{binary: filepath.Join(t.TempDir(), "operator")}
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", c.binary, "../../cmd/operator").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	environment := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute}
	environment.ControlPlane.GetAPIServer().Configure().
		Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	t.Cleanup(func() { must(t, environment.Stop()) })
	_, err := environment.Start()
	must(t, err)
	user, err := environment.AddUser(envtest.User{Name: "system:serviceaccount:" + home + ":" + release}, nil)
	must(t, err)
	account, err := user.KubeConfig()
	must(t, err)
	c.admin, c.account = write(t, string(environment.KubeConfig)), write(t, string(account))
	return c
}

// do runs a command of helm or kubectl as the admin.
func (c *cluster) do(t *testing.T, command string, more ...string) string {
	t.Helper()
	words := append(strings.Fields(command), more...)
	output, err := run(t, c.admin, words[0], words[1:]...)
	must(t, err)
	return strings.TrimSpace(string(output))
}

func (c *cluster) leader(t *testing.T) string {
	t.Helper()
	return c.do(t, "kubectl -n "+home+" get lease "+release+" --ignore-not-found -o jsonpath={.spec.holderIdentity}")
}

// operator is a running process.
type operator struct {
	metricsURL, logFile string
	// stop sends what a kubelet would, and waits for the end.
	stop func() error
}

// startOperator runs the binary with the installed Deployment's arguments.
func (c *cluster) startOperator(t *testing.T) *operator {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	o := &operator{metricsURL: "http://" + listener.Addr().String() + "/metrics", logFile: filepath.Join(t.TempDir(), "log")}
	output, err := os.Create(o.logFile)
	must(t, err)

	args := operatorPod(t, parse(t, []byte(c.do(t, "kubectl -n "+home+" get deployment "+release+" -o yaml")))).Spec.Containers[0].Args
	cmd := exec.CommandContext(t.Context(), c.binary, append(args, "--health-listen=0", "--metrics-listen="+listener.Addr().String())...)
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + c.account}, output
	must(t, cmd.Start())
	o.stop = sync.OnceValue(func() error { return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait(), output.Close()) })
	t.Cleanup(func() {
		_ = o.stop() // the end of the test's context has killed it
		if t.Failed() {
			t.Logf("the operator's log:\n%s", read(t, o.logFile))
		}
	})
	return o
}

func (o *operator) await(t *testing.T, line string) {
	t.Helper()
	rig.Eventually(t, "the operator to log "+line, func() bool { return strings.Contains(read(t, o.logFile), line) })
}

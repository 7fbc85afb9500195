package controllers_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
)

const (
	runtimeImage      = "registry.example/scanner:1"
	operatorNamespace = "scanner-system"
	pollInterval      = 50 * time.Millisecond
)

var (
	// admin is nil when there is no API server.
	admin client.Client
	// asOperator has the rights of the generated role and no others.
	asOperator *rest.Config
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		os.Exit(m.Run())
	}
	environment := &envtest.Environment{
		CRDDirectoryPaths: []string{"../config/crd/bases"}, ErrorIfCRDPathMissing: true,
		UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute,
	}
	environment.ControlPlane.GetAPIServer().Configure().
		Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Append("feature-gates", "DeploymentReplicaSetTerminatingReplicas=true"). // off before 1.35
		Set("service-cluster-ip-range", "10.0.0.0/16").                          // no ended test's Service is collected
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	code := 1
	err := startServer(environment)
	if err == nil {
		code = m.Run()
	}
	if err = errors.Join(err, environment.Stop()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func startServer(environment *envtest.Environment) error {
	cluster, err := environment.Start()
	if err != nil {
		return err
	}
	if err := v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	if admin, err = client.New(cluster, client.Options{FieldValidation: metav1.FieldValidationStrict}); err != nil {
		return err
	}
	user, err := environment.AddUser(envtest.User{Name: "operator"}, cluster)
	if err != nil {
		return err
	}
	asOperator = user.Config()

	var role rbacv1.ClusterRole
	data, err := os.ReadFile("../config/rbac/role.yaml")
	if err := errors.Join(err, yaml.Unmarshal(data, &role)); err != nil {
		return err
	}
	return errors.Join(admin.Create(context.Background(), &role), admin.Create(context.Background(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "operator"}},
	}))
}

// startOperator runs the controllers until stop is called or the test ends.
func (w *world) startOperator(image string, adjust ...func(*controllers.Options)) (stop func()) {
	cluster := rest.CopyConfig(asOperator)
	cluster.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/"+w.namespace.Name+"/") {
				w.writes.Add(1)
			}
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/status") {
				if err := checkStatusWrite(r); err != nil {
					w.t.Errorf("%s: %v", r.URL.Path, err)
				}
			}
			return next.RoundTrip(r)
		})
	})
	ctx, cancel := context.WithCancel(w.t.Context())
	options := controllers.Options{RuntimeImage: image, OperatorNamespace: operatorNamespace, Discovery: time.Second,
		Cards: w.cardOptions(), Monitor: monitor.Options{Interval: pollInterval, Patience: time.Second, Dial: w.dial}}
	for _, change := range adjust {
		change(&options)
	}
	manager, err := controllers.NewManager(ctx, cluster,
		ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)}},
		options)
	w.must(err)
	done := make(chan error)
	go func() { done <- manager.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			w.t.Errorf("operator: %v", err)
		}
	})
	w.t.Cleanup(stop)
	return stop
}

// checkStatusWrite holds what a reconcile is about to publish to the kstatus rules.
func checkStatusWrite(r *http.Request) error {
	body, err := r.GetBody()
	if err != nil {
		return err
	}
	defer body.Close()
	var written struct {
		Metadata metav1.ObjectMeta
		Status   v1alpha1.Progress
	}
	if err := json.NewDecoder(body).Decode(&written); err != nil {
		return err
	}
	return errors.Join(checkKstatus(written.Status),
		want(written.Status.ObservedGeneration == written.Metadata.Generation, "the status is of another generation"))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

const (
	s3AccessKey, s3SecretKey = "e2e-access", "e2e-secret-e2e-secret"
	backupServiceKey         = "e2e-backup-service-key-0123456789"
)

// serveS3 runs SeaweedFS on the node's loopback, whose ports are this cluster's alone, and lets Pods reach it.
func serveS3(t *testing.T, s *harness.Scenario) v1alpha1.Bucket {
	t.Helper()
	const address = "127.0.0.1:8333"
	weed := exec.CommandContext(t.Context(), "weed", "server", "-s3", "-dir", t.TempDir(), "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1",
		"-master.telemetry=false", "-master.volumeSizeLimitMB", "64", "-volume.minFreeSpace", "0")
	weed.Env = append(os.Environ(), "AWS_ACCESS_KEY_ID="+s3AccessKey, "AWS_SECRET_ACCESS_KEY="+s3SecretKey)
	if err := weed.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = weed.Wait() })
	admin, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(s3AccessKey, s3SecretKey, ""), MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the bucket", func() error { return admin.MakeBucket(t.Context(), "backups", minio.MakeBucketOptions{}) })
	public := s.Serve(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
	return v1alpha1.Bucket{URL: string(public.URL) + "/backups/acme", SecretRef: v1alpha1.LocalRef{Name: "keys"}}
}

func watchlists(ctx context.Context, instance *v1alpha1.ScannerInstance, method, body string) (answer harness.Object, err error) {
	request, err := http.NewRequestWithContext(ctx, method, instance.Status.URL+"/v1/watchlists", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+backupServiceKey)
	response, err := harness.NewHTTPClient().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err = json.NewDecoder(response.Body).Decode(&answer); err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("%s: %v", response.Status, answer)
	}
	return answer, err
}

func TestBackupOutlivesItsNamespace(t *testing.T) {
	s := harness.New(t)
	bucket, node, list := serveS3(t, s), simulatedEthereum(s), simulatedList(s)
	deploy := func(s *harness.Scenario, edit func(*v1alpha1.ScannerInstanceSpec)) (*v1alpha1.ScannerInstance, *v1alpha1.ScannerNetworkSet) {
		instance := newInstance("acme", node, list)
		instance.Spec.ServiceKeys = []v1alpha1.ServiceKey{{Name: "ops", SecretKeyRef: v1alpha1.SecretKeyRef{LocalRef: bucket.SecretRef, Key: "ops"}}}
		edit(&instance.Spec)
		s.Create(instance, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, StringData: map[string]string{
			"AWS_ACCESS_KEY_ID": s3AccessKey, "AWS_SECRET_ACCESS_KEY": s3SecretKey + "\n", "ops": backupServiceKey,
		}})
		s.WaitReady(instance)
		return instance, &v1alpha1.ScannerNetworkSet{ObjectMeta: metav1.ObjectMeta{Name: "acme"}}
	}
	awaitSet := func(s *harness.Scenario, set *v1alpha1.ScannerNetworkSet, what string, holds func() bool) {
		harness.Eventually(t, what, func() error {
			if err := s.Kube.Get(t.Context(), client.ObjectKeyFromObject(set), set); err != nil || holds() {
				return err
			}
			return fmt.Errorf("the status is %+v", set.Status)
		})
	}

	doomed := harness.New(t)
	instance, set := deploy(doomed, func(spec *v1alpha1.ScannerInstanceSpec) { spec.Backup = &v1alpha1.Backup{Bucket: bucket} })
	rest := harness.REST(harness.NewHTTPClient(), instance.Status.Endpoints.REST)
	waitSynced(t, rest)
	if _, err := watchlists(t.Context(), instance, http.MethodPost, `{"address": "`+chain.EVM.Format(devnet.Account("watched"))+`"}`); err != nil {
		t.Fatal(err)
	}
	transfers := allTransfers(t, rest)
	rules, err := watchlists(t.Context(), instance, http.MethodGet, "")
	if err != nil || len(transfers) == 0 {
		t.Fatalf("%d transfers; %v", len(transfers), err)
	}
	doomed.WaitCondition(instance, v1alpha1.ConditionBackedUp, metav1.ConditionTrue, v1alpha1.ReasonBackedUp)
	doomed.Edit(set, func() { set.Annotations = map[string]string{v1alpha1.BackupRequestAnnotation: "now"} })
	awaitSet(doomed, set, "the backup", func() bool { return set.Status.Backup.Request == "now" && set.Status.Backup.Problem == "" })

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: doomed.Namespace}}
	doomed.Delete(namespace)
	harness.Eventually(t, "the namespace to go", func() error {
		if err := doomed.Kube.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is %s: %w", namespace.Status.Phase, err)
		}
		return nil
	})

	// With the node down, the rows can only come from the backup.
	node.SetDown(true)
	instance, set = deploy(s, func(spec *v1alpha1.ScannerInstanceSpec) { spec.Restore = &v1alpha1.Restore{Bucket: bucket} })
	if diff := cmp.Diff(transfers, allTransfers(t, harness.REST(harness.NewHTTPClient(), instance.Status.Endpoints.REST))); diff != "" {
		t.Errorf("the transfers (-before +after):\n%s", diff)
	}
	awaitSet(s, set, "the orphan", func() bool { return len(set.Status.OrphanedWatchlists) == 1 })
	s.Edit(instance, func() {
		instance.Spec.Watchlists = &v1alpha1.Watchlists{Reattach: []v1alpha1.Reattachment{{From: set.Status.OrphanedWatchlists[0].Tenant, To: "acme"}}}
	})
	harness.Eventually(t, "the rules", func() error {
		got, err := watchlists(t.Context(), instance, http.MethodGet, "")
		if diff := cmp.Diff(rules, got); err == nil && diff != "" {
			return fmt.Errorf("the rules (-before +after):\n%s", diff)
		}
		return err
	})
}

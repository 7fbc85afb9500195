package plugin

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestKeyCreate(t *testing.T) {
	w := newWorld(t, nil)
	w.start("key", "create", "acme", "ci", "--dry-run").want(0, "kind: Secret", "name: acme-key-ci", "secretKeyRef")
	w.start("key", "create", "acme", "ci", "--dry-run=server").want(0, "kind: Secret")
	w.start("key", "create", "acme", "ci", "--per-minute", "2000000000").want(exitFailed, "perMinute")
	w.start("key", "create", "acme", "Ops").want(exitFailed, "--secret")
	w.start("key", "creat").want(exitFailed, "unknown command")

	first, second := w.start("key", "create", "acme", "ops", "--per-minute", "6000"), w.start("key", "create", "acme", "bot")
	printed := map[string]string{"ops": first.want(0), "bot": second.want(0)}
	w.start("key", "create", "acme", "ops").want(exitFailed, "already has a key")
	w.start("key", "create", "acme", "ci", "--secret", "acme-key-ops").want(exitFailed, "already exists")

	var secrets corev1.SecretList
	must(t, w.List(t.Context(), &secrets))
	must(t, w.Get(t.Context(), client.ObjectKeyFromObject(w.instance), w.instance))
	values := resolve.Values{Secrets: map[string]map[string][]byte{}}
	for _, secret := range secrets.Items {
		values.Secrets[secret.Name] = secret.Data
	}
	keys, problems := resolve.Keys(w.instance.Spec, values)
	if len(secrets.Items) != 2 || len(keys.Service) != 2 || problems.Service != nil {
		t.Fatalf("%d Secrets and the keys %+v, want two of each; problems: %v", len(secrets.Items), keys.Service, problems.Service)
	}
	for _, key := range keys.Service {
		if key.Hash != config.HashKey(strings.TrimSpace(printed[key.Name])) || (key.PerMinute == 6000) != (key.Name == "ops") {
			t.Errorf("%+v is not the key that was printed", key)
		}
	}
}

func TestBackup(t *testing.T) {
	w := newWorld(t, nil)
	set := &v1alpha1.ScannerNetworkSet{ObjectMeta: metav1.ObjectMeta{Name: "acme"}, Spec: resolve.PrivateSet(w.instance.Spec)}
	must(t, w.Create(t.Context(), set))
	w.start("backup", "acme").want(exitFailed, "does not belong")
	w.start("backup", "set/acme").want(exitFailed, "spec.backup")

	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.instance, v1alpha1.GroupVersion.WithKind(v1alpha1.InstanceKind))}
	set.Spec.Backup = &v1alpha1.Backup{Bucket: v1alpha1.Bucket{URL: "http://127.0.0.1:1/backups", SecretRef: v1alpha1.LocalRef{Name: "s3"}}}
	must(t, w.Update(t.Context(), set))
	answer := func(id, problem string) {
		last := set.Annotations[v1alpha1.BackupRequestAnnotation]
		rig.Eventually(t, "a new request", func() bool {
			must(t, w.Get(t.Context(), client.ObjectKeyFromObject(set), set))
			return set.Annotations[v1alpha1.BackupRequestAnnotation] != last
		})
		set.Status.Backup = &v1alpha1.BackupStatus{Request: set.Annotations[v1alpha1.BackupRequestAnnotation], ID: id, Problem: problem}
		must(t, w.Status().Update(t.Context(), set))
	}

	c := w.start("backup", "set/acme")
	answer("", "the bucket is gone")
	c.want(exitFailed, "the bucket is gone")
	c = w.start("backup", "acme")
	answer("first", "")
	if got := c.want(0); got != "first\n" {
		t.Errorf("printed %q, want the id", got)
	}
	w.start("backup", "--timeout", "1500ms").want(exitFailed, "gave up waiting") // the last request's answer is not this one's

	tenant := &v1alpha1.ScannerInstance{ObjectMeta: metav1.ObjectMeta{Name: "tenant"}}
	tenant.Spec.NetworkSetRef = &v1alpha1.NetworkSetRef{LocalRef: v1alpha1.LocalRef{Name: "acme"}}
	must(t, w.Create(t.Context(), tenant))
	w.start("backup", "tenant").want(exitFailed, "set/acme")
	w.start("backup").want(exitFailed, "name one")
}

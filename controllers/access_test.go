package controllers_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/attest"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const (
	keyA, keyB = "first-key-0123456789", "second-key-0123456789"
	twoKeys    = `access: KeyRequired, serviceKeys: [{name: a, secretKeyRef: {name: keys, key: a}}, {name: b, secretKeyRef: {name: keys, key: b}}]`
)

func (w *world) applyKeys(data map[string][]byte) {
	w.t.Helper()
	encoded, err := json.Marshal(data)
	w.must(err)
	w.must(w.tryApply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: %s}", encoded)))
}

// awaitKeys waits for the fronts of a closed instance to be given exactly these keys.
func (w *world) awaitKeys(keys ...string) (settings config.Front) {
	w.t.Helper()
	w.eventually(func() error {
		settings = config.Front{}
		w.settings(get[appsv1.Deployment](w, "acme-front").Spec.Template, &settings)
		w.must(want(settings.Keys.Required && settings.Keys.Named, "the instance fell open"))
		return want(slices.EqualFunc(settings.Keys.Service, keys, func(k config.ServiceKey, key string) bool { return k.Hash == config.HashKey(key) }),
			"the fronts have %v", settings.Keys.Service)
	})
	return settings
}

func TestAKeyThatCannotBeUsedIsDroppedAndStallsNothing(t *testing.T) {
	w := newRunningWorld(t)
	w.applyKeys(map[string][]byte{"a": []byte(keyA + "\n"), "b": []byte(keyB)})
	w.serve("acme", inline+", trustedProxies: [], "+twoKeys)
	w.awaitKeys(keyA, keyB)
	w.condition(instanceKind, "acme", v1alpha1.ConditionServiceKeysLoaded, metav1.ConditionTrue, v1alpha1.ReasonLoaded)
	w.must(want(get[v1alpha1.ScannerInstance](w, "acme").Spec.TrustedProxies != nil, "an empty list of proxies reads as none given"))

	for _, step := range []struct{ b, says string }{{"tiny-secret", "16 to 512"}, {"", "16 to 512"}, {keyA, "same value"}} {
		w.applyKeys(map[string][]byte{"a": []byte(keyA), "b": []byte(step.b)})
		w.eventually(func() error {
			c := w.condition(instanceKind, "acme", v1alpha1.ConditionServiceKeysLoaded, metav1.ConditionFalse, v1alpha1.ReasonInvalidKey)
			w.must(want(step.b == "" || !strings.Contains(c.Message, step.b), "the condition quotes the key"))
			return want(strings.Contains(c.Message, step.says) && strings.Contains(c.Message, "spec.serviceKeys[1]"), "it says %q", c.Message)
		})
		w.awaitKeys(keyA)
	}
	w.must(admin.Delete(t.Context(), get[corev1.Secret](w, "keys")))
	w.condition(instanceKind, "acme", v1alpha1.ConditionServiceKeysLoaded, metav1.ConditionFalse, v1alpha1.ReasonSecretNotFound)
	w.awaitKeys()
	w.startFront("acme")
	w.ready("acme")
}

func TestAKeyIsRevokedWhileTheRestOfTheSpecCannotRollOut(t *testing.T) {
	for name, broken := range map[string]string{
		"no set":           "networkSetRef: {name: absent}",
		"an unknown token": `networks: [{name: ethereum, tokens: [NOPE], rpc: [{url: "http://127.0.0.1:1"}]}]`,
		"a waiting index":  `networks: [` + ethereum + `, {name: base, rpc: [{urlFrom: {name: absent, key: url}}]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunningWorld(t)
			w.applyKeys(map[string][]byte{"a": []byte(keyA), "b": []byte(keyB)})
			_, before := w.serve("acme", inline+", "+twoKeys)
			w.apply(instanceKind, "acme", broken+", "+twoKeys)
			w.settle()
			w.applyKeys(map[string][]byte{"b": []byte(keyB)})
			if after := w.awaitKeys(keyB); len(after.Networks) != len(before.Networks) || after.Credential != before.Credential {
				t.Errorf("more than the keys changed: the fronts serve %v", after.Networks)
			}
		})
	}
}

func TestSigningKeyConditions(t *testing.T) {
	w := newRunningWorld(t)
	w.serve("acme", inline+", signingKeyRef: {name: keys, key: signing}")
	w.condition(instanceKind, "acme", v1alpha1.ConditionSigningKeyLoaded, metav1.ConditionFalse, v1alpha1.ReasonSecretNotFound)
	w.applyKeys(map[string][]byte{"signing": []byte("not a key")})
	w.condition(instanceKind, "acme", v1alpha1.ConditionSigningKeyLoaded, metav1.ConditionFalse, v1alpha1.ReasonInvalidKey)
	w.ready("acme")

	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	der, err := x509.MarshalPKCS8PrivateKey(key)
	w.must(err)
	w.applyKeys(map[string][]byte{"signing": der})
	w.condition(instanceKind, "acme", v1alpha1.ConditionSigningKeyLoaded, metav1.ConditionTrue, v1alpha1.ReasonLoaded)
	published := get[v1alpha1.ScannerInstance](w, "acme").Status.PublicKey
	w.must(want(published == attest.PublicOf(key).String(), "status.publicKey is %q", published))
	w.must(want(bytes.Equal(w.startFront("acme").Keys.Signing, key.Seed()), "the fronts lack the key"))

	var index json.RawMessage
	w.settings(get[appsv1.StatefulSet](w, "acme-index").Spec.Template, &index)
	w.must(want(!bytes.Contains(index, []byte(base64.StdEncoding.EncodeToString(key.Seed()))), "the index has the key"))
}

func TestAKeyIsRevokedWhileThePodSettingsAreRefused(t *testing.T) {
	const (
		sound   = twoKeys + ", replicas: 2, scheduling: {tolerations: [{operator: Exists}]}, resources: {limits: {memory: 1Gi}}"
		refused = twoKeys + ", resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}"
	)
	for name, networks := range map[string]string{"alone": inline, "beside no set": "networkSetRef: {name: absent}"} {
		t.Run(name, func(t *testing.T) {
			w := newRunningWorld(t)
			w.applyKeys(map[string][]byte{"a": []byte(keyA), "b": []byte(keyB)})
			w.serve("acme", inline+", "+sound)
			before := get[appsv1.Deployment](w, "acme-front")
			w.apply(instanceKind, "acme", networks+", "+refused)
			w.settle()
			w.applyKeys(map[string][]byte{"b": []byte(keyB)})
			w.awaitKeys(keyB)
			w.settle()

			after := get[appsv1.Deployment](w, "acme-front")
			rekeyed := after.Spec.Template.DeepCopy()
			after.Spec.Template.Annotations, after.Spec.Template.Spec.Volumes = before.Spec.Template.Annotations, before.Spec.Template.Spec.Volumes
			w.must(want(equality.Semantic.DeepEqual(before.Spec, after.Spec) && maps.Equal(before.Annotations, after.Annotations),
				"more than the keys changed: %v", after))

			w.apply(instanceKind, "acme", inline+", "+sound)
			w.startFront("acme")
			w.ready("acme")
			w.must(want(equality.Semantic.DeepEqual(rekeyed, &get[appsv1.Deployment](w, "acme-front").Spec.Template), "the fronts were replaced twice"))
		})
	}
}

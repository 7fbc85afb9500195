package controllers_test

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// install gives the cluster a CRD that takes any object of the kind, until remove is called or the test ends.
func (w *world) install(kind schema.GroupVersionKind) (remove func()) {
	w.t.Helper()
	crd := w.parse(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: "unapproved, a test's stand-in"}}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - name: %[4]s
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`,
		strings.ToLower(kind.Kind)+"s", kind.Group, kind.Kind, kind.Version))
	crd.SetNamespace("")
	w.must(admin.Create(w.t.Context(), crd))
	remove = func() {
		ctx := context.WithoutCancel(w.t.Context())
		w.must(client.IgnoreNotFound(admin.Delete(ctx, crd)))
		w.eventually(func() error {
			return want(apierrors.IsNotFound(admin.Get(ctx, client.ObjectKeyFromObject(crd), crd)), "CRD %s is still there", crd.GetName())
		})
	}
	w.t.Cleanup(remove)
	return remove
}

// child waits for an object of any kind to exist.
func (w *world) child(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	w.t.Helper()
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	w.eventually(func() error { return w.read(name, o) })
	return o
}

// gone waits for an object not to exist.
func (w *world) gone(kind schema.GroupVersionKind, name string) {
	w.t.Helper()
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	w.eventually(func() error { return want(apierrors.IsNotFound(w.read(name, o)), "%s %s exists", kind.Kind, name) })
}

// hasSpec waits for a child to have exactly this spec.
func (w *world) hasSpec(kind schema.GroupVersionKind, name, spec string) {
	w.t.Helper()
	var wanted any
	w.must(yaml.Unmarshal([]byte(spec), &wanted))
	wantedText, err := yaml.Marshal(wanted)
	w.must(err)
	w.eventually(func() error {
		got, err := yaml.Marshal(w.child(kind, name).Object["spec"])
		w.must(err)
		return want(string(got) == string(wantedText), "%s %s has the spec\n%s\nwant\n%s", kind.Kind, name, got, wantedText)
	})
}

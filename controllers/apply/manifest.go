package apply

import (
	"bytes"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// manifest is a child as it is wanted.
type manifest struct {
	metav1.PartialObjectMetadata
	data   []byte
	digest string
}

func manifestOf(desired any) (*manifest, error) {
	data, err := json.Marshal(desired)
	if err != nil {
		return nil, err
	}
	m := &manifest{data: data, digest: render.Digest(data)}
	return m, json.Unmarshal(data, &m.PartialObjectMetadata)
}

// ifAbsent gives an apply that can only create. The API server ignores the version of a new object, and no stored
// one has version 1, so it answers with a conflict if the name is taken. Only the kind precedes the metadata.
func (m *manifest) ifAbsent() []byte {
	return bytes.Replace(m.data, []byte(`"metadata":{`), []byte(`"metadata":{"resourceVersion":"1",`), 1)
}

// metadataIn reports whether an apply would leave the child's metadata as it is.
func (m *manifest) metadataIn(child client.Object) bool {
	// A front gets new keys by way of its managed fields, so they have to come back after a reset.
	if d, ok := child.(*appsv1.Deployment); ok && !slices.ContainsFunc(d.ManagedFields, IsOurs) {
		return false
	}
	return contains(child.GetLabels(), m.Labels) && contains(child.GetAnnotations(), m.Annotations)
}

// IsOurs reports whether an entry of managed fields is that of the operator's applies.
func IsOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == render.Manager && entry.Operation == metav1.ManagedFieldsOperationApply
}

func contains(all, some map[string]string) bool {
	for key, value := range some {
		if got, ok := all[key]; !ok || got != value {
			return false
		}
	}
	return true
}

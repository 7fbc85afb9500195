package controllers

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// cacheOptions keep the operator's memory independent of what else is in the cluster: it holds its own children,
// and little more than the names of Secrets and ConfigMaps.
func cacheOptions() cache.Options {
	all := cache.ByObject{Label: labels.Everything()}
	stripManagedFields := cache.TransformStripManagedFields()
	// kubectl keeps a copy of a Secret's data in an annotation.
	names := cache.ByObject{Label: all.Label, Transform: func(in any) (any, error) {
		if o, ok := in.(metav1.Object); ok {
			o.SetAnnotations(nil)
		}
		return stripManagedFields(in)
	}}
	return cache.Options{
		// This is the default because a kind can be named below only once its CRD is installed.
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{render.ManagedByLabel: render.Manager}),
		DefaultTransform:     stripManagedFields,
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha1.ScannerInstance{}:   all,
			&v1alpha1.ScannerNetworkSet{}: all,
			&v1alpha1.ScannerClass{}:      all,
			metadataOf("Namespace"):       all,
			&corev1.Pod{}:                 {Transform: trimPod},
			&appsv1.Deployment{}:          {Transform: trimDeployment},
			&corev1.Service{}:             {Transform: trimService},
			metadataOf("Secret"):          names,
			metadataOf("ConfigMap"):       names,
		},
	}
}

// trimDeployment keeps of the Pods' spec only the images and the volumes, and of the managed fields only that we have some.
func trimDeployment(in any) (any, error) {
	d, ok := in.(*appsv1.Deployment)
	if !ok {
		return in, nil
	}
	applied := slices.ContainsFunc(d.ManagedFields, apply.IsOurs)
	if d.ManagedFields = nil; applied {
		d.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: render.Manager, Operation: metav1.ManagedFieldsOperationApply}}
	}
	pod := &d.Spec.Template.Spec
	for i, c := range pod.Containers {
		pod.Containers[i] = corev1.Container{Name: c.Name, Image: c.Image}
	}
	*pod = corev1.PodSpec{Containers: pod.Containers, Volumes: pod.Volumes}
	d.Spec.Selector, d.Spec.Template.Labels, d.Spec.Strategy = nil, nil, appsv1.DeploymentStrategy{}
	return d, nil
}

// trimService keeps the metadata, whose version tells of any edit.
func trimService(in any) (any, error) {
	if s, ok := in.(*corev1.Service); ok {
		s.ManagedFields, s.Spec = nil, corev1.ServiceSpec{}
	}
	return in, nil
}

// metadataOf returns an empty object through which a core kind is read and watched as metadata only.
func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

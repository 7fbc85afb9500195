package controllers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// runningDeployment returns the parent's Deployment of a component, which is empty if it has none.
func (r *reconciler) runningDeployment(ctx context.Context, component render.Component, parent client.Object) (*appsv1.Deployment, error) {
	running := &appsv1.Deployment{}
	if ours, err := getChild(ctx, r.client, parent, component.Name(parent.GetName()), running); !ours {
		return &appsv1.Deployment{}, err
	}
	return running, nil
}

// observeScale fills in what an autoscaler reads through the scale subresource.
func (r *instanceReconciler) observeScale(ctx context.Context, instance *v1alpha1.ScannerInstance) error {
	running, err := r.runningDeployment(ctx, render.Front, instance)
	if err == nil {
		instance.Status.Replicas = running.Status.Replicas
		instance.Status.Selector = labels.Set(render.Front.Labels(instance.Name)).String()
	}
	return err
}

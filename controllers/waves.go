package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
)

// waves paces a new default image through the fleet.
type waves struct {
	// released is the image that came with the operator.
	released string
}

func newWaves(_ context.Context, _ ctrl.Manager, options Options) (*waves, error) {
	return &waves{released: options.RuntimeImage}, nil
}

func (*waves) wakeInstances(*builder.Builder) {}

func (*waves) wakeSets(*builder.Builder) {}

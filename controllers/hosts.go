package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// hosts keeps each host name with the instance that holds it.
type hosts struct{}

func newHosts(context.Context, ctrl.Manager, *builder.Builder) (*hosts, error) { return &hosts{}, nil }

func (*hosts) forget(client.ObjectKey) {}

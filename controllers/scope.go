package controllers

import (
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// confine makes a manager ask for no more than a Role in each of the namespaces can grant. None means the whole cluster.
func confine(options *ctrl.Options, namespaces []string) {
	if len(namespaces) == 0 {
		return
	}
	options.Cache.DefaultNamespaces = map[string]cache.Config{}
	for _, namespace := range namespaces {
		options.Cache.DefaultNamespaces[namespace] = cache.Config{}
	}
	// A cache would list and watch every Namespace.
	options.Client.Cache.DisableFor = []client.Object{&corev1.Namespace{}}
}

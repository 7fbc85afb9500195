package main

import (
	"errors"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
)

// electBy makes the manager reconcile only while it holds the Lease NAMESPACE/NAME.
func electBy(options *ctrl.Options, lease string) error {
	namespace, name, _ := strings.Cut(lease, "/")
	if namespace == "" || name == "" {
		return errors.New("want NAMESPACE/NAME")
	}
	options.LeaderElection, options.LeaderElectionNamespace, options.LeaderElectionID = true, namespace, name
	// A successor need not wait for the lease to run out. This is safe because the process ends with its manager.
	options.LeaderElectionReleaseOnCancel = true
	return nil
}

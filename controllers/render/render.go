// Package render builds the children of both kinds. Its functions are pure: the same input gives the same
// objects, with no client, clock or randomness.
package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// The labels of every child. A parent's own labels are never copied, or GitOps tools would prune its children.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	nameLabel      = "app.kubernetes.io/name"
	ParentLabel    = "app.kubernetes.io/instance"
	ComponentLabel = "app.kubernetes.io/component"

	// Manager is the value of ManagedByLabel, and the operator's name as a field manager.
	Manager = "scanner-operator"
)

const (
	httpPort    = 8080
	metricsPort = 9090

	// maxName leaves room for the revision hash that a StatefulSet puts in a label.
	maxName = 52
)

// Component is one of the runtime's workloads.
type Component string

// The components.
const (
	Front Component = "front"
	Index Component = "index"
	// Reader runs the index's subcommand too, on the ledger that the index writes to ClickHouse.
	Reader Component = "reader"
)

// Name is the name of the component's workload and Service, and of the index's volume claim.
func (c Component) Name(parent string) string {
	suffix := "-" + string(c)
	if len(parent)+len(suffix) > maxName {
		suffix = "-" + Digest(parent)[:8] + suffix
		parent = strings.TrimRight(parent[:maxName-len(suffix)], "-")
	}
	return parent + suffix
}

// URL is the address of the component's Service.
func (c Component) URL(parent metav1.Object) string {
	return "http://" + net.JoinHostPort(c.Name(parent.GetName())+"."+parent.GetNamespace()+".svc", strconv.Itoa(httpPort))
}

// Labels are those of the component's objects. They are also its selector, so they never change.
func (c Component) Labels(parent string) map[string]string {
	return map[string]string{
		ManagedByLabel: Manager,
		nameLabel:      "scanner",
		ParentLabel:    parent,
		ComponentLabel: string(c),
	}
}

// ownedBy makes parent the controller of one of the component's objects.
func (c Component) ownedBy(parent metav1.Object) *metav1ac.OwnerReferenceApplyConfiguration {
	kind := v1alpha1.InstanceKind
	if c != Front {
		kind = v1alpha1.NetworkSetKind
	}
	return metav1ac.OwnerReference().WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind(kind).
		WithName(parent.GetName()).WithUID(parent.GetUID()).WithController(true).WithBlockOwnerDeletion(true)
}

// Digest identifies a value by its JSON.
func Digest(value any) string {
	sum := sha256.Sum256(toJSON(value))
	return hex.EncodeToString(sum[:8])
}

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err)) // only our own plain data comes here
	}
	return data
}

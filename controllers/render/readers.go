package render

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

const (
	// The labels of a front's Deployment and Pods that name the set whose readers' Service they call.
	readsSetLabel       = "scanner-operator.io/reads-set"
	readsNamespaceLabel = "scanner-operator.io/reads-namespace"

	divertedAnnotation = "scanner-operator.io/diverted"
)

// ReaderChildren are the objects of a set's readers.
type ReaderChildren = Children[*appsv1ac.DeploymentApplyConfiguration]

// ReadersOf renders a set's readers from the settings and the workload of its writer.
func ReadersOf(set *v1alpha1.ScannerNetworkSet, settings config.Index, workload resolve.Workload) ReaderChildren {
	settings.WriterURL = Index.URL(set)
	settings.Backup, settings.Restore = nil, nil // the buckets' keys stay with the writer
	workload.Replicas = resolve.Readers(set.Spec)

	container, volumes := indexContainer(set, workload, corev1ac.Volume().WithEmptyDir(corev1ac.EmptyDirVolumeSource()))
	secret := Reader.configSecret(set, settings, workload)
	pod := Reader.pod(set, secret, workload, container)
	pod.Spec.WithVolumes(volumes...)
	// Each asks for as much as the writer, so a cluster may have no room for all of them twice.
	return ReaderChildren{Service: Reader.Service(set), Config: secret, Workload: Reader.deployment(set, pod, workload.Replicas, "25%")}
}

// DivertedService is the readers' Service leading to the writer, for fronts that call it while there is no reader.
func DivertedService(set *v1alpha1.ScannerNetworkSet) *corev1ac.ServiceApplyConfiguration {
	service := Reader.Service(set).WithAnnotations(map[string]string{divertedAnnotation: Index.Name(set.Name)})
	service.Spec.Selector = Index.Labels(set.Name)
	return service
}

// IsDiverted tells a DivertedService by its metadata.
func IsDiverted(service metav1.Object) bool {
	return service.GetAnnotations()[divertedAnnotation] != ""
}

// entrance is the component that a set's fronts call.
func entrance(set *v1alpha1.ScannerNetworkSet) Component {
	if resolve.Readers(set.Spec) > 0 {
		return Reader
	}
	return Index
}

// MarkReads labels a front that calls the set's readers, so that their Service stays for as long as one of its Pods does.
func MarkReads(front FrontChildren, set *v1alpha1.ScannerNetworkSet) {
	if entrance(set) == Reader {
		labels := map[string]string{readsSetLabel: set.Name, readsNamespaceLabel: set.Namespace}
		front.Workload.WithLabels(labels).Spec.Template.WithLabels(labels)
	}
}

// Reads gives the set that MarkReads has named on a Deployment or a Pod.
func Reads(front metav1.Object) (set types.NamespacedName, marked bool) {
	set = types.NamespacedName{Namespace: front.GetLabels()[readsNamespaceLabel], Name: front.GetLabels()[readsSetLabel]}
	return set, set.Name != ""
}

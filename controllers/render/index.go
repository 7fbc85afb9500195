package render

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

const (
	dataDir = "/data"

	// imageGroup is the group of the runtime image's user.
	imageGroup = 65532
	// openShiftRange is on every namespace in which OpenShift assigns users and groups.
	openShiftRange = "openshift.io/sa.scc.uid-range"
)

// ListDir is where the index finds a list's ConfigMap.
func ListDir(c resolve.ListConfigMap) string { return "/etc/scanner/" + c.List }

// IndexChildren are the objects of a set's index, apart from its volume claim.
type IndexChildren = Children[*appsv1ac.StatefulSetApplyConfiguration]

// IndexOf renders a set's index.
func IndexOf(set *v1alpha1.ScannerNetworkSet, namespace metav1.Object, settings config.Index, workload resolve.Workload) IndexChildren {
	name, labels := Index.Name(set.Name), Index.Labels(set.Name)
	container, volumes := indexContainer(set, workload,
		corev1ac.Volume().WithPersistentVolumeClaim(corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(name)))
	container.WithReadinessProbe(probe(link.ReadyPath, 1, 10))

	secret := Index.configSecret(set, settings, workload)
	pod := Index.pod(set, secret, workload, container)
	pod.Spec.WithVolumes(volumes...).SecurityContext.WithFSGroupChangePolicy(corev1.FSGroupChangeOnRootMismatch)
	// A new volume belongs to root until a group is named. OpenShift names one itself, and refuses any other.
	if _, assigned := namespace.GetAnnotations()[openShiftRange]; !assigned {
		pod.Spec.SecurityContext.WithFSGroup(imageGroup)
	}

	return IndexChildren{
		Service: Index.Service(set),
		Config:  secret,
		Workload: appsv1ac.StatefulSet(name, set.Namespace).
			WithLabels(labels).WithOwnerReferences(Index.ownedBy(set)).
			WithSpec(appsv1ac.StatefulSetSpec().
				WithReplicas(workload.Replicas).
				WithServiceName(name).
				WithPodManagementPolicy(appsv1.ParallelPodManagement).
				WithSelector(metav1ac.LabelSelector().WithMatchLabels(labels)).
				WithTemplate(pod)),
	}
}

// indexContainer is that of the writer and of the readers, with the volumes of its data and its lists.
func indexContainer(set *v1alpha1.ScannerNetworkSet, workload resolve.Workload, data *corev1ac.VolumeApplyConfiguration,
) (*corev1ac.ContainerApplyConfiguration, []*corev1ac.VolumeApplyConfiguration) {
	container := Index.container(workload).
		WithArgs("--data-dir", dataDir).
		WithVolumeMounts(corev1ac.VolumeMount().WithName("data").WithMountPath(dataDir))
	volumes := []*corev1ac.VolumeApplyConfiguration{data.WithName("data")}
	for _, c := range resolve.ListConfigMaps(set.Spec) {
		container.WithVolumeMounts(corev1ac.VolumeMount().WithName(c.List).WithMountPath(ListDir(c)).WithReadOnly(true))
		volumes = append(volumes, corev1ac.Volume().WithName(c.List).
			WithConfigMap(corev1ac.ConfigMapVolumeSource().WithName(c.Name)))
	}
	return container, volumes
}

// Claim renders the index's volume claim. By default it has no owner, so it outlives the set. It is no template of the
// StatefulSet, which could not grow.
func Claim(set *v1alpha1.ScannerNetworkSet, volume resolve.Volume) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	spec := corev1ac.PersistentVolumeClaimSpec().
		WithAccessModes(corev1.ReadWriteOnce).
		WithResources(corev1ac.VolumeResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceStorage: volume.Size}))
	if volume.ClassName != "" {
		spec.WithStorageClassName(volume.ClassName)
	}
	claim := corev1ac.PersistentVolumeClaim(Index.Name(set.Name), set.Namespace).WithLabels(Index.Labels(set.Name)).WithSpec(spec)
	if volume.Owned {
		claim.WithOwnerReferences(Index.ownedBy(set))
	}
	return claim
}

package render

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

const (
	configDigestAnnotation = "scanner-operator.io/config-digest"

	configVolume = "config"
	configDir    = "/etc/scanner/config"
	configKey    = "config.json"
	healthPath   = "/health"

	// startupSeconds allows for a store's recovery, which a front also has to sit out.
	startupSeconds = 1800
)

// Children are a component's objects.
type Children[W any] struct {
	Service *corev1ac.ServiceApplyConfiguration
	// Config is immutable and named by its content. A new Pod thus never mounts a kubelet's stale copy,
	// and an old Pod that restarts keeps its own settings.
	Config   *corev1ac.SecretApplyConfiguration
	Workload W
}

// Service is the component's Service.
func (c Component) Service(parent metav1.Object) *corev1ac.ServiceApplyConfiguration {
	labels := c.Labels(parent.GetName())
	return corev1ac.Service(c.Name(parent.GetName()), parent.GetNamespace()).
		WithLabels(labels).WithOwnerReferences(c.ownedBy(parent)).
		WithSpec(corev1ac.ServiceSpec().WithSelector(labels).WithPorts(
			corev1ac.ServicePort().WithName("http").WithProtocol(corev1.ProtocolTCP).
				WithPort(httpPort).WithTargetPort(intstr.FromString("http"))))
}

func (c Component) configSecret(parent metav1.Object, settings any, workload resolve.Workload) *corev1ac.SecretApplyConfiguration {
	data := egressData(workload.Egress)
	data[configKey] = toJSON(settings)
	return corev1ac.Secret(c.Name(parent.GetName())+"-"+Digest(data), parent.GetNamespace()).
		WithLabels(c.Labels(parent.GetName())).WithOwnerReferences(c.ownedBy(parent)).
		WithImmutable(true).WithData(data)
}

// pod is what the components' Pods share. It names no user: the image has one, and OpenShift assigns its own.
func (c Component) pod(parent metav1.Object, config *corev1ac.SecretApplyConfiguration, workload resolve.Workload,
	container *corev1ac.ContainerApplyConfiguration,
) *corev1ac.PodTemplateSpecApplyConfiguration {
	limitHeap(container, workload.Resources.Limits)
	pod := corev1ac.PodTemplateSpec().
		WithLabels(c.Labels(parent.GetName())).
		WithAnnotations(map[string]string{configDigestAnnotation: Digest(config.Data)}).
		WithSpec(corev1ac.PodSpec().
			WithAutomountServiceAccountToken(false).
			WithEnableServiceLinks(false).
			WithSecurityContext(corev1ac.PodSecurityContext().
				WithRunAsNonRoot(true).
				WithSeccompProfile(corev1ac.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
			WithContainers(container).
			WithVolumes(corev1ac.Volume().WithName(configVolume).
				WithSecret(corev1ac.SecretVolumeSource().WithSecretName(*config.Name))))
	for _, secret := range workload.PullSecrets {
		pod.Spec.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(secret.Name))
	}
	schedule(pod.Spec, workload.Scheduling)
	routeEgress(pod.Spec, workload.Egress, *config.Name)
	return pod
}

func (c Component) container(workload resolve.Workload) *corev1ac.ContainerApplyConfiguration {
	return corev1ac.Container().
		WithName(string(c)).
		WithImage(workload.Image).
		WithImagePullPolicy(corev1.PullIfNotPresent).
		WithArgs(string(c), "--config", configDir+"/"+configKey,
			"--listen", fmt.Sprintf(":%d", httpPort), "--metrics-listen", fmt.Sprintf(":%d", metricsPort)).
		WithPorts(port("http", httpPort), port("metrics", metricsPort)).
		WithResources(corev1ac.ResourceRequirements().
			WithRequests(amounts(workload.Resources.Requests)).WithLimits(amounts(workload.Resources.Limits))).
		WithVolumeMounts(corev1ac.VolumeMount().WithName(configVolume).WithMountPath(configDir).WithReadOnly(true)).
		WithStartupProbe(probe(link.ReadyPath, 1, startupSeconds)).
		WithLivenessProbe(probe(healthPath, 10, 6)).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(corev1ac.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(corev1ac.Capabilities().WithDrop("ALL")))
}

func port(name string, number int32) *corev1ac.ContainerPortApplyConfiguration {
	return corev1ac.ContainerPort().WithName(name).WithContainerPort(number).WithProtocol(corev1.ProtocolTCP)
}

func probe(path string, periodSeconds, failures int32) *corev1ac.ProbeApplyConfiguration {
	return corev1ac.Probe().
		WithHTTPGet(corev1ac.HTTPGetAction().WithPath(path).WithPort(intstr.FromString("http"))).
		WithPeriodSeconds(periodSeconds).WithTimeoutSeconds(3).WithFailureThreshold(failures)
}

func amounts(a v1alpha1.Amounts) corev1.ResourceList {
	list := corev1.ResourceList{}
	if a.CPU != nil {
		list[corev1.ResourceCPU] = *a.CPU
	}
	if a.Memory != nil {
		list[corev1.ResourceMemory] = *a.Memory
	}
	return list
}

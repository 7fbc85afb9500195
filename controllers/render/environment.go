package render

import (
	"strconv"

	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

const (
	caKey    = "ca.crt"
	proxyKey = "proxy"
	caDir    = "/etc/scanner/ca"
	// publicRootsDir is the image's own, which SSL_CERT_DIR would otherwise replace.
	publicRootsDir = "/etc/ssl/certs"

	// heapPercent of the memory limit is Go's. The rest is for what its collector does not count.
	heapPercent = 85
)

// limitHeap makes Go collect garbage before the kernel would kill the container.
func limitHeap(container *corev1ac.ContainerApplyConfiguration, limits v1alpha1.Amounts) {
	if limits.Memory != nil && limits.Memory.Sign() > 0 {
		container.WithEnv(env("GOMEMLIMIT", strconv.FormatInt(limits.Memory.Value()/100*heapPercent, 10)))
	}
}

// egressData is what the Secret of settings holds for routeEgress. Go reads it once, and being there it
// restarts the Pod when it changes.
func egressData(egress resolve.Egress) map[string][]byte {
	data := map[string][]byte{}
	if egress.CA != nil {
		data[caKey] = egress.CA
	}
	if egress.Proxy != "" {
		data[proxyKey] = []byte(egress.Proxy)
	}
	return data
}

// routeEgress points Go's HTTP clients at the CA and the proxy in the Secret of settings.
func routeEgress(pod *corev1ac.PodSpecApplyConfiguration, egress resolve.Egress, secret string) {
	container := &pod.Containers[0]
	if egress.CA != nil {
		pod.WithVolumes(corev1ac.Volume().WithName("ca").WithSecret(corev1ac.SecretVolumeSource().
			WithSecretName(secret).WithItems(corev1ac.KeyToPath().WithKey(caKey).WithPath(caKey))))
		container.WithVolumeMounts(corev1ac.VolumeMount().WithName("ca").WithMountPath(caDir).WithReadOnly(true)).
			WithEnv(env("SSL_CERT_DIR", publicRootsDir+":"+caDir))
	}
	if egress.Proxy != "" {
		proxy := corev1ac.EnvVarSource().WithSecretKeyRef(corev1ac.SecretKeySelector().WithName(secret).WithKey(proxyKey))
		container.WithEnv(
			corev1ac.EnvVar().WithName("HTTP_PROXY").WithValueFrom(proxy),
			corev1ac.EnvVar().WithName("HTTPS_PROXY").WithValueFrom(proxy),
			env("NO_PROXY", egress.NoProxy))
	}
}

func env(name, value string) *corev1ac.EnvVarApplyConfiguration {
	return corev1ac.EnvVar().WithName(name).WithValue(value)
}

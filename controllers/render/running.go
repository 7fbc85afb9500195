package render

import (
	"bytes"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// FrontSecret reads back which Secret of settings FrontOf gave a Deployment.
func FrontSecret(d *appsv1.Deployment) string {
	for _, volume := range d.Spec.Template.Spec.Volumes {
		if volume.Name == configVolume && volume.Secret != nil {
			return volume.Secret.SecretName
		}
	}
	return ""
}

// Reconfigured renders a running front with other settings, and all else as it was last applied.
// The Deployment must have its managed fields, which the cache drops.
func Reconfigured(instance *v1alpha1.ScannerInstance, running *appsv1.Deployment, settings config.Front) (FrontChildren, error) {
	applied, err := appsv1ac.ExtractDeployment(running, Manager)
	if err != nil {
		return FrontChildren{}, fmt.Errorf("read Deployment %q: %w", running.Name, err)
	}
	if applied.Spec != nil && applied.Spec.Template != nil && applied.Spec.Template.Spec != nil {
		pod, secret := applied.Spec.Template, Front.configSecret(instance, settings, resolve.Workload{})
		for i, volume := range pod.Spec.Volumes {
			if *volume.Name == configVolume {
				pod.Spec.Volumes[i].WithSecret(corev1ac.SecretVolumeSource().WithSecretName(*secret.Name))
				pod.WithAnnotations(map[string]string{configDigestAnnotation: Digest(secret.Data)})
				return FrontChildren{Service: Front.Service(instance), Config: secret, Workload: applied}, nil
			}
		}
	}
	// Someone has reset the managed fields, and an apply of what is left would not carry the settings.
	return FrontChildren{}, fmt.Errorf("the managed fields of Deployment %q do not say what was last applied", running.Name)
}

// FrontSettings reads back the settings in the Secret that FrontSecret names.
func FrontSettings(secret *corev1.Secret) (settings config.Front, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(secret.Data[configKey]))
	decoder.UseNumber() // a float would round large integers in the card's extensions
	if err := decoder.Decode(&settings); err != nil {
		return settings, fmt.Errorf("read Secret %q: %w", secret.Name, err)
	}
	return settings, nil
}

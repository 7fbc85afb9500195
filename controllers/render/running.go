package render

import (
	"bytes"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// RunningFront reads back which Secret of settings and which image FrontOf gave a Deployment.
func RunningFront(d *appsv1.Deployment) (secret, image string) {
	pod := d.Spec.Template.Spec
	for _, volume := range pod.Volumes {
		if volume.Name == configVolume && volume.Secret != nil {
			secret = volume.Secret.SecretName
		}
	}
	for _, container := range pod.Containers {
		if container.Name == string(Front) {
			image = container.Image
		}
	}
	return secret, image
}

// FrontSettings reads back the settings in such a Secret.
func FrontSettings(secret *corev1.Secret) (settings config.Front, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(secret.Data[configKey]))
	decoder.UseNumber() // a float would round large integers in the card's extensions
	if err := decoder.Decode(&settings); err != nil {
		return settings, fmt.Errorf("read Secret %q: %w", secret.Name, err)
	}
	return settings, nil
}

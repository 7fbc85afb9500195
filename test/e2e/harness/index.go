package harness

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
)

// PastTheFront calls an instance's index with the credential in its fronts' Secret, which its tenant can read.
func (s *Scenario) PastTheFront(instance *v1alpha1.ScannerInstance) *call.Client {
	s.t.Helper()
	var (
		front  appsv1.Deployment
		secret corev1.Secret
	)
	check(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Name: render.Front.Name(instance.Name)}, &front))
	check(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Name: render.FrontSecret(&front)}, &secret))
	settings, err := render.FrontSettings(&secret)
	check(s.t, err)
	return call.NewClient(settings.IndexURL, settings.Credential)
}

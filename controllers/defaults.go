package controllers

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

// defaultsAnnotation on a workload records which defaults it was given.
const defaultsAnnotation = "scanner-operator.io/defaults"

// defaults are the settings that a workload takes from the operator or its class, and that restart its Pods.
type defaults struct {
	// ClassName is the spec's. Naming another class is the tenant's own edit.
	ClassName v1alpha1.DNSName `json:"className,omitempty"`

	// Image is empty if the spec names one.
	Image string `json:"image,omitempty"`
	// Proven is the image before the last update. It is a record, and no setting.
	Proven string `json:"proven,omitempty"`

	Resources      *v1alpha1.Resources `json:"resources,omitempty"`
	OwnResources   bool                `json:"ownResources,omitempty"`
	TrustedProxies []v1alpha1.CIDR     `json:"trustedProxies,omitzero"`
	OwnProxies     bool                `json:"ownProxies,omitempty"`
}

// frontDefaults takes a spec under its class. What came from the class is known by sharing its memory.
func frontDefaults(spec v1alpha1.ScannerInstanceSpec, class *v1alpha1.ScannerClass, image string) defaults {
	given := cmp.Or(class, &v1alpha1.ScannerClass{}).Spec
	d := inherited(spec.ClassName, spec.Image, image, spec.Resources, given.Resources)
	own, its := spec.TrustedProxies, given.TrustedProxies
	if d.OwnProxies = own != nil && (len(own) != len(its) || its == nil || len(own) > 0 && &own[0] != &its[0]); !d.OwnProxies {
		d.TrustedProxies = its
	}
	return d
}

// indexDefaults is frontDefaults for a set.
func indexDefaults(spec v1alpha1.ScannerNetworkSetSpec, class *v1alpha1.ScannerClass, image string) defaults {
	return inherited(spec.ClassName, spec.Image, image, spec.Resources, cmp.Or(class, &v1alpha1.ScannerClass{}).Spec.IndexResources)
}

func inherited(className v1alpha1.DNSName, ownImage v1alpha1.Image, image string, resources, ofClass *v1alpha1.Resources) defaults {
	d := defaults{ClassName: className, OwnResources: resources != ofClass}
	if ownImage == "" {
		d.Image = image
	}
	if !d.OwnResources {
		d.Resources = resources
	}
	return d
}

// defaultsOf reads what a workload was given. One without a record has its image and nothing of a class.
func defaultsOf(workload metav1.Object, pod corev1.PodTemplateSpec) (d defaults) {
	if json.Unmarshal([]byte(workload.GetAnnotations()[defaultsAnnotation]), &d) != nil && len(pod.Spec.Containers) > 0 {
		return defaults{Image: pod.Spec.Containers[0].Image}
	}
	return d
}

// heldAt gives the defaults of a tenant that waits: those that it runs, and the wanted ones where it has just
// stopped giving its own. The image is then a newcomer's. Running is nil if there is no workload.
func (d defaults) heldAt(running *defaults, newcomer string) defaults {
	if d.Image != "" {
		d.Image = newcomer
	}
	if running == nil || running.ClassName != d.ClassName {
		return d
	}
	if d.Proven = running.Proven; d.Image != "" {
		d.Image = cmp.Or(running.Image, newcomer)
	}
	if !d.OwnResources && !running.OwnResources {
		d.Resources = running.Resources
	}
	if !d.OwnProxies && !running.OwnProxies {
		d.TrustedProxies = running.TrustedProxies
	}
	return d
}

func (d defaults) same(other defaults) bool {
	d.Proven = other.Proven
	return render.Digest(d) == render.Digest(other)
}

// annotations record the defaults, unless the running workload says as much without a record: a new annotation
// would take every Deployment out of Ready for a moment.
func (d defaults) annotations(workload metav1.Object, running *defaults) map[string]string {
	if _, recorded := workload.GetAnnotations()[defaultsAnnotation]; !recorded && running != nil && d.same(*running) {
		return nil
	}
	record, _ := json.Marshal(d) // plain data
	return map[string]string{defaultsAnnotation: string(record)}
}

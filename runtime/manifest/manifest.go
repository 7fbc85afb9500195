// Package manifest reads the resources of `scanner serve` from YAML, and refuses what an API server would.
package manifest

import (
	"crypto/rand"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// Load resolves a manifest of one ScannerInstance, with the set, classes, Secrets and ConfigMaps that it
// refers to. publicURLDefault applies where the spec has no publicURL. An error names the field at fault.
// AdminToken, IndexURL and Credential stay empty, since both halves run in one process.
func Load(data []byte, publicURLDefault string) (config.Index, config.Front, error) {
	objects, err := parse(data, func(metav1.TypeMeta) bool { return true })
	if err != nil {
		return config.Index{}, config.Front{}, err
	}
	instance, err := objects.instance()
	if err != nil {
		return config.Index{}, config.Front{}, err
	}
	instance, _, shared, err := InstanceIn(objects, instance)
	if err != nil {
		return config.Index{}, config.Front{}, fmt.Errorf("%s: %w", title(v1alpha1.InstanceKind, instance.Name), err)
	}
	set, setTitle, home := resolve.PrivateSet(instance.Spec), title(v1alpha1.InstanceKind, instance.Name), instance.NetworkSetKey().Namespace
	if shared != nil {
		set, setTitle = shared.Spec, title(v1alpha1.NetworkSetKind, shared.Name)
	}
	index, err := objects.index(set, home)
	if err != nil {
		return config.Index{}, config.Front{}, fmt.Errorf("%s: %w", setTitle, err)
	}
	// With no status to report in, a key that cannot be used is an error.
	keys, problems := resolve.Keys(instance.Spec, objects.values(instance.Namespace))
	front, err := resolve.Front(instance.Spec, set, keys, publicURLDefault)
	if err = errors.Join(err, errors.Join(problems.Service...), problems.Signing); err != nil {
		return config.Index{}, config.Front{}, fmt.Errorf("%s: %w", title(v1alpha1.InstanceKind, instance.Name), err)
	}
	front.SessionKey = rand.Text()
	return index, front, nil
}

func (objects objects) index(spec v1alpha1.ScannerNetworkSetSpec, namespace string) (config.Index, error) {
	spec, class, err := SetIn(objects, spec)
	if err != nil {
		return config.Index{}, err
	}
	index, err := resolve.Index(spec, objects.values(namespace))
	if err == nil {
		err = resolve.Confine(&index, class)
	}
	return index, err
}

func title(kind, name string) string { return fmt.Sprintf("%s %q", kind, name) }

func (objects objects) instance() (*v1alpha1.ScannerInstance, error) {
	var found *v1alpha1.ScannerInstance
	for _, o := range objects {
		if instance, ok := o.(*v1alpha1.ScannerInstance); ok {
			if found != nil {
				return nil, fmt.Errorf("the manifest has ScannerInstances %q and %q; one process serves one", found.Name, instance.Name)
			}
			found = instance
		}
	}
	if found == nil {
		return nil, errors.New("the manifest has no ScannerInstance")
	}
	return found, nil
}

func (objects objects) values(namespace string) resolve.Values {
	values := resolve.Values{Secrets: map[string]map[string][]byte{}, ConfigMaps: map[string]resolve.ConfigMap{}}
	for name, s := range inNamespace[*secret](objects, namespace) {
		values.Secrets[name] = resolve.MergeData(s.Data, s.StringData)
	}
	for name, c := range inNamespace[*configMap](objects, namespace) {
		values.ConfigMaps[name] = resolve.ConfigMap{Inline: resolve.MergeData(c.BinaryData, c.Data)}
	}
	return values
}

// inNamespace gives the objects of one kind by name.
func inNamespace[T object](objects objects, namespace string) map[string]T {
	found := map[string]T{}
	for _, o := range objects {
		if t, ok := o.(T); ok && sameNamespace(o.GetNamespace(), namespace) {
			found[o.GetName()] = t
		}
	}
	return found
}

// sameNamespace lets a document with no namespace match any, as `kubectl apply -n` would.
func sameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

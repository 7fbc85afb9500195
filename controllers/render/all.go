package render

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// Operator is what the children depend on in the operator's own settings.
type Operator struct {
	// RuntimeImage runs wherever a spec names no image.
	RuntimeImage string
	// Namespace is where the operator runs. If it is empty, a NetworkPolicy knows the operator by its label alone.
	Namespace string
}

// All renders every child of a resource, from the same parts that the reconcilers apply step by step. Give it
// a set alone, an instance with inline networks alone, or an instance and the set that it refers to.
// The rendered Secrets repeat what they need of values.
//
// It leaves out the root Secret, which is random, and the tokens that derive from it. So the digests in
// the Secrets' names and in annotations are not those of a cluster.
func All(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet, values resolve.Values, operator Operator) ([]any, error) {
	if instance == nil {
		return allOfSet(set, values, operator)
	}
	var private []any
	if set == nil {
		owner := metav1.NewControllerRef(instance, v1alpha1.GroupVersion.WithKind(v1alpha1.InstanceKind))
		set = &v1alpha1.ScannerNetworkSet{
			ObjectMeta: metav1.ObjectMeta{Name: instance.Name, Namespace: instance.Namespace, OwnerReferences: []metav1.OwnerReference{*owner}},
			Spec:       resolve.PrivateSet(instance.Spec),
		}
		index, err := allOfSet(set, values, operator)
		if err != nil {
			return nil, err
		}
		private = append([]any{PrivateSet(instance)}, index...)
	}
	keys, _ := resolve.Keys(instance.Spec, values) // as in a cluster, a key that cannot be used is left out
	settings, err := ResolveFront(instance, set, keys)
	if err != nil {
		return nil, err
	}
	front := FrontOf(instance, settings, resolve.FrontWorkload(instance.Spec, operator.RuntimeImage))
	MarkReads(front, set)
	return slices.Concat(private, front.objects(), wanted(FrontExtras(instance)), wanted(Routes(instance))), nil
}

func allOfSet(set *v1alpha1.ScannerNetworkSet, values resolve.Values, operator Operator) ([]any, error) {
	settings, workload, err := ResolveIndex(set, values, operator.RuntimeImage)
	if err != nil {
		return nil, err
	}
	children, readers := IndexOf(set, &metav1.ObjectMeta{}, settings, workload).objects(), resolve.Readers(set.Spec) > 0
	if readers {
		children = append(children, ReadersOf(set, settings, workload).objects()...)
	}
	return slices.Concat([]any{Claim(set, resolve.IndexVolume(set.Spec))}, children, wanted(IndexExtras(set, operator.Namespace, readers))), nil
}

// ResolveIndex gives what IndexOf needs, all but the admin token.
func ResolveIndex(set *v1alpha1.ScannerNetworkSet, values resolve.Values, runtimeImage string) (config.Index, resolve.Workload, error) {
	mounted := resolve.Values{Secrets: values.Secrets, StandIns: values.StandIns, ConfigMaps: map[string]resolve.ConfigMap{}}
	for _, c := range resolve.ListConfigMaps(set.Spec) {
		if _, exists := values.ConfigMaps[c.Name]; exists || values.StandIns {
			mounted.ConfigMaps[c.Name] = resolve.ConfigMap{Dir: ListDir(c)}
		}
	}
	settings, err := resolve.Index(set.Spec, mounted)
	workload := resolve.IndexWorkload(set.Spec, runtimeImage)
	if err == nil {
		workload.Egress, err = resolve.IndexEgress(set.Spec, values)
	}
	return settings, workload, err
}

// ResolveFront gives the settings that FrontOf needs, all but the credential and the session key.
func ResolveFront(instance *v1alpha1.ScannerInstance, set *v1alpha1.ScannerNetworkSet, keys config.Keys) (config.Front, error) {
	settings, err := resolve.Front(instance.Spec, set.Spec, keys, cmp.Or(resolve.ExposedURL(instance.Spec), Front.URL(instance)))
	settings.IndexURL = entrance(set).URL(set)
	return settings, err
}

func (c Children[W]) objects() []any { return []any{c.Service, c.Config, c.Workload} }

func wanted(extras []Extra) []any {
	var objects []any
	for _, extra := range extras {
		if extra.Object != nil {
			objects = append(objects, extra.Object)
		}
	}
	return objects
}

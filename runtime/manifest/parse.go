package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	yamlutil "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/config/crd"
)

type (
	object  = metav1.Object
	objects []object
)

// secret and configMap stand in for the types of k8s.io/api, which would add megabytes to every front.
type secret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Type       string            `json:"type"`
	Immutable  bool              `json:"immutable"`
	Data       map[string][]byte `json:"data"`
	StringData map[string]string `json:"stringData"`
}

type configMap struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Immutable  bool              `json:"immutable"`
	Data       map[string]string `json:"data"`
	BinaryData map[string][]byte `json:"binaryData"`
}

func parse(data []byte, wanted func(metav1.TypeMeta) bool) (objects, error) {
	reader := yamlutil.NewYAMLReader(bufio.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))))
	var parsed objects
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return parsed, nil
		}
		if err == nil {
			parsed, err = parsed.add(document, wanted)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func (objects objects) add(document []byte, wanted func(metav1.TypeMeta) bool) (objects, error) {
	raw, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return nil, err
	}
	if string(raw) == "null" {
		return objects, nil
	}
	var head metav1.PartialObjectMetadata
	if err := json.UnmarshalCaseSensitivePreserveInts(raw, &head); err != nil {
		return nil, err
	}
	if !wanted(head.TypeMeta) {
		return objects, nil
	}
	o, err := decode(head.TypeMeta, raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title(head.Kind, head.Name), err)
	}
	if slices.ContainsFunc(objects, func(other object) bool {
		return reflect.TypeOf(other) == reflect.TypeOf(o) && other.GetName() == o.GetName() &&
			sameNamespace(other.GetNamespace(), o.GetNamespace())
	}) {
		return nil, fmt.Errorf("metadata.name: %s is given twice", title(head.Kind, head.Name))
	}
	return append(objects, o), nil
}

func decode(head metav1.TypeMeta, raw []byte) (object, error) {
	var (
		o          object
		definition string
		apiVersion = "v1"
	)
	switch head.Kind {
	case v1alpha1.InstanceKind:
		o, definition, apiVersion = &v1alpha1.ScannerInstance{}, crd.Instance, v1alpha1.GroupVersion.String()
	case v1alpha1.NetworkSetKind:
		o, definition, apiVersion = &v1alpha1.ScannerNetworkSet{}, crd.NetworkSet, v1alpha1.GroupVersion.String()
	case v1alpha1.ClassKind:
		o, definition, apiVersion = &v1alpha1.ScannerClass{}, crd.Class, v1alpha1.GroupVersion.String()
	case "Secret":
		o = &secret{}
	case "ConfigMap":
		o = &configMap{}
	default:
		return nil, errors.New("kind: must be ScannerInstance, ScannerNetworkSet, ScannerClass, Secret or ConfigMap")
	}
	if head.APIVersion != apiVersion {
		return nil, fmt.Errorf("apiVersion: must be %s", apiVersion)
	}

	// A misspelt field comes first, since it is often why a rule fails too.
	unknown, decodeErr := json.UnmarshalStrict(raw, o)
	if len(unknown) > 0 {
		return nil, errors.Join(unknown...)
	}
	// The schema comes before the decoder's error, since it names a wrong type's place in a list.
	if definition != "" {
		if err := validate(definition, raw); err != nil {
			return nil, err
		}
	}
	if decodeErr != nil {
		return nil, decodeErr
	}
	hasNamespace := o.GetNamespace() != ""
	return o, validation.ValidateObjectMetaAccessor(o, hasNamespace, validation.NameIsDNSSubdomain, field.NewPath("metadata")).ToAggregate()
}

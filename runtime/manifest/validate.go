package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	openapi "k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// validate checks a resource against its CRD as the API server does on creation: the schema, then list keys
// and CEL rules. It uses the server's libraries without the server's packages, whose start-up cost every front
// would pay, and keeps nothing afterwards.
func validate(definition string, raw []byte) error {
	schema, err := schemaOf(definition)
	if err != nil {
		return err
	}
	var resource map[string]any
	if err := json.UnmarshalCaseSensitivePreserveInts(raw, &resource); err != nil {
		return err
	}
	delete(resource, "status")
	walk(schema, resource, "", dropNulls)

	var problems []string
	for _, err := range openapi.NewSchemaValidator(schema, nil, "", strfmt.Default).Validate(resource).Errors {
		problems = append(problems, strings.TrimPrefix(strings.Replace(err.Error(), " in body ", ": ", 1), "."))
	}
	// Rules may rely on the schema, so they run only once it holds.
	if len(problems) == 0 {
		env, err := cel.NewEnv(cel.Variable("self", cel.DynType))
		if err != nil {
			return err
		}
		walk(schema, resource, "", func(schema *spec.Schema, value any, path string) {
			problems = slices.Concat(problems, duplicates(schema, value, path), brokenRules(env, schema, value, path))
		})
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return errors.New(strings.Join(problems, "; "))
}

func schemaOf(definition string) (*spec.Schema, error) {
	var crd struct {
		Spec struct {
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema *spec.Schema }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(definition), &crd); err != nil {
		return nil, fmt.Errorf("read the embedded CRD: %w", err)
	}
	for _, version := range crd.Spec.Versions {
		if version.Name == v1alpha1.GroupVersion.Version {
			return version.Schema.OpenAPIV3Schema, nil
		}
	}
	return nil, fmt.Errorf("the embedded CRD lacks %s", v1alpha1.GroupVersion.Version)
}

// walk visits a value and all below it that the schema describes.
func walk(schema *spec.Schema, value any, path string, visit func(*spec.Schema, any, string)) {
	visit(schema, value, path)
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if child, ok := value[name]; ok {
				walk(&property, child, strings.TrimPrefix(path+"."+name, "."), visit)
			}
		}
	case []any:
		if schema.Items == nil {
			return
		}
		for i, item := range value {
			walk(schema.Items.Schema, item, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	}
}

// dropNulls treats a field with no value as absent.
func dropNulls(_ *spec.Schema, value any, _ string) {
	if fields, ok := value.(map[string]any); ok {
		maps.DeleteFunc(fields, func(_ string, child any) bool { return child == nil })
	}
}

func duplicates(schema *spec.Schema, value any, path string) []string {
	listType, _ := schema.Extensions.GetString("x-kubernetes-list-type")
	if listType != "set" && listType != "map" {
		return nil
	}
	keys, _ := schema.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
	items, _ := value.([]any)
	var problems []string
	first := map[string]int{}
	for i, item := range items {
		identity := []any{item}
		if fields, ok := item.(map[string]any); ok {
			identity = nil
			for _, key := range keys {
				identity = append(identity, fields[key])
			}
		}
		id := fmt.Sprintf("%#v", identity)
		if j, seen := first[id]; seen {
			problems = append(problems, fmt.Sprintf("%s[%d]: duplicates %s[%d]", path, i, path, j))
		} else {
			first[id] = i
		}
	}
	return problems
}

func brokenRules(env *cel.Env, schema *spec.Schema, value any, path string) []string {
	var rules []struct{ Rule, Message, FieldPath string }
	if err := schema.Extensions.GetObject("x-kubernetes-validations", &rules); err != nil {
		return []string{fmt.Sprintf("%s: read its rules: %v", path, err)}
	}
	var problems []string
	for _, rule := range rules {
		if strings.Contains(rule.Rule, "oldSelf") { // a rule for updates
			continue
		}
		problem := rule.Message
		if ok, err := holds(env, rule.Rule, value); err != nil {
			problem = fmt.Sprintf("%s (%v)", problem, err)
		} else if ok {
			continue
		}
		problems = append(problems, strings.TrimPrefix(path+rule.FieldPath+": "+problem, ": "))
	}
	return problems
}

func holds(env *cel.Env, rule string, self any) (bool, error) {
	ast, issues := env.Compile(rule)
	if err := issues.Err(); err != nil {
		return false, err
	}
	program, err := env.Program(ast)
	if err != nil {
		return false, err
	}
	result, _, err := program.Eval(map[string]any{"self": self})
	if err != nil {
		return false, err
	}
	return result.Value() == true, nil
}

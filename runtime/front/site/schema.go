package site

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

func describe(row *ops.Operation, networks []*chain.Network) (*Operation, error) {
	op := &Operation{
		Operation: row,
		Schemas:   map[string]*jsonschema.Schema{},
		Arguments: &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}},
	}
	for _, p := range row.Params {
		schema := p.Schema(networks).CloneSchemas()
		schema.Description = cmp.Or(schema.Description, p.Description)
		op.Schemas[p.Name] = schema
		if p.RESTOnly {
			continue
		}
		op.SkillParams = append(op.SkillParams, p)
		op.Arguments.Properties[p.Name] = schema
		op.Arguments.PropertyOrder = append(op.Arguments.PropertyOrder, p.Name)
		op.Arguments.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		if p.Required {
			op.Arguments.Required = append(op.Arguments.Required, p.Name)
		}
	}
	var err error
	if op.Body, err = schemaOf(row.Input); err != nil {
		return nil, err
	}
	if row.MayBuild {
		if op.Building, err = schemaOf(reflect.TypeFor[ops.Building]()); err != nil {
			return nil, err
		}
	}
	op.Answer, err = schemaOf(row.Output)
	return op, err
}

// schemaOf describes the JSON form of a Go type.
func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	if t == nil {
		return nil, nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	special := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[json.RawMessage](): {},
	}
	findTextTypes(t, special)
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		return nil, err
	}
	loosen(schema)
	return schema, nil
}

// findTextTypes notes the types under t that encode as text, whose Go shape would mislead the library.
func findTextTypes(t reflect.Type, found map[reflect.Type]*jsonschema.Schema) {
	if _, seen := found[t]; seen {
		return
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		found[t] = &jsonschema.Schema{Type: "string"}
		return
	}
	found[t] = nil // the library derives a type whose entry is nil
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		findTextTypes(t.Elem(), found)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				findTextTypes(field.Type, found)
			}
		}
	default:
	}
}

// loosen fits a derived schema to the contract: objects may gain fields and lists are never null.
// It spells a nullable value with anyOf, since some MCP clients refuse an array-valued type.
func loosen(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Not != nil {
		s.AdditionalProperties = nil
	}
	loosen(s.AdditionalProperties)
	loosen(s.Items)
	for _, property := range s.Properties {
		loosen(property)
	}
	types := slices.DeleteFunc(s.Types, func(name string) bool { return name == "null" })
	s.Types = nil
	switch {
	case len(types) == 0 && s.Type == "":
		// An empty schema is written as `true`, which MCP does not allow for a property.
		s.Description = cmp.Or(s.Description, "Any JSON value.")
	case len(types) == 0:
	case types[0] == "array":
		s.Type = "array"
	default:
		value := *s
		value.Type, value.Description = types[0], ""
		*s = jsonschema.Schema{Description: s.Description, AnyOf: []*jsonschema.Schema{&value, {Type: "null"}}}
	}
}

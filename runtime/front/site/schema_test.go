package site

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"
)

func TestSchemaOf(t *testing.T) {
	type inner struct {
		N int `json:"n,omitempty"`
	}
	type answer struct {
		List    []inner         `json:"list"`
		Maybe   *inner          `json:"maybe" jsonschema:"Null if unread."`
		When    *time.Time      `json:"when"`
		Text    netip.Addr      `json:"text"`
		Raw     json.RawMessage `json:"raw"`
		ByToken map[string]int  `json:"by_token"`
	}
	schema, err := schemaOf(reflect.TypeFor[*answer]())
	if err != nil {
		t.Fatal(err)
	}
	if schema.Type != "object" || schema.AdditionalProperties != nil {
		t.Errorf("the root is not an open object: %v", schema)
	}
	const object = `{"type":"object","properties":{"n":{"type":"integer"}}}`
	for name, want := range map[string]string{
		"list":     `{"type":"array","items":` + object + `}`,
		"maybe":    `{"description":"Null if unread.","anyOf":[` + object + `,{"type":"null"}]}`,
		"when":     `{"anyOf":[{"type":"string","format":"date-time"},{"type":"null"}]}`,
		"text":     `{"type":"string"}`,
		"raw":      `{"description":"Any JSON value."}`,
		"by_token": `{"type":"object","additionalProperties":{"type":"integer"}}`,
	} {
		if got, err := json.Marshal(schema.Properties[name]); err != nil || string(got) != want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, want)
		}
	}
}

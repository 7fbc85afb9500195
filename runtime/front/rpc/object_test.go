package rpc

import (
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzPartsReadAsEncodingJSONReadsThem(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { } `, `null`, `[]`, `5`, `""`, ` "a" `, `"\u00e9\"\\"`, "\"\xff\"", `{"":""}`, `{"a":1,"a":null,"A":2}`, `{"a`, `"`,
		"{ \"\\u0061\" :\n[1, {\"b\": \"}],:\\\"\"}] , \"c\\\\\": {\"d\":{}}\t}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		object, isObject := ParseObject(value)
		text, isText := ParseString(value)
		if !json.Valid(value) {
			return // not panicking is all that is asked
		}
		var wantObject Object
		if err := json.Unmarshal(value, &wantObject); isObject != (err == nil) || !reflect.DeepEqual(object, wantObject) {
			t.Errorf("%q as an object: %q, %v; want %q, %v", value, object, isObject, wantObject, err)
		}
		var wantText string
		if err := json.Unmarshal(value, &wantText); isText != (err == nil) || text != wantText {
			t.Errorf("%q as a string: %q, %v; want %q, %v", value, text, isText, wantText, err)
		}
	})
}

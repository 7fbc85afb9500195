package rpc

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Object is a JSON object with its members still encoded. Unlike a struct's, its names match in case.
type Object map[string]json.RawMessage

const space = " \t\r\n"

// ParseObject takes an absent or null value for an empty object, and reports false for any other type.
// The value must be valid JSON, as each part of a parsed request is. The members share its memory: a message
// nests five objects, and decoding would check and copy the body for each.
func ParseObject(value json.RawMessage) (Object, bool) {
	if value = bytes.Trim(value, space); len(value) == 0 || value[0] != '{' {
		return nil, len(value) == 0 || string(value) == "null"
	}
	object := Object{}
	for rest := value[1:]; ; {
		var name, member []byte
		name, rest = cutValue(rest)
		if member, rest = cutValue(rest); len(member) == 0 {
			return object, true
		}
		text, _ := ParseString(name)
		object[text] = member
	}
}

// cutValue splits the inside of an object at the mark that ends its first name or value. It does not recurse.
func cutValue(text []byte) (value, rest []byte) {
	for i, depth, inString := 0, 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case depth == 0 && (c == ':' || c == ',' || c == '}'):
			return bytes.Trim(text[:i:i], space), text[i+1:]
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return nil, nil
}

// ParseString takes an absent or null value for an empty string, and reports false for any other type.
// The value must be valid JSON.
func ParseString(value json.RawMessage) (string, bool) {
	last := len(value) - 1
	if last < 0 {
		return "", true
	}
	if last > 0 && value[0] == '"' && value[last] == '"' && bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value) {
		return string(value[1:last]), true
	}
	var text string
	ok := json.Unmarshal(value, &text) == nil
	return text, ok
}

// Has reports whether the member is there and is not null.
func (o Object) Has(name string) bool { return len(o[name]) > 0 && string(o[name]) != "null" }

// String is ParseString of a member.
func (o Object) String(name string) (string, bool) { return ParseString(o[name]) }

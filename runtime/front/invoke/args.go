package invoke

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// maxArgument is far above any valid value, and keeps a long one from being escaped and carried to the index.
const maxArgument = 4 << 10

// SkillCall reads a skill's JSON arguments. It checks names and types; the values are the table's to judge.
func SkillCall(skill *site.Operation, arguments json.RawMessage) (ops.Call, *ops.Error) {
	call := ops.Call{Op: skill.Name}
	if len(skill.SkillParams) == 0 {
		return call, nil
	}
	given, ok := rpc.ParseObject(arguments)
	if !ok {
		return call, ops.Refuse(ops.BadRequest, "the parameters must be an object with any of: %s", Names(skill.SkillParams))
	}
	// A dropped filter would answer a different question from the one that was asked.
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if skill.Arguments.Properties[name] == nil {
			return call, Unknown(name, skill.SkillParams)
		}
	}
	call.Args = make(map[string]string, len(given))
	for _, p := range skill.SkillParams {
		if !given.Has(p.Name) {
			continue
		}
		want := skill.Schemas[p.Name].Type
		// A chain is advertised as a string, for clients that take one type only, but its id is a number.
		numeric := want == "integer" || p.Code == ops.InvalidChain
		text, ok := asText(given[p.Name], numeric, want == "boolean")
		if !ok {
			return call, ops.Refuse(p.Code, "%s must be of type %s", p.Name, want)
		}
		if len(text) > maxArgument {
			return call, ops.Refuse(p.Code, "%s is over %d KiB long", p.Name, maxArgument>>10)
		}
		call.Args[p.Name] = text
	}
	return call, nil
}

// Mistyped reports whether the table refused a call because a string did not spell its parameter's type.
func Mistyped(skill *site.Operation, call ops.Call, refusal *ops.Error) bool {
	return slices.ContainsFunc(skill.SkillParams, func(p ops.Param) bool {
		text, given := call.Args[p.Name]
		if !given || p.Code != refusal.Code {
			return false
		}
		var err error
		switch skill.Schemas[p.Name].Type {
		case "integer":
			_, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		case "boolean":
			_, err = strconv.ParseBool(strings.TrimSpace(text))
		}
		return errors.Is(err, strconv.ErrSyntax)
	})
}

// Unknown refuses a parameter that is not among the accepted ones.
func Unknown(name string, accepted []ops.Param) *ops.Error {
	return ops.Refuse(ops.UnknownParam, "unknown parameter %.64q; accepted: %s", name, Names(accepted))
}

// Names lists parameters for a message.
func Names(params []ops.Param) string {
	if len(params) == 0 {
		return "none"
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return strings.Join(names, ", ")
}

func asText(value json.RawMessage, numeric, boolean bool) (string, bool) {
	switch jx.DecodeBytes(value).Next() {
	case jx.String:
		return rpc.ParseString(value)
	case jx.Bool:
		return string(value), boolean
	case jx.Number:
		text, whole := wholeNumber(string(value))
		return text, whole && numeric
	default:
		return "", false
	}
}

// wholeNumber also takes 25.0 and 2.5e1, which is how clients that have only floats write 25.
func wholeNumber(number string) (string, bool) {
	if !strings.ContainsAny(number, ".eE") {
		return number, true
	}
	f, err := strconv.ParseFloat(number, 64)
	return strconv.FormatFloat(f, 'f', 0, 64), err == nil && f == math.Trunc(f)
}

package ops

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Operation is one row of the table.
type Operation struct {
	// Name is the OpenAPI operation id, and the skill id of a skill.
	Name string
	// Skill is set where the operation is also served over A2A and MCP.
	Skill bool
	// Method is GET, POST or DELETE. Path is a net/http pattern whose wildcards are parameters.
	Method, Path string
	// Title is a few words; Description tells an agent when to use the operation and how to read its answer.
	Title, Description string
	Tags               []string
	Params             []Param
	// Strict routes refuse a query parameter that they do not know. The others ignore it.
	Strict bool
	// Keyed is set where only a caller with a service key may use the operation.
	Keyed bool
	// OfWatchlist is set where the operation needs the tenant store, which a reader lacks.
	OfWatchlist bool
	// Writes is set where the operation changes something, so that a timeout may have applied it.
	Writes bool
	// MayBuild is set where the answer may be 202 with a Building, because it was not ready in time.
	MayBuild bool
	// Cost is what a body counts against the rate limit, where that can be more than 1.
	Cost func(body []byte) int
	// MaxAge is how many seconds an answer may be cached. Such an answer carries an ETag.
	MaxAge int
	// Input is the type of a POST route's body, and Output the type of the answer.
	Input, Output reflect.Type
	// InputExample gives a body that succeeds on an instance that serves these networks. It goes with Input.
	InputExample func(networks []*chain.Network) any

	run func(context.Context, *request) (any, error)
}

// Param is one parameter, with the one parser that serves every protocol.
type Param struct {
	Name, Description string
	Required          bool
	// RESTOnly parameters are not part of the skill.
	RESTOnly bool
	// Code is the refusal for a bad or missing value.
	Code Code
	// Schema describes the value on an instance that serves these networks. Its Type is one of
	// string, integer and boolean, and it has Examples where the value is required.
	Schema func(networks []*chain.Network) *jsonschema.Schema

	parse func(r *request, text string) error
	// missing words the refusal of a required parameter that was left out, where there is more to say than that.
	missing func(r *request) error
	// preset sets the default of a parameter that was left out.
	preset func(r *request)
}

// Find returns the operation of that name, or nil.
func Find(name string) *Operation {
	for _, op := range Table() {
		if op.Name == name {
			return op
		}
	}
	return nil
}

// Skills lists the operations that A2A and MCP serve.
func Skills() []*Operation {
	return slices.DeleteFunc(slices.Clone(Table()), func(op *Operation) bool { return !op.Skill })
}

// ToolName is the skill's name in MCP.
func (op *Operation) ToolName() string { return strings.ReplaceAll(op.Name, "-", "_") }

// InPath reports whether REST takes the parameter from the path.
func (op *Operation) InPath(p Param) bool { return strings.Contains(op.Path, "{"+p.Name+"}") }

// Example gives arguments that succeed on an instance that serves these networks.
func (op *Operation) Example(networks []*chain.Network) map[string]any {
	args := map[string]any{}
	for _, p := range op.Params {
		if examples := p.Schema(networks).Examples; len(examples) > 0 && !p.RESTOnly {
			args[p.Name] = examples[0]
		}
	}
	return args
}

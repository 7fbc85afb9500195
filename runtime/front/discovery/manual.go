package discovery

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/front/mcp"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

//go:embed *.tmpl
var templates embed.FS

// markup matches what could turn a spec's text into links, HTML, emphasis, code or table cells.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|#]")

func fromTemplate(name string) func(*site.Site) ([]byte, error) {
	return func(s *site.Site) ([]byte, error) {
		t, err := template.New(name).Funcs(template.FuncMap{
			"text": plainText, "join": strings.Join, "fields": glossary{}.fields, "typeOf": typeOf, "exampleURL": exampleURL,
			"cell": func(text string) string { return strings.ReplaceAll(oneLine(text), "|", `\|`) },
			"json": func(value any) (string, error) {
				encoded, err := encode(value)
				return string(encoded), err
			},
		}).ParseFS(templates, name)
		if err != nil {
			return nil, err
		}
		// A sample with parameters shows where they go.
		sample := s.Skills[max(0, slices.IndexFunc(s.Skills, func(skill *site.Operation) bool { return len(skill.Arguments.Required) > 0 }))]
		var out bytes.Buffer
		err = t.Execute(&out, object{
			"Site": s, "Card": s.Config.Card, "Legacy": s.Speaks(site.A2ALegacy), "Revisions": mcp.Revisions(),
			"Sample": s.ExampleCall(sample), "SampleTool": sample.ToolName(),
			"ClientConfig": mcp.ClientConfig(s), "Deadline": ops.ReadDeadline, "MaxBodyMiB": ops.MaxBody >> 20,
			"A2A": s.URL(site.A2APath), "AgentCard": s.URL(site.AgentCardPath),
			"MCP": s.URL(site.MCPPath), "ServerCard": s.URL(site.ServerCardPath),
			"KeySet": s.URL(site.KeySetPath), "Catalog": s.URL(site.CatalogPath), "OpenAPI": s.URL(site.OpenAPIPath), "Manual": s.URL(site.ManualPath),
		})
		return out.Bytes(), err
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// plainText keeps text from the spec from being read as Markdown.
func plainText(text string) string { return markup.ReplaceAllString(oneLine(text), `\$0`) }

// exampleURL is a REST request with the examples of the operation's parameters.
func exampleURL(s *site.Site, op *site.Operation) string {
	path, query := op.Path, url.Values{}
	for _, p := range op.Params {
		examples := op.Schemas[p.Name].Examples
		switch {
		case len(examples) == 0 || (p.RESTOnly && !p.Required):
		case op.InPath(p):
			path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(fmt.Sprint(examples[0])), 1)
		default:
			query.Set(p.Name, fmt.Sprint(examples[0]))
		}
	}
	return s.URL(strings.TrimSuffix(path+"?"+query.Encode(), "?"))
}

// field is a row in the table of a body's or an answer's members.
type field struct{ Name, Type, Description string }

// glossary notes where each shape of object was first described, so that the manual describes it once.
type glossary map[string]string

// minShared is the fewest members for which a reference is shorter than saying it again.
const minShared = 4

// fields flattens the schema of an operation's body or answer into names such as items[].amount.token.
func (g glossary) fields(operation string, schema *jsonschema.Schema) ([]field, error) {
	rows, _, err := g.members(operation, "", schema)
	return rows, err
}

// members returns an object's rows or, if it is a member of a shape that came before, where that was.
func (g glossary) members(operation, prefix string, schema *jsonschema.Schema) (rows []field, earlier string, _ error) {
	switch {
	case len(schema.AnyOf) > 0:
		return g.members(operation, prefix, schema.AnyOf[0])
	case schema.Items != nil:
		return g.members(operation, prefix+"[]", schema.Items)
	}
	if len(schema.Properties) >= minShared {
		shape, err := encode(schema.Properties)
		if err != nil {
			return nil, "", err
		}
		switch earlier = g[string(shape)]; {
		case earlier != "" && prefix != "":
			return nil, earlier, nil
		case earlier == "" && prefix == "":
			g[string(shape)] = "the answer of " + operation
		case earlier == "":
			g[string(shape)] = fmt.Sprintf("`%s` in %s", prefix, operation)
		}
	}
	for _, name := range schema.PropertyOrder {
		property, path := schema.Properties[name], strings.TrimPrefix(prefix+"."+name, ".")
		inner, earlier, err := g.members(operation, path, property)
		if err != nil {
			return nil, "", err
		}
		row := field{path, typeOf(property), property.Description}
		if earlier != "" {
			row.Type += ", as " + earlier
		}
		if !slices.Contains(schema.Required, name) {
			row.Type += ", optional"
		}
		rows = append(append(rows, row), inner...)
	}
	return rows, "", nil
}

// typeOf says in a few words which values a schema allows.
func typeOf(schema *jsonschema.Schema) string {
	var text string
	switch {
	case len(schema.AnyOf) > 0:
		text = typeOf(schema.AnyOf[0]) + " or null"
	case schema.Items != nil:
		text = "list of " + typeOf(schema.Items)
	case len(schema.Enum) > 0:
		values := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			values[i] = fmt.Sprintf("`%v`", value)
		}
		text = "one of " + strings.Join(values, ", ")
	case schema.Format == "date-time":
		text = "time"
	// The range of a Go type, which starts at 0 and has no default, tells a reader nothing.
	case schema.Minimum != nil && schema.Maximum != nil && (*schema.Minimum != 0 || schema.Default != nil):
		text = fmt.Sprintf("%s %.0f..%.0f", schema.Type, *schema.Minimum, *schema.Maximum)
	default:
		text = cmp.Or(schema.Type, "any")
	}
	if schema.Default != nil {
		text += fmt.Sprintf(" (default %s)", schema.Default)
	}
	return text
}

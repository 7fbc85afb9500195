package discovery

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"net/url"
	"regexp"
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
			"text": plainText, "join": strings.Join, "fields": fields, "typeOf": typeOf, "exampleURL": exampleURL,
			"cell": func(text string) string { return strings.ReplaceAll(oneLine(text), "|", `\|`) },
			"json": func(value any) (string, error) {
				encoded, err := encode(value)
				return string(encoded), err
			},
		}).ParseFS(templates, name)
		if err != nil {
			return nil, err
		}
		var out bytes.Buffer
		err = t.Execute(&out, object{
			"Site": s, "Card": s.Config.Card, "Legacy": s.Speaks(site.A2ALegacy), "Revisions": mcp.Revisions(),
			"ClientConfig": mcp.ClientConfig(s), "Deadline": ops.ReadDeadline, "MaxBodyMiB": ops.MaxBody >> 20,
			"A2A": s.URL(site.A2APath), "AgentCard": s.URL(site.AgentCardPath),
			"MCP": s.URL(site.MCPPath), "ServerCard": s.URL(site.ServerCardPath),
			"Catalog": s.URL(site.CatalogPath), "OpenAPI": s.URL(site.OpenAPIPath), "Manual": s.URL(site.ManualPath),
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

// fields flattens a schema into names such as items[].amount.token.
func fields(prefix string, schema *jsonschema.Schema) []field {
	switch {
	case len(schema.AnyOf) > 0:
		return fields(prefix, schema.AnyOf[0])
	case schema.Items != nil:
		return fields(prefix+"[]", schema.Items)
	}
	var rows []field
	for _, name := range schema.PropertyOrder {
		property, path := schema.Properties[name], strings.TrimPrefix(prefix+"."+name, ".")
		rows = append(rows, field{path, typeOf(property), property.Description})
		rows = append(rows, fields(path, property)...)
	}
	return rows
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
	case schema.Minimum != nil && schema.Maximum != nil:
		text = fmt.Sprintf("%s %.0f..%.0f", schema.Type, *schema.Minimum, *schema.Maximum)
	default:
		text = cmp.Or(schema.Type, "any")
	}
	if schema.Default != nil {
		text += fmt.Sprintf(" (default %s)", schema.Default)
	}
	return text
}

package discovery

import (
	"maps"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

func openAPI(s *site.Site) object {
	paths := map[string]object{
		site.HealthPath: probe("get-health", "Liveness", "Answers as long as the process runs."),
		site.ReadyPath:  probe("get-ready", "Readiness", "Answers 503 not_ready while the store cannot be reached."),
	}
	for _, op := range s.Operations {
		if paths[op.Path] == nil {
			paths[op.Path] = object{}
		}
		paths[op.Path][strings.ToLower(op.Method)] = operation(s, op)
	}
	card := s.Config.Card
	return object{
		"openapi":      "3.1.0",
		"info":         object{"title": card.Name, "description": card.Description, "version": card.Version},
		"externalDocs": object{"url": documentationURL(s)},
		"servers":      []object{{"url": s.Config.PublicURL}},
		"security":     openAPISecurity(s, false),
		"paths":        paths,
		"components": object{
			"schemas":         object{"Error": errorSchema()},
			"securitySchemes": object{keyScheme: bearerScheme()},
			"headers":         object{"RequestID": header("Identifies this request in the instance's log.", "string")},
			"responses": object{"Error": object{
				"description": "A refusal. Its message says what to change.",
				"headers":     object{"X-Request-Id": ref("headers/RequestID"), "Retry-After": header("Seconds to wait, if a retry can help.", "integer")},
				"content":     content(ref("schemas/Error")),
			}},
		},
	}
}

func operation(s *site.Site, op *site.Operation) object {
	parameters := []object{}
	for _, p := range op.Params {
		in := "query"
		if op.InPath(p) {
			in = "path"
		}
		parameters = append(parameters, object{
			"name": p.Name, "in": in, "required": p.Required || op.InPath(p), "description": p.Description, "schema": op.Schemas[p.Name],
		})
	}
	out := object{
		"operationId": op.Name, "summary": op.Title, "description": op.Description,
		"parameters": parameters, "responses": responses(s, op),
	}
	if op.Keyed {
		out["security"] = openAPISecurity(s, true)
	}
	if op.Skill {
		out["x-skill"] = true
	}
	if len(op.Tags) > 0 {
		out["tags"] = op.Tags
	}
	if op.Body != nil {
		body := object{"schema": op.Body}
		if example := s.ExampleBody(op); example != nil {
			body["example"] = example
		}
		out["requestBody"] = object{"required": true, "content": object{reply.JSONType: body}}
	}
	return out
}

func responses(s *site.Site, op *site.Operation) object {
	headers := object{"X-Request-Id": ref("headers/RequestID")}
	success := object{"description": op.Title, "headers": headers}
	if op.Answer != nil {
		success["content"] = content(op.Answer)
	}
	if op.Attestable() && s.Signs() {
		success["content"] = content(object{"anyOf": []any{op.Answer, attestedSchema()}})
	}
	out := object{}
	if op.Keyed || s.Config.Keys.Required {
		out["401"] = ref("responses/Error")
	}
	for _, status := range []string{"400", "429", "500", "503", "default"} {
		out[status] = ref("responses/Error")
	}
	if op.Writes {
		out["2XX"] = success // the handler chooses between 200 and 201
	} else {
		out["200"] = success
	}
	if op.Building != nil {
		out["202"] = object{"description": "Still being built. Ask again after Retry-After seconds.", "content": content(op.Building)}
	}
	if op.MaxAge > 0 {
		headers["ETag"] = header("Send it back as If-None-Match to get 304 while the answer stands.", "string")
		out["304"] = object{"description": "The answer has not changed."}
	}
	return out
}

func probe(id, summary, description string) object {
	return object{"get": object{
		"operationId": id, "summary": summary, "description": description + " Not rate limited.", "security": []object{},
		"responses": object{
			"200":     object{"description": summary, "content": content(record(object{"status": object{"type": "string"}}))},
			"405":     ref("responses/Error"),
			"default": ref("responses/Error"),
		},
	}}
}

func errorSchema() object {
	return record(object{"error": record(object{
		"code":       object{"type": "string", "enum": ops.Codes()},
		"message":    object{"type": "string"},
		"request_id": object{"type": "string"},
	})})
}

// record is the schema of an object that has all of these properties.
func record(properties object) object {
	return object{"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(properties))}
}

func ref(component string) object { return object{"$ref": "#/components/" + component} }

func content(schema any) object { return object{reply.JSONType: object{"schema": schema}} }

func header(description, valueType string) object {
	return object{"description": description, "schema": object{"type": valueType}}
}

package a2a

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

// message is what matters of a client's message.
type message struct {
	contextID string
	// data is the value of the data part, or nil if there is only text.
	data json.RawMessage
}

// send is the method that takes a message in that dialect.
func (h *handler) send(d dialect) method {
	return func(ctx context.Context, c call) (result, *failure) {
		msg, fail := parseMessage(c.params, d)
		if fail != nil {
			return nil, fail
		}
		out, fail := h.answer(ctx, c, msg, d)
		if fail != nil {
			return nil, fail
		}
		if out.contextID = msg.contextID; out.contextID == "" {
			out.contextID = rand.Text()
		}
		return func(e *jx.Encoder) { d.write(e, out) }, nil
	}
}

func (h *handler) answer(ctx context.Context, c call, msg message, d dialect) (response, *failure) {
	if msg.data == nil {
		return h.usage()
	}
	skill, params, fail := h.parseDataPart(msg.data)
	if fail != nil {
		return response{}, fail
	}
	c.params = params
	body, fail := h.run(ctx, c, skill, inMessage)
	if fail != nil {
		return response{}, fail
	}
	out := response{data: body}
	if d.summarise {
		out.text = summary(skill.Title, body)
	}
	return out, nil
}

func parseMessage(rawParams json.RawMessage, d dialect) (message, *failure) {
	params, _ := rpc.ParseObject(rawParams)
	fields, ok := rpc.ParseObject(params["message"])
	if !ok || fields == nil {
		return message{}, refuse(rpc.InvalidParams, "message required, as an object")
	}
	text := map[string]string{}
	for _, name := range []string{"messageId", "role", "contextId", "taskId"} {
		if text[name], ok = fields.String(name); !ok {
			return message{}, refuse(rpc.InvalidParams, "message.%s must be a string", name)
		}
	}
	var parts []json.RawMessage
	switch {
	case d.needsID && text["messageId"] == "":
		return message{}, refuse(rpc.InvalidParams, "message.messageId required")
	case text["role"] != d.userRole:
		return message{}, refuse(rpc.InvalidParams, "message.role must be %s", d.userRole)
	case json.Unmarshal(fields["parts"], &parts) != nil || len(parts) == 0:
		return message{}, refuse(rpc.InvalidParams, "message.parts required, as a list of at least one part")
	case text["taskId"] != "":
		return message{}, noTask()
	}
	data, fail := onlyDataPart(parts)
	return message{contextID: text["contextId"], data: data}, fail
}

// onlyDataPart tells parts apart by their members, which works for both versions.
func onlyDataPart(parts []json.RawMessage) (data json.RawMessage, _ *failure) {
	for i, raw := range parts {
		part, _ := rpc.ParseObject(raw)
		_, isText := part.String("text")
		switch {
		case part.Has("raw") || part.Has("url") || part.Has("file"):
			return nil, refuse(contentTypeNotSupported, "file parts are not read; send one data part {skill, params}")
		case part.Has("data") && data != nil:
			return nil, refuse(rpc.InvalidParams, "the message has several data parts; send one message for each skill")
		case part.Has("data"):
			data = part["data"]
		case !isText || !part.Has("text"):
			return nil, refuse(rpc.InvalidParams, "message.parts[%d] is neither a text part nor a data part", i)
		}
	}
	return data, nil
}

func (h *handler) parseDataPart(data json.RawMessage) (*site.Operation, json.RawMessage, *failure) {
	fields, _ := rpc.ParseObject(data)
	id, _ := fields.String("skill")
	skill, known := h.skills[id]
	if id != "" && !known {
		return nil, nil, refuse(rpc.InvalidParams, "unknown skill %.64q; the skills are: %s", id, h.skillList())
	}
	params := fields["params"]
	delete(fields, "skill")
	delete(fields, "params")
	// An argument put beside params would otherwise be dropped unnoticed.
	if !known || (len(fields) > 0 && len(skill.SkillParams) > 0) {
		return nil, nil, refuse(rpc.InvalidParams, `the data part must be {"skill": id, "params": {...}}; the skills are: %s`, h.skillList())
	}
	return skill, params, nil
}

// usage answers a message that has only text. Guessing at its meaning could screen the wrong address.
func (h *handler) usage() (response, *failure) {
	type entry struct {
		ID          string         `json:"id"`
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Example     site.SkillCall `json:"example"`
	}
	skills := make([]entry, len(h.site.Skills))
	for i, skill := range h.site.Skills {
		skills[i] = entry{skill.Name, skill.Title, skill.Description, h.site.ExampleCall(skill)}
	}
	data, err := json.Marshal(map[string]any{"skills": skills})
	if err != nil {
		return response{}, refuse(rpc.InternalError, "the skills could not be listed")
	}
	text := `This agent does not interpret text. Send one data part, {"skill": id, "params": {...}}, with one of: ` + h.skillList() + "."
	return response{text: text, data: data}, nil
}

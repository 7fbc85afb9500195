package front

import (
	"context"
	"errors"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const v1 = "A2A-Version: 1.0"

func (in *instance) a2a(t *testing.T, body string, headers ...string) response {
	t.Helper()
	return in.send(t, "POST", "/a2a", body, headers...)
}

func sendMessage(parts string) string {
	return request("SendMessage", `{"message":{"messageId":"m","role":"ROLE_USER","parts":[`+parts+`]}}`)
}

const feedPart = `{"kind":"data","data":{"skill":"get-feed","params":{"limit":2}}}`

func TestA2ASkillMethods(t *testing.T) {
	in := start(t)
	in.a2a(t, request("get-feed", `{"chain":1,"limit":"25","cursor":null}`)).
		is(200, "A2A-Extensions: https://stablescan.achivx.com/a2a-ext/skill-methods/v1").
		has("id", 7).has("result.args", "map[chain:1 limit:25]").has("result.big", "9007199254740993")
	in.a2a(t, request("get-feed", `{"limit": 2.5e1 ,"cursor":""}`)).has("result.args", "map[cursor: limit:25]")
	in.a2a(t, request("get-walk", `{"address":"a","stop":true}`)).has("result.args", "map[address:a stop:true]")
	in.a2a(t, request("get-status", `{"extra":1}`)).has("result.op", "get-status")
	in.send(t, "POST", "/a2a/", `{"jsonrpc":"2.0","id":null,"method":"get-feed"}`).has("result.op", "get-feed").says(`"id":null`)
	in.a2a(t, `{"jsonrpc":"2.0","id":12345678901234567890,"method":"get-feed"}`).has("id", "12345678901234567890")

	before := in.calls.Load()
	in.a2a(t, `{"jsonrpc":"2.0","method":"get-feed"}`).is(204)
	if in.calls.Load() != before {
		t.Error("a notification was run")
	}
	in.get(t, "/a2a").is(405, "Allow: POST").
		has("", map[string]string{"error": "method_not_allowed", "use": "POST", "see": in.url + "/.well-known/agent-card.json"})
}

func TestA2AMessages(t *testing.T) {
	in := start(t)
	want := in.get(t, "/v1/feed?limit=2").at("")
	r := in.a2a(t, sendMessage(`{"text":"please"},`+feedPart), v1).has("result.message.role", "ROLE_AGENT").has("result.message.parts.0.data", want)
	if r.text("result.message.contextId").body == "" {
		t.Error("no contextId")
	}
	in.a2a(t, request("SendMessage", `{"message":{"messageId":"m","contextId":"c","role":"ROLE_USER","parts":[{"text":"hi"}]}}`), "A2A-Version: 1.0.1").
		has("result.message.contextId", "c").has("result.message.parts.1.data.skills.2.example.params.address", "0xabc").
		text("result.message.parts.0.text").says("does not interpret")
	in.send(t, "POST", "/a2a?A2A-Version=1.0", request("ListTasks", "{}")).has("result", "map[nextPageToken: pageSize:50 tasks:[] totalSize:0]")
}

func TestA2ALegacy(t *testing.T) {
	in := start(t, withLegacy)
	send := func(part string) string {
		return request("message/send", `{"message":{"role":"user","parts":[`+part+`]}}`)
	}
	in.a2a(t, send(feedPart)).has("result.kind", "task").has("result.status.state", "completed").
		has("result.artifacts.0.parts.1.data", in.get(t, "/v1/feed?limit=2").at("")).
		text("result.artifacts.0.parts.0.text").says("Title of get-feed.", "op: get-feed", "list: 2 listed")
	in.a2a(t, send(`{"kind":"text","text":"hi"}`)).has("result.status.state", "completed").has("result.artifacts.0.parts.1.data.skills.0.id", "get-status")
	in.a2a(t, send(`{"kind":"file","file":{"bytes":""}}`)).has("error.code", -32005)
	in.a2a(t, request("tasks/get", `{"id":"t"}`)).has("error.code", -32001)
	in.a2a(t, send(feedPart), v1).has("error.code", -32601)
	in.a2a(t, sendMessage(feedPart)).has("error.code", -32009).has("error.data.supportedVersions", "[1.0 0.3]")
	in.a2a(t, sendMessage(feedPart), v1).has("result.message.role", "ROLE_AGENT")
}

func TestA2ARefusals(t *testing.T) {
	in := start(t)
	names := map[int]string{
		-32700: "Parse error", -32600: "Invalid Request:", -32601: "Method not found:", -32602: "Invalid params:",
		-32001: "TaskNotFoundError:", -32003: "PushNotificationNotSupportedError:", -32004: "UnsupportedOperationError:",
		-32005: "ContentTypeNotSupportedError:",
	}
	message := func(fields string) string { return request("SendMessage", `{"message":{`+fields+`}}`) }
	const skills = "get-status, get-feed, get-walk"
	for _, c := range []struct {
		body string
		code int
		says string
	}{
		{``, -32700, ""},
		{`{"jsonrpc":`, -32700, ""},
		{`5`, -32600, "object"},
		{`{"method":"get-feed"}`, -32600, "jsonrpc must be 2.0"},
		{`{"jsonrpc":"2.0","id":1}`, -32600, "method required"},
		{`{"jsonrpc":"2.0","id":{},"method":"get-feed"}`, -32600, "id must"},
		{`[` + request("get-feed", "{}") + `]`, -32600, "batch"},
		{request("list-rules", "{}"), -32601, skills},
		{request("message/send", "{}"), -32601, ""},
		{request("GetTask", "{}"), -32602, "id required"},
		{request("CancelTask", "null"), -32602, "id required"},
		{request("SendMessage", "{}"), -32602, "message required"},
		{message(`"role":"ROLE_USER","parts":[{"text":""}]`), -32602, "messageId"},
		{message(`"messageId":"m","role":"user","parts":[{"text":""}]`), -32602, "ROLE_USER"},
		{sendMessage(``), -32602, "parts"},
		{sendMessage(`{}`), -32602, "parts[0]"},
		{sendMessage(feedPart + "," + feedPart), -32602, "several"},
		{sendMessage(`{"data":[]}`), -32602, skills},
		{sendMessage(`{"data":{"skill":"nope"}}`), -32602, skills},
		{sendMessage(`{"data":{"skill":"get-feed","limit":2}}`), -32602, skills},
		{sendMessage(`{"data":{"skill":"get-feed","params":{"limit":true}}}`), -32602, "limit must be"},
		{request("GetTask", `{"id":"t"}`), -32001, ""},
		{request("CancelTask", `{"id":"t"}`), -32001, ""},
		{message(`"messageId":"m","taskId":"t","role":"ROLE_USER","parts":[{"text":""}]`), -32001, ""},
		{request("CreateTaskPushNotificationConfig", "{}"), -32003, ""},
		{request("GetTaskPushNotificationConfig", "{}"), -32003, ""},
		{request("ListTaskPushNotificationConfigs", "{}"), -32003, ""},
		{request("DeleteTaskPushNotificationConfig", "{}"), -32003, ""},
		{request("SendStreamingMessage", "{}"), -32004, ""},
		{request("SubscribeToTask", "{}"), -32004, ""},
		{request("GetExtendedAgentCard", "{}"), -32004, ""},
		{sendMessage(feedPart + `,{"raw":"aGk="}`), -32005, "file"},
	} {
		t.Run(c.body, func(t *testing.T) {
			in.a2a(t, c.body, v1).is(200).has("error.code", c.code).has("error.data.0.@type", "type.googleapis.com/google.rpc.ErrorInfo").
				text("error.message").begins(names[c.code]).says(c.says)
		})
	}
	in.a2a(t, sendMessage(feedPart), v1, "Content-Type: text/plain").has("error.code", -32005).has("id", 7)

	for params, reason := range map[string]ops.Code{
		`{"limit":2.5}`: ops.InvalidLimit, `{"cursor":5}`: ops.InvalidCursor, `{"chain":["base"]}`: ops.InvalidChain,
		`{"token":"USDT"}`: ops.UnknownParam, `[1]`: ops.BadRequest,
	} {
		in.a2a(t, request("get-feed", params)).has("error.code", -32602).has("error.data.reason", reason)
	}
	for path, header := range map[string]string{
		"/a2a": "X-None: 1", "/a2a?a": "A2A-Version: 2.0", "/a2a?b": "A2A-Version: 1.0, 0.3", "/a2a?A2A-Version=0.3": v1,
	} {
		in.send(t, "POST", path, request("ListTasks", "{}"), header).has("error.code", -32009).has("error.data.supportedVersions", "[1.0]").
			text("error.message").begins("VersionNotSupportedError:")
	}
	if n := in.calls.Load(); n != 0 {
		t.Errorf("%d refused requests reached the caller", n)
	}
}

func TestA2AShapesRefusalsOfTheTable(t *testing.T) {
	in := start(t)
	for _, c := range []struct {
		err                 error
		asMethod, inMessage int
		says                string
	}{
		{ops.Refuse(ops.InvalidLimit, "limit must be 1..200"), -32602, -32602, "Invalid params: limit must be 1..200"},
		{context.DeadlineExceeded, -32050, -32050, "deadline exceeded"},
		{errors.New("secret-host"), -32000, -32603, "internal error"},
		{ops.Refuse(ops.Disabled, "no longer admitted"), -32000, -32603, "no longer admitted"},
	} {
		in.gives(ops.Answer{}, c.err)
		in.a2a(t, request("get-feed", "{}")).is(200).has("error.code", c.asMethod).has("error.data.read", "get-feed").says(c.says).omits("secret-host")
		in.a2a(t, sendMessage(feedPart), v1).is(200).has("error.code", c.inMessage).says(c.says).omits("secret-host")
	}
	in.gives(ops.Answer{}, context.DeadlineExceeded)
	in.a2a(t, sendMessage(feedPart), v1).has("error.data", "map[read:get-feed reason:timeout retryable:true]")
	in.gives(ops.Answer{}, ops.Refuse(ops.RateLimited, "over quota"))
	in.a2a(t, sendMessage(feedPart), v1).is(429, "Retry-After: 1").has("error.code", "rate_limited")
}

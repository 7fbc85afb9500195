package check

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
)

const (
	jsonRPCBinding = "JSONRPC"
	a2aCurrent     = "1.0"
	a2aLegacy      = "0.3"
	skillMethods   = "https://stablescan.achivx.com/a2a-ext/skill-methods/v1"
)

// skillCaller returns a skill's answer.
type skillCaller func(ctx context.Context, path string, s skill) (json.RawMessage, *fault)

func (c *checker) checkA2A(ctx context.Context, card *agentCard) {
	senders := map[string]skillCaller{a2aCurrent: c.sendMessage, a2aLegacy: c.sendLegacyMessage}
	for _, declared := range card.SupportedInterfaces {
		if send := senders[declared.ProtocolVersion]; send != nil && declared.ProtocolBinding == jsonRPCBinding {
			c.callSkills(ctx, "A2A "+declared.ProtocolVersion, declared.URL, send)
		} else {
			c.record("A2A", "interface", failf("the checker does not speak it").quoting(declared.ProtocolBinding+" "+declared.ProtocolVersion))
		}
	}
	if slices.ContainsFunc(card.Capabilities.Extensions, func(e struct{ URI string }) bool { return e.URI == skillMethods }) {
		c.callSkills(ctx, "A2A skill methods", card.Endpoint, c.callMethod)
	}
}

func (c *checker) callSkills(ctx context.Context, via, url string, call skillCaller) {
	path, f := c.pathOf(url)
	if f != nil {
		c.record(via, "interface", f)
		return
	}
	for _, s := range c.toCall(c.skills) {
		answer, f := call(ctx, path, s)
		if f == nil {
			f = c.checkAnswer(answer, c.answers[s.id])
		}
		c.record(via, s.id, f)
	}
}

func (c *checker) callMethod(ctx context.Context, path string, s skill) (answer json.RawMessage, f *fault) {
	_, f = c.rpc(ctx, path, s.id, s.params, &answer)
	return answer, f
}

type part struct{ Data json.RawMessage }

func (c *checker) sendMessage(ctx context.Context, path string, s skill) (json.RawMessage, *fault) {
	message := object{"messageId": rand.Text(), "role": "ROLE_USER", "parts": []object{{"data": object{"skill": s.id, "params": s.params}}}}
	var result struct {
		Message struct {
			Role, ContextID string
			Parts           []part
		}
	}
	if _, f := c.rpc(ctx, path, "SendMessage", object{"message": message}, &result, "A2A-Version", a2aCurrent); f != nil {
		return nil, f
	}
	if m := result.Message; m.Role != "ROLE_AGENT" || m.ContextID == "" || len(m.Parts) == 0 {
		return nil, failf("the result is not an agent's message with a contextId and a part")
	}
	return result.Message.Parts[0].Data, nil
}

func (c *checker) sendLegacyMessage(ctx context.Context, path string, s skill) (json.RawMessage, *fault) {
	message := object{
		"kind": "message", "messageId": rand.Text(), "role": "user",
		"parts": []object{{"kind": "data", "data": object{"skill": s.id, "params": s.params}}},
	}
	var task struct {
		Status    struct{ State string }
		Artifacts []struct{ Parts []part }
	}
	if _, f := c.rpc(ctx, path, "message/send", object{"message": message}, &task); f != nil {
		return nil, f
	}
	if task.Status.State != "completed" || len(task.Artifacts) == 0 || len(task.Artifacts[0].Parts) < 2 {
		return nil, failf("the result is not a completed task with a summary and an answer")
	}
	return task.Artifacts[0].Parts[1].Data, nil
}

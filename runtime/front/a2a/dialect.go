package a2a

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
)

// dialect is what differs between the versions in sending a message.
type dialect struct {
	userRole string
	needsID  bool
	// summarise puts a line of text before a skill's answer.
	summarise bool
	write     func(*jx.Encoder, response)
}

var (
	current = dialect{userRole: "ROLE_USER", needsID: true, write: writeMessage}
	legacy  = dialect{userRole: "user", summarise: true, write: writeTask}
)

// response is a text part, if there is text, and then a data part.
type response struct {
	contextID, text string
	data            []byte
}

func writeMessage(e *jx.Encoder, r response) {
	e.ObjStart()
	e.FieldStart("message")
	e.Obj(func(e *jx.Encoder) {
		reply.String(e, "messageId", rand.Text())
		reply.String(e, "contextId", r.contextID)
		reply.String(e, "role", "ROLE_AGENT")
		writeParts(e, r, false)
	})
	e.ObjEnd()
}

func writeTask(e *jx.Encoder, r response) {
	e.Obj(func(e *jx.Encoder) {
		reply.String(e, "kind", "task")
		reply.String(e, "id", rand.Text())
		reply.String(e, "contextId", r.contextID)
		e.FieldStart("status")
		e.RawStr(`{"state":"completed"}`)
		e.FieldStart("artifacts")
		e.ArrStart()
		e.Obj(func(e *jx.Encoder) {
			reply.String(e, "artifactId", rand.Text())
			writeParts(e, r, true)
		})
		e.ArrEnd()
	})
}

func writeParts(e *jx.Encoder, r response, withKind bool) {
	part := func(kind string, value func(e *jx.Encoder)) {
		e.ObjStart()
		if withKind {
			reply.String(e, "kind", kind)
		}
		e.Field(kind, value)
		e.ObjEnd()
	}
	e.FieldStart("parts")
	e.ArrStart()
	if r.text != "" {
		part("text", func(e *jx.Encoder) { e.Str(r.text) })
	}
	part("data", func(e *jx.Encoder) { e.Raw(r.data) })
	e.ArrEnd()
}

// maxFact is the longest value that a summary quotes.
const maxFact = 80

// summary puts an answer in one line: its short values, and the lengths of its lists.
func summary(title string, answer []byte) string {
	var facts []string
	err := jx.DecodeBytes(answer).Obj(func(d *jx.Decoder, name string) error {
		if d.Next() == jx.Array {
			n := 0
			err := d.Arr(func(d *jx.Decoder) error { n++; return d.Skip() })
			facts = append(facts, fmt.Sprintf("%s: %d listed", name, n))
			return err
		}
		value, err := d.Raw()
		if err == nil && value.Type() != jx.Object && len(value) <= maxFact {
			facts = append(facts, name+": "+strings.Trim(value.String(), `" `))
		}
		return err
	})
	if err != nil || len(facts) == 0 {
		return title + "."
	}
	return title + ". " + strings.Join(facts, "; ") + "."
}

package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// Reply is an HTTP answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request string
	decoded any
}

// Get asks the front for a path with its query.
func (r *Rig) Get(path string) *Reply {
	r.t.Helper()
	return r.Do(http.MethodGet, path, nil)
}

// Do sends a request to a path of the front, or to a whole URL. A body that is no string is encoded as JSON.
// header is pairs of a name and a value.
func (r *Rig) Do(method, url string, body any, header ...string) *Reply {
	r.t.Helper()
	reply := &Reply{t: r.t, request: method + " " + url}
	if strings.HasPrefix(url, "/") {
		url = r.URL + url
	}
	if err := reply.exchange(method, url, body, header); err != nil {
		r.t.Fatalf("%s: %v", reply.request, err)
	}
	return reply
}

func (p *Reply) exchange(method, url string, body any, header []string) error {
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return err
		}
		text = string(encoded)
	}
	request, err := http.NewRequestWithContext(p.t.Context(), method, url, strings.NewReader(text))
	if err != nil {
		return err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	p.Status, p.Header = response.StatusCode, response.Header
	p.Body, err = io.ReadAll(response.Body)
	d := json.NewDecoder(bytes.NewReader(p.Body))
	d.UseNumber()
	_ = d.Decode(&p.decoded) // a body that is no JSON has no fields
	return err
}

// Await asks for a path until its answer has these fields, given as to Want.
func (r *Rig) Await(path string, fields ...any) (reply *Reply) {
	r.t.Helper()
	if !poll(func() bool { reply = r.Get(path); return reply.differences(fields) == "" }) {
		r.t.Fatalf("gave up waiting: %s%v", reply.differences(fields), reply)
	}
	return reply
}

// As decodes an answer, which must have status 200.
func As[T any](p *Reply) (answer T) {
	p.t.Helper()
	if err := json.Unmarshal(p.Body, &answer); err != nil || p.Status != http.StatusOK {
		p.t.Fatalf("%v: %v", p, err)
	}
	return answer
}

func (p *Reply) String() string { return fmt.Sprintf("%s: %d %.3000s", p.request, p.Status, p.Body) }

// WantCache checks the Cache-Control header.
func (p *Reply) WantCache(control string) *Reply {
	p.t.Helper()
	if got := p.Header.Get("Cache-Control"); got != control {
		p.t.Errorf("Cache-Control is %q, want %q\n%v", got, control, p)
	}
	return p
}

// Field prints a part of the JSON as fmt does, and otherwise "null" or "absent". The path has names and places,
// as in items.0.payer. A * stands for each item of a list, and a last # for its length.
func (p *Reply) Field(path string) string {
	return fmt.Sprint(pick(p.decoded, strings.Split(path, ".")))
}

func pick(value any, path []string) any {
	if len(path) == 0 && value == nil {
		return "null"
	} else if len(path) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		if member, ok := v[path[0]]; ok {
			return pick(member, path[1:])
		}
	case []any:
		switch i, err := strconv.Atoi(path[0]); {
		case path[0] == "#":
			return len(v)
		case path[0] == "*":
			all := make([]any, len(v))
			for i := range v {
				all[i] = pick(v[i], path[1:])
			}
			return all
		case err == nil && i < len(v):
			return pick(v[i], path[1:])
		}
	}
	return "absent"
}

// Want checks pairs of a Field's path and what it should print, such as "tier", "high", "reasons", "[frozen]".
func (p *Reply) Want(fields ...any) *Reply {
	p.t.Helper()
	if differences := p.differences(fields); differences != "" {
		p.t.Errorf("%s%v", differences, p)
	}
	return p
}

func (p *Reply) differences(fields []any) string {
	var out strings.Builder
	for i := 0; i < len(fields); i += 2 {
		if got, want := p.Field(fmt.Sprint(fields[i])), fmt.Sprint(fields[i+1]); got != want {
			fmt.Fprintf(&out, "%s is %s, want %s\n", fields[i], got, want)
		}
	}
	return out.String()
}

package front

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// echo is the fake's answer: the call that reached it, and values that a careless wrapper would spoil.
type echo struct {
	Op   string            `json:"op" jsonschema:"The operation that ran."`
	Args map[string]string `json:"args,omitempty"`
	Body string            `json:"body,omitempty"`
	Big  uint64            `json:"big"`
	Text string            `json:"text"`
	When *time.Time        `json:"when"`
	List []int             `json:"list"`
}

func echoOf(call ops.Call) []byte {
	body, _ := json.Marshal(echo{call.Op, call.Args, string(call.Body), 1<<53 + 1, "\"é\\\n", nil, []int{1, 2}})
	return body
}

func param(name, kind string, code ops.Code, examples ...any) ops.Param {
	return ops.Param{Name: name, Description: "The " + name + ".", Code: code, Schema: func([]*chain.Network) *jsonschema.Schema {
		return &jsonschema.Schema{Type: kind, Examples: examples}
	}}
}

// shapes has a row of every shape that the front must handle.
func shapes() []*ops.Operation {
	address, token := param("address", "string", ops.InvalidAddress, "0xabc"), param("token", "string", ops.InvalidToken)
	address.Required, token.RESTOnly = true, true
	network := param("chain", "string", ops.InvalidChain, "ethereum")
	table := []*ops.Operation{
		{Name: "get-status", Skill: true, Method: "GET", Path: "/v1/status", MaxAge: 300},
		{Name: "get-feed", Skill: true, Method: "GET", Path: "/v1/feed", Strict: true, Params: []ops.Param{
			network, param("limit", "integer", ops.InvalidLimit), param("cursor", "string", ops.InvalidCursor), token,
		}},
		{Name: "get-walk", Skill: true, Method: "GET", Path: "/v1/addresses/{address}/walk", Params: []ops.Param{
			address, network, param("stop", "boolean", ops.InvalidStopOnSanctioned),
		}},
		{Name: "list-rules", Method: "GET", Path: "/v1/rules"},
		{Name: "add-rule", Method: "POST", Path: "/v1/rules", Writes: true, Input: reflect.TypeFor[struct{ Address string }]()},
		{Name: "drop-rule", Method: "DELETE", Writes: true, Path: "/v1/rules/{id}", Params: []ops.Param{param("id", "string", ops.NotFound)}},
	}
	for _, op := range table {
		op.Title, op.Description, op.Tags, op.Output = "Title of "+op.Name, "About "+op.Name+".", []string{"test"}, reflect.TypeFor[echo]()
	}
	return table
}

type callFunc func(context.Context, ops.Call) (ops.Answer, error)

// fake echoes a call, unless a test has given it something else to do.
type fake struct {
	do      atomic.Pointer[callFunc]
	calls   atomic.Int32
	unready atomic.Bool
}

func (f *fake) Call(ctx context.Context, call ops.Call) (ops.Answer, error) {
	f.calls.Add(1)
	if do := f.do.Load(); do != nil {
		return (*do)(ctx, call)
	}
	return ops.Answer{Body: echoOf(call), Status: http.StatusOK}, nil
}

func (f *fake) Ready(context.Context) error {
	if f.unready.Load() {
		return errors.New("dial secret-host: refused")
	}
	return nil
}

func (f *fake) will(do callFunc) { f.do.Store(&do) }

func (f *fake) gives(answer ops.Answer, err error) {
	f.will(func(context.Context, ops.Call) (ops.Answer, error) { return answer, err })
}

type instance struct {
	*fake
	server *httptest.Server
	url    string
}

func settings(publicURL string) config.Front {
	return config.Front{
		PublicURL: publicURL, SessionKey: "a key for tests",
		Networks:   []chain.Spec{{Name: "ethereum"}, {Name: "tron"}},
		Card:       config.Card{Name: "Test Scanner", Description: "Scans for tests.", Version: "1.4.0"},
		A2A:        config.A2A{Versions: []string{"1.0"}},
		MCP:        config.MCP{Enabled: true, ServerName: "stablescan"},
		RateLimits: config.RateLimits{PublicPerMinute: 600000, Burst: 10000},
	}
}

func withLegacy(cfg *config.Front) { cfg.A2A.Versions = []string{"1.0", "0.3"} }

func start(t *testing.T, edits ...func(*config.Front)) *instance {
	return startWith(t, shapes(), edits...)
}

func startWith(t *testing.T, table []*ops.Operation, edits ...func(*config.Front)) *instance {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	in := &instance{fake: &fake{}, server: server, url: "http://" + server.Listener.Addr().String()}
	cfg := settings(in.url)
	for _, edit := range edits {
		edit(&cfg)
	}
	server.Config.Handler = must(newHandler(cfg, table, in.fake, logr.Discard()))
	server.Start()
	server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	t.Cleanup(server.Close)
	return in
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send makes a request. A header is "Name: value", and a later one replaces an earlier one.
func (in *instance) send(t *testing.T, method, path, body string, headers ...string) response {
	t.Helper()
	req := must(http.NewRequestWithContext(t.Context(), method, in.url+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	req.Host = req.Header.Get("Host")
	if req.Header.Get("Transfer-Encoding") != "" {
		req.ContentLength = -1
	}
	resp, err := in.server.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.Header.Get("X-Request-Id") == "" {
		t.Errorf("%s %s has no X-Request-Id", method, path)
	}
	return response{t, resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

func (in *instance) get(t *testing.T, path string, headers ...string) response {
	t.Helper()
	return in.send(t, http.MethodGet, path, "", headers...)
}

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, method, params)
}

func (r response) is(status int, headers ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("status %d, want %d: %.300s", r.status, status, r.body)
	}
	for _, header := range headers {
		name, want, _ := strings.Cut(header, ": ")
		if got := r.header.Get(name); got != want {
			r.t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	return r
}

func (r response) says(fragments ...string) response {
	r.t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(r.body, fragment) {
			r.t.Errorf("no %q in %.600s", fragment, r.body)
		}
	}
	return r
}

func (r response) omits(fragments ...string) response {
	r.t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(r.body, fragment) {
			r.t.Errorf("found %q in %.600s", fragment, r.body)
		}
	}
	return r
}

// at finds a value by a path such as result.parts.0.data, in a JSON body or in its one event.
func (r response) at(path string) any {
	r.t.Helper()
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(r.body, "event: message\ndata: ")))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		r.t.Fatalf("status %d, not JSON: %.300s", r.status, r.body)
	}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			value = nil
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				value = parent[i]
			}
		default:
			return nil
		}
	}
	return value
}

// has compares the value at a path with want, as both print.
func (r response) has(path string, want any) response {
	r.t.Helper()
	if got := r.at(path); fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("%s is %v, want %v, in %.600s", path, got, want, r.body)
	}
	return r
}

// text is the string at a path, to be checked like a body.
func (r response) text(path string) response {
	r.t.Helper()
	r.body, _ = r.at(path).(string)
	return r
}

func (r response) begins(prefix string) response {
	r.t.Helper()
	if !strings.HasPrefix(r.body, prefix) {
		r.t.Errorf("%.300q does not begin with %q", r.body, prefix)
	}
	return r
}

package protocols

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// allocated is all that the process allocated meanwhile, garbage and the client's side included.
func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestHugeDeepAndWideRequestsTakeBoundedMemory(t *testing.T) {
	in := start(t, rig.Options{})
	in.AwaitSync()
	session := in.session()
	const size, bound = ops.MaxBody - 1000, 32 * ops.MaxBody
	var names strings.Builder
	for i := 0; names.Len() < size; i++ {
		fmt.Fprintf(&names, `"%x":0,`, i)
	}
	values := map[string]string{
		"deep":        strings.Repeat("[", size/2) + strings.Repeat("]", size/2),
		"long list":   "[" + strings.Repeat("{},", size/3) + "{}]",
		"many names":  "{" + names.String() + `"z":0}`,
		"long string": `"` + strings.Repeat("<", size) + `"`,
	}
	for _, c := range []struct{ path, template, refusal string }{
		{"/v1/screen", `{"addresses":%s}`, "invalid_body"},
		{"/a2a", `{"jsonrpc":"2.0","id":1,"method":"get-sync-status","params":%s}`, `"error"`},
		{"/a2a", `{"jsonrpc":"2.0","id":1,"method":"get-sync-status","params":{"chain":%s}}`, `"error"`},
		{"/a2a", `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m","role":"ROLE_USER","parts":%s}}}`, `"error"`},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"x","_meta":{"a":%s}}}`, "JSON values|unknown tool"},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_sync_status","arguments":{"chain":%s}}}`, "JSON values|isError"},
	} {
		for name, value := range values {
			body := fmt.Sprintf(c.template, value)
			var reply *rig.Reply
			used := allocated(func() {
				reply = in.send(http.MethodPost, c.path, body, "A2A-Version", "1.0", "Accept", "*/*", "Mcp-Session-Id", session)
			})
			if !regexp.MustCompile(c.refusal).Match(reply.Body) || len(reply.Body) > 2000 || used > bound {
				t.Errorf("%s in %s took %d MiB: %.300v", name, c.template, used>>20, reply)
			}
		}
		huge := must(http.NewRequestWithContext(t.Context(), http.MethodPost, in.url+c.path, io.LimitReader(endless{}, 1<<30)))
		huge.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
		if used := allocated(func() {
			// The server may hang up before the client has read its refusal.
			if response, err := http.DefaultClient.Do(huge); err == nil {
				response.Body.Close()
			}
		}); used > bound {
			t.Errorf("1 GiB to %s took %d MiB", c.path, used>>20)
		}
	}
}

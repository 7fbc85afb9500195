package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
)

func TestAFailedCheckIsPrintedAndIsAnError(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for flag, want := range map[string]string{"--key=k": "FAIL  AI catalog", "--json": `"problem":"HTTP 404"`} {
		var out strings.Builder
		root := rootCommand(logr.Discard())
		root.SetArgs([]string{"check", server.URL, flag})
		root.SetOut(&out)
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: got %v and %q, want an error and %q", flag, err, out.String(), want)
		}
	}
}

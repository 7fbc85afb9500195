// Package chtest gives tests the ClickHouse engines of hack/clickhouse.sh.
package chtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// variable holds the URL of an engine's HTTP interface.
const variable = "SCANNER_CLICKHOUSE"

// Enabled reports whether there is an engine to test on.
func Enabled() bool { return os.Getenv(variable) != "" }

// Server names a database that does not exist yet, and drops it after the test. It skips the test if there is no engine.
func Server(t testing.TB) config.ClickHouse {
	t.Helper()
	if !Enabled() {
		t.Skip(variable + " is unset; make test-clickhouse runs this test")
	}
	url, database := os.Getenv(variable), "test_"+strings.ToLower(rand.Text())
	t.Cleanup(func() {
		if _, err := Query(context.WithoutCancel(t.Context()), url, "DROP DATABASE IF EXISTS "+database); err != nil {
			t.Errorf("dropping the test's database: %v", err)
		}
	})
	return config.ClickHouse{URLs: []string{url}, Database: database}
}

// IfEnabled is Server for a test that runs on either store. It gives nil if there is no engine.
func IfEnabled(t testing.TB) *config.ClickHouse {
	t.Helper()
	if !Enabled() {
		return nil
	}
	return new(Server(t))
}

// Query runs a statement, and gives its answer without the last line break.
func Query(ctx context.Context, url, statement string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(statement))
	if err != nil {
		return "", err
	}
	// A server closes idle connections, and a POST is not sent again.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, answer)
	}
	return strings.TrimSuffix(string(answer), "\n"), err
}

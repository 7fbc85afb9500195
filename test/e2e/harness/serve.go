package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// ServeRefusal runs `scanner serve`, from the binary in the image, and returns what it says in refusing the
// manifest. It fails the test if the manifest is accepted.
func ServeRefusal(t *testing.T, manifest string) string {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "manifest.yaml")
	check(t, os.WriteFile(file, []byte(manifest), 0o600))

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, setting(t, "SCANNER_BINARY"),
		"serve", "-f", file, "--listen", "127.0.0.1:0", "--data-dir", filepath.Join(dir, "data")).CombinedOutput()
	if err == nil || ctx.Err() != nil {
		t.Fatalf("scanner serve did not refuse the manifest:\n%s", output)
	}
	return string(output)
}

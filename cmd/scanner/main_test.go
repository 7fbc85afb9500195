package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asScanner makes the test's binary run as the program.
const asScanner = "SCANNER_TEST_RUNS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asScanner) != "" {
		main()
		return
	}
	m.Run()
}

func TestFrontBecomesTheLeanProgramBesideIt(t *testing.T) {
	dir := t.TempDir()
	scanner, lean := filepath.Join(dir, "scanner"), filepath.Join(dir, "scanner-front")
	self, err := os.ReadFile(os.Args[0])
	if err = errors.Join(err, os.WriteFile(scanner, self, 0o700)); err != nil {
		t.Fatal(err)
	}
	run := func(command string) (output string, pid int) {
		cmd := exec.CommandContext(t.Context(), scanner, command, "--config", "absent.json")
		cmd.Dir, cmd.Env = dir, []string{asScanner + "=kept"}
		out, err := cmd.CombinedOutput()
		if cmd.Process == nil {
			t.Fatal(err)
		}
		return string(out), cmd.Process.Pid
	}
	const ranItself = "scanner: open absent.json"

	if out, _ := run("front"); !strings.Contains(out, ranItself) {
		t.Errorf("alone, front said %q", out)
	}
	if err := os.WriteFile(lean, []byte("#!/bin/sh\necho $$ $"+asScanner+" \"$@\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, _ := run("front"); !strings.Contains(out, "scanner-front: permission denied") {
		t.Errorf("beside a program that cannot run, front said %q", out)
	}
	if err := os.Chmod(lean, 0o700); err != nil {
		t.Fatal(err)
	}
	if out, pid := run("front"); out != fmt.Sprintf("%d kept front --config absent.json\n", pid) {
		t.Errorf("the lean program did not get process %d with its environment and arguments: %q", pid, out)
	}
	if out, _ := run("index"); !strings.Contains(out, ranItself) {
		t.Errorf("index said %q", out)
	}
}
